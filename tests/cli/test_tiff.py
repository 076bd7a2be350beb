"""Every way that a TIFF stores one page, against tifffile."""

import struct
import zlib

import numpy as np
import pytest

from cli.helpers import (
    TYPES,
    assert_same,
    channel_counts,
    handmade_tiff,
    noise,
    opened,
    opened_tiff,
    scene,
    tiff,
    tiff_pixels,
)
from support import reference

NONE, LZW, JPEG, DEFLATE, PACKBITS, LERC, LZMA, ZSTD, WEBP = (
    1, 5, 7, 8, 32773, 34887, 34925, 50000, 50001,
)  # fmt: skip


def equalized(pixels, **settings):
    return reference.apply(reference.equalize, pixels, **settings)


def first_page(file):
    return opened_tiff(file).pages[0]


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_every_type_comes_back_in_either_byte_order(cli, name, byteorder, compression):
    pixels = noise((21, 13), high=100).astype(TYPES[name])
    predictor = bool(compression) and name not in ("u64", "i64")
    file = tiff(pixels, byteorder=byteorder, compression=compression, predictor=predictor)
    assert cli.count(file) == channel_counts(pixels)
    assert_same(tiff_pixels(cli.equalized_file(file, "tiff")), equalized(pixels))


@pytest.mark.parametrize("chunks", [{"rowsperstrip": 7}, {"rowsperstrip": 99}, {"tile": (32, 16)}])
@pytest.mark.parametrize("planar", ["contig", "separate"])
@pytest.mark.parametrize("compression", [None, "lzw"])
@pytest.mark.parametrize("bigtiff", [False, True])
def test_the_arrangement_changes_nothing_and_is_kept(cli, chunks, planar, compression, bigtiff):
    pixels = noise((70, 37, 5), np.uint16)
    stored = pixels if planar == "contig" else np.moveaxis(pixels, -1, 0)
    settings = {"planarconfig": planar, "compression": compression, "bigtiff": bigtiff, **chunks}
    file = tiff(stored, photometric="minisblack", **settings)
    written = cli.equalized_file(file, "tiff")
    assert_same(tiff_pixels(written), equalized(pixels))
    before, after = first_page(file), first_page(written)
    assert (after.planarconfig, after.tile) == (before.planarconfig, before.tile)
    assert opened_tiff(written).is_bigtiff == bigtiff
    assert cli.equalized_file(file, "tiff", "--max-memory=50K") == written


def packed(values, bits, order):
    """24-bit integers are as GDAL writes them: highest byte first in a little-endian file."""
    if bits == 24 and order == ">":
        return b"".join(value.to_bytes(3, "little") for value in values)
    text = "".join(f"{value:0{bits}b}" for value in values)
    text += "0" * (-len(text) % 8)
    return int(text, 2).to_bytes(len(text) // 8)


@pytest.mark.parametrize("bits", [1, 2, 3, 4, 7, 10, 12, 14, 17, 24, 31, 33, 63])
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("signed", [False, True])
def test_any_depth_counts_as_stored(cli, bits, order, signed):
    pixels = noise((3, 5, 2), np.uint64, 2**bits - 1)
    body = b"".join(packed(row.ravel().tolist(), bits, order) for row in pixels)
    tags = {256: [5], 257: [3], 258: [bits] * 2, 262: [1], 277: [2], 339: [1 + signed] * 2}
    values = pixels.astype(object) - signed * (pixels.astype(object) >> (bits - 1) << bits)
    assert cli.count(handmade_tiff(tags, body, order)) == channel_counts(values)


def test_kept_shallow_samples_widen_to_look_the_same(cli):
    file = handmade_tiff({256: [2], 257: [1], 258: [12], 262: [1]}, packed([4095] * 2, 12, "<"))
    assert_same(tiff_pixels(cli.equalized_file(file, "tiff")), np.uint16([[65535, 65535]]))


def test_24_bit_floats_widen_exactly(cli):
    stored = {0x3F0000: 1.0, 0xC04000: -2.5, 0x000001: 2.0**-78, 0x7F0000: np.inf}
    tags = {256: [5], 257: [1], 258: [24], 262: [1], 339: [3]}
    file = handmade_tiff(tags, b"".join(v.to_bytes(3, "little") for v in [*stored, 0x7F0001]))
    assert cli.count(file) == [dict.fromkeys(stored.values(), 1)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        *((code, code) for code in (NONE, LZW, DEFLATE, PACKBITS, LZMA, ZSTD)),
        *((code, DEFLATE) for code in (32946, JPEG, WEBP, LERC)),
    ],
)
def test_compression_follows_the_input_where_that_is_lossless(cli, before, after):
    file = tiff(scene(), compression=before)
    written = cli.equalized_file(file, "tiff", "--color=channels")
    assert first_page(written).compression == after
    assert_same(tiff_pixels(written), equalized(tiff_pixels(file)))


@pytest.mark.parametrize(
    "name", ["none", "deflate", "lzw", "zstd", "lzma", "packbits", "lerc", "webp", "jpeg"]
)
@pytest.mark.parametrize("tile", [None, (16, 32)])
def test_any_compression_can_be_asked_for(cli, name, tile):
    file = tiff(scene(), tile=tile)
    written = cli.equalized_file(file, "tiff", "--compression", name)
    assert name.upper() in first_page(written).compression.name
    error = np.abs(tiff_pixels(written).astype(int) - cli.equalize(file))
    assert error.mean() < 3 if name == "jpeg" else error.max() == 0
    assert cli.count(written) == channel_counts(tiff_pixels(written))


def test_lerc_keeps_nan(cli):
    pixels = np.float32([[1, np.nan], [2, 3]])
    written = cli.equalized_file(pixels, "tiff", "--compression=lerc")
    assert_same(cli.equalize(written), equalized(pixels))


@pytest.mark.parametrize("name", ["u16", "i32", "f32", "f64"])
@pytest.mark.parametrize("byteorder", "<>")
def test_lerc_is_lossless_in_either_byte_order(cli, name, byteorder):
    pixels = noise((200, 300), np.uint16).astype(TYPES[name])
    written = cli.equalized_file(tiff(pixels, byteorder=byteorder), "tiff", "--compression=lerc")
    assert_same(tiff_pixels(written), equalized(pixels))
    assert cli.count(written) == channel_counts(equalized(pixels))


@pytest.mark.parametrize("name", ["jpeg", "webp", "lerc"])
def test_a_compression_that_cannot_hold_the_samples_is_refused(cli, name):
    message = cli.error("equalize", cli.save(np.float16([1])), "-o", "a.tif", "--compression", name)
    assert f"--compression {name} takes only" in message


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_strip_too_large_to_hold_is_read_by_rows(cli, compression):
    planes = np.tile(noise((3, 1, 1500), np.uint16, high=400), (1, 2000, 1))
    planes[:, -1] = 2000
    settings = {"photometric": "rgb", "planarconfig": "separate", "rowsperstrip": 1900}
    file = tiff(planes, compression=compression, byteorder=">", **settings)
    expected = [{v: n for v, n in enumerate(np.bincount(p.ravel()).tolist()) if n} for p in planes]
    assert cli.count(file, "--max-memory=1M") == expected


def test_strips_too_large_to_hold_as_stored_go_through_a_scratch_file(cli):
    planes = np.tile(noise((3, 1, 4000)), (1, 3100, 1))
    planes[:, -1] = 7
    settings = {"photometric": "rgb", "planarconfig": "separate", "rowsperstrip": 3000}
    file = tiff(planes, compression="zlib", compressionargs={"level": 0}, **settings)
    assert_same(cli.result("stretch", file, "--range=0,255"), np.moveaxis(planes, 0, -1))
    assert "TMPDIR" in cli.varied(TMPDIR="/nowhere").error("count", "in")


def test_tiles_left_out_of_a_sparse_file_are_nodata(cli):
    tiles = iter([np.full((16, 16), 5, np.int16), None])
    file = tiff(
        tiles, shape=(16, 32), dtype=np.int16, tile=(16, 16), extratags=[(42113, "s", 0, "-9")]
    )
    assert cli.count(file, "--nodata=none") == [{-9: 256, 5: 256}]


def test_min_is_white_stays_as_stored_or_is_inverted_to_look_the_same(cli):
    pixels = np.uint8([[10, 20, 20, 30]])
    file = tiff(pixels, photometric="miniswhite")
    assert cli.count(file) == channel_counts(pixels)
    written = cli.equalized_file(file, "tiff")
    assert first_page(written).photometric == 0
    assert_same(tiff_pixels(written), equalized(pixels))
    assert_same(np.asarray(opened(cli.equalized_file(file, "png"))), 255 - equalized(pixels))
    assert_same(cli.equalize(file, "--depth=f16"), 1 - np.float16([[0, 2 / 3, 2 / 3, 1]]))


@pytest.mark.parametrize("scale", [257, 256, 1])
def test_a_palette_is_expanded_or_counted_by_index(cli, scale):
    colors = np.zeros((3, 256), np.uint16)
    colors[:, 1] = colors[:, 2] = np.uint16([200, 100, 7]) * scale
    file = tiff(np.uint8([[0, 1, 2, 2]]), colormap=colors)
    assert cli.count(file, "--key=color") == [{(0, 0, 0): 1, (200, 100, 7): 3}]
    assert cli.count(file, "--key=index") == [{0: 1, 1: 1, 2: 2}]
    assert first_page(cli.equalized_file(file, "tiff")).photometric == 2


def test_a_palette_with_16_bit_indices_has_16_bit_colours(cli):
    colors, indices = noise((3, 65536), np.uint16), noise((30, 20), np.uint16)
    file = tiff(indices, photometric="palette", colormap=colors)
    pixels = first_page(file).asrgb()
    assert cli.count(file) == channel_counts(pixels)
    assert cli.count(file, "--key=index") == channel_counts(indices)
    hiding = tiff(indices, colormap=colors, extratags=[(42113, "s", 0, str(indices[0, 0]))])
    alpha = np.where(indices == indices[0, 0], 0, 65535).astype(np.uint16)
    assert_same(cli.result("stretch", hiding, "--range=0,65535"), np.dstack([pixels, alpha]))


def test_a_palettes_nodata_is_an_index_and_becomes_transparent(cli):
    colors = np.tile(np.arange(256, dtype=np.uint16) * 257, (3, 1))
    file = tiff(np.uint8([[0, 1, 2]]), colormap=colors, extratags=[(42113, "s", 0, "2")])
    assert cli.count(file, "--key=index") == [{0: 1, 1: 1}]
    assert_same(cli.equalize(file), np.uint8([[[0, 0, 0, 255], [255] * 4, [2, 2, 2, 0]]]))


@pytest.mark.parametrize("orientation", [1, 3, 4])
def test_subsampled_ycbcr_becomes_rgb_the_same_way_up(cli, orientation):
    tags = {256: [2], 257: [4], 258: [8] * 3, 262: [6], 274: [orientation], 277: [3], 530: [2, 2]}
    file = handmade_tiff(tags, bytes([0, 0, 0, 0, 128, 128, 9, 9, 200, 200, 128, 128]))
    written = cli.equalized_file(file, "tiff", "--color=channels")
    assert first_page(written).photometric == 2
    assert tiff_pixels(written)[:, 0].tolist() == [[level] * 3 for level in (0, 0, 128, 255)]


@pytest.mark.parametrize("tile", [(16, 16), (16, 48), (32, 32), (80, 80)])
@pytest.mark.parametrize("planes", ["contig", "separate"])
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_ycbcr_tiles_of_any_size_become_rgb(cli, tile, planes, compression):
    luma = noise((37, 50))
    pixels = np.stack([luma, *np.full((2, 37, 50), 128, np.uint8)], -(planes == "contig"))
    settings = {"photometric": "ycbcr", "subsampling": (1, 1), "planarconfig": planes}
    file = tiff(pixels, tile=tile, compression=compression, **settings)
    assert_same(cli.result("stretch", file, "--range=0,255"), np.dstack([luma] * 3))
    assert "truncated" in cli.error("count", cli.save(file[:-9]))


def test_small_subsampled_ycbcr_tiles_become_rgb(cli):
    tags = {256: [16], 257: [16], 258: [8] * 3, 262: [6], 277: [3], 322: [16], 323: [16]}
    file = handmade_tiff(tags | {530: [2, 2]}, bytes([1, 2, 3, 4, 128, 128]) * 64)
    assert cli.count(file) == [{1: 64, 2: 64, 3: 64, 4: 64}] * 3


@pytest.mark.parametrize(
    ("photometric", "extra", "heading"),
    [
        ("rgb", [0], "c0,c1,c2,c3"),
        ("rgb", [2], "red,green,blue,alpha"),
        ("minisblack", [0, 0, 2], "c0,c1,c2,alpha"),
        ("separated", [], "cyan,magenta,yellow,black"),
    ],
)
def test_what_the_samples_mean_is_read_and_kept(cli, photometric, extra, heading):
    file = tiff(
        noise((4, 5, 4)), photometric=photometric, extrasamples=extra, planarconfig="contig"
    )
    assert cli.text("count", cli.save(file), "--key=color").startswith(f"{heading},count\n")
    before, after = first_page(file), first_page(cli.equalized_file(file, "tiff"))
    assert (after.photometric, after.extrasamples) == (before.photometric, before.extrasamples)


def test_lab_keeps_its_chroma_and_is_not_passed_off_as_rgb(cli):
    pixels = noise((4, 5, 3))
    written = cli.equalized_file(tiff(pixels, photometric="cielab"), "tiff")
    assert first_page(written).photometric == 8
    assert_same(tiff_pixels(written), np.dstack([equalized(pixels[..., 0]), pixels[..., 1:]]))
    assert "RGB first" in cli.error("equalize", "in", "-o", "out.png")
    assert "RGB first" in cli.error("equalize", "in", "-o", "out.tif", "--depth=f32")


def test_alpha_before_other_extra_samples_hides_pixels_and_stays_in_place(cli):
    pixels = np.uint8([[[10, 0, 1], [20, 9, 2], [30, 8, 3]]])
    file = tiff(pixels, photometric="minisblack", extrasamples=[2, 0], planarconfig="contig")
    written = cli.equalized_file(file, "tiff")
    assert first_page(written).extrasamples == (2, 0)
    assert_same(tiff_pixels(written), np.uint8([[[10, 0, 1], [0, 9, 0], [255, 8, 255]]]))


def test_hundreds_of_bands_each_have_a_curve(cli):
    pixels = noise((4, 5, 300), np.uint16)
    file = tiff(pixels, photometric="minisblack", planarconfig="contig")
    assert_same(tiff_pixels(cli.equalized_file(file, "tiff")), equalized(pixels))
    assert cli.count(file, "--channel=17,298-299") == channel_counts(pixels[..., [17, 298, 299]])


def test_unknown_tags_and_those_that_point_nowhere_are_no_error(cli):
    file = bytearray(tiff(np.uint8([[1, 2]]), extratags=[(60000, "I", 3, (1, 2, 3))]))
    struct.pack_into("<I", file, first_page(file).tags[60000].offset + 8, 1 << 30)
    assert_same(tiff_pixels(cli.equalized_file(bytes(file), "tiff")), np.uint8([[0, 255]]))


def test_a_last_strip_that_holds_too_many_rows_is_no_damage(cli):
    tags = {256: [2], 257: [1], 258: [8], 259: [DEFLATE], 262: [1]}
    assert cli.count(handmade_tiff(tags, zlib.compress(b"\1\2padding"))) == [{1: 1, 2: 1}]


def with_last_pointer(file, target):
    """`target` is an offset, or a function of the opened file that gives one."""
    page = opened_tiff(file).pages[-1]
    changed = bytearray(file)
    offset = target(page) if callable(target) else target
    struct.pack_into("<I", changed, page.offset + 2 + 12 * len(page.tags), offset)
    return bytes(changed)


@pytest.mark.parametrize(
    "target",
    [65535, lambda page: page.dataoffsets[0], lambda page: page.offset, 8],
    ids=["beyond the end", "into pixels", "to itself", "to the first"],
)
def test_the_pages_before_a_dangling_pointer_can_be_asked_for(cli, target):
    pages = noise((3, 20, 20))
    file = with_last_pointer(tiff(*pages, byteorder="<"), target)
    assert cli.error("count", cli.save(file)).endswith("--pages 1-3")
    assert cli.error("count", "in", "--pages=2-4").endswith("--pages 1-3")
    assert cli.count(file, "--pages=1-3") == channel_counts(pages.reshape(-1, 20))
    written = opened_tiff(cli.equalized_file(file, "tiff", "--pages=2"))
    assert_same(written.asarray(), equalized(pages[1]))


def test_a_page_that_lacks_pixels_cannot_be_asked_for(cli):
    file = tiff(*noise((2, 20, 20)))
    assert cli.error("count", cli.save(file[:-5]), "--pages=2").endswith("--pages 1")
    message = cli.error("count", cli.save(tiff(noise((20, 20)))[:-5]), "--pages=1")
    assert "truncated" in message
    assert "--pages" not in message


def with_damaged_pixels(compression):
    file = bytearray(tiff(scene(), compression=compression))
    start, size = first_page(file).dataoffsets[0], first_page(file).databytecounts[0]
    file[start + size // 2 : start + size] = bytes(size - size // 2)
    return bytes(file)


def looped():
    file = handmade_tiff({256: [1], 257: [1], 258: [8], 262: [1]}, b"a")
    return file[:-4] + file[4:8]


HUGE = {256: [65000], 257: [65000], 258: [16], 262: [1]}
REFUSED = {
    "complex": (tiff(np.zeros((2, 2), np.complex64)), "complex"),
    "volume": (
        tiff(noise((4, 16, 16)), volumetric=True, tile=(4, 16, 16), photometric=1),
        "volume",
    ),
    "unknown compression": (handmade_tiff({**HUGE, 259: [9999]}, b"a"), "compression 9999"),
    "loop": (looped(), "loop"),
    "huge claim": (handmade_tiff(HUGE, b"a"), "truncated"),
    "huge compressed claim": (handmade_tiff({**HUGE, 259: [8]}, b"a"), "truncated"),
    "damaged Deflate": (with_damaged_pixels("zlib"), "cannot read this TIFF"),
    "damaged JPEG": (with_damaged_pixels("jpeg"), "cannot read this TIFF"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_what_cannot_be_read_is_refused_with_the_cause(cli, kind):
    file, cause = REFUSED[kind]
    assert cause in cli.error("equalize", cli.save(file), "-o", "out.tif")
