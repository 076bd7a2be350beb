"""A file that another program cuts short during a run is an error, and no signal."""

import os
import zlib

import numpy as np

from cli.helpers import noise, npy, tiff

PIXELS = np.tile(noise((1, 6000)), (6000, 1))


def one_strip():
    strips = iter([zlib.compress(PIXELS.tobytes(), 0)])
    return tiff(strips, shape=PIXELS.shape, dtype=np.uint8, rowsperstrip=6000, compression="zlib")


def cut_during_run(cli, file):
    """The output's pipe holds the run back until the input is cut."""
    name = cli.save(file)
    with cli.start("stretch", name, "--range=0,255", "-o-", "--format=pgm", "-j1") as process:
        start = os.read(process.stdout.fileno(), 1)
        os.truncate(cli.folder / name, 4096)
        out, errors = process.communicate(timeout=120)
    return process.returncode, start + out, errors.decode()


def test_an_array_in_fortran_order(cli):
    status, _, errors = cut_during_run(cli, npy(np.asfortranarray(PIXELS)))
    assert (status, "truncated" in errors) == (1, True)


def test_large_strips(cli):
    status, _, errors = cut_during_run(cli, tiff(PIXELS, rowsperstrip=3000, compression="packbits"))
    assert (status, "truncated" in errors) == (1, True)


def test_a_strip_too_large_for_memory_is_decoded_from_a_copy(cli):
    status, out, errors = cut_during_run(cli, one_strip())
    assert (status, errors) == (0, "")
    assert out.endswith(PIXELS.tobytes())
