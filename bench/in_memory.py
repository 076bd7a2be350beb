"""Times sparsehist beside its peers: in memory, one thread each."""

import statistics
import sys
from functools import partial
from typing import Any

import cv2
import inputs
import numpy as np
import sparsehist
from inputs import Array
from peers import Peer, Series
from report import Result
from rows import Row
from timing import Limits, Run, contenders, in_turns, peak_bytes, seconds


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


def min_seconds(row: Row, image: Array, limits: Limits) -> float:
    """Counting reads the image, and adds one to a table for each wide key or each two bytes of
    narrow ones. An operation then reads it again, and writes as much."""
    key_bytes = max(2, image.itemsize * (3 if row.key == "color" else 1))
    reading = image.nbytes / limits.bytes_read
    counting = max(reading, image.nbytes / key_bytes / limits.increments)
    return counting if row.key else counting + 2 * reading


def our_runs(row: Row, image: Array) -> list[Run]:
    """The row's, and where that is by channels, the default's."""
    options = {"channel_axis": -1 if image.ndim > 2 else None, "threads": 1, "device": "cpu"}
    if row.key:
        return [partial(count, image, key=row.key, **options)]
    name = row.name.split()[0]
    reference = [inputs.reference_for(image)] if name == "match" else []
    operation = getattr(sparsehist, name)
    ours = partial(operation, image, *reference, out=np.empty_like(image), **options, **row.options)
    return [ours, partial(ours, color="auto")] if image.ndim > 2 and row.options else [ours]


def measure(row: Row, limits: Limits) -> Result:
    cv2.setNumThreads(1)
    image = row.image()
    ours, peers = our_runs(row, image), list(row.peers(image))
    expected = ours[0]()
    for peer in peers:
        if not agrees(expected, peer):
            sys.exit(f"{row.name}: our result differs from {peer.name}'s")
    del expected

    peers = [peers[index] for index in contenders([seconds(peer.run) for peer in peers])]
    times = in_turns([*ours, *(peer.run for peer in peers)])
    named = zip((peer.name for peer in peers), times[len(ours) :], strict=True)
    # Of one library's ways, the fastest comes last and stays.
    theirs = dict(sorted(named, key=lambda each: -statistics.median(each[1])))
    result = Result.of(row.name, times[0], theirs, row.target)
    result.default_seconds = statistics.median(times[1]) if len(ours) > 1 else None
    result.peak_bytes = peak_bytes(ours[0])
    result.share_of_limit = min_seconds(row, image, limits) / result.seconds
    return result
