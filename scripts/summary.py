"""Adds up the logs of Meson and pytest as `N passed, N failed, N skipped`; exits 1 on a failure.

Usage: summary.py COVERAGE_STATUS MESON_LOG MESON_STATUS [PYTEST_LOG PYTEST_STATUS]...

A C test program counts as one test, and so does the coverage of the kernels.
"""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree import ElementTree


def meson_outcomes(log: Path) -> Iterator[str]:
    names = {"OK": "passed", "EXPECTEDFAIL": "passed", "SKIP": "skipped"}
    for line in log.read_text().splitlines():
        yield names.get(json.loads(line)["result"], "failed")


def pytest_outcomes(log: Path) -> Iterator[str]:
    for case in ElementTree.parse(log).iter("testcase"):
        marks = {child.tag for child in case}
        yield (
            "failed"
            if marks & {"error", "failure"}
            else "skipped"
            if "skipped" in marks
            else "passed"
        )


def count_outcomes(
    outcomes: Callable[[Path], Iterator[str]], log: Path, status: int
) -> Counter[str]:
    """A runner that broke down, or left no log, counts as one failure."""
    counts = Counter(outcomes(log) if log.exists() else [])
    if status != 0 or not counts:
        counts["failed"] = max(counts["failed"], 1)
    return counts


def main() -> None:
    coverage_status, meson_log, meson_status, *pytest_runs = sys.argv[1:]
    counts = count_outcomes(meson_outcomes, Path(meson_log), int(meson_status))
    for log, status in zip(pytest_runs[::2], pytest_runs[1::2], strict=True):
        counts += count_outcomes(pytest_outcomes, Path(log), int(status))
    counts[{"0": "passed", "77": "skipped"}.get(coverage_status, "failed")] += 1
    print(", ".join(f"{counts[name]} {name}" for name in ("passed", "failed", "skipped")))
    sys.exit(1 if counts["failed"] else 0)


if __name__ == "__main__":
    main()
