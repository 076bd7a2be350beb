import struct

import numpy as np
import pytest

from cli.helpers import TYPES, assert_same, channel_counts, noise, npy, png
from support import reference


def with_header(dictionary, body=b"\1\2"):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(dictionary)) + dictionary.encode() + body


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("byte_order", "<>")
def test_byte_order_and_axis_order_change_nothing(cli, name, order, byte_order):
    pixels = noise((5, 7, 2), high=100).astype(TYPES[name])
    stored = pixels.astype(pixels.dtype.newbyteorder(byte_order), order=order)
    assert cli.count(stored) == channel_counts(pixels)
    assert_same(cli.equalize(stored), reference.apply(reference.equalize, pixels))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(9,), (1, 9), (3, 4, 1), (1, 3, 4, 1), (5, 130, 120, 1)])
def test_the_shape_is_kept_and_pages_count_together(cli, shape, order):
    array = np.asarray(noise(shape), order=order)
    expected = reference.apply(reference.equalize, array.reshape(1, -1)).reshape(shape)
    assert_same(cli.equalize(array), expected)


@pytest.mark.parametrize("shape", [(), (0,), (0, 5), (2**40, 0), (0, 2**40), (0, 4, 4, 3)])
def test_an_array_of_one_sample_or_none_comes_back(cli, shape):
    array = np.full(shape, 7, np.uint16)
    assert_same(cli.equalize(array), array)
    assert cli.count(array)[0] == ({7: 1} if array.size else {})


@pytest.mark.parametrize("shape", [(4, 5), (4, 5, 3)])
def test_a_picture_gets_the_fewest_axes(cli, shape):
    assert cli.equalize(png(noise(shape))).shape == shape


def test_bool_counts_as_zero_and_one_and_true_is_white(cli):
    assert cli.count(np.uint8([0, 1, 2]).view(bool)) == [{0: 1, 1: 2}]
    assert_same(cli.equalize(np.array([True, True])), np.uint8([255, 255]))


def test_a_written_file_is_what_numpy_writes(cli):
    assert cli.equalized_file(np.uint16([[3, 4]]), "npy") == npy(np.uint16([[0, 65535]]))


@pytest.mark.parametrize(
    "file",
    [
        npy(np.uint8([1, 2]), version=(2, 0)),
        npy(np.uint8([1, 2]), version=(3, 0)),
        with_header('{"shape":(1L,2L),"fortran_order":False,"descr":"u1"}'),
    ],
)
def test_other_writers_headers_are_understood(cli, file):
    assert cli.count(file) == [{1: 1, 2: 1}]


def shaped(shape):
    return with_header(f"{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}}}")


REFUSED = {
    "complex": (np.zeros(2, np.complex64), "type '<c8' is not supported"),
    "objects": (np.array([None]), "type '|O' is not supported"),
    "records": (np.zeros(2, [("a", "u1")]), "records"),
    "five axes": (np.zeros((1,) * 5), "more than 4 axes"),
    "channels first": (np.zeros((3, 20, 17)), "--layout"),
    "no channels": (np.zeros((3, 3, 0)), "0 channels"),
    "future version": (b"\x93NUMPY\4\0\0\0", "version 4"),
    "endless header": (b"\x93NUMPY\2\0\xff\xff\xff\xff", "too long"),
    "no shape": (with_header("{'descr': '|u1', 'fortran_order': False}"), "malformed"),
    "open string": (with_header("{'descr"), "malformed"),
    "negative length": (shaped("(-2,)"), "malformed"),
    "length past 64 bits": (shaped(f"({2**64 + 2},)"), "malformed"),
    "size that wraps to 0": (shaped(f"({2**32}, {2**32})"), "truncated"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_what_is_not_an_image_is_refused_with_the_cause(cli, kind):
    content, cause = REFUSED[kind]
    assert cause in cli.error("count", cli.save(content))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("layout", ["chw", "phw", "hwp", "wh", "pchw", "cwph", "hwc", "c"])
def test_a_layout_names_the_axes_and_the_output_keeps_them(cli, layout, order):
    sizes = {"p": 2, "h": 5, "w": 19, "c": 20}
    usual = noise([sizes[axis] if axis in layout else 1 for axis in "phwc"], np.uint16)
    expected = reference.apply(reference.equalize, usual.reshape(1, -1, usual.shape[-1]))

    def arranged(array):
        return np.einsum(f"phwc->{layout}", array.reshape(usual.shape))

    stored = np.asarray(arranged(usual), order=order)
    assert cli.count(stored, "--layout", layout) == channel_counts(
        usual.reshape(1, -1, usual.shape[-1])
    )
    assert_same(cli.equalize(stored, "--layout", layout), arranged(expected))


def test_planes_larger_than_a_slab_come_back_in_order(cli):
    planes = noise((2, 1, 3000, 3000), high=1) + np.uint8([0, 7]).reshape(2, 1, 1, 1)
    assert_same(cli.equalize(planes, "--layout", "cphw"), (planes % 7 * 255).astype(np.uint8))


def test_a_layout_must_fit_the_file(cli):
    assert "has 2" in cli.error("count", cli.save(noise((4, 5))), "--layout", "chw", status=2)
    assert "for NPY" in cli.error("count", cli.save(png(noise((4, 5)))), "--layout", "hw", status=2)


@pytest.mark.parametrize(
    ("layout", "shape"),
    [("hwp", (700, 900, 15)), ("wh", (70, 9000)), ("hw", (9000, 70)), ("hpw", (3, 4, 300_000))],
)
@pytest.mark.parametrize("order", ["C", "F"])
def test_a_large_array_is_gathered_across_gaps_of_any_size(cli, layout, shape, order):
    array = np.asarray(noise(shape), order=order)
    options = ["--layout", layout, "--range=0,255", "--max-memory=4M"]
    assert_same(cli.result("stretch", array, *options), array)
