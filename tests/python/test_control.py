"""amount, clip, encodings and masked arrays: the same in the command, in memory and in Dask."""

import dask.array as da
import numpy as np
import pytest
import sparsehist
import sparsehist.dask

from python.arrays import OPERATIONS, assert_same, noise, operate
from support import reference

RGB = {"channel_axis": -1}


@pytest.mark.parametrize("dtype", ["u8", "f32"])
@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({}, []),
        ({"amount": 0.4, "clip": 2}, ["--amount=0.4", "--clip=2"]),
        ({"linear": True}, ["--linear"]),
    ],
)
def test_every_front_end_gives_the_same_pixels(cli, dtype, keywords, options):
    image = noise(dtype, (30, 20, 3))
    expected = cli.equalize(image, *options)
    assert_same(sparsehist.equalize(image, **RGB, **keywords), expected)
    lazy = sparsehist.dask.equalize(da.from_array(image, (7, 9, 2)), **RGB, **keywords)
    assert_same(lazy.compute(), expected)
    assert_same(sparsehist.clahe(image, **RGB, **keywords), cli.result("clahe", image, *options))


@pytest.mark.parametrize("name", ["equalize", "clahe"])
def test_linear_light_is_equalized_as_the_eye_sees_it(name):
    seen = np.random.default_rng(0).random((20, 30, 3))
    light = reference.light(seen)
    result = operate(name, light, **RGB, encoding="linear")
    np.testing.assert_allclose(reference.srgb(result), operate(name, seen, **RGB), atol=1e-5)
    as_stored = operate(name, light, **RGB, encoding="linear", linear=True)
    assert_same(as_stored, operate(name, light, **RGB))


def test_a_glow_far_above_white_does_not_drain_linear_light_of_colour():
    light = reference.light(np.random.default_rng(0).random((50, 100, 3)))
    clean = sparsehist.equalize(light, **RGB, encoding="linear")
    light[:2] = np.geomspace(1, 1e4, 200).reshape(2, 100, 1)
    result = sparsehist.equalize(light, **RGB, encoding="linear")
    assert np.ptp(result[2:], axis=-1).mean() > 0.8 * np.ptp(clean[2:], axis=-1).mean()


@pytest.mark.parametrize("name", ["stretch", "match"])
def test_stretch_and_match_stay_in_stored_values(name):
    image = noise("u16", (9, 9, 3))
    assert_same(operate(name, image, **RGB, encoding="linear"), operate(name, image, **RGB))


def test_a_histogram_of_stored_luma_is_refused_for_linear_light():
    image = noise("f32", (9, 9, 3))
    counted = sparsehist.histogram(image, key="luma", **RGB)
    with pytest.raises(ValueError, match="option linear"):
        sparsehist.equalize(image, **RGB, histogram=counted, encoding="linear")
    result = sparsehist.equalize(image, **RGB, histogram=counted, encoding="linear", linear=True)
    assert_same(result, sparsehist.equalize(image, **RGB))


@pytest.mark.parametrize("module", [sparsehist, sparsehist.dask])
def test_the_reference_takes_a_mask_and_leaves_a_deep_image_deep(module):
    image, wanted = noise("u16", (9, 8)), noise("u8", (6, 6), 1)
    wrap = np.asarray if module is sparsehist else lambda array: da.from_array(array, 4)
    result = np.asarray(module.match(wrap(image), wrap(wanted), reference_mask=wanted > 40))
    assert_same(result, sparsehist.match(image, wanted[wanted > 40]))
    assert result.dtype == np.uint16


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize(
    ("dtype", "fill", "depth", "filled_with"),
    [
        ("u16", 0, "u8", 0),
        ("u8", 255, "u8", 255),
        ("i16", -9999, "u8", 0),
        ("f32", np.nan, "u8", 0),
        ("f32", 0, "f32", 0),
        ("f32", None, "u16", 0),
    ],
)
def test_no_sample_that_is_shown_becomes_the_fill_value(name, dtype, fill, depth, filled_with):
    image = noise(dtype, (2, 20, 30))
    image[0, 0, 1] = fill if fill in (0, 255) else image[0, 0, 1]  # shown, so it is valid
    hidden = noise("u8", image.shape, 1) % 3 == 0
    hidden[0, 0, 1] = False
    masked = np.ma.array(image, mask=hidden, fill_value=fill)
    options = {"channel_axis": 0, "depth": depth, "reference": np.float32([0, 0.5, 1])}
    result = operate(name, masked, **options)
    assert_same(result.filled() == filled_with, hidden)
    if name != "clahe":
        lazy = operate(name, da.from_array(masked, 7), module=sparsehist.dask, **options)
        assert_same(lazy.compute().filled(), result.filled())


@pytest.mark.parametrize("color", ["channels", "linked"])
@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("dtype", ["u8", "f32"])
def test_clahe_takes_bands_with_masks_of_their_own(color, alpha, dtype):
    image = noise(dtype, (5, 20, 30))
    hidden = noise("u8", image.shape, 1) % 3 == 0
    hidden[-1] &= not alpha
    options = {"channel_axis": 0, "color": color, "alpha": alpha, "channel": (0, 1, 3)}
    masked = np.ma.array(image, mask=hidden, fill_value=0)
    expected = sparsehist.clahe(masked.filled(), nodata=0, **options)
    assert_same(sparsehist.clahe(masked, **options).filled(), expected)
    assert_same(sparsehist.clahe(masked, out=masked, **options).filled(), expected)


def test_linked_clahe_avoids_a_fill_value_that_a_shown_sample_has():
    image, hidden = noise("u8", (32, 32, 3)), np.zeros((32, 32, 3), bool)
    hidden[5, 5, 0], image[0, 0, 0] = True, 0
    masked = np.ma.array(image, mask=hidden, fill_value=0)
    result = sparsehist.clahe(masked, color="linked", range=(50, 80), **RGB)
    assert_same(result.filled() == 0, hidden)


@pytest.mark.parametrize("dtype", ["u8", "u16", "f16"])
def test_a_default_fill_value_that_the_type_cannot_hold_reserves_nothing(dtype):
    image = noise(dtype, (40, 40))
    masked = np.ma.array(image, mask=image == image[0, 0])
    expected = sparsehist.equalize(image, mask=~masked.mask, depth="u8")[~masked.mask]
    assert_same(sparsehist.equalize(masked, depth="u8").compressed(), expected)
    lazy = sparsehist.dask.equalize(da.from_array(masked, 9), depth="u8")
    assert_same(lazy.compute().compressed(), expected)
    assert sparsehist.equalize(masked, nodata=0).fill_value == 0


def test_nodata_in_one_channel_of_a_reference_is_no_darkness():
    image = np.float32([[[0.8, 0.4, 0.2], [0.2, 0.1, 0.05]]])
    wanted = image.copy()
    wanted[0, 1, 0] = -9999
    assert sparsehist.match(image, wanted, color="tone", nodata=-9999, **RGB).min() >= 0
