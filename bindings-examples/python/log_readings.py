"""Logs readings as CSV, with no main loop: log_readings.py [COUNT [SECONDS]]"""

import csv
import sys

import gi

gi.require_version("Gpu", "1.0")
from gi.repository import Gpu  # noqa: E402

COLUMNS = ["time", "id", "utilization", "memory_used", "temperature", "power"]

count = int(sys.argv[1]) if len(sys.argv) > 1 else 10
pause = float(sys.argv[2]) if len(sys.argv) > 2 else 1.0
monitors = [Gpu.Monitor.new(card) for card in Gpu.CardList.get_default()]

log = csv.writer(sys.stdout)
log.writerow(COLUMNS)
for readings in zip(*(monitor.watch(pause, count) for monitor in monitors)):
    for reading in readings:
        # What is missing is None, and so an empty field.
        log.writerow(getattr(reading, name) for name in COLUMNS)
    sys.stdout.flush()
