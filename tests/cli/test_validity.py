"""Which samples count: nodata from the file, masks, palettes and premultiplied alpha."""

import numpy as np
import pytest

from cli.helpers import (
    assert_same,
    chunk,
    handmade_tiff,
    noise,
    opened_tiff,
    png,
    tiff,
    tiff_pixels,
    value_counts,
)

GDAL_NODATA = 42113


def with_nodata(pixels, text):
    return tiff(pixels, extratags=[(GDAL_NODATA, "s", 0, text)])


def declared(file):
    return opened_tiff(file).pages[0].tags.valueof(GDAL_NODATA)


def test_the_files_nodata_is_left_out_kept_and_declared(cli):
    file = with_nodata(np.uint8([[0, 0, 10, 20]]), "0")
    written = cli.equalized_file(file, "tiff")
    assert (tiff_pixels(written).tolist(), declared(written)) == ([[0, 0, 1, 255]], "0")
    assert "2 counted, 2 left out" in cli.text("count", "in", "--format=table")


@pytest.mark.parametrize(
    ("choice", "pixels", "tag"), [("20", [0, 0, 255, 20], "20"), ("none", [0, 0, 128, 255], None)]
)
def test_the_users_nodata_replaces_the_files(cli, choice, pixels, tag):
    written = cli.equalized_file(
        with_nodata(np.uint8([[0, 0, 10, 20]]), "0"), "tiff", "--nodata", choice
    )
    assert (tiff_pixels(written).tolist(), declared(written)) == ([pixels], tag)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-3.39999999999999996e+38", -3.4e38),
        (" -9999.0 ", -9999),
        ("-9999,5", -9999.5),
        ("-inf", -np.inf),
    ],
)
def test_nodata_is_converted_to_the_type_however_it_is_spelled(cli, text, value):
    assert cli.count(with_nodata(np.float32([[value, 1]]), text)) == [{1: 1}]


def test_nodata_without_a_final_nul_keeps_its_last_digit(cli):
    tags = {256: [2], 257: [1], 258: [16], 262: [1], 339: [2], GDAL_NODATA: b"-32768"}
    file = handmade_tiff(tags, np.array([-32768, -3276], "<i2").tobytes())
    assert cli.count(file) == [{-3276: 1}]
    assert declared(cli.equalized_file(file, "tiff")) == "-32768"


@pytest.mark.parametrize(
    ("hole", "text", "depth", "pixels", "tag"),
    [
        (-9999, "-9999", "u8", [0, 1, 255], "0"),
        (-9999, "-9999", "i16", [-9999, -32768, 32767], "-9999"),
        (np.nan, "nan", "u8", [0, 1, 255], "0"),
        (np.nan, "nan", "f64", [np.nan, 0, 1], "nan"),
    ],
)
def test_another_depth_declares_what_stands_for_nodata(cli, hole, text, depth, pixels, tag):
    written = cli.equalized_file(
        with_nodata(np.float32([[hole, 1, 2]]), text), "tiff", "--depth", depth
    )
    np.testing.assert_array_equal(tiff_pixels(written), [pixels])
    assert declared(written) == tag


@pytest.mark.parametrize("options", [["--format=png"], ["--strip"]])
def test_nodata_that_the_output_does_not_declare_is_told(cli, options):
    name = cli.save(with_nodata(np.uint8([[7, 1, 2]]), "7"))
    assert "7 stands for nodata" in cli.run("equalize", name, "-o-", *options).stderr
    assert cli.run("equalize", name, "-o-", "-q", *options).stderr == ""


PIXELS = np.uint8([[10, 20, 30, 40]])
MARKS = np.array([[False, True, True, False]])
MASKS = {
    "bool": MARKS,
    "boolean TIFF": tiff(MARKS, photometric="miniswhite"),
    "boolean TIFF, min-is-black": tiff(MARKS, photometric="minisblack"),
    "1-bit PNG": png(MARKS.astype(np.uint8), 1),
    "colours": png(np.uint8([[[0, 0, 0], [0, 0, 1], [9, 0, 0], [0, 0, 0]]])),
    "transparency": png(np.uint8([[[9, 0], [9, 1], [9, 255], [0, 255]]])),
    "floats": np.float32([[np.nan, -1, 0.1, -0.0]]),
    "PBM, where 1 is black": b"P1 4 1 1001",
    "nodata": with_nodata(np.uint8([[255, 1, 2, 0]]), "255"),
}


@pytest.mark.parametrize("kind", MASKS)
def test_a_mask_narrows_the_count_and_the_curve_applies_everywhere(cli, kind):
    mask = cli.save(MASKS[kind], "mask")
    assert cli.count(PIXELS, "--mask", mask) == [{20: 1, 30: 1}]
    assert_same(cli.equalize(PIXELS, "--mask", mask), np.uint8([[0, 0, 255, 255]]))


def test_one_mask_serves_every_page_or_each_has_its_own(cli):
    pages, marks = noise((3, 9, 8, 1)), noise((3, 9, 8), high=1)
    assert cli.count(pages, "--mask", cli.save(marks, "m")) == [value_counts(pages[marks > 0, 0])]
    one = cli.save(png(marks[0], interlaced=True), "m")
    assert cli.count(pages, "--mask", one, "--max-memory=64") == [
        value_counts(pages[:, marks[0] > 0].ravel())
    ]


@pytest.mark.parametrize(
    ("mask", "cause"), [(noise((4, 1)), "is 1 x 4"), (noise((2, 1, 4, 1)), "2 pages")]
)
def test_a_mask_that_does_not_fit_is_named(cli, mask, cause):
    message = cli.error("count", cli.save(PIXELS), "--mask", cli.save(mask, "m"))
    assert message.startswith("m: ")
    assert cause in message


@pytest.mark.parametrize("tile", [None, (16, 16)])
def test_a_tiffs_own_mask_hides_pixels_and_is_copied(each_device, tile):
    cli = each_device
    file = tiff(PIXELS, (MARKS, {"subfiletype": 4, "photometric": "mask"}), tile=tile)
    assert cli.count(file) == [{20: 1, 30: 1}]
    assert cli.count(file, "--transparent=count") == [value_counts(PIXELS[0])]
    assert cli.count(file, "--mask", cli.save(np.uint8([[1, 1, 0, 0]]), "m")) == [{20: 1}]
    written = cli.equalized_file(file, "tiff")
    assert_same(tiff_pixels(written), np.uint8([[10, 0, 255, 40]]))
    assert_same(tiff_pixels(written, 1), MARKS)
    assert opened_tiff(written).pages[1].subfiletype == 4
    assert "mask" in cli.run("equalize", "in", "-o-", "--format=png").stderr
    cli.output("equalize", "in", "-o", "out.png")
    assert_same(tiff_pixels(cli.files()["out.png.msk"]) > 0, MARKS)


def test_indices_stay_apart_where_their_colours_are_equal(cli):
    palette = np.uint8([[0, 0, 0], [9, 9, 9], [9, 9, 9]])
    indices = np.uint8([[0, 1, 2, 2]])
    assert cli.count(png(indices, palette=palette), "--key=index") == [{0: 1, 1: 1, 2: 2}]
    assert '"key": "index"' in cli.text("count", "in", "--key=index", "--format=json")
    see_through = png(indices, palette=palette, chunks=chunk(b"tRNS", b"\0"))
    assert cli.count(see_through, "--key=index") == [{1: 1, 2: 2}]
    assert cli.count(see_through, "--key=index", "--transparent=count")[0][0] == 1
    assert "palette" in cli.error("count", cli.save(indices), "--key=index", status=2)


def premultiplied(pixels):
    return tiff(pixels, photometric="minisblack", extrasamples=[1], planarconfig="contig")


def test_premultiplied_alpha_is_divided_out_and_multiplied_back(cli):
    # Straight, the greys are 100, 200, 150 and, clamped, 255.
    pixels = np.uint8([[[100, 255], [40, 51], [50, 85], [9, 3], [7, 0]]])
    file = premultiplied(pixels)
    assert cli.count(file)[0] == {9: 1, 40: 1, 50: 1, 100: 1}
    written = cli.equalized_file(file, "tiff")
    assert opened_tiff(written).pages[0].extrasamples == (1,)
    assert tiff_pixels(written).tolist() == [[[0, 255], [34, 51], [28, 85], [3, 3], [7, 0]]]
    assert cli.equalize(file).tolist() == [[[0, 255], [170, 51], [85, 85], [255, 3], [7, 0]]]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_premultiplied_floats(cli, dtype):
    pixels = dtype([[[0.5, 1], [0.375, 0.5], [0.25, 0.25], [np.nan, 0.5]]])
    expected = dtype([[[0, 1], [0.25, 0.5], [0.25, 0.25], [np.nan, 0.5]]])
    assert_same(tiff_pixels(cli.equalized_file(premultiplied(pixels), "tiff")), expected)


def test_premultiplied_channels_that_are_not_chosen_keep_their_bytes(cli):
    pixels = noise((6, 7, 3))
    file = tiff(pixels, photometric="minisblack", extrasamples=[0, 1], planarconfig="contig")
    assert_same(
        tiff_pixels(cli.equalized_file(file, "tiff", "--channel=0"))[..., 1:], pixels[..., 1:]
    )
