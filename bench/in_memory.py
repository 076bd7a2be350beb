"""Times sparsehist beside its peers: in memory, one thread each."""

import math
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import cv2
import inputs
import numpy as np
import PIL
import sparsehist
from inputs import Array
from peers import Peer, Series
from rows import Row
from timing import median_seconds, milliseconds, print_line, processor

PEERS = ["OpenCV", "Pillow", "NumPy", "skimage"]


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


def count(image: Array, **options: Any) -> list[Series]:
    counted = sparsehist.histogram(image, **options)
    return [
        (each.values, each.counts)
        for each in (counted if isinstance(counted, tuple) else [counted])
    ]


def measure(row: Row) -> tuple[float, dict[str, float]]:
    """Our time, and that of each library's fastest way."""
    image = row.image()
    options = {"channel_axis": -1 if image.ndim > 2 else None, "threads": 1, "device": "cpu"}
    ours: Callable[[], Any]
    if row.key:
        ours = partial(count, image, key=row.key, **options)
    else:
        name = row.name.split()[0]
        reference = [inputs.reference_for(image)] if name == "match" else []
        out = np.empty_like(image)
        ours = partial(
            getattr(sparsehist, name), image, *reference, out=out, **options, **row.options
        )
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


def print_table(rows: list[Row]) -> None:
    cv2.setNumThreads(1)
    print(f"{processor()}, from Python, one thread")
    print(f"OpenCV {cv2.__version__}, Pillow {PIL.__version__}, NumPy {np.__version__}", end="")
    print(f", scikit-image {version('scikit-image')}")
    print("Median milliseconds. The ratio is the fastest peer's time over ours.\n")
    print_line("work", "sparsehist", *PEERS, "ratio", "target")
    print_line("---", *["---:"] * (len(PEERS) + 3))
    for row in rows:
        ours, peers = measure(row)
        times = map(milliseconds, [ours, *map(peers.get, PEERS)])
        print_line(row.name, *times, f"{min(peers.values()) / ours:.2f}", str(row.target or "-"))
