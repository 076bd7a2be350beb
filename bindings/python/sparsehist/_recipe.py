"""An operation with its options settled for one format of image."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _core
from ._arrays import AnyImage, Memory, is_pillow
from ._counting import count, count_channels_apart
from ._histogram import AnyHistogram, ChannelHistograms, chosen_in
from ._image import Image, axis_in
from ._options import (
    COLORS,
    COUNT_TRANSPARENT,
    HAS_NAN,
    KEEP_MASKED,
    LIKES,
    MODELS,
    TYPES,
    UNSTATED,
    ImageOptions,
    Unstated,
    choice,
    chosen_channels,
    integer,
    number,
    pair,
    sample_type,
)

OPERATIONS = ("equalize", "stretch", "match", "clahe")  # as in the extension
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
    tiles: tuple[int, int, int, float] = (0, 0, 0, 0.0)  # bins, columns, rows, clip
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
    return (reference[0] if isinstance(reference, ChannelHistograms) else reference).dtype


class Plan:
    """It can be pickled, and holds no pixels."""

    __slots__ = ("batch_axis", "color", "dtype", "head", "reference", "runner")

    def __init__(self, operation: Operation, image: Image, options: Options) -> None:
        rank, self.batch_axis = image.samples.ndim, batch_axis_of(image, options)
        if image.is_ambiguous and rank - (self.batch_axis >= 0) > 2:
            raise ValueError(
                f"{operation.name} needs channel_axis for an array of {rank} axes: -1 for channels"
                " last, 0 for channels first, or None for one grey volume"
            )
        like = choice("like", operation.like, LIKES)
        if like:
            follow_library(image, operation, options)
        if operation.histogram is not None:
            if not isinstance(operation.histogram, AnyHistogram):
                raise TypeError(
                    f"histogram must be a Histogram, not {type(operation.histogram).__name__}"
                )
            if options.get("mask") is not None:
                raise ValueError("histogram= leaves nothing to count under mask=")

        chosen = chosen_channels(options.get("channel"))
        self.color: str = options.get("color", "auto")
        color = choice("color", self.color, COLORS)
        if not color and not like and operation.histogram is None:
            self.color = default_color(operation.name, image, chosen)
            color = COLORS.index(self.color)
        reference = operation.reference
        if operation.name == "match" and not isinstance(reference, AnyHistogram):
            axis = reference_axis(reference, image, self.batch_axis)
            reference = count_reference(reference, axis, image, operation.like, options)
        self.reference: AnyHistogram | None = reference
        depth = options.get("depth")
        self.dtype = (
            output_type(operation, image, self.reference)
            if depth is None
            else sample_type("depth", depth)
        )
        self.runner = image.runner(options)
        kind = OPERATIONS.index(operation.name)
        self.head = kind, color, chosen, TYPES[self.dtype], like, operation.range, operation.tiles

    @property
    def recipe(self) -> _core.Recipe:
        return *self.head, None if self.reference is None else self.reference._whole

    def count(self, image: Image) -> ChannelHistograms:
        """What the curve needs."""
        is_apart = self.color in ("channels", "linked") and image.hides_channels_apart()
        # Under a mask that hides all, this only tells which channels are needed.
        pixels = image.pixels(np.zeros((), bool) if is_apart else image.counted())
        counted = _core.count_for_curve(pixels, self.recipe, self.runner)
        if is_apart:
            counted = count_channels_apart(image, chosen_in(counted), self.runner)
        return ChannelHistograms._of(counted)

    def meets_nan(self, image: Image) -> bool:
        """Whether an integer output has to reserve a value for it."""
        samples = image.samples
        if samples.dtype.kind != "f" or self.dtype.kind == "f" or 0 in samples.shape:
            return False
        if not isinstance(samples, np.ndarray):
            # Under a mask that hides all, NaN is noticed and nothing is sorted.
            counted = _core.count(image.pixels(np.zeros((), bool)), (0, b""), self.runner)
            return any(
                each._has_nan for each in ChannelHistograms._of(counted)[: image.color_channels]
            )
        if image.alpha:
            samples = np.moveaxis(samples, image.channel_axis, 0)[:-1]
        return bool(np.isnan(samples.min()))


@dataclass
class Curve:
    """It travels as its histogram, and is drawn once in each process."""

    plan: Plan
    histogram: AnyHistogram
    format: _core.Format

    @classmethod
    def of(cls, plan: Plan, image: Image, histogram: AnyHistogram, has_nan: bool) -> Curve:
        return cls(plan, histogram, image.format(HAS_NAN if has_nan else 0))

    @cached_property
    def handle(self) -> _core.CurveHandle:
        return _core.draw(self.histogram._whole, self.format, self.plan.recipe)

    def __reduce__(self) -> tuple[Any, ...]:
        return Curve, (self.plan, self.histogram, self.format)

    def apply(self, image: Image, out: Memory) -> None:
        shown = image.shown(in_any=self.plan.color not in ("value", "luma"))
        _core.apply(self.handle, image.pixels(shown, KEEP_MASKED), out, self.plan.runner)
