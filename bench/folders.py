"""Times the command on folders of 300 images beside its peers, on all cores."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path

import cv2
import inputs
import numpy as np
from PIL import Image, ImageOps
from timing import median_seconds, milliseconds, print_line

FILES, SIDE, QUALITY = 300, 512, 90
TARGETS = {"jpg": 1.4, "png": 2.5}
NAMES = {"jpg": f"equalize {FILES} JPEGs", "png": f"equalize {FILES} PNGs"}


def write_inputs(folder: Path, extension: str) -> None:
    rng, photograph = np.random.default_rng(4), inputs.rgb8()
    settings = {"jpg": [cv2.IMWRITE_JPEG_QUALITY, QUALITY], "png": [cv2.IMWRITE_PNG_COMPRESSION, 6]}
    folder.mkdir()
    for number in range(FILES):
        y, x = (rng.integers(0, side - SIDE) for side in photograph.shape[:2])
        crop = photograph[y : y + SIDE, x : x + SIDE]
        cv2.imwrite(str(folder / f"{number:03}.{extension}"), crop, settings[extension])


def read(path: Path) -> cv2.typing.MatLike:
    image = cv2.imread(str(path))
    if image is None:
        sys.exit(f"OpenCV cannot read {path}")
    return image


def with_opencv(output: Path, source: Path) -> None:
    """Its default for PNG is its fastest setting."""
    result = cv2.merge([cv2.equalizeHist(plane) for plane in cv2.split(read(source))])
    settings = [cv2.IMWRITE_JPEG_QUALITY, QUALITY] if source.suffix == ".jpg" else []
    cv2.imwrite(str(output / source.name), result, settings)


def with_pillow(output: Path, source: Path) -> None:
    with Image.open(source) as image:
        ImageOps.equalize(image).save(output / source.name, quality=QUALITY, compress_level=1)


def run_peer(pool: Pool, work: Callable[[Path, Path], None], source: Path, output: Path) -> None:
    pool.map(partial(work, output), sorted(source.iterdir()), chunksize=4)


def run_ours(command: Path, options: list[str], source: Path, output: Path) -> None:
    words = ["equalize", "-qr", str(source), "-o", str(output), f"--quality={QUALITY}"]
    subprocess.run([command, *words, *options], check=True)


def afresh(run: Callable[[Path, Path], None], source: Path, output: Path) -> None:
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir()
    run(source, output)


def agree(ours: Path, theirs: Path) -> bool:
    """Within a level; JPEG spreads that, so there on average."""
    for path in theirs.iterdir():
        difference = cv2.absdiff(read(ours / path.name), read(path))
        if (np.mean(difference) if path.suffix == ".jpg" else difference.max()) > 1:
            return False
    return True


def measure(command: Path, pool: Pool, folder: Path, extension: str) -> None:
    source = folder / extension
    write_inputs(source, extension)
    contenders: dict[str, Callable[[Path, Path], None]] = {
        "channels": partial(run_ours, command, ["--color=channels"]),
        "default": partial(run_ours, command, []),
        "OpenCV": partial(run_peer, pool, with_opencv),
        "Pillow": partial(run_peer, pool, with_pillow),
    }
    runs: list[Callable[[], None]] = [
        partial(afresh, run, source, folder / name) for name, run in contenders.items()
    ]
    for run in runs:
        run()
    if not agree(folder / "channels", folder / "OpenCV"):
        sys.exit(f"{NAMES[extension]}: our result differs from OpenCV's")
    times = dict(zip(contenders, median_seconds(runs), strict=True))
    fastest = min(("OpenCV", "Pillow"), key=times.__getitem__)
    ours, theirs = (
        sum(path.stat().st_size for path in (folder / name).iterdir())
        for name in ("channels", fastest)
    )
    figures = f"{times[fastest] / times['channels']:.2f}", str(TARGETS[extension])
    print_line(
        NAMES[extension], *map(milliseconds, times.values()), *figures, f"{ours / theirs:.2f}"
    )


def print_table(command: Path, extensions: list[str]) -> None:
    cores = len(os.sched_getaffinity(0))
    print(f"\nWhole commands on {cores} cores. Size is our output's over the fastest peer's.\n")
    print_line("work", "sparsehist", "by value", "OpenCV", "Pillow", "ratio", "target", "size")
    print_line("---", *["---:"] * 7)
    spawning = multiprocessing.get_context("spawn")
    with (
        spawning.Pool(cores, cv2.setNumThreads, (1,)) as pool,
        tempfile.TemporaryDirectory() as top,
    ):
        for extension in extensions:
            measure(command, pool, Path(top), extension)
