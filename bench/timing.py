"""Taking times and peaks of memory, and the machine's limits."""

import ctypes
import platform
import re
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

ROUNDS = range(7, 200)
SECONDS_A_ROW = 2

Run = Callable[[], Any]


def seconds(run: Run, before: Run = lambda: None) -> float:
    before()
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def in_turns(runs: Sequence[Run], before_each: Run = lambda: None) -> list[list[float]]:
    """Each one's times. They take turns, so that a change in the machine's speed falls on all."""
    times: list[list[float]] = [[] for _ in runs]
    end = time.perf_counter() + SECONDS_A_ROW
    for number in range(ROUNDS.stop):
        if number >= ROUNDS.start and time.perf_counter() > end:
            break
        for run, own in zip(runs, times, strict=True):
            own.append(seconds(run, before_each))
    return times


def contenders(tries: list[float]) -> list[int]:
    """From a try of each: those that could be the fastest."""
    return [index for index, taken in enumerate(tries) if taken <= 2 * min(tries)]


def kibibytes(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) if found else 0


def peak_bytes(run: Run) -> int:
    """What a call adds to this process at most."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = kibibytes("VmRSS")
    run()
    return 1024 * (kibibytes("VmHWM") - before)


class Limits(NamedTuple):
    """Of one core, in a second."""

    bytes_read: float
    increments: float

    @classmethod
    def measure(cls, build: Path) -> "Limits":
        return cls(*map(float, subprocess.check_output(build / "bench/limits").split()))


def processor() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()
