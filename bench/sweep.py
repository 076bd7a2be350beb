"""Our time a pixel on other data and at other sizes, where a cliff would show."""

import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import cv2
import inputs
import numpy as np
import sparsehist
from inputs import Array
from report import print_line
from timing import seconds

SIZES = [1000, 100_000, 1_000_000, 16_000_000, 160_000_000]
HEADS = ["ns a pixel", *(f"{size:,}" for size in SIZES)]
WIDTH = 1000

# The operation, the type, the channels, and the options.
WORKS: dict[str, tuple[Callable[..., Any], type, int, dict[str, str]]] = {
    "equalize u8": (sparsehist.equalize, np.uint8, 1, {}),
    "equalize u16": (sparsehist.equalize, np.uint16, 1, {}),
    "count 24-bit colours": (sparsehist.histogram, np.uint8, 3, {"key": "color"}),
    "count u32": (sparsehist.histogram, np.uint32, 1, {}),
    "equalize f32": (sparsehist.equalize, np.float32, 1, {}),
}


@dataclass
class Line:
    work: str
    nanoseconds: dict[int, float]  # a pixel, by the number of pixels

    def as_json(self) -> dict[str, object]:
        return asdict(self)

    def print(self) -> None:
        print_line(self.work, *(f"{taken:.2f}" for taken in self.nanoseconds.values()))


def photograph(pixels: int) -> Array:
    """A real one where there is one, enlarged, so that it has values between its own."""
    real = [path for path in inputs.real_photographs() if "kodak" in path.name]
    image = np.asarray(cv2.imread(str(real[0])), np.float32) / 255 if real else inputs.photograph()
    rows = min(pixels // WIDTH, 16_000)
    shares = cv2.resize(image, (WIDTH, rows), interpolation=cv2.INTER_LINEAR).clip(0, 1)
    levels = (shares * np.float32(2**24 - 1)).astype(np.uint32)
    return np.tile(levels << 8, (pixels // WIDTH // rows, 1, 1))


def noise(pixels: int) -> Array:
    return np.random.default_rng(5).integers(0, 2**32, (pixels // WIDTH, WIDTH, 3), np.uint32)


def few_values(pixels: int) -> Array:
    choices = np.random.default_rng(6).integers(0, 5, (pixels // WIDTH, WIDTH), np.uint8)
    return np.asarray(noise(WIDTH)[0][choices])


def flat_areas(pixels: int) -> Array:
    return (
        few_values(pixels // 100 + WIDTH)
        .repeat(100, axis=1)
        .reshape(-1, WIDTH, 3)[: pixels // WIDTH]
    )


def all_distinct(pixels: int) -> Array:
    """As far as the type has values."""
    keys = np.arange(pixels, dtype=np.uint32).reshape(-1, WIDTH) * np.uint32(0x9E3779B1)
    return np.dstack([keys, keys << 8, keys << 16])


DATA = {
    "photograph": photograph,
    "flat areas": flat_areas,
    "five values": few_values,
    "noise": noise,
    "all distinct": all_distinct,
}


def in_type(bits: Array, dtype: type, channels: int) -> Array:
    """Integers take the top bits, and floats become the positive ones below 2."""
    bits = bits[..., :channels]
    if dtype is np.float32:
        return np.asarray(bits >> 2).view(np.float32)
    return np.asarray(bits >> 32 - 8 * np.dtype(dtype).itemsize, dtype)


def nanoseconds(work: str, bits: Array) -> float:
    operation, dtype, channels, options = WORKS[work]
    image, pixels = in_type(bits, dtype, channels), bits.size // 3
    out = {"out": image.copy()} if operation is sparsehist.equalize else {}
    run = partial(operation, image, channel_axis=-1, threads=1, device="cpu", **options, **out)
    rounds = min(max(20_000_000 // pixels, 3), 99)
    return 1e9 * statistics.median(seconds(run) for _ in range(rounds)) / pixels


def measure(only: str) -> Iterator[Line]:
    for name, make in DATA.items():
        lines = {work: Line(f"{work}, {name}", {}) for work in WORKS}
        lines = {work: line for work, line in lines.items() if re.search(only, line.work)}
        for pixels in SIZES if lines else []:
            bits = make(pixels)
            for work, line in lines.items():
                line.nanoseconds[pixels] = nanoseconds(work, bits)
        yield from lines.values()
