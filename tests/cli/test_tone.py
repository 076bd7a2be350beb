"""The colour mode `tone`: its formula, and the faults of other modes that it is there to avoid."""

import numpy as np
import pytest

from cli.helpers import TYPES, assert_same, png, scene
from support import reference

CURVES = {
    "equalize": reference.equalize,
    "clahe": reference.clahe(),
    "stretch": reference.stretch(),
}
LUMA = [0.299, 0.587, 0.114]


def photograph(height=48, width=64):
    """Of floats from 0 to 1: mostly dark, with colours of every strength."""
    random = np.random.default_rng(3)
    brightness = np.linspace(0.1, 1, width)[:, None] * random.random((height, width, 1)) ** 2
    return brightness * (1 - random.random((height, width, 3)) * random.random((height, 1, 1)))


def stored_as(dtype, level):
    return (level if np.dtype(dtype).kind == "f" else level * np.iinfo(dtype).max).astype(dtype)


def colorfulness(pixels):
    return np.ptp(pixels.astype(float), axis=-1).mean()


@pytest.mark.parametrize("name", ["u8", "u16", "u32", "u64", "f16", "f32", "f64"])
@pytest.mark.parametrize("operation", CURVES)
def test_tone_follows_its_formula(cli, operation, name):
    pixels = stored_as(TYPES[name], photograph())
    got = cli.result(operation, pixels, "--color=tone")
    expected = reference.by_tone(CURVES[operation], pixels, np.ones(pixels.shape[:2], bool))
    # Rounding; CLAHE's curve may be a level off, which also moves the gain.
    level = {"u8": 1, "u16": 1, "f16": 1e-3}.get(name, 1e-5 * expected.max())
    atol = level * (3 if operation == "clahe" else 0.52)
    np.testing.assert_allclose(got.astype(float), expected, rtol=0, atol=atol)


@pytest.mark.parametrize("operation", ["equalize", "clahe"])
def test_it_is_the_default_and_the_same_on_each_device(each_device, operation):
    for dtype in (np.uint8, np.uint16, np.float32):
        pixels = stored_as(dtype, photograph(12, 16))
        pixels[3, 3] = stored_as(dtype, np.ones(3)) * (1 if dtype == np.uint8 else 0.9)
        expected = each_device.result(
            operation, pixels, "--color=tone", "--device=cpu", "--algorithm=auto"
        )
        assert_same(each_device.result(operation, pixels), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_gpu_finds_the_same_highest_luma(cli, with_cuda, dtype):
    pixels = stored_as(dtype, photograph(40, 60) / 4)
    pixels[0, :3] = stored_as(dtype, np.array([[0.4], [0.45], [1]]))
    assert_same(with_cuda.equalize(pixels, "--device=cuda"), cli.equalize(pixels))


def test_greys_stay_grey_and_get_the_exact_curve(cli):
    grey = scene()[..., 1]
    assert_same(cli.equalize(np.dstack([grey] * 3)), np.dstack([cli.equalize(grey)] * 3))


def test_a_nearly_black_surround_stays_neutral(cli):
    pixels = scene() + np.uint8(100)
    pixels[:20], pixels[0] = (3, 0, 2), 0
    lifted = cli.equalize(pixels)[10, 10]
    assert (lifted.min() > 100, np.ptp(lifted) <= 6) == (True, True)


def test_a_cloud_stays_brighter_than_a_sky_with_more_blue(cli):
    pixels = scene() // 2
    pixels[:10], pixels[10:20] = (248, 248, 248), (140, 190, 255)
    result = cli.equalize(pixels) @ LUMA
    assert result[0, 0] > result[15, 0]


@pytest.mark.parametrize("operation", ["equalize", "clahe"])
def test_a_picture_is_the_same_at_any_depth(cli, operation):
    pixels = stored_as(np.uint8, photograph(96, 128))
    expected = cli.result(operation, pixels).astype(int)
    for deep in (pixels * np.uint16(16), pixels * np.float32(1000), pixels * 1e-30):
        assert np.abs(cli.result(operation, deep, "--depth=u8") - expected).mean() < 2


@pytest.mark.parametrize(
    ("dtype", "outlier"),
    [
        (np.float32, 1e6),
        (np.float32, 3),
        (np.float32, np.inf),
        (np.float32, -9999),
        (np.uint16, 65535),
    ],
)
def test_outliers_do_not_drain_the_colour(cli, dtype, outlier):
    pixels = (photograph() * (4095 if dtype == np.uint16 else 1)).astype(dtype)
    clean = cli.equalize(pixels)
    pixels[0, :3] = outlier
    result = cli.equalize(pixels)
    assert colorfulness(result) == pytest.approx(colorfulness(clean), rel=0.01)
    assert np.isfinite(result).all()


@pytest.mark.parametrize(
    ("dtype", "value"), [(np.float32, 100), (np.float32, -9999), (np.uint16, 65535)]
)
def test_a_lamp_or_a_dead_column_does_not_drain_the_colour(each_device, dtype, value):
    pixels = (photograph(16) * (4095 if dtype == np.uint16 else 1)).astype(dtype)
    clean = each_device.equalize(pixels)
    pixels[:, 0] = value
    assert colorfulness(each_device.equalize(pixels)) == pytest.approx(colorfulness(clean), rel=0.1)


@pytest.mark.parametrize("words", [["clahe"], ["equalize", "--clip=3"]])
@pytest.mark.parametrize("value", [1e4, -1e4])
def test_one_outlier_does_not_take_the_bins_of_a_small_image(cli, words, value):
    pixels = photograph()
    clean = cli.result(words[0], pixels, *words[1:])
    pixels[0, 0] = value
    assert np.abs(cli.result(words[0], pixels, *words[1:]) - clean).mean() < 0.01


def test_match_by_tone_keeps_the_hue_of_a_hot_pixel_and_refuses_a_signed_reference(cli):
    pixels = photograph()
    pixels[0, 0] = 1e4, 5e3, 1e3
    np.testing.assert_allclose(
        cli.result("match", pixels, "--to=in", "--color=tone"), pixels, rtol=1e-5, atol=1e-6
    )
    signed = cli.save(scene().astype(np.int16), "to")
    assert "i16" in cli.error("match", "in", "--to", signed, "--color=tone", "-o-", status=2)


def test_nodata_in_one_band_does_not_drain_the_colour(cli):
    pixels = photograph().astype(np.float32)
    clean = cli.equalize(pixels)
    pixels[:, 0, 2] = -9999
    result = cli.equalize(pixels, "--nodata=-9999", "-q")
    assert colorfulness(result[:, 1:]) == pytest.approx(colorfulness(clean[:, 1:]), rel=0.03)
    assert_same(result[:, 0, 2], pixels[:, 0, 2])


@pytest.mark.parametrize("shift", [0.3, 5])
def test_negative_floats_keep_their_order_and_their_colour(cli, shift):
    """Such as training data less its mean, or decibels."""
    pixels = photograph()
    result = cli.equalize(pixels - shift)
    np.testing.assert_allclose(result, cli.equalize(pixels), atol=0.01)


def test_match_by_tone_takes_brightness_and_keeps_hue(cli):
    pixels = stored_as(np.uint16, photograph() / 2)
    wanted = stored_as(np.uint16, photograph() ** 0.5 * [0.6, 0.6, 1])
    result = cli.result("match", pixels, "--to", cli.save(wanted, "to"), "--color=tone")
    assert np.abs(np.sort(result @ LUMA, None) - np.sort(wanted @ LUMA, None)).max() < 300
    vivid = (np.ptp(pixels, axis=-1) > 500) & (np.ptp(result, axis=-1) > 500)
    before, after = (x[vivid] - (x[vivid] @ LUMA)[:, None] for x in (pixels, result))
    cosine = (
        (before * after).sum(-1) / np.linalg.norm(before, axis=-1) / np.linalg.norm(after, axis=-1)
    )
    assert cosine.min() > 0.9999

    for key in ("luma", "channels"):
        cli.output("count", "to", "--key", key, "-o", f"{key}.json")
    assert_same(cli.result("match", pixels, "--to=luma.json"), result)
    assert "key luma" in cli.error("match", "in", "--to=channels.json", "--color=tone", "-o-")


@pytest.mark.parametrize("scale", [np.uint8(200), np.uint16(4095), np.float32(0.5), np.float32(90)])
def test_an_image_matched_to_itself_by_tone_is_unchanged(cli, scale):
    pixels = (photograph() * scale).astype(scale.dtype)
    result = cli.result("match", pixels, "--to=in", "--color=tone")
    np.testing.assert_allclose(result, pixels, rtol=0, atol=1e-6 * float(scale))


def test_alpha_and_transparent_pixels_are_kept(cli):
    colors = stored_as(np.uint8, photograph())
    alpha = np.where(np.arange(64) < 10, 0, 200).astype(np.uint8) * np.ones((48, 1), np.uint8)
    result = cli.equalize(png(np.dstack([colors, alpha])))
    assert_same(result[:, 10:, :3], cli.equalize(colors[:, 10:]))
    assert_same(result[:, :10, :3], colors[:, :10])
    assert_same(result[..., 3], alpha)
