"""Times the command beside its peers, from file to file, on all cores."""

import json
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path
from typing import Any

import cv2
import file_peers
import files
import numpy as np
from inputs import QUALITY
from peers import Series
from report import Result
from rows import CommandRow
from timing import Run, contenders, in_turns, seconds

Words = list[str | Path]


def files_in(path: Path) -> list[Path]:
    return sorted(path.iterdir()) if path.is_dir() else [path]


def size_of(path: Path) -> int:
    return sum(each.stat().st_size for each in files_in(path))


def equalize_into(work: file_peers.Equalizer, folder: Path, source: Path) -> None:
    work(source, folder / source.name)


def shares_of_white(path: Path) -> Any:
    image = file_peers.read(path)
    return image / np.float32(np.iinfo(image.dtype).max if image.dtype.kind == "u" else 1)


def are_alike(ours: Path, theirs: Path) -> bool:
    """The libraries' curves differ by the share of one value, and some fill less than the range."""
    for a, b in zip(files_in(ours), files_in(theirs), strict=True):
        first, second = (shares_of_white(path).ravel()[::7] for path in (a, b))
        if np.corrcoef(first, second)[0, 1] < 0.9:
            return False
    return True


def are_equal(ours: Path, theirs: Path) -> bool:
    """equalizeHist may be a level off, which JPEG spreads."""
    for a, b in zip(files_in(ours), files_in(theirs), strict=True):
        difference = cv2.absdiff(file_peers.read(a), file_peers.read(b))
        if (np.mean(difference) if a.suffix == ".jpg" else difference.max()) > 1:
            return False
    return True


def series_in(saved: bytes) -> list[Series]:
    found = [
        (np.array(h["values"]), np.array(h["counts"])) for h in json.loads(saved)["histograms"]
    ]
    return [(v if v.ndim == 1 else v @ [1 << 16, 1 << 8, 1], counts) for v, counts in found]


@dataclass
class Bench:
    command: Path
    pool: Pool
    inputs: Path
    outputs: Path

    def clear(self) -> None:
        shutil.rmtree(self.outputs, ignore_errors=True)
        self.outputs.mkdir()

    def run(self, words: Words) -> None:
        subprocess.run([self.command, *words], check=True, stdout=subprocess.DEVNULL)

    def peak_bytes(self, words: Words) -> int:
        """A child of this process would inherit its peak."""
        self.clear()
        timed = ["time", "--format=%M", self.command, *words]
        return 1024 * int(subprocess.run(timed, check=True, capture_output=True).stderr.split()[-1])

    def copying_seconds(self, source: Path, written: int) -> float:
        """The limit: to read the input, and write as many bytes as we do."""
        room, paths = memoryview(bytearray(1 << 20)), files_in(source)

        def copy() -> None:
            for path in paths:
                with path.open("rb", 0) as stream, (self.outputs / path.name).open("wb", 0) as copy:
                    while stream.readinto(room):
                        pass
                    for left in range(written // len(paths), 0, -len(room)):
                        copy.write(room[:left])

        return min(seconds(copy, self.clear) for _ in range(3))

    def equalize_as(self, work: file_peers.Equalizer, source: Path, output: Path) -> None:
        if not source.is_dir():
            work(source, output)
            return
        output.mkdir()
        self.pool.map(partial(equalize_into, work, output), files_in(source), chunksize=4)

    def race(
        self, row: CommandRow, ours: list[Words], peers: dict[str, Run], tries: list[float]
    ) -> Result:
        kept = [[*peers][index] for index in contenders(tries)]
        runs: list[Run] = [partial(self.run, words) for words in ours]
        times = in_turns([*runs, *(peers[name] for name in kept)], self.clear)
        theirs = dict(zip(kept, times[len(ours) :], strict=True))
        result = Result.of(row.name, times[0], theirs, row.target)
        result.default_seconds = statistics.median(times[1]) if len(ours) > 1 else None
        result.peak_bytes = self.peak_bytes(ours[0])
        return result

    def equalize(self, row: CommandRow, source: Path) -> Result:
        output, sizes, tries = self.outputs / source.name, {}, []
        words: Words = ["equalize", "-qr", source, "-o", output]
        words += [f"--quality={QUALITY}"] if source.is_dir() or source.suffix == ".jpg" else []
        own = self.inputs / f"ours-{source.name}"
        self.clear()
        self.run([*words, "--color=channels"])
        output.rename(own)
        peers: dict[str, Run] = {}
        for name, work in row.peers.items():
            peers[name] = partial(self.equalize_as, work, source, output)
            tries.append(seconds(peers[name], self.clear))
            if not (are_equal if name == "OpenCV" else are_alike)(own, output):
                sys.exit(f"{row.name}: our result differs from {name}'s")
            sizes[name] = size_of(output)
        is_grey = file_peers.read(files_in(source)[0]).ndim == 2 and not source.is_dir()
        result = self.race(row, [[*words, "--color=channels"], words][: 2 - is_grey], peers, tries)
        result.size = size_of(own) / sizes[result.peer]
        result.share_of_limit = self.copying_seconds(source, size_of(own)) / result.seconds
        return result

    def count(self, row: CommandRow, source: Path) -> Result:
        words: Words = ["count", source, f"--key={row.key}"]
        ours = series_in(subprocess.check_output([self.command, *words, "--format=json"]))
        for name, work in row.peers.items():
            for own, theirs in zip(ours, work(source), strict=True):
                if not all(map(np.array_equal, own, theirs)):
                    sys.exit(f"{row.name}: our result differs from {name}'s")
        peers: dict[str, Run] = {name: partial(work, source) for name, work in row.peers.items()}
        result = self.race(row, [words], peers, [*map(seconds, peers.values())])
        result.share_of_limit = self.copying_seconds(source, 0) / result.seconds
        return result


def measure(build: Path, rows: list[CommandRow]) -> Iterator[Result]:
    cores = len(os.sched_getaffinity(0))
    cv2.setNumThreads(cores)
    spawning = multiprocessing.get_context("spawn")
    with (
        spawning.Pool(cores, file_peers.use_one_thread) as pool,
        tempfile.TemporaryDirectory() as top,
    ):
        bench = Bench(build / "cli/sparsehist", pool, Path(top), Path(top, "out"))
        for row in rows:
            source = files.provide(Path(top), row.input)
            yield (bench.count if row.key else bench.equalize)(row, source)
