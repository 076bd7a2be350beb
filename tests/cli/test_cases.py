"""Small inputs that other tools get wrong, on every device."""

import resource

import imagecodecs
import numpy as np
import pytest

from cli.helpers import assert_same, png
from support.sanitizers import is_sanitized


def greys(*levels):
    return [(level,) * 3 for level in levels]


EQUALIZED = {
    "deep samples": (np.uint16, [1000, 1001, 1002, 1003], [0, 21845, 43690, 65535]),
    "range follows the type": (np.uint16, [10, 20, 30, 40], [0, 21845, 43690, 65535]),
    "type is kept": (np.uint8, [10, 20, 20, 30], [0, 170, 170, 255]),
    "small images": (np.uint8, [100, 110, 120, 130], [0, 85, 170, 255]),
    "hue": (
        np.uint8,
        [(40, 20, 10), (80, 40, 20), (120, 60, 30)],
        [(0, 0, 0), (128, 64, 32), (255, 128, 64)],
    ),
    "clipped sky": (np.uint8, greys(10, 20, 254, *[255] * 5), greys(0, 85, 170, *[255] * 5)),
}

COUNTED = {
    "top value": (png(np.uint8([[0, 255]])), [{0: 1, 255: 1}]),
    "no hidden bins": (png(np.uint16([[258, 258, 772, 772]])), [{258: 2, 772: 2}]),
    "signed": (np.int8([-1, 127]), [{-1: 1, 127: 1}]),
    "signed extremes": (np.int16([-32768, 0, 32767]), [{-32768: 1, 0: 1, 32767: 1}]),
    "wide range": (np.uint32([0, 4294967295]), [{0: 1, 4294967295: 1}]),
    "grey and alpha": (png(np.uint8([[(10, 200)]])), [{10: 1}, {200: 1}]),
}


@pytest.mark.parametrize("case", EQUALIZED)
def test_a_png_equalizes_to_the_known_answer(each_device, case):
    dtype, before, after = EQUALIZED[case]
    written = each_device.equalized_file(png(np.array([before], dtype)), "png", "--color=value")
    assert_same(imagecodecs.png_decode(written), np.array([after], dtype))


def test_a_hot_pixel_does_not_flatten_the_rest(each_device):
    assert_same(each_device.equalize(np.float32([1, 2, 3, 1e7])), np.float32([0, 1 / 3, 2 / 3, 1]))


def test_nodata_is_kept_and_no_valid_sample_becomes_it(each_device):
    result = each_device.equalize(np.uint8([0, 0, 10, 20]), "--nodata", 0)
    assert_same(result, np.uint8([0, 0, 1, 255]))


@pytest.mark.parametrize("case", COUNTED)
def test_counts_are_the_known_answer(each_device, case):
    content, histograms = COUNTED[case]
    assert each_device.count(content) == histograms


def test_a_wide_range_needs_no_table_as_wide(cli):
    if is_sanitized(cli.path):
        pytest.skip("a sanitizer cannot start in a small address space")

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))

    name = cli.save(np.uint32([0, 4294967295]))
    assert cli.text("count", name, "--distinct", preexec_fn=limit_memory) == "2\n"


def test_colours_are_counted_whole(each_device):
    red, blue = (255, 0, 0), (0, 0, 255)
    name = each_device.save(png(np.uint8([[red, red, blue]])))
    text = each_device.text("count", name, "--key", "color")
    assert text == "red,green,blue,count\n0,0,255,1\n255,0,0,2\n"
