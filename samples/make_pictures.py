#!/usr/bin/env python3
"""Draws the before-and-after pictures in docs/images from what the command writes.

Usage: make_pictures.py PATH/TO/sparsehist
"""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

SAMPLES = Path(__file__).resolve().parent
PICTURES = SAMPLES.parent / "docs/images"
PANEL, CHART_HEIGHT, GAP = (480, 300), 56, 6
PAPER, INK, BARS, SEA = "#16181d", "#e8e8ec", "#7f8799", (14, 38, 66)

Levels = NDArray[np.float64]


@dataclass
class Sample:
    name: str
    white_before: float  # the sample value that is shown as white
    white_after: float
    palette: tuple[str, ...] = ()  # for one channel: dark to bright, the same on both sides


ALL = [
    Sample("hazy-lake.png", 255, 255),
    Sample("dim-cells.png", 4095, 65535, ("#02060c", "#073444", "#0b7d72", "#4fd08a", "#f2ffd8")),
    Sample("island.npy", 9999, 1, ("#1d4d3e", "#3f7f47", "#a3ab5c", "#b9854f", "#fff8ee")),
]


def load(path: Path) -> Levels:
    return np.asarray(np.load(path) if path.suffix == ".npy" else Image.open(path), np.float64)


def coloured(levels: Levels, palette: tuple[str, ...]) -> Image.Image:
    if not palette:
        return Image.fromarray(np.rint(255 * levels).astype(np.uint8))
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in palette])
    places = np.linspace(0, 1, len(stops))
    pixels = np.stack([np.interp(levels, places, channel) for channel in stops.T], axis=-1)
    pixels[np.isnan(levels)] = SEA
    return Image.fromarray(np.rint(pixels).astype(np.uint8))


def panel(levels: Levels, palette: tuple[str, ...], label: str) -> Image.Image:
    """The image above a coarse chart of its brightness."""
    width, height = PANEL
    picture = Image.new("RGB", (width, height + CHART_HEIGHT), PAPER)
    picture.paste(coloured(levels, palette).resize(PANEL, Image.Resampling.LANCZOS))

    brightness = np.atleast_3d(levels).max(axis=-1)
    counts, edges = np.histogram(brightness[~np.isnan(brightness)], bins=40, range=(0, 1))
    pen, floor = ImageDraw.Draw(picture), picture.height - 1
    for left, right, count in zip(edges * width, edges[1:] * width, counts, strict=False):
        if count:
            top = floor - (CHART_HEIGHT - 26) * count / counts.max()
            pen.rectangle((left + 1, top, right - 2, floor), BARS)
    pen.text((width - 8, height + 5), label, INK, ImageFont.load_default(15), anchor="ra")
    return picture


def before_and_after(command: str, sample: Sample) -> Image.Image:
    source = SAMPLES / sample.name
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, sample.name)
        subprocess.run([command, "equalize", source, "-o", result], check=True)
        after = panel(load(result) / sample.white_after, sample.palette, "sparsehist equalize")
    before = panel(load(source) / sample.white_before, sample.palette, sample.name)

    picture = Image.new("RGB", (2 * before.width + GAP, before.height), PAPER)
    picture.paste(before)
    picture.paste(after, (before.width + GAP, 0))
    return picture


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    PICTURES.mkdir(parents=True, exist_ok=True)
    for sample in ALL:
        path = (PICTURES / sample.name).with_suffix(".jpg")
        before_and_after(sys.argv[1], sample).save(path, quality=92, subsampling=0, optimize=True)


if __name__ == "__main__":
    main()
