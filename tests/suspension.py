"""Lets time pass at once, as if the machine had been suspended; see fakes/suspend.c."""

from machine import BUILD, write


def allow_suspension(machine):
    """Returns a function that sets for how many seconds the machine has been suspended in all."""
    path = machine.folder / "suspended"
    machine.env["FAKE_SUSPENDED"] = str(path)
    machine.env["LD_PRELOAD"] += f":{BUILD}/tests/fakes/suspend.so"
    return lambda seconds: write(path, seconds)
