"""What there is to say of a card in words: its faults, and why it is slow, awake or not read."""

from collections import Counter
from typing import NamedTuple, Optional

from gi.repository import Gpu

from timeline import LONGEST_SPAN
from translation import _, ngettext
from watch import Watch
from words import format_duration, format_time, label_of, name_process

MOST_EVENTS = MOST_HOLDERS = 3


class Notice(NamedTuple):
    icon: str
    title: str
    text: str
    style: str = "dim-label"
    card: str = ""  # in a list that is about several


def of_finding(finding: Gpu.Finding) -> Notice:
    style = "error" if finding.severity == Gpu.Severity.FAULT else "warning"
    return Notice(f"dialog-{style}-symbolic", finding.format_label("code"),
                  finding.format("message"), style)


def of_state(watch: Watch) -> Optional[Notice]:
    monitor = watch.monitor
    if monitor.resting:
        return Notice("media-playback-pause-symbolic", label_of(monitor, "resting"),
                      _("The card is idle. Readings are paused, so that it can fall asleep."))
    if monitor.state is None and not watch.live:
        return Notice("dialog-information-symbolic", _("No Reading"),
                      _("The snapshot was saved without a reading of this card."))

    if monitor.state == Gpu.MonitorState.SUSPENDED:
        icon = "weather-clear-night-symbolic"
        text = _("The card is asleep to save power. It is left alone until a program wakes it.")
    elif monitor.state == Gpu.MonitorState.LOST:
        icon, text = "dialog-error-symbolic", _("The card has gone, or has stopped answering.")
    elif monitor.state == Gpu.MonitorState.UNSUPPORTED:
        icon, text = "dialog-information-symbolic", _("The card’s driver offers no readings.")
    else:
        return None
    return Notice(icon, monitor.format_label("state"),
                  monitor.problem.format("message") if monitor.problem else text)


def describe_reasons(watch: Watch) -> str:
    """Each reason of the last hour with its time, the longest first."""
    end, seconds = watch.timeline.last_time + 0.5, Counter[int]()
    for reasons, count in Counter(
            watch.history.list_throttling(end - LONGEST_SPAN, end, LONGEST_SPAN)).items():
        seconds.update({1 << bit: count for bit in range(reasons.bit_length())
                        if reasons >> bit & 1})
    return ", ".join(_("{reason} for {time}").format(
        reason=Gpu.enum_to_label(Gpu.ThrottleReasons, reason), time=format_duration(count))
        for reason, count in seconds.most_common())


def tell_throttling(watch: Watch) -> str:
    """It stays for as long as the history does, for someone who comes back from a game."""
    age = watch.timeline.last_time - watch.history.get_last_throttling_time()
    if not age < LONGEST_SPAN - 1:
        return ""
    return _("Throttled {time} Ago").format(time=format_duration(age)) if age else _("Throttled")


def of_throttling(watch: Watch) -> Optional[Notice]:
    if not (title := tell_throttling(watch)):
        return None

    if watch.live:
        text = _("In the last hour, the clocks were held down by: {reasons}.").format(
            reasons=describe_reasons(watch))
    else:
        text = _("The clocks were held down by: {reasons}.").format(
            reasons=watch.history.get_last_throttling().label)
    return Notice("dialog-warning-symbolic", title, text, "warning")


def explain_blocker(blocker: Optional[Gpu.SleepBlocker]) -> Optional[str]:
    return {
        Gpu.SleepBlocker.DISPLAY: _("It drives a display, and can’t sleep until that is unplugged "
                                    "or moved to another GPU."),
        Gpu.SleepBlocker.POWER_CONTROL: _("The kernel’s power management is switched off for it. "
                                          "Its “power/control” file in sysfs should say “auto”."),
        Gpu.SleepBlocker.DRIVER: _("Its driver does not let it sleep."),
    }.get(blocker)


def name_holders(monitor: Gpu.Monitor) -> Optional[str]:
    """The busiest come first."""
    holders = sorted(monitor.list_processes(), key=lambda process: -(process.utilization or 0))
    names = ", ".join(map(name_process, holders[:MOST_HOLDERS]))
    if (others := len(holders) - MOST_HOLDERS) > 0:
        return ngettext("It is held open by {processes} and {count} other process.",
                        "It is held open by {processes} and {count} other processes.",
                        others).format(processes=names, count=others)
    return _("It is held open by {processes}.").format(processes=names) if holders else None


def of_battery(watch: Watch) -> Optional[Notice]:
    """Why a laptop's discrete card is awake."""
    card, monitor = watch.card, watch.monitor
    if not (watch.live and card.host_has_battery and card.kind == Gpu.CardKind.DISCRETE
            and monitor.state == Gpu.MonitorState.ACTIVE):
        return None

    causes = list(filter(None, [explain_blocker(monitor.sleep_blocker), name_holders(monitor)]))
    if not causes and monitor.utilization:
        causes = [_("It works for a process that can’t be seen.")]
    elif not causes and monitor.sleep_blocker is None:
        causes = [_("The kernel does not tell whether it can sleep.")]
    elif not causes:
        causes = [_("Nothing is seen to hold it open, so it should fall asleep.")]
    return Notice("battery-caution-symbolic", _("Awake and Using Power"), " ".join(causes))


def of_events(watch: Watch) -> list[Notice]:
    """The latest first."""
    events = list(zip(watch.history.list_event_times(), watch.history.list_events()))
    return [Notice("dialog-error-symbolic", _("{event} at {time}").format(
        event=event.format_label("kind"), time=format_time(time)), event.format("message"), "error")
        for time, event in reversed(events[-MOST_EVENTS:])]


def list_notices(watch: Watch) -> list[Notice]:
    findings = [of_finding(finding) for finding in watch.findings]
    # A finding about a card that is not read tells its state, and the remedy too.
    state = None if findings and watch.monitor.state is not None else of_state(watch)
    return list(filter(None, [*findings, state, *of_events(watch), of_battery(watch),
                              of_throttling(watch)]))
