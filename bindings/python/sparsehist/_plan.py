"""An operation with its options settled for one format of image."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from . import _core
from ._arrays import Memory
from ._counting import count_channels_apart
from ._histogram import AnyHistogram, ChannelHistograms, chosen_in
from ._image import Image
from ._options import (
    COLORS,
    HAS_NAN,
    KEEP_MASKED,
    LIKES,
    TYPES,
    choice,
    chosen_channels,
    sample_type,
)
from ._recipe import (
    OPERATIONS,
    Operation,
    Options,
    batch_axis_of,
    count_reference,
    default_color,
    follow_library,
    output_type,
    reference_axis,
    warn_of_lost_reference,
)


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
        own = output_type(operation, image, self.reference)
        self.dtype = own if depth is None else sample_type("depth", depth)
        if self.reference is not None and not like and self.reference.key != "color":
            warn_of_lost_reference(self.reference, own, self.dtype)
        self.runner = image.runner(options)
        kind = OPERATIONS.index(operation.name)
        self.head = kind, color, chosen, TYPES[self.dtype], like, operation.range, operation.clahe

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
