"""What a file says that its values mean: linear light, colour profiles, and GDAL's units."""

from xml.etree import ElementTree

import imagecodecs
import numpy as np
import pytest
import tifffile

from cli.helpers import assert_same, chunk, jpeg, noise, opened_tiff, png, scene, tiff, tiff_pixels
from support import reference

D65 = [0.3127, 0.3290]
SRGB, P3 = [0.64, 0.33, 0.30, 0.60, 0.15, 0.06], [0.68, 0.32, 0.265, 0.69, 0.15, 0.06]
STANDARD = imagecodecs.cms_profile("srgb")
LIGHT = reference.light(scene() / 255)
DEEP_LIGHT = np.rint(LIGHT * 65535).astype(np.uint16)


def profile(primaries, gamma):
    if primaries is None:
        return imagecodecs.cms_profile("gray", whitepoint=D65, gamma=gamma)
    return imagecodecs.cms_profile("rgb", whitepoint=D65, primaries=primaries, gamma=gamma)


def tagged_png(pixels, icc):
    return png(pixels, chunks=chunk(b"iCCP", b"a\0\0" + imagecodecs.zlib_encode(icc)))


def tagged_tiff(*pages, icc):
    return tiff(*pages, iccprofile=icc, photometric="rgb" if pages[0].ndim == 3 else "minisblack")


def converted(pixels, source, target):
    return imagecodecs.cms_transform(
        pixels, source, target, colorspace="rgb", outcolorspace="rgb", intent=1
    )


LINEAR_FILES = {
    "PNG with a profile": tagged_png(DEEP_LIGHT, profile(SRGB, 1.0)),
    "PNG with cICP": png(DEEP_LIGHT, chunks=chunk(b"cICP", bytes([1, 8, 0, 1]))),
    "grey PNG": tagged_png(DEEP_LIGHT[..., 1], profile(None, 1.0)),
    "float TIFF": tagged_tiff(LIGHT.astype(np.float32), icc=profile(P3, 1.0)),
    "JPEG": jpeg(scene(), icc_profile=profile(SRGB, 1.0)),
}


@pytest.mark.parametrize("operation", ["equalize", "clahe"])
@pytest.mark.parametrize("name", LINEAR_FILES)
def test_linear_light_is_equalized_as_the_eye_sees_it_and_stays_linear(cli, name, operation):
    file = LINEAR_FILES[name]
    stored = cli.result("stretch", file, "--amount=0", "--depth=f64")
    got = cli.result(operation, file, "--depth=f64")
    expected = cli.result(operation, reference.srgb(stored))
    # Luma is rounded to the stored type, and CLAHE has no more bins than distinct values.
    assert np.abs(reference.srgb(got) - expected).mean() < (3e-2 if name == "JPEG" else 1e-3)
    as_stored = cli.result(operation, file, "--linear")
    assert_same(as_stored, cli.result(operation, cli.result("stretch", file, "--amount=0")))


@pytest.mark.parametrize(
    "chunks",
    [
        chunk(b"gAMA", (100000).to_bytes(4, "big")),
        chunk(b"iCCP", b"a\0\0" + imagecodecs.zlib_encode(profile(SRGB, 1.1))),
        chunk(b"iCCP", b"a\0\0" + imagecodecs.zlib_encode(profile(SRGB, 1.0)[:140])),
        chunk(b"cICP", bytes([1, 13, 0, 1]))
        + chunk(b"iCCP", b"a\0\0" + imagecodecs.zlib_encode(profile(SRGB, 1.0))),
    ],
    ids=["gAMA", "nearly linear", "a cut profile", "cICP before the profile"],
)
def test_nothing_else_means_linear_light(cli, chunks):
    assert_same(cli.equalize(png(DEEP_LIGHT, chunks=chunks)), cli.equalize(DEEP_LIGHT))


def test_counts_stretch_and_like_stay_in_stored_values(cli):
    file = LINEAR_FILES["PNG with a profile"]
    assert cli.count(file, "--key=luma") == cli.count(DEEP_LIGHT, "--key=luma")
    assert_same(cli.result("stretch", file), cli.result("stretch", DEEP_LIGHT))
    assert_same(cli.equalize(file, "--like=skimage"), cli.equalize(DEEP_LIGHT, "--like=skimage"))
    cli.output("count", cli.save(file), "--key=luma", "-o", "h.json")
    words = ["equalize", "in", "-o-", "--histogram=h.json"]
    assert "as stored with --linear" in cli.error(*words, status=2)
    assert cli.output(*words, "--linear") == cli.output(*words[:3], "--linear")


def test_a_set_has_one_encoding_and_one_curve(cli):
    icc = profile(SRGB, 1.0)
    files = [
        cli.save(tagged_png(part, icc), f"{i}.png")
        for i, part in enumerate(np.split(DEEP_LIGHT, 2))
    ]
    cli.output("equalize", *files, "-qo", "out", "--scope=all")
    parts = [imagecodecs.imread(cli.folder / "out" / name) for name in files]
    assert_same(np.vstack(parts), cli.equalize(tagged_png(DEEP_LIGHT, icc)))
    done = cli.run("equalize", *files, cli.save(png(DEEP_LIGHT), "2.png"), "-o", "b", "--scope=all")
    assert (done.returncode, "linear light" in done.stderr) == (1, True)


VIVID = np.clip((scene().astype(int) - 90) * 2 + 128, 0, 255).astype(np.uint8)


@pytest.mark.parametrize("color", ["channels", "tone"])
@pytest.mark.parametrize(
    ("own", "other"),
    [(None, profile(P3, 2.2)), (profile(P3, 2.2), None), (STANDARD, profile(SRGB, 1.8))],
    ids=["to P3", "from P3", "another gamma"],
)
def test_a_picture_matched_to_its_copy_in_another_profile_is_unchanged(cli, own, other, color):
    image, copy = (converted(VIVID, STANDARD, icc) if icc else VIVID for icc in (own, other))
    cli.save(tagged_png(copy, other) if other else png(copy), "to")
    file = tagged_png(image, own) if own else png(image)
    assert (
        np.abs(cli.result("match", file, "--to=to", "--color", color) - image.astype(int)).mean()
        < 1
    )
    assert (
        np.abs(cli.result("match", image, "--to", cli.save(copy, "to")) - image.astype(int)).mean()
        > 2
    )


@pytest.mark.parametrize("channels", [np.s_[:], np.s_[1]], ids=["RGB", "grey"])
def test_a_linear_master_takes_the_look_of_a_shallow_copy_and_keeps_its_levels(cli, channels):
    seen = np.random.default_rng(0).random((60, 70, 1)) * np.ones(3) / 2
    master = reference.light(seen).astype(np.float32)
    cli.save(png(np.rint(seen[..., channels] * 255).astype(np.uint8)), "to")
    result = cli.result("match", tagged_tiff(master, icc=profile(SRGB, 1.0)), "--to=to")
    assert result.dtype == np.float32
    assert np.abs(reference.srgb(result) - seen).max() < 1.5 / 255
    assert len(np.unique(result[..., 1])) > 4000


def test_each_page_gets_the_reference_in_its_own_encoding(cli):
    deep, icc = scene() * np.uint16(257), profile(SRGB, 1.0)
    with tifffile.TiffWriter(cli.folder / "stack.tif") as file:
        file.write(DEEP_LIGHT, iccprofile=icc)
        file.write(deep)
    cli.output("match", "stack.tif", "--to", cli.save(png(deep), "to"), "-o", "out.tif")
    for page, pixels in enumerate([DEEP_LIGHT, deep]):
        assert tifffile.imread(cli.folder / "out.tif", key=page) == pytest.approx(pixels, abs=100)
    assert "several kinds" in cli.error("match", "to", "--to=stack.tif", "-o-")


def test_a_grey_image_takes_the_brightness_of_a_colour_reference_in_its_own_encoding(cli):
    cli.save(png(np.dstack([scene()[..., 1]] * 3)), "to")
    result = cli.result("match", LINEAR_FILES["grey PNG"], "--to=to", "--color=tone")
    assert result.mean() == pytest.approx(DEEP_LIGHT[..., 1].mean(), rel=0.02)


def test_nodata_in_one_channel_of_a_reference_is_no_darkness(cli):
    pixels = np.float32([[[0.8, 0.4, 0.2], [0.2, 0.1, 0.05]]])
    cli.save(np.where(pixels == pixels[0, 1, 1], np.float32(-9999), pixels), "to")
    assert cli.result("match", pixels, "--to=to", "--color=tone", "--nodata=-9999").min() >= 0


def test_each_file_of_a_batch_gets_the_reference_in_its_own_profile(cli):
    cli.save(png(np.dstack([VIVID, noise(VIVID.shape[:2], high=2)])), "to")
    profiles = [STANDARD, profile(P3, 2.2), profile(SRGB, 1.8), profile(P3, 2.2)]
    files = [cli.save(tagged_png(scene(), icc), f"{i}.png") for i, icc in enumerate(profiles)]
    cli.output("match", *files, "--to=to", "-qo", "out")
    results = [(cli.folder / "out" / name).read_bytes() for name in files]
    assert results == [cli.output("match", name, "--to=to", "-o-") for name in files]
    assert len({imagecodecs.png_decode(each).tobytes() for each in results}) == 3


def test_profiles_that_look_the_same_convert_nothing(cli):
    cli.save(png(VIVID, chunks=chunk(b"cICP", bytes([1, 13, 0, 1]))), "to")
    got = cli.result("match", tagged_png(scene(), STANDARD), "--to=to")
    assert_same(got, cli.result("match", scene(), "--to", cli.save(VIVID, "to")))


def test_a_piped_reference_is_converted_as_a_file_is(cli):
    words = ["match", cli.save(png(scene())), "-o-"]
    reference = tagged_png(VIVID, profile(P3, 2.2))
    piped = cli.output(*words, "--to=-", feed=reference)
    assert piped == cli.output(*words, "--to", cli.save(reference, "to"))
    assert piped != cli.output(*words, "--to=-", feed=png(VIVID))


def test_the_reference_takes_a_mask(cli):
    wanted, inside = noise((9, 9), np.uint16), noise((9, 9), high=1)
    got = cli.result(
        "match", scene(), "--to", cli.save(wanted, "to"), "--reference-mask", cli.save(inside, "m")
    )
    assert_same(got, cli.result("match", scene(), "--to", cli.save(wanted[inside > 0], "to")))
    cli.output("count", "to", "-o", "h.json")
    assert "saved histogram" in cli.error(
        "match", "in", "--to=h.json", "--reference-mask=m", "-o-", status=2
    )


def with_units(pixels, scales, extra=""):
    items = [
        f'<Item name="SCALE" sample="{band}" role="scale">{scale}</Item>'
        for band, scale in enumerate(scales)
    ]
    text = f"<GDALMetadata>{extra}{''.join(items)}</GDALMetadata>"
    return tiff(pixels, extratags=[(42112, "s", 0, text, True)])


@pytest.mark.parametrize(
    ("wanted", "options", "scales"),
    [
        (np.s_[:], [], ["0.1", "0.2", "0.3"]),
        (np.s_[0], [], ["0.1", "0.1", "0.1"]),
        (np.s_[:], ["--channel=1"], ["7", "0.2", "9"]),
        (np.s_[:], ["--depth=f32"], []),
        (np.s_[:], ["--channel=1", "--depth=f32"], []),
        (np.s_[:], ["--amount=0.5"], []),
    ],
)
def test_the_output_has_the_units_of_the_values_that_it_takes(cli, wanted, options, scales):
    pixels = noise((8, 8, 3), np.uint16)
    cli.save(with_units(pixels[..., wanted] // 2, [0.1, 0.2, 0.3]), "to")
    cli.save(with_units(pixels, [7, 8, 9], '<Item name="DATE">June</Item>'))
    written = cli.output("match", "in", "--to=to", "-o-", *options)
    root = ElementTree.fromstring(opened_tiff(written).pages[0].tags[42112].value)
    found = sorted((item.get("sample"), item.text) for item in root if item.get("role") == "scale")
    assert ([text for _, text in found], root[0].text) == (scales, "June")
    assert tiff_pixels(written).shape == pixels.shape
