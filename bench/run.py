"""Times sparsehist beside its peers: in memory, one thread each."""

import argparse
import math
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import inputs
import numpy as np
import PIL
import skimage
from library import Array, Library, Series
from peers import Peer
from rows import ROWS, Row

PEERS = ["OpenCV", "Pillow", "NumPy", "skimage"]
ROUNDS = range(5, 200)
SECONDS_A_ROW = 2


def agrees(ours: Array | list[Series], peer: Peer) -> bool:
    theirs = peer.convert(peer.run())
    if isinstance(ours, np.ndarray) and peer.is_similar:
        return bool(np.corrcoef(ours.ravel()[::97], theirs.ravel()[::97])[0, 1] > 0.75)
    if isinstance(ours, np.ndarray):
        return bool(np.abs(np.subtract(ours, theirs, dtype=np.float32)).max() <= peer.tolerance)
    return all(
        np.array_equal(values.ravel(), their_values.ravel())
        and np.array_equal(counts, their_counts)
        for (values, counts), (their_values, their_counts) in zip(ours, theirs, strict=True)
    )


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


def measure(row: Row, library: Library) -> tuple[float, dict[str, float]]:
    """Our time, and that of each library's fastest way."""
    image = row.image()
    ours: Callable[[], Any]
    result: Array | list[Series]
    if row.key:
        ours = partial(library.count, image, row.key)
        result = ours().series()
    else:
        name = row.name.split()[0]
        reference = [inputs.reference_for(image)] if name == "match" else []
        ours = partial(getattr(library, name), image, np.empty_like(image), *reference)
        result = ours()
    peers = list(row.peers(image))
    for peer in peers:
        if not agrees(result, peer):
            sys.exit(f"{row.name}: our result differs from {peer.name}'s")
    del result

    our_time, *times = median_seconds([ours, *(peer.run for peer in peers)])
    best: dict[str, float] = {}
    for peer, taken in zip(peers, times, strict=True):
        best[peer.name] = min(taken, best.get(peer.name, math.inf))
    return our_time, best


def processor() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()


def milliseconds(taken: float | None) -> str:
    if taken is None:
        return "-"
    return f"{1000 * taken:.{2 if taken < 0.001 else 1 if taken < 0.1 else 0}f}"


def print_line(name: str, *cells: str) -> None:
    print(f"| {name:<30} |", *(f"{cell:>10} |" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, required=True, help="libsparsehist.so")
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows to run")
    arguments = parser.parse_args()
    rows = [row for row in ROWS if re.search(arguments.only, row.name)]
    if not rows:
        parser.error(f"no row matches {arguments.only}")
    cv2.setNumThreads(1)
    library = Library(arguments.library, threads=1)

    print(f"{processor()}, {library.kernels()} kernels, one thread")
    print(f"OpenCV {cv2.__version__}, Pillow {PIL.__version__}, NumPy {np.__version__}", end="")
    print(f", scikit-image {skimage.__version__}")
    print("Median milliseconds. The ratio is the fastest peer's time over ours.\n")
    print_line("work", "sparsehist", *PEERS, "ratio", "target")
    print_line("---", *["---:"] * (len(PEERS) + 3))
    for row in rows:
        ours, peers = measure(row, library)
        times = map(milliseconds, [ours, *map(peers.get, PEERS)])
        print_line(row.name, *times, f"{min(peers.values()) / ours:.2f}", str(row.target or "-"))


if __name__ == "__main__":
    main()
