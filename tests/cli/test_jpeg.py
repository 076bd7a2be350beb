import shutil
import subprocess

import imagecodecs
import numpy as np
import pytest
from PIL import JpegImagePlugin

from cli.helpers import assert_same, channel_counts, jpeg, noise, opened, png, scene
from support import reference

BASELINE = jpeg(scene())
START_OF_SCAN, END = b"\xff\xda", b"\xff\xd9"
KINDS = {
    "baseline": BASELINE,
    "odd size": jpeg(scene(17, 9)),
    "no subsampling": jpeg(scene(), subsampling=0),
    "progressive": jpeg(scene(), progressive=True),
    "restarts": jpeg(scene(), restart_marker_rows=1),
    "grey": jpeg(scene(), "L"),
    "stored as RGB": jpeg(scene(), keep_rgb=True),
    "markers longer than a buffer": jpeg(scene(), icc_profile=bytes(200_000)),
}
FOUR_CHANNELS = {
    "CMYK": jpeg(scene(), "CMYK"),
    "YCCK": imagecodecs.jpeg8_encode(
        np.dstack([scene(), scene()[::-1, :, 0]]), colorspace="CMYK", outcolorspace="YCCK"
    ),
}


def stored_samples(file):
    """Pillow inverts CMYK."""
    image = opened(file)
    return 255 - np.asarray(image) if image.mode == "CMYK" else np.asarray(image)


def distance(a, b):
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_decodes_as_in_pillow(cli, kind):
    pixels = stored_samples(KINDS[kind])
    assert cli.count(KINDS[kind]) == channel_counts(pixels)
    result = cli.equalize(KINDS[kind], "--color", "channels")
    assert_same(result, reference.apply(reference.equalize, pixels))


def test_blocks_may_end_inside_an_mcu(cli):
    assert cli.count(BASELINE, "--max-memory", "4100") == channel_counts(stored_samples(BASELINE))


@pytest.mark.skipif(not shutil.which("jpegtran"), reason="jpegtran makes the file")
@pytest.mark.parametrize("options", [[], ["-progressive"]])
def test_arithmetic_coding_gives_the_same_pixels_and_no_truncation_passes(cli, options):
    words = ["jpegtran", "-arithmetic", *options]
    file = subprocess.run(words, input=BASELINE, capture_output=True, check=True).stdout
    assert_same(cli.equalize(file), cli.equalize(BASELINE))
    assert "truncated" in cli.error("count", cli.save(file[:-40]))


@pytest.mark.parametrize("kind", FOUR_CHANNELS)
def test_cmyk_stays_as_stored(cli, kind):
    file = FOUR_CHANNELS[kind]
    pixels = stored_samples(file)
    assert cli.count(file) == channel_counts(pixels)
    assert cli.text("count", "in", "--key=color").startswith("cyan,magenta,yellow,black,count\n")
    written = cli.equalized_file(file, "jpeg", "--quality", 100)
    assert opened(written).info["adobe_transform"] == opened(file).info["adobe_transform"]
    assert distance(stored_samples(written), reference.apply(reference.equalize, pixels)) < 3


@pytest.mark.parametrize("form", ["png", "npy"])
def test_cmyk_is_refused_where_it_would_lose_its_meaning(cli, form):
    name = cli.save(FOUR_CHANNELS["CMYK"])
    assert "CMYK" in cli.error("equalize", name, "-o", f"out.{form}")


@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_subsampling_follows_the_input(cli, subsampling):
    written = cli.equalized_file(jpeg(scene(), subsampling=subsampling), "jpeg")
    assert JpegImagePlugin.get_sampling(opened(written)) == subsampling


@pytest.mark.parametrize(("options", "quality"), [([], 95), (["--quality", 30], 30)])
@pytest.mark.parametrize("pixels", [noise((200, 300, 3)), scene()[..., 0]], ids=["RGB", "grey"])
def test_a_written_jpeg_equals_pillows_at_that_quality(cli, pixels, options, quality):
    written = cli.equalized_file(png(pixels), "jpg", *options)
    expected = jpeg(cli.equalize(pixels), quality=quality, subsampling=0)
    assert_same(stored_samples(written), stored_samples(expected))


def with_scans_repeated(times):
    file = KINDS["progressive"]
    first = file.index(START_OF_SCAN)
    return file[:first] + file[first : file.index(b"\xff\xc4", first)] * times + END


DAMAGED = {
    "cut short and closed": BASELINE[:-100] + END,
    "restart lost": KINDS["restarts"].replace(b"\xff\xd0", b"\xff\xd5"),
    "no frame": b"\xff\xd8" + END,
    "endless scans": with_scans_repeated(2000),
}

HARMLESS = {
    "stray bytes in the header": BASELINE.replace(b"\xff\xdb", b"stray\xff\xdb", 1),
    "padding after the scan": BASELINE[:-2] + bytes(100) + END,
    "bytes after the end": BASELINE + b"trailer",
    "a profile in pieces that do not fit": BASELINE[:2]
    + b"\xff\xe2\0\x11ICC_PROFILE\0\5\2x"
    + BASELINE[2:],
    "unknown JFIF version": BASELINE.replace(b"JFIF\0\1", b"JFIF\0\3"),
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_damage_is_an_error_not_a_warning(cli, damage):
    name = cli.save(DAMAGED[damage], "bad.jpg")
    assert cli.error("equalize", name, "-o", "out.jpg").startswith("bad.jpg: corrupt JPEG: ")


@pytest.mark.parametrize("oddity", HARMLESS)
def test_an_oddity_beside_the_pixels_is_no_error(cli, oddity):
    assert HARMLESS[oddity] != BASELINE
    assert cli.count(HARMLESS[oddity]) == cli.count(BASELINE)


def test_stray_bytes_after_the_pixels_are_read_past_with_a_warning(cli):
    done = cli.run("count", cli.save(BASELINE[:-2] + b"\x55" * 100 + END))
    assert (done.returncode, done.stdout) == (0, cli.output("count", cli.save(BASELINE)))
    assert "stray bytes" in done.stderr


def test_a_finer_input_is_not_quantized_more_coarsely_by_default(cli):
    finest = jpeg(scene(), quality=100)
    assert opened(cli.equalized_file(finest, "jpeg")).quantization == opened(finest).quantization


@pytest.mark.parametrize("kind", FOUR_CHANNELS)
def test_cmyk_looks_the_same_in_tiff_and_back(cli, kind):
    inks = np.asarray(opened(cli.equalized_file(FOUR_CHANNELS[kind], "jpeg", "--quality", 100)))
    as_tiff = cli.equalized_file(FOUR_CHANNELS[kind], "tiff")
    assert opened(as_tiff).mode == "CMYK"
    assert distance(np.asarray(opened(as_tiff)), inks) < 3
    assert distance(np.asarray(opened(cli.equalized_file(as_tiff, "jpeg"))), inks) < 6


# ---- No end marker


@pytest.mark.parametrize("end", [b"", b"\xff", bytes(100)], ids=["none", "half", "zeros"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_file_that_lacks_only_its_end_marker_is_read(cli, kind, end):
    assert cli.count(KINDS[kind][:-2] + end) == channel_counts(stored_samples(KINDS[kind]))


@pytest.mark.parametrize("fill", [b"", bytes(9), bytes(5000), bytes(200_000)], ids=len)
@pytest.mark.parametrize("kind", ["baseline", "progressive", "restarts"])
def test_missing_pixels_are_an_error_even_if_zeros_fill_the_file(cli, kind, fill):
    for missing in (3, 4, 9, 30):
        assert "truncated" in cli.error("count", cli.save(KINDS[kind][:-missing] + fill))


def test_a_progressive_file_cut_between_scans_is_an_error(cli):
    file = KINDS["progressive"]
    for marker in (START_OF_SCAN, b"\xff\xc4"):
        assert "truncated" in cli.error("count", cli.save(file[: file.rindex(marker)]))


@pytest.mark.skipif(not shutil.which("jpegtran"), reason="jpegtran makes the file")
def test_each_component_needs_its_scan(cli):
    words = ["jpegtran", "-scans", cli.folder / cli.save(b"0; 1; 2;", "scans")]
    file = subprocess.run(words, input=BASELINE, capture_output=True, check=True).stdout
    assert cli.count(file[:-2]) == cli.count(BASELINE)
    cut = file[: file.rindex(START_OF_SCAN)]
    assert "truncated" in cli.error("count", cli.save(cut))
    assert "a component has no scan" in cli.error("count", cli.save(cut + END))


# ---- Lossless and 12 bits


def lossless(pixels, bits, **settings):
    space = "RGB" if pixels.ndim == 3 else "GRAYSCALE"
    return imagecodecs.jpeg8_encode(
        pixels, lossless=True, bitspersample=bits, colorspace=space, outcolorspace=space, **settings
    )


def skip_unless_read(cli, file):
    done = cli.run("count", cli.save(file))
    if "needs a build with libjpeg-turbo 3" in done.stderr:
        pytest.skip(done.stderr.strip())


TWELVE_BITS = imagecodecs.jpeg8_encode(scene().astype(np.uint16) * 16, bitspersample=12)


@pytest.mark.parametrize("shape", [(19, 23), (19, 23, 3)])
@pytest.mark.parametrize("bits", [4, 8, 10, 12, 14, 16])
def test_lossless_samples_are_read_as_stored(cli, bits, shape):
    pixels = noise(shape, np.uint8 if bits <= 8 else np.uint16, 2**bits - 1)
    file = lossless(pixels, bits, predictor=4)
    skip_unless_read(cli, file)
    assert cli.count(file) == cli.count(file[:-2]) == channel_counts(pixels)
    assert_same(
        cli.equalize(file, "--color=channels", "--max-memory=4K"),
        reference.apply(reference.equalize, pixels),
    )
    assert "truncated" in cli.error("count", cli.save(file[:-4]))


def test_twelve_bits_are_read_as_stored(cli):
    skip_unless_read(cli, TWELVE_BITS)
    assert cli.count(TWELVE_BITS) == channel_counts(imagecodecs.jpeg8_decode(TWELVE_BITS))
    assert "--depth u8" in cli.error("equalize", cli.save(TWELVE_BITS), "-o", "out.jpg")


def test_a_lossless_input_is_written_with_the_finest_steps(cli):
    file = lossless(scene(), 8)
    skip_unless_read(cli, file)
    tables = opened(cli.equalized_file(file, "jpeg")).quantization
    assert {step for table in tables.values() for step in table} == {1}


@pytest.mark.parametrize("kind", ["12-bit", "lossless"])
def test_an_older_library_is_named_as_the_cause(cli, kind):
    name = cli.save(TWELVE_BITS if kind == "12-bit" else lossless(scene(), 8))
    if cli.run("count", name).returncode == 0:
        pytest.skip("this build has libjpeg-turbo 3")
    assert cli.error("count", name) == f"in: {kind} JPEG needs a build with libjpeg-turbo 3"


@pytest.mark.parametrize(("frame", "cause"), [(0xC5, "hierarchical"), (0xCB, "arithmetic")])
def test_other_kinds_of_frame_are_refused_by_name(cli, frame, cause):
    file = BASELINE.replace(b"\xff\xc0", bytes([0xFF, frame]), 1)
    assert cause in cli.error("count", cli.save(file))
