"""Whether a game throttled, why the battery drains, and what uses a card, in the GTK monitor's real
window. The steps are in gtk_jobs.py."""

import pytest

from gtk_computers import NEEDS_XVFB, Desktop, Laptop, Server, Workstation, play
from suspension import allow_suspension

pytestmark = NEEDS_XVFB


@pytest.mark.parametrize("computer, scenario", [
    (Desktop, "did_the_game_throttle"),
    (Server, "did_another_card_throttle"),
    (Laptop, "why_does_the_battery_drain"),
    (Desktop, "end_a_game"),
    (Server, "end_a_job_from_the_overview"),
    (Workstation, "a_thousand_processes"),
])
def test_a_job(machine, computer, scenario):
    allow_suspension(machine)
    play(computer(machine), "gtk_jobs.py", scenario)
