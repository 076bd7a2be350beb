"""The operations' keywords, checked, and their defaults."""

from __future__ import annotations

import math
import warnings
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _core
from ._arrays import AnyImage, is_pillow
from ._counting import count
from ._histogram import AnyHistogram, ChannelHistograms
from ._image import Image, axis_in
from ._options import (
    COUNT_TRANSPARENT,
    MODELS,
    UNSTATED,
    ImageOptions,
    Unstated,
    choice,
    integer,
    number,
    pair,
)

OPERATIONS = ("equalize", "stretch", "match", "clahe")  # as in sparsehist_operation
COLOR_FOR_RGB = {"stretch": "linked", "match": "channels"}
PERCENTILES, VALUES, FULL = 1, 2, 3  # kinds of range

Range = tuple[int, int | float | None, int | float | None]


class Options(ImageOptions, total=False):
    """What all four operations take."""

    channel_axis: int | None
    batch_axis: int | None
    mask: AnyImage | None
    color: Literal["auto", "value", "luma", "linked", "channels"]
    depth: object


class Operation(NamedTuple):
    name: str
    like: str | None = None
    histogram: AnyHistogram | None = None
    range: Range = (0, None, None)
    clahe: tuple[int, int, int, float] = (0, 0, 0, 0.0)  # bins, columns, rows, clip
    reference: Any = None


def range_of(keyword: str, kind: int, value: object) -> Range:
    low, high = pair(keyword, value)
    return kind, number(keyword, low), number(keyword, high)


def stretch_range(percentiles: object, values: object) -> Range:
    if values is None:
        return range_of(
            "percentiles", PERCENTILES, (0.5, 99.5) if percentiles is None else percentiles
        )
    if percentiles is not None:
        raise ValueError("percentiles and range exclude each other")
    return range_of("range", VALUES, values)


def clahe_operation(
    clip: object, tiles: object, bins: object, range: object, like: Any
) -> Operation:
    limit = math.inf if clip is None else float(number("clip", clip))
    if limit == 0 and like is None:
        raise ValueError("the clip limit must be 1 or more")
    sides = (tiles, tiles) if np.isscalar(tiles) else pair("tiles", tiles)
    columns, rows = (integer("tiles", side, 1, 2**32 - 1) for side in sides)
    bin_count = 0 if bins is None else integer("bins", bins, 1, 65536)
    covered: Range
    if isinstance(range, str):
        covered = FULL if choice("range", range, ("auto", "full")) else 0, None, None
    else:
        covered = range_of("range", VALUES, range)
    return Operation("clahe", like, None, covered, (bin_count, columns, rows, limit or math.inf))


def follow_library(image: Image, operation: Operation, options: Options) -> None:
    """Other libraries count every pixel."""
    for keyword, value in (
        ("color", None if options.get("color") == "auto" else options.get("color")),
        ("nodata", image.nodata),
        ("mask", options.get("mask")),
        ("masked array", image.hidden),
        ("histogram", operation.histogram),
    ):
        if value is not None:
            raise ValueError(f"like= follows the library's own rule, which has no {keyword}")
    image.flags |= COUNT_TRANSPARENT
    if operation.like == "skimage":
        image.alpha, image.model = False, MODELS.index("bands")


def default_color(name: str, image: Image, chosen: bytes) -> str:
    is_rgb = image.color_channels == 3 and image.model < MODELS.index("bands")
    if not is_rgb or len(chosen) not in (0, 3 * 4):
        return "channels"
    return COLOR_FOR_RGB.get(name) or ("linked" if image.samples.dtype.kind == "i" else "value")


def reference_axis(reference: Any, image: Image, batch_axis: int) -> int | Unstated | None:
    """The reference is one image, laid out as ours, or grey."""
    if is_pillow(reference):
        return UNSTATED
    rank, own_rank = np.ndim(reference), image.samples.ndim - (batch_axis >= 0)
    if image.channel_axis >= 0 and rank == own_rank:
        return image.channel_axis - (0 <= batch_axis < image.channel_axis)
    if rank <= 2 or (image.channel_axis < 0 and not image.is_ambiguous):
        return None
    raise ValueError(
        f"the reference has {rank} axes and the image {own_rank}, so its channels are not known;"
        " pass sparsehist.histogram(reference, channel_axis=...)"
    )


def count_reference(
    reference: Any, axis: int | Unstated | None, image: Image, like: str | None, options: Options
) -> AnyHistogram:
    """What chooses a part of the image does not apply to its reference."""
    shared = ["nodata", "transparent", "device", "algorithm", "threads"]
    shared += ["model"] if isinstance(axis, int) else []
    own: Any = {name: value for name, value in options.items() if name in shared}
    source = Image(reference, axis, None, own, "reference")
    if isinstance(axis, int):
        source.alpha = image.alpha and source.channels == image.channels
    if like:
        follow_library(source, Operation("match", like), {})
    return count(source, "channels", own)


def batch_axis_of(image: Image, options: Options) -> int:
    given = options.get("batch_axis")
    axis = -1 if given is None else axis_in("batch_axis", given, image.samples.ndim)
    if axis >= 0 and axis == image.channel_axis:
        raise ValueError("batch_axis and channel_axis are the same axis")
    return axis


def output_type(
    operation: Operation, image: Image, reference: AnyHistogram | None
) -> np.dtype[Any]:
    own = image.samples.dtype
    if operation.like == "skimage" and reference is not None:
        if own.kind == "f" and own.itemsize < 8:
            return np.dtype(np.float32)
        return own if image.channels > 1 else np.dtype(np.float64)
    if operation.like == "skimage":
        return np.dtype(np.float64)
    if reference is None or _core.describe(reference._whole)[3]:
        return own
    return reference.dtype


def warn_of_lost_reference(
    reference: AnyHistogram, own: np.dtype[Any], depth: np.dtype[Any]
) -> None:
    """Another type than the reference's takes its whole range, not the part that it uses."""
    if own == depth or depth.kind == "f":
        return
    parts = [each for each in ChannelHistograms._of(reference._whole) if each.distinct]
    low = min((each.percentile(0) for each in parts), default=0)
    high = max((each.percentile(100) for each in parts), default=0)
    if own.kind == "f" and (low < 0 or high > 1):
        fault = "takes floats to span 0 to 1, and clamps the reference's other values"
    elif own.kind != "f" and 0 < high - low < 256 ** (own.itemsize - depth.itemsize):
        fault = (
            f"rescales all of {own}, which leaves the reference's values less than a level apart"
        )
    else:
        return
    warnings.warn(f"depth= {fault}; give the reference as {depth} instead", stacklevel=5)
