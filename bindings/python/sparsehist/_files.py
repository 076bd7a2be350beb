"""Saved histograms, to and from paths and open files."""

from __future__ import annotations

import io
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

from . import _core
from ._options import choice

File: TypeAlias = str | os.PathLike[str] | IO[bytes] | IO[str]
FORMATS = ("json", "csv", "tsv")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all."""
    if path.exists() and not path.is_file():
        with path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()
    temporary = target.with_name(f".sparsehist-{secrets.token_hex(8)}")
    try:
        with temporary.open("xb") as stream:
            yield stream
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def writer_of(stream: IO[Any]) -> Callable[[bytes], object]:
    def write_all(data: bytes) -> None:
        while data:
            data = data[stream.write(data) :]

    if isinstance(stream, io.TextIOBase):
        return lambda data: stream.write(data.decode())
    return write_all if isinstance(stream, io.RawIOBase) else stream.write


def save(histogram: _core.Handle, file: File, format: str | None) -> None:
    if not isinstance(file, str | os.PathLike):
        if not hasattr(file, "write"):
            raise TypeError(f"file must be a path or an open file, not {file!r}")
        _core.save(histogram, choice("format", format or "json", FORMATS), writer_of(file))
        return
    format_by_name = Path(file).suffix.lower().removeprefix(".")
    if format is None and format_by_name not in FORMATS:
        raise ValueError(f"{file}: name it .json, .csv or .tsv, or give format=")
    kind = choice("format", format or format_by_name, FORMATS)
    with replacing(Path(file)) as stream:
        _core.save(histogram, kind, stream.write)


def load(file: File, sample_type: int) -> _core.Handle:
    if not isinstance(file, str | os.PathLike):
        if not hasattr(file, "read"):
            raise TypeError(f"file must be a path or an open file, not {file!r}")
        opened: IO[Any] = file
        if isinstance(opened.read(0), str):
            # A character takes four bytes at most.
            return _core.load(lambda size: opened.read(size // 4).encode(), sample_type)
        return _core.load(opened.read, sample_type)
    with Path(file).open("rb") as stream:
        try:
            return _core.load(stream.read, sample_type)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"{file}: {error}") from None
