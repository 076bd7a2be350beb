#!/usr/bin/env python3
"""Draws the pictures in docs/images from what the command writes.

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

    brightness = levels if levels.ndim == 2 else levels @ np.array([0.299, 0.587, 0.114])
    counts, edges = np.histogram(brightness[~np.isnan(brightness)], bins=40, range=(0, 1))
    pen, floor = ImageDraw.Draw(picture), picture.height - 1
    for left, right, count in zip(edges * width, edges[1:] * width, counts, strict=False):
        if count:
            top = floor - (CHART_HEIGHT - 26) * count / counts.max()
            pen.rectangle((left + 1, top, right - 2, floor), BARS)
    pen.text((width - 8, height + 5), label, INK, ImageFont.load_default(15), anchor="ra")
    return picture


def result_of(command: str, sample: Sample, *words: str | Path) -> Levels:
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, sample.name)
        subprocess.run([command, *words, SAMPLES / sample.name, "-o", result], check=True)
        return load(result) / sample.white_after


def grid(panels: list[Image.Image]) -> Image.Image:
    """Two to a row."""
    step_x, step_y = panels[0].width + GAP, panels[0].height + GAP
    picture = Image.new("RGB", (2 * step_x - GAP, len(panels) // 2 * step_y - GAP), PAPER)
    for index, each in enumerate(panels):
        picture.paste(each, (index % 2 * step_x, index // 2 * step_y))
    return picture


def original(sample: Sample) -> Image.Image:
    return panel(load(SAMPLES / sample.name) / sample.white_before, sample.palette, sample.name)


def side_by_side(command: str, sample: Sample, *operations: str) -> Image.Image:
    results = [
        panel(result_of(command, sample, *words.split()), sample.palette, f"sparsehist {words}")
        for words in operations
    ]
    return grid([original(sample), *results])


def matching(command: str, sample: Sample) -> Image.Image:
    """The reference is the scene mirrored, in evening light."""
    levels = result_of(command, sample, "stretch")
    evening = levels[:, ::-1] ** np.array([0.8, 1.25, 1.7]) * (1, 0.9, 0.8)
    with tempfile.TemporaryDirectory() as folder:
        reference = Path(folder, "evening.png")
        coloured(evening, ()).save(reference)
        matched = result_of(command, sample, "match", "--to", reference)
    return grid(
        [panel(evening, (), "evening.png"), panel(matched, (), "the hazy lake, matched to it")]
    )


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    PICTURES.mkdir(parents=True, exist_ok=True)
    command, (lake, cells, _) = str(Path(sys.argv[1]).resolve()), ALL
    pictures = {Path(each.name).stem: side_by_side(command, each, "equalize") for each in ALL}
    pictures["choosing-lake"] = side_by_side(command, lake, "stretch", "equalize", "clahe")
    pictures["choosing-cells"] = side_by_side(
        command, cells, "stretch", "equalize", "clahe --clip 8"
    )
    pictures["matching"] = matching(command, lake)
    for name, picture in pictures.items():
        picture.save(PICTURES / f"{name}.jpg", quality=92, subsampling=0, optimize=True)
    plot = PICTURES / "plot.svg"
    subprocess.run([command, "count", lake.name, "-o", plot], cwd=SAMPLES, check=True)


if __name__ == "__main__":
    main()
