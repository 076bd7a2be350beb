import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from cli.helpers import assert_same, channel_counts, chunk, noise, png, png_header, value_counts
from support import reference

either_interlace = pytest.mark.parametrize("interlaced", [False, True])
GREY = noise((13, 11))


def assert_reads_as(cli, file, pixels):
    """Equalizing shows where each sample is, and counting what it is."""
    options = ["--transparent", "count"]
    assert cli.count(file, *options) == channel_counts(pixels)
    assert cli.count(file, *options, "--max-memory", "2K") == channel_counts(pixels)
    colors = pixels[..., : 3 if pixels.shape[2] >= 3 else 1]
    result = np.atleast_3d(cli.equalize(file, *options, "--color", "channels"))
    assert_same(result[..., : colors.shape[2]], reference.apply(reference.equalize, colors))


@either_interlace
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_each_colour_type_is_read_as_stored(cli, channels, dtype, interlaced):
    pixels = noise((13, 11, channels), dtype)
    assert_reads_as(cli, png(pixels, interlaced=interlaced), pixels)


@either_interlace
@pytest.mark.parametrize("depth", [1, 2, 4])
def test_shallow_grey_keeps_its_stored_values(cli, depth, interlaced):
    pixels = noise((13, 11, 1), high=2**depth - 1)
    assert_reads_as(cli, png(pixels, depth, interlaced), pixels)


def test_shallow_samples_that_are_kept_look_the_same(cli):
    assert cli.equalize(png(np.uint8([[5, 5]]), 4)).tolist() == [[85, 85]]
    keyed = png(np.uint8([[1, 2, 3]]), 2, chunks=chunk(b"tRNS", b"\0\1"))
    assert cli.equalize(keyed).tolist() == [[[85, 0], [0, 255], [255, 255]]]


@either_interlace
@pytest.mark.parametrize("has_alpha", [False, True])
@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_a_palette_is_expanded(cli, depth, has_alpha, interlaced):
    palette, indices = noise((2**depth, 3)), noise((13, 11), high=2**depth - 1)
    alphas = bytes(range(0, 2**depth, 2))  # for half of the entries; the rest are opaque
    file = png(indices, depth, interlaced, palette, chunk(b"tRNS", alphas) if has_alpha else b"")
    if has_alpha:
        palette = np.column_stack([palette, np.uint8(list(alphas.ljust(2**depth, b"\xff")))])
    assert_reads_as(cli, file, palette[indices])


@either_interlace
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_transparent_colour_becomes_alpha(cli, channels, dtype, interlaced):
    pixels = noise((13, 11, channels), dtype, high=2) * (np.iinfo(dtype).max // 2)
    key = pixels[0, 0]
    file = png(pixels, interlaced=interlaced, chunks=chunk(b"tRNS", key.astype(">u2").tobytes()))
    alpha = np.where((pixels == key).all(-1), 0, np.iinfo(dtype).max).astype(dtype)
    assert_reads_as(cli, file, np.dstack([pixels, alpha]))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_written_png_holds_the_pixels(cli, channels, dtype):
    file = png(noise((13, 11, channels), dtype))
    assert_same(imagecodecs.png_decode(cli.equalized_file(file, "png")), cli.equalize(file))


def test_a_row_may_be_longer_than_libpng_allows_by_default(cli):
    written = cli.equalized_file(np.arange(1_000_002).astype(np.uint8) % 2, "png")
    assert cli.count(written) == [{0: 500_001, 255: 500_001}]


def spoiled(content, position):
    return content[:position] + bytes([content[position] ^ 1]) + content[position:][1:]


def with_bad_checksum_in_its_own_chunk():
    stream = spoiled(zlib.compress(b"\0\1"), -1)
    parts = chunk(b"IDAT", stream[:-4]) + chunk(b"IDAT", stream[-4:])
    return png_header(1, 1) + parts + chunk(b"IEND")


DAMAGED = {
    "line ends converted": png(GREY).replace(b"\r\n", b"\n", 1),
    "header CRC": spoiled(png(GREY), 30),
    "pixel CRC": spoiled(png(GREY), -13),
    "Adler-32": png(GREY, compress=lambda raw: spoiled(zlib.compress(raw), -1)),
    "Adler-32 after the last row": with_bad_checksum_in_its_own_chunk(),
    "too few rows": png(GREY, compress=lambda raw: zlib.compress(raw[:-12])),
    "unknown filter": png(GREY, compress=lambda raw: zlib.compress(b"\7" + raw[1:])),
    "transparency CRC": png(GREY, chunks=spoiled(chunk(b"tRNS", b"\0\1"), -1)),
    "unknown critical chunk": png(GREY, chunks=chunk(b"WHAT")),
    "index beyond the palette": png(np.uint8([[0, 2]]), palette=noise((2, 3))),
    "no width": png_header(0, 1) + chunk(b"IDAT") + chunk(b"IEND"),
}

HARMLESS = {
    "text CRC": png(GREY, chunks=spoiled(chunk(b"tEXt", b"a\0b"), -1)),
    "bad profile": png(GREY, chunks=chunk(b"iCCP", b"name\0\0nonsense")),
    "gamma": png(GREY, chunks=chunk(b"gAMA", struct.pack(">I", 20000))),
    "bytes after the end": png(GREY) + b"trailer",
    "bytes after the stream": png(GREY, compress=lambda raw: zlib.compress(raw) + b"\0\0"),
    "a spare row": png(GREY, compress=lambda raw: zlib.compress(raw + bytes(12))),
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_damage_to_the_pixels_is_an_error(cli, damage):
    name = cli.save(DAMAGED[damage], "bad.png")
    assert cli.error("equalize", name, "-o", "out.png").startswith("bad.png: corrupt PNG: ")


@pytest.mark.parametrize("oddity", HARMLESS)
def test_an_oddity_beside_the_pixels_is_no_error(cli, oddity):
    assert cli.count(HARMLESS[oddity]) == [value_counts(GREY.ravel())]


@either_interlace
@pytest.mark.parametrize("end", [b"", chunk(b"IEND")[:6], chunk(b"IEND")[:8], b"\0\0\0\0IENDcrc?"])
def test_a_file_that_lacks_only_a_sound_end_is_read(cli, end, interlaced):
    file = png(GREY, interlaced=interlaced)[:-12]
    assert cli.count(file + end) == [value_counts(GREY.ravel())]
    assert "truncated" in cli.error("count", cli.save(file[:-1]))


@either_interlace
@pytest.mark.parametrize("end", [chunk(b"tEXt", b"Title\0Lake")[:-6], bytes(40)])
def test_damage_after_the_pixels_is_told_of(cli, end, interlaced):
    file = png(GREY, interlaced=interlaced)
    done = cli.run("count", cli.save(file[:-12] + end))
    assert (done.returncode, done.stdout) == (0, cli.output("count", cli.save(file)))
    assert "metadata may be missing" in done.stderr


@pytest.mark.parametrize("is_apart", [False, True], ids=["a frame", "apart from the frames"])
def test_an_animation_is_refused_unless_its_still_image_is_asked_for(cli, is_apart):
    stream = io.BytesIO()
    still, frame = Image.fromarray(GREY), Image.fromarray(~GREY)
    still.save(stream, "PNG", save_all=True, append_images=[frame], default_image=is_apart)
    name = cli.save(stream.getvalue(), "a.png")
    for words in (["count"], ["count", "--pages=2"], ["equalize", "-o", "b.png"]):
        message = cli.error(*words, name)
        assert "animated" in message
        assert "--pages 1" in message
    assert "animated" in cli.error("equalize", name, "-o", name, "--force", "--pages=1")
    written = cli.equalized_file(stream.getvalue(), "png", "--pages=1", "--max-memory=2K")
    assert written == cli.equalized_file(png(GREY), "png")


def test_an_animation_of_one_frame_is_a_still_image(cli):
    frame = struct.pack(">5I2H2B", 0, 11, 13, 0, 0, 1, 10, 0, 0)
    file = png(GREY, chunks=chunk(b"acTL", struct.pack(">II", 1, 0)) + chunk(b"fcTL", frame))
    assert cli.count(file) == [value_counts(GREY.ravel())]
