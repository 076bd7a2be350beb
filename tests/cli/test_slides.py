"""The levels, thumbnails and labels of slides and pyramids, against tifffile's series."""

import functools

import numpy as np
import pytest

from cli import helpers
from cli.helpers import assert_same, channel_counts, noise, opened_tiff
from support import reference

# The files are small enough to seed the fuzzer.
tiff = functools.partial(helpers.tiff, compression="zlib")
BASE = noise((32, 48, 3), high=3) + 100
CHANNELS = [BASE[..., 0], BASE[..., 1] + 50]
TILED = {"tile": (16, 16)}


def picture(height, width, *samples):
    """Its value is none of the slide's."""
    return np.full((height, width, *samples), 7, np.uint8)


def aperio(*planes):
    text = {"description": "Aperio Image Library v12\r\n48x32|AppMag = 20"}
    return tiff(
        (planes[0], TILED | text),
        (picture(10, 15, 3), text),
        *((plane, TILED) for plane in planes[1:]),
        *((picture(8, 12, 3), TILED) for _ in planes),
        (picture(9, 9, 3), {"description": "Aperio Image Library v12\r\nlabel 9x9"}),
        (picture(7, 20, 3), {"subfiletype": 9}),
    )


def philips():
    def attribute(name, value):
        return f'<Attribute Name="{name}">{value}</Attribute>'

    def thing(kind, content):
        return f'<DataObject ObjectType="{kind}">{content}</DataObject>'

    def image(kind, content):
        return thing("DPScannedImage", attribute("PIM_DP_IMAGE_TYPE", kind) + content)

    levels = "".join(
        thing("PixelDataRepresentation", attribute("DICOM_PIXEL_SPACING", spacing))
        for spacing in ('"0.25" "0.25"', '"0.5" "0.5"')
    )
    images = image("WSI", levels) + image("MACROIMAGE", attribute("PIM_DP_IMAGE_DATA", "/9j/old"))
    text = thing("DPUfsImport", images)
    return tiff(
        (BASE, TILED | {"description": text, "software": "Philips DP v1.0"}),
        (picture(16, 32, 3), TILED),
        (picture(7, 20, 3), {"description": "Macro"}),
        (picture(9, 9, 3), {"description": "Label"}),
    )


def hamamatsu():
    def tags(magnification):
        return {
            "extratags": [
                (271, "s", 0, "Hamamatsu"),
                (65420, "I", 1, 1),
                (65421, "f", 1, magnification),
            ]
        }

    return tiff(
        (BASE, tags(20)),
        (picture(8, 12, 3), tags(5)),
        (picture(30, 90, 3), tags(-1)),
        (picture(7, 20), tags(-2)),
    )


def ventana():
    tags = {"extratags": [(700, "B", 8, b"<iScan/>")], "software": "ScanOutputManager 1.1"}
    return tiff(
        (picture(60, 30, 3), tags | {"description": "Label Image"}),
        (picture(20, 10), {"description": "Probability_Image"}),
        (BASE, TILED | {"description": "level=0 mag=40 quality=95"}),
        (picture(16, 32, 3), TILED | {"description": "level=1 mag=20 quality=95"}),
    )


def qptiff(*planes):
    samples = planes[0].shape[2:]
    return tiff(
        *((plane, TILED | {"description": f"<Name>{n}</Name>"}) for n, plane in enumerate(planes)),
        picture(10, 15, 3),
        *((picture(16, 24, *samples), TILED) for _ in planes),
        picture(7, 20, 3),
        picture(9, 9, 3),
        software="PerkinElmer-QPI",
    )


def leica(*regions):
    """Each region is a list of channels. The macro image comes first."""
    view = '<view sizeX="900" sizeY="900" offsetX="{0}" offsetY="{0}"/>'
    images = f'<image><pixels><dimension r="0" ifd="0"/></pixels>{view.format(0)}</image>'
    pages = []
    for region in regions:
        listed = ""
        for c, plane in reversed(list(enumerate(region))):
            for r, level in enumerate([plane, picture(8, 12, *plane.shape[2:])]):
                pages.append(level)
                listed += f'<dimension r="{r}" c="{c}" ifd="{len(pages)}"/>'
        images += f"<image><pixels>{listed}</pixels>{view.format(50)}</image>"
    text = (
        '<scn xmlns="http://www.leica-microsystems.com/scn/2010/10/01">'
        f'<collection sizeX="900" sizeY="900">{images}</collection></scn>'
    )
    return tiff((picture(60, 30, 3), {"description": text}), *pages, **TILED)


def pyramid(factor, *planes, **settings):
    return tiff(
        *(plane[:: factor**n, :: factor**n] for n in range(3) for plane in planes), **settings
    )


# Each has tifffile's kind and number of the series that shows the slide.
SLIDES = {
    "Aperio": (aperio(BASE), "svs", 0),
    "Aperio, two focal planes": (aperio(BASE, BASE + 20), "svs", 0),
    "Philips": (philips(), "philips", 0),
    "Hamamatsu": (hamamatsu(), "ndpi", 0),
    "Ventana": (ventana(), "bif", 0),
    "QPTIFF, bright field": (qptiff(BASE), "qpi", 0),
    "QPTIFF, fluorescence": (qptiff(*CHANNELS), "qpi", 0),
    "Leica, bright field": (leica([BASE]), "scn", 1),
    "Leica, fluorescence": (leica(CHANNELS), "scn", 1),
}
PYRAMIDS = {
    **{f"by {n}": pyramid(n, BASE, **TILED) for n in (2, 3, 4)},
    "of two planes": pyramid(2, *CHANNELS, **TILED),
    "in strips": pyramid(2, BASE),
}


def one_row(series):
    """Channels are last. Those that have become samples are channels still."""
    pixels = series.asarray()
    axis = max(series.axes.find("C"), series.axes.find("S"))
    return (
        pixels.reshape(1, -1, 1)
        if axis < 0
        else np.moveaxis(pixels, axis, -1).reshape(1, -1, pixels.shape[axis])
    )


@pytest.mark.parametrize("name", SLIDES)
def test_only_the_slide_at_its_full_resolution_is_counted_and_written(cli, name):
    file, kind, number = SLIDES[name]
    series = opened_tiff(file).series[number]
    assert (series.kind, series.is_pyramidal) == (kind, True)
    assert cli.count(file) == channel_counts(one_row(series))

    written = cli.equalized_file(file, "tiff", "--color=channels")
    expected = reference.apply(reference.equalize, one_row(series), color="channels")
    assert {(page.imagelength, page.imagewidth) for page in opened_tiff(written).pages} == {
        (32, 48)
    }
    assert cli.count(written) == channel_counts(expected)
    assert_same(one_row(opened_tiff(written).series[0]), expected)


def test_qptiffs_channels_keep_their_descriptions(cli):
    written = opened_tiff(cli.equalized_file(qptiff(*CHANNELS), "tiff"))
    assert [page.description for page in written.pages] == ["<Name>0</Name>", "<Name>1</Name>"]


def test_philips_keeps_its_scale_and_no_picture_of_the_old_pixels(cli):
    text = opened_tiff(cli.equalized_file(philips(), "tiff")).pages[0].description
    assert ["0.25" in text, "0.5" in text, "/9j/old" in text] == [True, False, False]


def test_a_label_may_have_a_compression_that_cannot_be_read(cli):
    file = aperio(BASE)
    start = opened_tiff(file).pages[-2].tags["Compression"].valueoffset
    assert cli.count(file[:start] + b"\x99\x99" + file[start + 2 :]) == channel_counts(BASE)


def test_a_slide_cut_in_its_label_is_truncated_but_can_be_asked_for(cli):
    assert cli.error("count", cli.save(aperio(BASE)[:-9])).endswith("--pages 1")
    assert cli.count(aperio(BASE)[:-9], "--pages=1") == channel_counts(BASE)


def test_a_slide_cut_among_its_channels_has_no_whole_page(cli):
    file = qptiff(*CHANNELS)
    for end in (opened_tiff(file).pages[1].offset, opened_tiff(file).pages[1].dataoffsets[1]):
        assert "truncated" in cli.error("count", cli.save(file[:end]), "--pages=1")


def test_the_regions_of_a_leica_slide_must_be_chosen(cli):
    file = leica([BASE], [BASE[:20]])
    assert "--pages" in cli.error("count", cli.save(file))
    assert cli.count(file, "--pages=2") == channel_counts(BASE[:20])


@pytest.mark.parametrize("name", PYRAMIDS)
def test_unmarked_levels_are_left_out_with_a_warning(cli, name):
    series = opened_tiff(PYRAMIDS[name]).series[0]
    assert (series.kind, series.is_pyramidal) == ("generic", True)
    done = cli.run("equalize", cli.save(PYRAMIDS[name]), "-o-", "--color=channels")
    assert "levels of a pyramid" in done.stderr
    assert "--pages" in done.stderr
    expected = reference.apply(reference.equalize, one_row(series), color="channels")
    assert len(opened_tiff(done.stdout).pages) == len(series.pages)
    assert_same(one_row(opened_tiff(done.stdout).series[0]), expected)
    assert "would be lost" in cli.error("equalize", "in", "-o", "in", "--force")


def test_a_page_of_half_the_size_can_be_chosen_and_survives_in_place(cli):
    small = BASE[::2, ::2] + 9
    file = tiff(BASE, small)
    assert cli.count(file, "--pages=2") == channel_counts(small)
    assert cli.count(file, "--pages=2", "--mask", cli.save(file, "m")) == channel_counts(small)
    cli.output("equalize", "in", "-o", "in", "--force", "--scope=page")
    assert [page.shape for page in opened_tiff(cli.files()["in"]).pages] == [
        BASE.shape,
        small.shape,
    ]


@pytest.mark.parametrize("name", SLIDES)
def test_a_slide_under_any_name_is_not_replaced_by_its_result(cli, name):
    cli.save(SLIDES[name][0], "a.tif")
    assert "a scanner's slide" in cli.error("equalize", "a.tif", "-o", "a.tif", "--force")
    assert "a scanner's slide" in cli.run("equalize", "-r", ".", "-o", ".", "--force").stderr
    assert cli.files() == {"a.tif": SLIDES[name][0]}


def test_an_lsm_file_under_any_name_is_not_replaced_by_its_result(cli):
    cli.save(tiff(BASE, extratags=[(34412, "B", 8, b"L\x49\0\4\0\0\0\0")]), "a.tif")
    assert "a microscope's file" in cli.error("equalize", "a.tif", "-o", "a.tif", "--force")


def test_of_overviews_alone_the_largest_is_the_image(cli):
    done = cli.run("count", cli.save(pyramid(2, BASE, subfiletype=1, **TILED)))
    assert done.stdout == cli.output("count", cli.save(tiff(BASE)))


UNCLEAR = {
    "a thumbnail last": tiff(BASE, picture(5, 7, 3)),
    "a thumbnail first": tiff(picture(5, 7, 3), BASE),
    "a label beside tiles": tiff((BASE, TILED), picture(32, 40, 3)),
    "levels that are called pages": pyramid(2, BASE, subfiletype=2),
    "two arrays of tifffile's": tiff(BASE, BASE[::2, ::2], metadata={}),
}


@pytest.mark.parametrize("name", UNCLEAR)
def test_what_may_be_a_thumbnail_is_refused_until_pages_are_chosen(cli, name):
    file = UNCLEAR[name]
    message = cli.error("equalize", cli.save(file), "-o", "out.tif")
    assert "48 x 32" in message
    assert "--pages" in message
    pages = opened_tiff(file).pages
    assert cli.count(file, "--pages=2") == channel_counts(pages[1].asarray())
    assert len(opened_tiff(cli.equalized_file(file, "tiff", "--scope=page")).pages) == len(pages)


def test_scans_of_about_one_size_count_together_but_not_in_silence(cli):
    done = cli.run("equalize", cli.save(tiff(BASE, BASE[1:])), "-o-")
    assert "differ in size" in done.stderr
    assert len(opened_tiff(done.stdout).pages) == 2
