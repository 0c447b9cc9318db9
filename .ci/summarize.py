"""Count what passed and failed: each test of a step with a JUnit report, or else the step."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def count_tests(report: Path) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    if report.exists():
        for case in ElementTree.parse(report).iter("testcase"):
            tags = {child.tag for child in case}
            if tags & {"failure", "error"}:
                outcomes["failed"] += 1
            elif "skipped" not in tags:
                outcomes["passed"] += 1
    return outcomes


def main(step_log: Path, reports: Path) -> int:
    total: Counter[str] = Counter()
    for line in step_log.read_text().splitlines():
        outcome, step = line.split()
        tests = count_tests(reports / f"{step}.xml")
        # A runner that crashed may have reported no failure.
        tests[outcome] = max(tests[outcome], 1)
        total += tests
    print(f"{total['passed']} passed, {total['failed']} failed")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
