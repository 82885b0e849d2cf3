"""Prints the totals of all test runs: summary.py BUILD_FOLDER..."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree.ElementTree import parse

counts = Counter()
for folder in sys.argv[1:]:
    for report in Path(folder).glob("tests/*.xml"):
        for case in parse(report).iter("testcase"):
            skipped = case.find("skipped")
            if skipped is not None:
                print(f"skipped in {folder}: {case.get('name')}: {skipped.get('message')}")
            failed = case.find("failure") is not None or case.find("error") is not None
            counts["failed" if failed else "passed" if skipped is None else "skipped"] += 1

    # A file that timed out or crashed has left no report.
    log = Path(folder, "meson-logs/testlog.junit.xml")
    if log.exists() and not counts["failed"]:
        totals = parse(log).getroot()
        counts["failed"] += int(totals.get("failures")) + int(totals.get("errors"))

print(f"{counts['passed']} passed, {counts['failed']} failed"
      + (f", {counts['skipped']} skipped" if counts["skipped"] else ""))
if not counts["passed"]:
    sys.exit("No test has passed.")
