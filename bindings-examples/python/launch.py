"""Starts a program on the discrete GPU: launch.py PROGRAM [ARGUMENT…]"""

import os
import sys

import gi

gi.require_version("Gpu", "1.0")
from gi.repository import Gpu  # noqa: E402

if len(sys.argv) < 2:
    sys.exit(__doc__)

# Cards come from sysfs, so no driver is loaded, and a card that sleeps is not woken.
for card in Gpu.CardList.get_default():
    if card.kind == Gpu.CardKind.DISCRETE and (variables := card.dup_launch_environment()):
        os.environ.update(variable.split("=", 1) for variable in variables)
        break
else:
    print("There is no discrete GPU, so the usual one is used.", file=sys.stderr)

try:
    os.execvp(sys.argv[1], sys.argv[1:])
except OSError as error:
    sys.exit(f"{sys.argv[1]}: {error.strerror}")
