"""As much of the C API as the benchmark calls, through ctypes."""

import ctypes as c
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Series = tuple[Array, Array]  # the distinct values, ascending, and their counts

TYPES = ["", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
KEYS = ["channels", "luma", "value", "color"]
COLORS = ["auto", "value", "luma", "linked", "channels"]
DEVICE_CPU = 1


def fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class Error(c.Structure):
    _fields_ = (("status", c.c_int), ("message", c.c_char * 508))


class View(c.Structure):
    _fields_ = (
        *fields(c.c_uint32, "size type channels model alpha flags"),
        *fields(c.c_uint64, "white nodata_kind nodata data width height pages"),
        *fields(c.c_int64, "channel_stride x_stride y_stride page_stride"),
        *fields(c.c_int64, "mask mask_x_stride mask_y_stride mask_page_stride"),
    )


class ContextOptions(c.Structure):
    _fields_ = (
        *fields(c.c_uint32, "size device device_index algorithm threads block_pixels"),
        *fields(c.c_void_p, "progress user_data"),
    )


class CountOptions(c.Structure):
    _fields_ = (*fields(c.c_uint32, "size key"), *fields(c.c_uint64, "channels channel_count"))


class CurveOptions(c.Structure):
    _fields_ = (
        *fields(c.c_uint32, "size color"),
        *fields(c.c_uint64, "channels channel_count"),
        *fields(c.c_uint32, "output_type reserved"),
    )


class SeriesInfo(c.Structure):
    _fields_ = (
        *fields(c.c_uint32, "channel components"),
        *fields(c.c_uint64, "distinct total skipped"),
        ("counts", c.POINTER(c.c_uint64)),
    )


class Report(c.Structure):
    _fields_ = (*fields(c.c_char_p, "device algorithm cpu_kernels"),)


def sized(struct: type[c.Structure], **values: int) -> object:
    return c.byref(struct(size=c.sizeof(struct), **values))


def view(image: Array) -> object:
    if not image.flags.c_contiguous:
        raise ValueError("the benchmark's images must be packed")
    return sized(
        View,
        type=TYPES.index(image.dtype.str[1:]),
        channels=image.shape[2] if image.ndim == 3 else 1,
        data=image.ctypes.data,
        width=image.shape[1],
        height=image.shape[0],
    )


class Histogram:
    def __init__(self, api: c.CDLL, dtype: np.dtype[Any]) -> None:
        self.api, self.dtype, self.handle = api, dtype, c.c_void_p()

    def __del__(self) -> None:
        self.api.sparsehist_histogram_free(self.handle)

    def series(self) -> list[Series]:
        found = []
        for index in range(self.api.sparsehist_histogram_series_count(self.handle)):
            series = self.api.sparsehist_histogram_series(self.handle, index)
            rows = series.contents.distinct
            values = np.empty((rows, series.contents.components), self.dtype)
            self.api.sparsehist_series_values(
                series, c.c_uint64(0), c.c_uint64(rows), c.c_void_p(values.ctypes.data)
            )
            found.append((values, np.ctypeslib.as_array(series.contents.counts, (rows,)).copy()))
        return found


class Library:
    """A CPU context."""

    def __init__(self, path: Path, threads: int) -> None:
        self.api = c.CDLL(str(path.resolve()))
        self.api.sparsehist_histogram_series.restype = c.POINTER(SeriesInfo)
        self.api.sparsehist_context_report.restype = c.POINTER(Report)
        self.context = c.c_void_p()
        options = sized(ContextOptions, device=DEVICE_CPU, threads=threads)
        self.call("context_new", options, c.byref(self.context))

    def call(self, name: str, *arguments: object) -> None:
        error = Error()
        if getattr(self.api, f"sparsehist_{name}")(*arguments, c.byref(error)):
            raise RuntimeError(error.message.decode())

    def kernels(self) -> str:
        return str(self.api.sparsehist_context_report(self.context).contents.cpu_kernels, "ascii")

    def count(self, image: Array, key: str = "channels") -> Histogram:
        histogram = Histogram(self.api, image.dtype)
        options = sized(CountOptions, key=KEYS.index(key))
        self.call("count", self.context, view(image), options, c.byref(histogram.handle))
        return histogram

    def clahe(self, image: Array, out: Array) -> Array:
        self.call("clahe", self.context, view(image), view(out), None, None)
        return out

    def match(self, image: Array, out: Array, reference: Array) -> Array:
        wanted = self.count(reference)
        self.call("match", self.context, view(image), view(out), wanted.handle, None)
        return out

    def equalize(self, image: Array, out: Array, color: str = "channels") -> Array:
        options = sized(CurveOptions, color=COLORS.index(color))
        self.call("equalize", self.context, view(image), view(out), options)
        return out
