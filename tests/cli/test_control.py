"""--amount, --clip and --linear, and results that must not depend on what else an image holds."""

import numpy as np
import pytest

from cli.helpers import TYPES, assert_same, noise, png, scene
from support import reference

COMMANDS = [["equalize"], ["clahe"], ["stretch"], ["match", "--to=to"]]


def scene_of(name, channels=3):
    pixels = np.dstack([scene(), scene()[::-1]])[..., :channels]
    if name[0] == "f":
        return (pixels / 255).astype(TYPES[name])
    return pixels.astype(TYPES[name]) * TYPES[name](np.iinfo(TYPES[name]).max // 255)


@pytest.mark.parametrize("words", COMMANDS, ids=lambda words: words[0])
@pytest.mark.parametrize(("name", "channels"), [("u8", 3), ("u16", 1), ("i32", 6), ("f32", 3)])
def test_the_amount_mixes_the_result_into_the_original(cli, words, name, channels):
    pixels = scene_of(name, channels)
    cli.save(pixels[::2] // 2 if name[0] != "f" else pixels[::2] / 2, "to")
    whole = cli.result(words[0], pixels, *words[1:])
    mixed = cli.result(words[0], pixels, *words[1:], "--amount=0.3")
    expected = 0.7 * pixels.astype(float) + 0.3 * whole.astype(float)
    np.testing.assert_allclose(mixed, expected, rtol=0, atol=1e-7 if name[0] == "f" else 0.5001)
    assert_same(cli.result(words[0], pixels, *words[1:], "--amount=0"), pixels)


def test_the_amount_mixes_in_the_outputs_type_and_avoids_nodata(each_device):
    result = each_device.equalize(np.uint8([10, 20, 30]), "--amount=0.5", "--depth=u16")
    assert result.tolist() == [1285, 18954, 36623]
    result = each_device.equalize(np.uint8([5, 10, 20]), "--amount=0.5", "--nodata=5")
    assert result.tolist() == [5, 6, 138]
    result = each_device.equalize(np.float32([0.5, np.nan, np.inf]), "--amount=0.5")
    assert_same(result, np.float32([0.25, np.nan, np.inf]))


@pytest.mark.parametrize("value", ["-0.1", "1.5", "nan", "half"])
def test_an_amount_beyond_0_and_1_is_refused(cli, value):
    assert "from 0 to 1" in cli.error("equalize", "in", "-o-", f"--amount={value}", status=2)


@pytest.mark.parametrize("name", ["u8", "i16", "u32", "f16", "f32"])
@pytest.mark.parametrize("options", [[], ["--color=channels"], ["--color=linked", "--linear"]])
def test_a_clip_limit_gives_clahe_with_one_tile(cli, name, options):
    pixels = scene_of(name)
    limited = cli.equalize(pixels, "--clip=1.5", *options)
    assert_same(limited, cli.result("clahe", pixels, "--clip=1.5", "--tiles=1", *options))
    assert (limited != cli.equalize(pixels, *options)).any()
    assert_same(cli.equalize(pixels, "--clip=none", *options), cli.equalize(pixels, *options))


def test_a_clip_limit_gives_one_curve_for_a_set_and_from_a_saved_histogram(cli):
    pixels = scene_of("f32")
    expected = cli.equalize(pixels, "--clip=2")
    cli.output("count", "in", "--key=luma", "-o", "h.json")
    assert_same(cli.equalize(pixels[:9], "--clip=2", "--histogram=h.json"), expected[:9])
    parts = [cli.save(pixels[:9], "a.npy"), cli.save(pixels[9:], "b.npy")]
    cli.output("equalize", *parts, "-qo", "out", "--scope=all", "--clip=2")
    assert_same(np.vstack([np.load(cli.folder / "out" / name) for name in parts]), expected)


@pytest.mark.parametrize("operation", ["equalize", "clahe"])
@pytest.mark.parametrize("color", ["tone", "value", "luma", "linked", "channels"])
def test_linear_works_on_the_light_of_srgb_samples(cli, operation, color):
    pixels = np.random.default_rng(0).random((24, 32, 3)) ** 2
    options = ["--color", color, "--amount=0.8"]
    expected = reference.srgb(cli.result(operation, reference.light(pixels), *options))
    got = cli.result(operation, pixels, *options, "--linear")
    np.testing.assert_allclose(got, expected, rtol=0, atol=1e-5)


def test_linear_keeps_the_ends_of_an_integer_type_and_ranges_in_stored_values(each_device):
    assert each_device.equalize(np.uint8([3, 4, 5]), "--linear").tolist() == [0, 188, 255]
    options = ["--linear", "--clip=1", "--tiles=1", "--range=0,255"]
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    assert each_device.result("clahe", ramp, *options, "--bins=1").tolist() == ramp.tolist()


@pytest.mark.parametrize("color", ["tone", "value", "luma"])
def test_a_gpu_gives_the_same_through_the_transfer_function(cli, with_cuda, color):
    pixels = scene_of("f32")[:6, :6]
    pixels[0, :3] = (np.nan, 1, 1e9), (np.inf, -np.inf, 0), (1e9, 0, -1)
    options = ["--linear", "--color", color, "--depth=f16", "--amount=0.5"]
    assert_same(
        with_cuda.equalize(pixels, *options, "--device=cuda"), cli.equalize(pixels, *options)
    )


def test_a_saved_luma_cannot_serve_another_encoding(cli):
    for key in ("luma", "value"):
        cli.output("count", cli.save(scene()), "--key", key, "-o", f"{key}.json")
    words = ["equalize", "in", "-o-", "--linear"]
    assert "--linear" in cli.error(*words, "--histogram=luma.json", status=2)
    assert cli.output(*words, "--histogram=value.json") == cli.output(*words, "--color=value")


@pytest.mark.parametrize("color", ["linked", "channels", "tone", "value", "luma"])
@pytest.mark.parametrize("name", ["u16", "f32"])
def test_each_tile_of_a_mosaic_gets_the_given_range(cli, color, name):
    mosaic = (scene() * np.uint16(12)).astype(TYPES[name])
    mosaic[:8], mosaic[8:16] = 2500, (900, 700, 20)
    options = ["--range=100,3000", "--depth=u8", "--color", color]
    whole = cli.result("stretch", mosaic, *options)
    assert whole[0, 0].tolist() == [211] * 3
    for rows in (np.s_[:8], np.s_[8:16], np.s_[16:]):
        assert_same(cli.result("stretch", mosaic[rows], *options), whole[rows])


def test_value_refuses_a_range_without_light(cli):
    words = ["stretch", cli.save(-scene_of("f32")), "-o-", "--range=-1,0", "--color=value"]
    assert "--color linked" in cli.error(*words)


def test_clahe_applies_a_given_range_to_a_flat_patch(each_device):
    air, tissue = np.full((8, 8), -1000, np.int16), np.full((8, 8), 40, np.int16)
    options = ["--range=-160,240", "--depth=u8"]
    assert (each_device.result("clahe", air, *options) == 0).all()
    assert (abs(each_device.result("clahe", tissue, *options) - 127.5) < 2).all()


@pytest.mark.parametrize("operation", ["equalize", "clahe", "stretch"])
def test_flat_floats_end_within_0_and_1(each_device, operation):
    bands = np.ones((4, 4, 1), np.float32) * np.float32([-7, 0.25, 183, 0, 9])
    bands[0, 0] = 0.5, 0.25, np.nan, 1, 9
    bands[0, 0, 0] = -7
    result = each_device.result(operation, bands, "--channel=0-3")
    assert result[3, 3].tolist() == [0, 0.25, 1, pytest.approx(0, abs=1e-6), 9]
    assert np.isnan(result[0, 0, 2])
    assert (each_device.result(operation, np.full((4, 4, 3), 183.0)) == 1).all()


@pytest.mark.parametrize("name", ["u16", "u32", "f32"])
def test_a_deep_image_keeps_its_levels_beside_a_reference_of_8_bits(cli, name):
    master = np.arange(100, 4100).reshape(50, 80).astype(TYPES[name])
    wanted = np.clip(noise((50, 80), high=255).astype(int) * 2 - 128, 0, 255).astype(np.uint8)
    result = cli.result("match", master, "--to", cli.save(wanted, "to"))
    level = result.ravel() / (1 if name == "f32" else np.iinfo(result.dtype).max) * 255
    assert (result.dtype, level.min(), level.max()) == (master.dtype, 0, 255)
    assert np.abs(level - np.sort(wanted, None)).max() <= 0.501
    # The clipped quarter at each end has half a level: 128 steps of 16 bits.
    assert len(np.unique(result)) > (2200 if name == "u16" else 3999)
    assert_same(cli.result("match", master, "--to=to", "--depth=u8").ravel(), np.sort(wanted, None))


def test_a_widened_copy_matched_to_its_original_is_unchanged_and_signed_samples_narrow(cli):
    cli.save(scene(), "to")
    assert_same(cli.result("match", scene_of("u16"), "--to=to"), scene_of("u16"))
    assert_same(cli.result("match", scene_of("i16"), "--to=to"), scene())


@pytest.mark.parametrize(
    ("name", "depth", "is_refused"),
    [
        ("u16", "u8", True),
        ("f32", "u32", True),
        ("f32", "f16", True),
        ("u16", "f32", False),
        ("i32", "f32", True),
        ("u16", "f16", True),
    ],
)
def test_chosen_channels_cannot_narrow_the_others(cli, name, depth, is_refused):
    words = ["stretch", cli.save(scene_of(name, 6)), "-o-", "--depth", depth]
    done = cli.run(*words, "--channel=1-3")
    assert (done.returncode, "left alone" in done.stderr) == (2 * is_refused, is_refused)
    assert cli.output(*words, "--channel=0-5") == cli.output(*words)


@pytest.mark.parametrize("operation", ["equalize", "clahe", "stretch"])
def test_counting_no_sample_is_said(each_device, operation):
    cli = each_device
    black = cli.save(np.zeros((4, 4), np.uint8), "black")
    for content, options in [
        (png(np.zeros((4, 4, 4), np.uint8)), []),
        (np.full((4, 4), np.nan), []),
        (np.full((4, 4), 7, np.uint16), ["--nodata=7"]),
        (noise((4, 4)), ["--mask", black]),
    ]:
        done = cli.run(operation, cli.save(content), "-o-", *options)
        assert (done.returncode, "no sample counts" in done.stderr) == (0, True)
    assert cli.run(operation, cli.save(noise((4, 4))), "-o-", "--nodata=7").stderr == ""
