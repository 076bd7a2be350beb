"""Arrays in a GPU's memory, through DLPack."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._options import TYPES

CUDA_DEVICES = (2, 13)  # DLPack's numbers for plain and managed memory
KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}

# The library works on CUDA's legacy default stream, which DLPack calls 1. Told so, a producer makes
# that stream wait for its own. Our calls return when their work is done, so any stream may follow.
STREAM = 1


class GpuArray(NamedTuple):
    """The extension reads the first four."""

    address: int
    type: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    dtype: np.dtype[Any]
    device: int
    is_writable: bool
    capsule: object  # keeps the memory

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def overlaps(self, other: GpuArray) -> bool:
        """Whether the stretches of memory that the two lie in do."""
        if self.device != other.device or 0 in self.shape + other.shape:
            return False
        (start, end), (other_start, other_end) = self.bounds(), other.bounds()
        return start < other_end and other_start < end

    def bounds(self) -> tuple[int, int]:
        reaches = [(size - 1) * step for size, step in zip(self.shape, self.strides, strict=True)]
        start = self.address + sum(reach for reach in reaches if reach < 0)
        return start, start + sum(map(abs, reaches)) + self.dtype.itemsize


def is_on_gpu(tensor: Any) -> bool:
    return tensor.__dlpack_device__()[0] in CUDA_DEVICES


@contextmanager
def device_of(tensor: Any, library: Any) -> Iterator[None]:
    """PyTorch and CuPy export and allocate on the current GPU."""
    name, index = getattr(library, "__name__", ""), tensor.__dlpack_device__()[1]
    if name not in ("torch", "cupy"):
        yield
        return
    with library.cuda.device(index) if name == "torch" else library.cuda.Device(index):
        yield


def capsule_of(tensor: Any, library: Any) -> object:
    with device_of(tensor, library):
        try:
            return tensor.__dlpack__(stream=STREAM, max_version=(1, 0))
        except TypeError:  # before DLPack 1
            return tensor.__dlpack__(stream=STREAM)


def from_dlpack(tensor: Any, library: Any) -> GpuArray:
    capsule = capsule_of(tensor, library)
    address, (code, bits, lanes), shape, steps, is_read_only = _core.describe_tensor(capsule)
    if code not in KINDS or lanes != 1 or bits not in (8, 16, 32, 64):
        raise TypeError(f"{getattr(tensor, 'dtype', 'its type')} is not supported")
    dtype = np.dtype(f"{KINDS[code]}{bits // 8}")
    if steps is None:
        steps = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    strides = tuple(step * dtype.itemsize for step in steps)
    sample_type = TYPES[np.dtype(np.uint8) if dtype.kind == "b" else dtype]
    device = tensor.__dlpack_device__()[1]
    return GpuArray(address, sample_type, shape, strides, dtype, device, not is_read_only, capsule)


def empty_like(tensor: Any, library: Any, dtype: np.dtype[Any]) -> Any:
    """Its own library allocates it, so that it comes from that library's pool."""
    if not hasattr(library, "empty_like"):
        raise TypeError(f"the library of {type(tensor).__name__} is not known, so give out=")
    with device_of(tensor, library):
        return library.empty_like(tensor, dtype=getattr(library, dtype.name))


def free_card_memory() -> None:
    """Gives back the workspace that calls keep on a GPU for the next one."""
    _core.free_card_memory()
