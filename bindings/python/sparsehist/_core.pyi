"""The C library. Numbers that name a choice are those of sparsehist.h."""

from collections.abc import Callable
from typing import NewType, TypeAlias

Handle = NewType("Handle", object)  # of a histogram
CurveHandle = NewType("CurveHandle", object)

_Number: TypeAlias = int | float | None
_Buffer: TypeAlias = object
# type, channels, model, alpha, flags, white, nodata
Format: TypeAlias = tuple[int, int, int, int, int, int, _Number]
# samples, mask or None, channel axis or -1, format
Pixels: TypeAlias = tuple[_Buffer, _Buffer, int, Format]
# key, channels as uint32
CountOptions: TypeAlias = tuple[int, bytes]
# device, its index, algorithm, threads
Runner: TypeAlias = tuple[int, int, int, int]
# operation, color, channels, output type, like, (kind of range, low, high),
# (bins, columns, rows, clip), reference
Recipe: TypeAlias = tuple[
    int, int, bytes, int, int, tuple[int, _Number, _Number], tuple[int, int, int, float], object
]
Series: TypeAlias = tuple[Handle, int]

version: str

def count(pixels: Pixels, options: CountOptions, runner: Runner, /) -> Handle: ...
def count_for_curve(pixels: Pixels, recipe: Recipe, runner: Runner, /) -> Handle: ...
def draw(histogram: Handle, format: Format, recipe: Recipe, /) -> CurveHandle: ...
def apply(curve: CurveHandle, pixels: Pixels, out: _Buffer, runner: Runner, /) -> None: ...
def transform(
    pixels: Pixels, out: _Buffer, batch_axis: int, recipe: Recipe, runner: Runner, /
) -> None: ...
def mutual_information(
    pixels: Pixels, other: _Buffer, a: Handle, b: Handle, bins: int, runner: Runner, /
) -> bytes:
    """A double for each series."""

def describe_tensor(
    capsule: object, /
) -> tuple[int, tuple[int, int, int], tuple[int, ...], tuple[int, ...] | None, int]:
    """Its address, (type code, bits, lanes), shape, strides in samples, and whether read-only."""

def describe(histogram: Handle, /) -> tuple[Format, int, int, int]:
    """The format, the key, the number of series, and whether the type is a guess."""

def describe_series(series: Series, /) -> tuple[int, int, bytes, int, int, int, int]:
    """Its type, key, channels, distinct values, total, skipped pixels, and whether it saw NaN."""

def counts_of(series: Series, /) -> bytes:
    """Not bytes, but a read-only buffer that keeps the histogram alive."""

def copy_values(series: Series, values: _Buffer, /) -> None: ...
def from_rows(
    format: Format, options: CountOptions, rows: tuple[tuple[_Buffer, _Buffer, int, int], ...], /
) -> Handle:
    """Each series is values, counts, skipped pixels, and whether it saw NaN."""

def free_card_memory() -> None: ...
def merge(a: Handle, b: Handle, /) -> Handle: ...
def percentile(series: Series, percent: float, /) -> _Number: ...
def statistics(
    series: Series, /
) -> tuple[_Number, _Number, float, float, _Number, _Number, float, _Number]: ...
def compare(a: Handle, b: Handle, index: int, /) -> tuple[float, float, float, float]: ...
def save(histogram: Handle, format: int, write: Callable[[bytes], object], /) -> None: ...
def load(read: Callable[[int], bytes], type: int, /) -> Handle: ...
