"""What is measured."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import file_peers
import inputs
import peers
from inputs import Array


@dataclass
class Row:
    name: str
    image: Callable[[], Array]
    peers: Callable[[Array], Iterator[peers.Peer]]
    target: float | None  # the ratio that the project aims for
    key: str | None = None  # to count; None for the operation that the name starts with
    options: dict[str, Any] = field(default_factory=lambda: {"color": "channels"})


ROWS = [
    Row("count u8, 24 MP", inputs.grey8, peers.count_channels, 2, "channels"),
    Row("count RGB8 channels, 24 MP", inputs.rgb8, peers.count_channels, 1.3, "channels"),
    Row("count u16, 16 MP", inputs.grey16, peers.count_channels, 1.1, "channels"),
    Row("count 24-bit colours, 24 MP", inputs.rgb8, peers.count_colors, 3.5, "color"),
    Row("count 48-bit colours, 12 MP", inputs.rgb16, peers.count_colors, 2, "color"),
    Row("count f32, 16 MP", inputs.f32, peers.count_wide, 2.2, "channels"),
    *(
        Row(
            f"count i32 {'spread' if spread else 'dense'}, 2^{bits}",
            partial(inputs.i32, 2**bits, spread=spread),
            peers.count_wide,
            2.5,
            "channels",
        )
        for spread in (False, True)
        for bits in range(16, 27, 2)
    ),
    Row("equalize u8, 24 MP", inputs.grey8, peers.equalize_integers, 2.5),
    Row("equalize RGB8 channels, 24 MP", inputs.rgb8, peers.equalize_integers, None),
    Row("equalize u16, 16 MP", inputs.grey16, peers.equalize_integers, 1.2),
    Row("equalize f32, 16 MP", inputs.f32, peers.equalize_floats, 4),
    Row("clahe u8, 24 MP", inputs.grey8, peers.clahe, 2),
    Row("clahe u16, 16 MP", inputs.grey16, peers.clahe, 1.5),
    Row("match u8, 24 MP", inputs.grey8, peers.match, 5),
    Row("match u16, 16 MP", inputs.grey16, peers.match, 5),
    Row("match f32, 16 MP", inputs.f32, peers.match, 5),
    Row("count RGB8 channels, 224 x 224", inputs.thumbnail, peers.count_channels, 1, "channels"),
    Row("equalize RGB8 channels, 224 x 224", inputs.thumbnail, peers.equalize_integers, 1),
    Row(
        "equalize RGB8 value, 224 x 224",
        inputs.thumbnail,
        peers.equalize_value,
        1,
        options={"color": "value"},
    ),
    Row("clahe RGB8 channels, 224 x 224", inputs.thumbnail, peers.clahe, 1),
    Row(
        "equalize 64 RGB8 of 224 x 224",
        inputs.thumbnails,
        peers.equalize_batch,
        1,
        options={"color": "channels", "batch_axis": 0},
    ),
]


@dataclass
class CommandRow:
    name: str
    input: str  # see files.py
    peers: dict[str, Callable[..., Any]]
    target: float | None
    key: str | None = None  # to count; None to equalize


INEXACT = {"ImageMagick": file_peers.equalize_with_magick}
DEEP = {"OpenCV": file_peers.equalize_with_opencv, "libvips": file_peers.equalize_with_vips}
SHALLOW = {**DEEP, "Pillow": file_peers.equalize_with_pillow}
TILED = {"libvips, tiled": file_peers.equalize_with_vips_in_tiles}
COUNT_DEEP = {"OpenCV": file_peers.count_with_opencv, "libvips": file_peers.count_with_vips}
COUNT = {**COUNT_DEEP, "Pillow": file_peers.count_with_pillow}
COLORS = {"NumPy": file_peers.colors_with_numpy, "OpenCV": file_peers.colors_with_opencv}

COMMAND_ROWS = [
    CommandRow("file: equalize RGB8 PNG, 24 MP", "rgb8.png", SHALLOW | INEXACT, 5),
    CommandRow("file: equalize grey16 PNG, 16 MP", "grey16.png", DEEP | INEXACT, 4),
    CommandRow("file: equalize flat PNG, 24 MP", "flat.png", SHALLOW | INEXACT, 3),
    CommandRow("file: equalize PNG, 64 x 64", "icon.png", INEXACT, None),
    CommandRow("file: equalize JPEG, 24 MP", "rgb8.jpg", SHALLOW | INEXACT, 1.7),
    CommandRow("file: equalize grey16 TIFF, 16 MP", "grey16.tif", DEEP | INEXACT, 4),
    CommandRow("file: equalize RGB16 TIFF, 12 MP", "rgb16.tif", DEEP | INEXACT, 2.5),
    CommandRow(
        "file: equalize Deflate TIFF, 16 MP", "grey16-deflate.tif", DEEP | TILED | INEXACT, 2
    ),
    CommandRow("file: equalize f32 TIFF, 16 MP", "f32.tif", INEXACT, 1.5),
    CommandRow("file: count JPEG", "rgb8.jpg", COUNT, 1.5, "channels"),
    CommandRow("file: count RGB8 PNG", "rgb8.png", COUNT, 3, "channels"),
    CommandRow("file: count grey16 TIFF", "grey16.tif", COUNT_DEEP, 4, "channels"),
    CommandRow("file: count a JPEG's colours", "rgb8.jpg", COLORS, 5, "color"),
    CommandRow("folder: equalize 300 JPEGs", "jpg", SHALLOW, 1.4),
    CommandRow("folder: equalize 300 PNGs", "png", SHALLOW, 2.5),
    CommandRow("folder: equalize real PNGs", "real", SHALLOW, None),
]
