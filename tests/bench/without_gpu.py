"""The sections that need no GPU: this machine's own drivers, and the window."""

import subprocess

from timing import HERE, OUR_PYTHON, comparison, figures, python_rows, race, row


def drivers():
    comparison("This machine's drivers")
    ours, theirs = race("gpudev --json", ["sh", "-ec", "clinfo --raw & vulkaninfo; wait $!"],
                        pause=0.05)
    row("`gpudev --json`", ours, "`clinfo --raw` and `vulkaninfo`, side by side", theirs)


def reads():
    comparison("Reading an attribute")
    found = figures("bench-calls reads", ["gjs", "-m", HERE / "reads.js"], "bench-reads-vala",
                    runs=5)
    for language, times in zip(("C, `g_object_get()`", "GJS", "Vala"), found):
        row(language, times["own"], "A plain GObject's property", times["plain"])
    python_rows("gpudev-cl", "pyopencl", OUR_PYTHON)


def window():
    print("\nThe GTK monitor, on made-up computers", flush=True)
    subprocess.run([*OUR_PYTHON, HERE.parent / "gtk_cost.py", "30"], check=True)
