"""The GTK monitor as a GNOME application. The steps are in gtk_guidelines.py."""

import shutil
import sys

import pytest

from gtk_computers import NEEDS_XVFB, XVFB, Desktop, Laptop, Workstation, play
from language import extract, install_made_up_language
from machine import BUILD

pytestmark = NEEDS_XVFB


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.mark.parametrize("computer, scenario", [
    pytest.param(Workstation, "the_keyboard", marks=needs("xdotool")),
    (Desktop, "about_and_what_is_remembered"),
    (Desktop, "a_broken_snapshot"),
])
def test_the_application(machine, computer, scenario):
    play(computer(machine), "gtk_guidelines.py", scenario)


@needs("dbus-run-session")
def test_a_screen_reader_has_a_name_for_each_thing(machine):
    play(Workstation(machine), "gtk_guidelines.py", "a_screen_reader",
         display=(*XVFB, "dbus-run-session"), GTK_A11Y="atspi", XDG_RUNTIME_DIR=machine.folder)


def test_the_window_is_translated_and_its_csv_is_not(machine):
    install_made_up_language(machine)
    play(Laptop(machine), "gtk_guidelines.py", "another_language")
    assert 'msgid "GPU;Graphics;' in extract(), "the desktop file's keywords"


def test_no_display_is_one_line_and_a_failure(machine):
    result = machine.run(sys.executable, "-B", BUILD / "monitor/uninstalled.py", status=1,
                         env={"GDK_BACKEND": "x11", "DISPLAY": "",
                              "DBUS_SESSION_BUS_ADDRESS": "disabled:"})
    [line] = result.stderr.splitlines()
    assert "There is no display" in line
