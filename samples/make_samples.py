#!/usr/bin/env python3
"""Draws the sample images from seeded noise, into this folder or the one given."""

import heapq
import math
import sys
from pathlib import Path

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

Field = NDArray[np.float64]
Shape = tuple[int, int]

# ---- Tools. Lengths are in image heights, so a picture looks the same at any size. ----


def coordinates(shape: Shape) -> tuple[Field, Field]:
    y, x = np.indices(shape) / shape[0]
    return x, y


def mix(a: ArrayLike, b: ArrayLike, share: ArrayLike) -> Field:
    return np.asarray(a + np.subtract(b, a) * np.asarray(share), np.float64)


def paint(image: Field, colour: ArrayLike, opacity: Field) -> Field:
    return mix(image, colour, opacity[..., None])


def step(start: float, end: float, x: Field) -> Field:
    """Rises smoothly from 0 at `start` to 1 at `end`."""
    t = np.clip((x - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def bell(x: Field, width: float) -> Field:
    return np.exp(-((x / width) ** 2))


def noise(random: Generator, x: Field, y: Field) -> Field:
    """Gradient noise: smooth, about -1 to 1, with features one unit apart."""
    angles = random.uniform(0, 2 * np.pi, 256 * 256)
    slopes_x, slopes_y = np.cos(angles), np.sin(angles)
    x, y = x + random.random(), y + random.random()
    column, row = np.floor(x).astype(int), np.floor(y).astype(int)
    u, v = x - column, y - row

    def slope(dx: int, dy: int) -> Field:
        corner = ((row + dy) & 255) << 8 | (column + dx) & 255
        return np.asarray(slopes_x[corner] * (u - dx) + slopes_y[corner] * (v - dy))

    weight_x, weight_y = step(0, 1, u), step(0, 1, v)
    top, bottom = mix(slope(0, 0), slope(1, 0), weight_x), mix(slope(0, 1), slope(1, 1), weight_x)
    return 1.6 * mix(top, bottom, weight_y)


def clouds(random: Generator, x: Field, y: Field, octaves: int = 6) -> Field:
    return np.asarray(sum(noise(random, x * 2**i, y * 2**i) * 0.5**i for i in range(octaves)))


def crags(random: Generator, x: Field, y: Field, octaves: int = 7) -> Field:
    """Sharp ridges, rough on the heights and smooth in the valleys; about 0 to 1."""
    total, roughness = np.zeros_like(x), np.ones_like(x)
    for i in range(octaves):
        ridge = (1 - np.abs(noise(random, x * 2**i, y * 2**i))) ** 2 * roughness
        total += ridge * 0.5 ** (i + 1)
        roughness = np.clip(1.7 * ridge, 0, 1)
        x, y = 0.8 * x - 0.6 * y, 0.6 * x + 0.8 * y  # turned, so that the grid never shows
    return total


# ---- A mountain lake in haze ----

SHORE = 0.68
SUN = (1.12, 0.27)
GLOW = (1.15, 0.52, 0.30)


def sky(random: Generator, x: Field, y: Field) -> Field:
    image = mix((0.66, 0.22, 0.70), (1.0, 0.34, 0.66), step(-0.2, 0.32, y)[..., None])
    image = paint(image, (1.2, 0.58, 0.22), step(0.05, 0.45, y))
    from_sun = np.hypot(x - SUN[0], y - SUN[1])
    streaks = clouds(random, 1.6 * x + y, 9 * y)
    image = paint(image, (1.1, 0.52, 0.50), 0.7 * step(0, 0.9, streaks))
    image = paint(image, (1.25, 0.85, 0.30), 0.85 * bell(from_sun, 0.3))
    return paint(image, (1.35, 1.3, 0.9), step(0.048, 0.036, from_sun))


def add_mountains(random: Generator, image: Field, x: Field, y: Field) -> Field:
    ranges = [  # foot, height, peaks per unit, colour
        (0.50, 0.30, 1.5, (0.56, 0.30, 0.74)),
        (0.57, 0.25, 1.3, (0.28, 0.22, 0.64)),
        (0.63, 0.18, 1.6, (0.08, 0.17, 0.52)),
        (0.69, 0.13, 1.2, (0.0, 0.13, 0.36)),
    ]
    for foot, height, peaks, colour in ranges:
        pass_under_sun = 1 - 0.45 * bell(x - SUN[0], 0.3)
        crest = foot - height * pass_under_sun * crags(random, peaks * x[:1], y[:1])
        relief = crags(random, 5 * x, 4 * y, octaves=5)
        light = np.tanh(-0.12 * len(y) * np.gradient(relief, axis=1))
        rock = paint(
            np.multiply(colour, 1 + 0.1 * light[..., None]), GLOW, 0.07 * step(0, 1, light)
        )
        mist = step(foot - 0.6 * height, foot + 0.06, y + 0.03 * clouds(random, 3 * x, 14 * y))
        rock = paint(rock, (0.72, 0.44, 0.86), 0.42 * mist)
        rock = paint(rock, GLOW, 0.4 * bell(np.hypot(x - SUN[0], y - SUN[1]), 0.3))
        image = paint(image, rock, step(-0.001, 0.001, y - crest))
    return image


def add_lake(random: Generator, image: Field, x: Field, y: Field) -> Field:
    nearness = np.maximum(y - SHORE, 0)
    distance = 1 / (nearness + 0.06)
    ripples = clouds(random, 1.5 * (x - 0.8) * distance, 7 * distance, octaves=3)
    mirrored = SHORE - 1.45 * nearness + 0.12 * nearness * ripples
    rows = np.clip(mirrored * len(y), 0, len(y) - 1).astype(int)
    water = mix(np.take_along_axis(image, rows[..., None], axis=0), (0.05, 0.15, 0.55), 0.16)
    return paint(image, water, step(0, 0.003, y - SHORE))


def pines(random: Generator, shape: Shape, feet: list[tuple[float, float, float]]) -> Field:
    """The silhouettes of trees, each given as x, y and height."""
    canvas = Image.new("L", shape[::-1])
    pen = ImageDraw.Draw(canvas)
    for x, y, height in np.multiply(feet, shape[0]):
        pen.polygon([(x - height / 70, y), (x, y - height), (x + height / 70, y)], fill=255)
        for down in random.uniform(0.02, 0.88, 130):
            reach = random.choice([-1, 1]) * random.uniform(0.4, 1) * 0.19 * down * height
            root = y - height * (1 - down)
            tip = (x + reach, root + abs(reach) * random.uniform(0.25, 0.6))
            pen.polygon([(x, root - height / 60), tip, (x, root + height / 40)], fill=255)
    return np.asarray(canvas, np.float64) / 255


def add_woods(random: Generator, image: Field, x: Field, y: Field) -> Field:
    def bank(x: ArrayLike) -> Field:
        return np.asarray(0.86 + 0.42 * np.square(x))

    places = [(0.04, 0.5), (0.15, 0.62), (0.24, 0.4), (0.33, 0.47), (0.42, 0.28), (0.49, 0.2)]
    trees = pines(random, x.shape, [(at, float(bank(at)) + 0.02, tall) for at, tall in places])
    ground = step(0, 0.003, y - bank(x) + 0.012 * clouds(random, 14 * x, 14 * y))
    green = np.multiply((0.0, 0.10, 0.16), 1 + 0.35 * clouds(random, 30 * x, 50 * y, 3)[..., None])
    return paint(image, green, np.maximum(trees, ground))


def hazy_lake(height: int = 400, width: int = 640) -> NDArray[np.uint8]:
    random = default_rng(3)
    x, y = coordinates((2 * height, 2 * width))  # drawn at twice the size, for smooth edges
    image = sky(random, x, y)
    for add in (add_mountains, add_lake, add_woods):
        image = add(random, image, x, y)
    image = image.reshape(height, 2, width, 2, 3).mean(axis=(1, 3))
    hazy = mix(image, (0.53, 0.50, 0.55), 0.68)
    grain = random.normal(0, 0.3, (height, width, 1))
    return np.asarray(np.rint(255 * hazy + grain), np.uint8)


# ---- A sheet of cells under a fluorescence microscope ----


def cell_centres(random: Generator, spacing: float) -> Field:
    """Scattered over the picture and a margin, no two closer than `spacing`."""
    centres = [random.random(2)]
    for candidate in random.uniform((-0.1, -0.1), (1.7, 1.1), (500, 2)):
        if np.linalg.norm(centres - candidate, axis=1).min() > spacing:
            centres.append(candidate)
    return np.array(centres)


def dim_cells(height: int = 400, width: int = 640) -> NDArray[np.uint16]:
    random = default_rng(5)
    x, y = coordinates((height, width))
    bent_x, bent_y = (axis + 0.014 * clouds(random, 6 * x, 6 * y, 3) for axis in (x, y))
    centres = cell_centres(random, spacing=0.17)
    dx, dy = bent_x[..., None] - centres[:, 0], bent_y[..., None] - centres[:, 1]
    distances = np.hypot(dx, dy)
    cell = distances.argmin(axis=-1)
    nearest, second = np.moveaxis(np.sort(distances)[..., :2], -1, 0)
    offset = np.take_along_axis(dx + 1j * dy, cell[..., None], axis=-1)[..., 0]

    def per_cell(low: float, high: float) -> Field:
        return np.asarray(random.uniform(low, high, len(centres))[cell])

    turned = offset * np.exp(1j * per_cell(0, np.pi))
    radius = np.hypot(turned.real / 1.25, turned.imag) / per_cell(0.03, 0.04)
    nucleus = step(1.08, 0.92, radius) * np.exp(0.7 * clouds(random, 45 * x, 45 * y, 2))
    spoke = 4.5 * offset / (nearest + 0.02)
    fibres = bell(noise(random, spoke.real + 9 * cell, spoke.imag + 9 * nearest), 0.22)
    cytoplasm = np.exp(-nearest / 0.055) * (0.7 + 0.8 * fibres) * step(0.9, 1.3, radius)
    vesicles = step(0.68, 0.95, noise(random, 70 * x, 70 * y)) * bell(nearest, 0.09)
    membrane = bell(second - nearest, 0.007) * (1 + 0.4 * noise(random, 20 * x, 20 * y))

    light = per_cell(0.7, 1.3) * (150 * cytoplasm + 110 * vesicles) + 70 * membrane
    light += (24 + 1100 * (per_cell(0, 1) > 0.93)) * nucleus
    counts = 100 + random.poisson(30 * (4 + light)) // 15  # the camera's offset, and shot noise
    return np.asarray(np.minimum(counts, 4095), np.uint16)


# ---- The heights of an island ----


def drain(heights: Field, sea: NDArray[np.bool_]) -> list[tuple[int, int, float]]:
    """Each land pixel, the neighbour that it drains to and how far that is; river mouths first."""
    width, level = heights.shape[1], heights.ravel().tolist()
    neighbours = [(j * width + i, math.hypot(i, j)) for j in (-1, 0, 1) for i in (-1, 0, 1)]
    reached = sea.ravel().tolist()
    front = [(-math.inf, pixel) for pixel in np.flatnonzero(sea).tolist()]
    flows = []
    while front:
        _, outlet = heapq.heappop(front)
        for offset, distance in neighbours:
            pixel = (outlet + offset) % len(level)
            if not reached[pixel]:
                reached[pixel] = True
                flows.append((pixel, outlet, distance))
                heapq.heappush(front, (level[pixel], pixel))
    return flows


def erode(heights: Field, uplift: Field) -> Field:
    """The land that balances its uplift: the more rain a river gathers, the flatter it runs."""
    flows = drain(heights, sea=uplift <= 0)
    rain, level, rise = [1.0] * uplift.size, [0.0] * uplift.size, uplift.ravel().tolist()
    for pixel, outlet, _ in reversed(flows):
        rain[outlet] += rain[pixel]
    for pixel, outlet, distance in flows:
        level[pixel] = level[outlet] + distance * rise[pixel] / (rain[pixel] + 6) ** 0.4
    return np.array(level, np.float64).reshape(heights.shape) / max(level)


def island(height: int = 300, width: int = 480) -> NDArray[np.float32]:
    random = default_rng(8)
    x, y = coordinates((height, width))
    dome = 1 - np.hypot((x - 0.8) / 0.68, (y - 0.5) / 0.39) ** 2
    uplift = np.tanh(1.8 * dome + 1.1 * clouds(random, 3.5 * x, 3.5 * y))
    land = dome + 0.15 * clouds(random, 9 * x, 9 * y)
    for _ in range(16):
        land = mix(land, erode(land + random.normal(0, 0.01, land.shape), uplift), 0.5)
    land = erode(land, uplift)
    metres = np.where(uplift > 0, 1400 * land, np.nan).astype(np.float32)  # no data at sea
    metres[height // 2, width // 3] = 9999  # one faulty reading
    return metres


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    Image.fromarray(hazy_lake()).save(folder / "hazy-lake.png", optimize=True)
    Image.fromarray(dim_cells()).save(folder / "dim-cells.png", optimize=True)
    np.save(folder / "island.npy", island())


if __name__ == "__main__":
    main()
