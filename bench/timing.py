"""Taking times, and printing them."""

import platform
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROUNDS = range(5, 200)
SECONDS_A_ROW = 2


def seconds(run: Callable[[], Any]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def median_seconds(runs: list[Callable[[], Any]]) -> list[float]:
    """The runs take turns, so that a change in the machine's speed falls on all alike."""
    rounds: list[list[float]] = []
    end = time.perf_counter() + SECONDS_A_ROW
    while len(rounds) < ROUNDS.start or (len(rounds) < ROUNDS.stop and time.perf_counter() < end):
        rounds.append([seconds(run) for run in runs])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def processor() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()


def milliseconds(taken: float | None) -> str:
    if taken is None:
        return "-"
    return f"{1000 * taken:.{3 if taken < 0.001 else 1 if taken < 0.1 else 0}f}"


def print_line(name: str, *cells: str) -> None:
    print(f"| {name:<33} |", *(f"{cell:>10} |" for cell in cells), flush=True)
