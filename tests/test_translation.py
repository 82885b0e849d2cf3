"""Labels follow the user's language, and what programs read does not."""

import json
import re
import subprocess

import pytest

from language import extract, install_made_up_language, marked
from machine import GPUDEV, ROOT
from programs import python
from tables import ENUMS, TABLES

SET_LOCALE = "import locale; locale.setlocale(locale.LC_ALL, '')"


@pytest.fixture
def abroad(machine):
    """Two cards, one of them in trouble. glibc's and GLib's own texts are in French."""
    machine.h100()[2].device({"reasons": 0x64, "energy": 5000500})
    machine.amd_card()
    install_made_up_language(machine)
    machine.env["LANGUAGE"] += ":fr"
    return machine


def test_the_template_is_up_to_date():
    def texts(template):
        return set(re.findall(r"^(?:msgctxt|msgid) .*?(?=^msgstr)", template, re.M | re.S))

    assert texts((ROOT / "po/gpudev.pot").read_text()) == texts(extract()), \
        "Run: meson compile -C _build-test gpudev-pot"


def test_every_label_is_translated_but_a_drivers_own(abroad):
    program = """
        import json
        classes, enums = json.load(sys.stdin)
        print(json.dumps({
            **{f"{name}:{info.get_name()}": [info.get_label(), info.get_tooltip()]
               for name in classes for info in getattr(Gpu, name[3:])().list()},
            **{f"{name}:{info.get_name()}:group": [info.get_group_label()]
               for name in classes for info in getattr(Gpu, name[3:])().list()},
            **{f"{name}:{value}": [Gpu.enum_to_label(getattr(Gpu, name[3:]), value)]
               for name, values in enums.items() for value in values}}))"""
    given = json.dumps([
        [name for name, table in TABLES.items() if table.public and name != "GpuDevice"],
        {name: [member.value for member in enum.members] for name, enum in ENUMS.items()}])
    # With no call of its own to setlocale(), a program gets English.
    english, foreign = (
        json.loads(python(abroad, f"\n        {start}{program}", input=given).stdout)
        for start in ("pass", SET_LOCALE))

    common = {row.name for row in TABLES["GpuDevice"].rows}
    for key, texts in english.items():
        owner, name, *group = key.split(":")
        drivers_own = (owner.startswith(("GpuCuda", "GpuCl", "GpuVk")) and not group
                       and not (owner.endswith("Device") and name in common))
        assert foreign[key] == (texts if drivers_own else [*map(marked, texts)]), key
    assert foreign["GpuMonitor:memory-used"][0] == marked("Memory Used")
    assert foreign["GpuCudaDevice:warp-size"][0] == "Warp Size"


def test_values_have_labels_and_keys_stay(abroad):
    printed = python(abroad, f"""
        {SET_LOCALE}
        monitor = monitor_of()
        monitor.sample()
        info = monitor.find_info("memory-used")
        print(monitor.format_label("throttle-reasons"), Gpu.enum_to_label(Gpu.ThrottleReasons, 0),
              Gpu.enum_to_label(Gpu.ThrottleReasons, 0x3001), monitor.format_label("power"),
              Gpu.Registry.get_default().find("cuda:0").format_label("integrated"),
              monitor.format("state"), info.get_group(), info.get_description()[:3], sep="|")""")
    assert printed.stdout.strip().split("|") == [
        "⟦Power Limit⟧, ⟦Thermal Slowdown⟧, ⟦Hardware Thermal Slowdown⟧", "⟦None⟧",
        "⟦Idle⟧, 0x3000", "412,5 W", "⟦No⟧", "active", "Memory", "The"]


def test_the_locale_and_the_default_domain_stay_the_callers(abroad):
    python(abroad, """
        import locale
        assert Gpu.CardKind.NPU.label == "NPU"
        assert locale.setlocale(locale.LC_MESSAGES) == "C" and locale.textdomain(None) == "messages"
        """)


def test_labels_are_utf8_in_a_locale_that_is_not(abroad):
    python(abroad, f"""
        {SET_LOCALE}
        locale.setlocale(locale.LC_CTYPE, "C")
        assert Gpu.CardKind.NPU.label == {ascii(marked("NPU"))}""")


def test_the_window_can_ask_where_the_catalogues_are(machine):
    folder = install_made_up_language(machine)
    assert python(machine, """
        import gettext, locale
        print(gettext.bindtextdomain("gpudev", locale.bindtextdomain("gpudev", None)))
        print(gettext.dgettext("gpudev", "GPU Monitor"))
        """).stdout.splitlines() == [str(folder), marked("GPU Monitor")]


def in_both(machine, *command):
    """What a command gives abroad, which but for the time is what it gives in the C locale."""
    foreign, plain = (subprocess.run(command, env={**machine.env, **env}, capture_output=True)
                      for env in ({}, {"LC_ALL": "C"}))
    time = rb'(?m)^\d{10}\.\d{3}|"time": ?"?[-\d.:TZ]+'
    assert re.sub(time, b"", foreign.stdout) == re.sub(time, b"", plain.stdout)
    assert foreign.returncode == plain.returncode
    return foreign.stdout.decode()


@pytest.mark.parametrize("arguments, expected", [
    ("--json", '"warp-size": 32'), ("--json cards", '"link-speed":16'),
    ("--json show cuda:0", '"warp-size"'), ("--json check", '"overheated"'),
    ("--json topology", "0000:03:00.0"), ("--json monitor --once", "412.5"),
    ("monitor --once --csv", ",412.5,"), ("metrics", " 412.5"),
    ("get cuda:0 power state throttle-reasons integrated", "412.5\nactive\npower-cap"),
    ("--json get cuda:0 power state", "412.5"),
    (f"--json diff {ROOT}/data/snapshots/h100.json {ROOT}/data/snapshots/h200.json", "H200")])
def test_output_for_programs_does_not_change(abroad, arguments, expected):
    assert expected in in_both(abroad, GPUDEV, *arguments.split())


def test_a_snapshot_and_a_history_do_not_change(abroad):
    saved = abroad.folder / "saved.json"
    saved.write_text(in_both(abroad, GPUDEV, "--json"))
    assert in_both(abroad, GPUDEV, "--from", saved, "get", "cuda:0", "power") == "412.5\n"

    csv, label = python(abroad, f"""
        {SET_LOCALE}
        monitor = monitor_of()
        history = Gpu.History.new(monitor, None, 60)
        monitor.sample()
        print(history.to_csv(["power", "state"], False), history.format("power", 412.5), sep="")
        """).stdout.splitlines()
    assert re.fullmatch(r"\d+\.\d+,pci:[\d:.]+,412\.5,active", csv) and label == "412,5 W"


def test_pick_reads_and_prints_the_same(machine):
    machine.h100()
    install_made_up_language(machine)
    assert in_both(machine, GPUDEV, "pick", "memory-free>=1.5GiB").startswith("GPU-")


def test_a_message_does_not_take_the_systems_words_in_its_language(abroad):
    assert "Aucun fichier" in abroad.gpudev("--from", "/nothing", status=1).stderr
    next(abroad.folder.glob("prefix/**/gpudev-probe")).unlink()
    assert "No such file" in in_both(abroad, GPUDEV, "--json")
