"""Running an operation on an array, into a new one or the caller's."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from . import _arrays, _gpu
from ._arrays import Array, Memory
from ._gpu import GpuArray
from ._image import Image
from ._options import KEEP_MASKED, UNSTATED, check_keywords
from ._transform import Operation, Options, Transform

KEYWORDS = Options.__optional_keys__


def image_of(image: Any, options: Options) -> Image:
    return Image(image, options.get("channel_axis", UNSTATED), options.get("mask"), options)


def checked_out(out: Any, image: Image, dtype: np.dtype[Any]) -> Memory:
    if not (isinstance(out, np.ndarray) or _arrays.is_tensor(out)):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    target = _arrays.as_array("out", out)
    target = target if isinstance(target, GpuArray) else np.asarray(target)
    if target.dtype != dtype:
        raise TypeError(f"out is of {target.dtype}, and the result of {dtype}; depth= changes that")
    if target.shape != image.samples.shape:
        raise ValueError(f"out has the shape {target.shape}, and the image {image.samples.shape}")
    if not (target.is_writable if isinstance(target, GpuArray) else target.flags.writeable):
        is_old = not isinstance(out, np.ndarray) and np.lib.NumpyVersion(np.__version__) < "2.2.5"
        raise ValueError("out is read-only" + is_old * ", or NumPy is too old to write to a tensor")
    if image.hidden is not None and not isinstance(out, np.ma.MaskedArray):
        raise TypeError("out must be a masked array, as the image is")

    if not _arrays.same_samples(image.samples, target):
        image.samples = _arrays.apart_from(target, "image", image.samples)
    if image.mask is not None:
        image.mask = _arrays.apart_from(target, "mask", image.mask)
    return target


def member_of_batch(image: Image, axis: int, index: int) -> Image:
    member = copy.copy(image)
    part = (slice(None),) * axis + (slice(index, index + 1),)
    member.samples = np.asarray(image.samples)[part]
    member.hidden = None if image.hidden is None else image.hidden[part]
    if image.mask is not None:
        shape = [size for i, size in enumerate(image.samples.shape) if i != image.channel_axis]
        member.mask = np.broadcast_to(np.asarray(image.mask), shape)[
            part[0 <= image.channel_axis < axis :]
        ]
    return member


def fill_masked(transform: Transform, image: Image, out: Array) -> None:
    """Counting and applying need different masks, so the passes are run from here."""
    axis, passes = transform.batch_axis, transform.passes()
    for index in range(1 if axis < 0 else out.shape[axis]):
        member = image if axis < 0 else member_of_batch(image, axis, index)
        part = out if axis < 0 else out[(slice(None),) * axis + (slice(index, index + 1),)]
        own = transform
        for _ in range(passes):
            own = own.after(own.count(member))
        own.apply(member, part)


def fill(operation: Operation, transform: Transform, image: Image, out: Memory) -> None:
    if image.hidden is None:
        transform.run(image.pixels(image.mask), out)
    elif operation.histogram is not None:
        transform.run(transform.pixels_to_change(image), out)
    elif operation.name != "clahe":
        fill_masked(transform, image, np.asarray(out))
    elif image.hides_channels_apart():
        raise ValueError("clahe needs a masked array to hide the same pixels in every channel")
    else:
        transform.run(image.pixels(image.counted(), KEEP_MASKED if image.mask is None else 0), out)


def as_input_kind(given: Any, image: Image, result: Array) -> Any:
    if isinstance(given, np.ma.MaskedArray):
        fill_value = given.fill_value if given.dtype == result.dtype else None
        return np.ma.MaskedArray(result, np.ma.getmask(given).copy(), fill_value=fill_value)
    if image.hidden is not None:
        return np.ma.MaskedArray(result, image.hidden.copy())
    return _arrays.in_library_of(given, result) if _arrays.is_tensor(given) else result


def new_result(image: Image, dtype: np.dtype[Any]) -> Array:
    """In the input's order of axes, which is the fastest, unless that is broadcast."""
    return np.empty_like(image.samples, dtype, "C" if 0 in image.samples.strides else "K")


def run(operation: Operation, given: Any, out: Any, options: Options) -> Any:
    check_keywords(operation.name, options, KEYWORDS)
    image = image_of(given, options)
    transform = Transform(operation, image, options)
    if out is None and isinstance(image.samples, GpuArray):
        out = _gpu.empty_like(given, _arrays.library_of(given), transform.dtype)
    if out is None:
        result = new_result(image, transform.dtype)
        fill(operation, transform, image, result)
        return result if type(given) is np.ndarray else as_input_kind(given, image, result)
    fill(operation, transform, image, checked_out(out, image, transform.dtype))
    if isinstance(out, np.ma.MaskedArray):
        out.mask = False if image.hidden is None else image.hidden
    elif _arrays.is_tensor(out):
        _arrays.note_change(out)
    return out
