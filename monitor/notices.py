"""What there is to say of a card in words: its faults, and why it is slow, awake or not read."""

from collections import Counter
from typing import NamedTuple, Optional

from gi.repository import Gpu

from timeline import LONGEST_SPAN
from translation import _
from watch import Watch
from words import format_duration, format_time, label_of

MOST_EVENTS = 3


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


def of_battery(watch: Watch) -> Optional[Notice]:
    if not (watch.live and (causes := watch.monitor.explain_wakefulness())):
        return None
    return Notice("battery-caution-symbolic", _("Awake and Using Power"), causes)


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
