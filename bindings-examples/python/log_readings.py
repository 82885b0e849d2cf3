"""Logs readings as CSV, with no main loop: log_readings.py [COUNT [SECONDS]]"""

import csv
import sys
import time

import gi

gi.require_version("Gpu", "1.0")
from gi.repository import Gpu  # noqa: E402

COLUMNS = ["id", "utilization", "memory_used", "temperature", "power"]

count = int(sys.argv[1]) if len(sys.argv) > 1 else 10
pause = float(sys.argv[2]) if len(sys.argv) > 2 else 1.0
monitors = [Gpu.Monitor.new(card) for card in Gpu.CardList.get_default()]

log = csv.writer(sys.stdout)
log.writerow(["time", *COLUMNS])
for tick in range(count):
    time.sleep(pause if tick else 0)
    for monitor in monitors:
        monitor.sample()
        # What is missing is None, and so an empty field.
        log.writerow([round(time.time(), 3), *(getattr(monitor, name) for name in COLUMNS)])
    sys.stdout.flush()
