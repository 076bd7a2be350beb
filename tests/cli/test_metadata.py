"""What stays true of the new pixels survives, and what does not is dropped."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms
from PIL.ExifTags import GPS, IFD, Base
from PIL.PngImagePlugin import PngInfo

from cli.helpers import (
    assert_same,
    chunk,
    jpeg,
    noise,
    opened,
    opened_tiff,
    png,
    scene,
    stack,
    tiff,
)
from cli.photos import jpeg_with, segment

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><dc:title>Lake</dc:title>%s</x:xmpmeta>'
THUMBNAIL = jpeg(scene(8, 8))
FORMATS = ["png", "jpeg", "tiff"]


def photograph(form, profile=PROFILE, orientation=6):
    exif = Image.Exif()
    exif[Base.Orientation], exif[Base.Make] = orientation, "Maker"
    exif[IFD.Exif] = {Base.ISOSpeedRatings: 400, Base.DateTimeOriginal: "2020:01:02 03:04:05"}
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (1.0, 2.0, 3.5)}
    xmp = XMP % b"<xmp:Thumbnails>old</xmp:Thumbnails>"
    text = PngInfo()
    text.add_itxt("XML:com.adobe.xmp", xmp.decode(), zip=True)
    if form == "tiff":
        exif[Base.XMLPacket] = xmp
    own = {"png": {"pnginfo": text}, "jpeg": {"xmp": xmp}, "tiff": {}}[form]
    stream = io.BytesIO()
    Image.fromarray(scene()).save(
        stream, form, exif=exif.tobytes(), icc_profile=profile, dpi=(300, 150), **own
    )
    return stream.getvalue()


def chunks_of(file):
    found, place = [], 8
    while place < len(file):
        size, name = struct.unpack_from(">I4s", file, place)
        found.append((name, file[place + 8 : place + 8 + size]))
        place += size + 12
    return [(name, body) for name, body in found if name[:1].islower()]


@pytest.mark.parametrize("after", FORMATS)
@pytest.mark.parametrize("before", FORMATS)
def test_profile_exif_xmp_and_resolution_reach_every_format(cli, before, after):
    image = opened(cli.equalized_file(photograph(before), after))
    exif = image.getexif()
    assert image.info["icc_profile"] == PROFILE
    assert image.info["xmp"] == XMP % b""
    assert image.info["dpi"] == pytest.approx((300, 150), abs=0.02)
    assert (exif[Base.Orientation], exif[Base.Make]) == (6, "Maker")
    assert exif.get_ifd(IFD.Exif)[Base.ISOSpeedRatings] == 400
    assert exif.get_ifd(IFD.GPSInfo)[GPS.GPSLatitude] == (1, 2, 3.5)


@pytest.mark.parametrize("form", FORMATS)
def test_strip_leaves_what_a_bare_array_would(cli, form):
    options = ["--strip", *(["--compression=none"] if form == "tiff" else [])]
    upright = photograph("png", orientation=1)
    assert cli.equalized_file(upright, form, *options) == cli.equalized_file(
        scene(), form, *options
    )
    assert b"Maker" not in cli.equalized_file(photograph(form), form, *options)


@pytest.mark.parametrize("form", FORMATS)
def test_reading_twice_copies_metadata_once(cli, form):
    file = photograph(form)
    assert (
        "read twice" in cli.run("equalize", cli.save(file), "-o-", "-v", "--max-memory=13K").stderr
    )
    assert cli.equalized_file(file, form, "--max-memory=13K") == cli.equalized_file(file, form)


@pytest.mark.parametrize("after", FORMATS)
@pytest.mark.parametrize("before", FORMATS)
def test_a_profile_of_any_size_or_content_is_copied_as_it_is(cli, before, after):
    junk = noise(150_000).tobytes()
    assert opened(cli.equalized_file(photograph(before, junk), after)).info["icc_profile"] == junk


def exif_with_thumbnail(trailer):
    def entry(code, kind, value):
        return struct.pack("<HHII", code, kind, 1, value)

    first = b"\1\0" + entry(274, 3, 8) + struct.pack("<I", 26)
    second = b"\2\0" + entry(513, 4, 56) + entry(514, 4, len(THUMBNAIL)) + bytes(4)
    return b"Exif\0\0II*\0\x08\0\0\0" + first + second + THUMBNAIL + trailer


@pytest.mark.filterwarnings("ignore:.*malformed MPO")
@pytest.mark.parametrize("trailer", [b"", b"a maker's note"])
def test_thumbnails_of_the_old_pixels_are_dropped(cli, trailer):
    resources = b"8BIM\4\x0c\0\0\0\0\0\3old\0" + b"8BIM\4\4\0\0\0\0\0\4iptc"
    file = jpeg_with(
        segment(0xE1, exif_with_thumbnail(trailer)),
        segment(0xED, b"Photoshop 3.0\0" + resources),
        segment(0xE2, b"MPF\0preview"),
        segment(0xFE, b"a comment"),
    )
    assert opened(file).getexif().get_ifd(IFD.IFD1)
    written = cli.equalized_file(file, "jpeg")
    image = opened(written)
    assert (dict(image.getexif()), image.getexif().get_ifd(IFD.IFD1)) == ({274: 8}, {})
    assert (image.info["photoshop"], image.info["comment"]) == ({0x404: b"iptc"}, b"a comment")
    assert (written.count(b"\xff\xd8"), b"preview" in written, trailer in written) == (
        1,
        False,
        True,
    )


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    "block", [b"", b"junk", b"II*\0\xff\xff\xff\x7f", b"MM\0*\0\0\0\x08\xff\xff"]
)
def test_bad_exif_is_no_error(cli, form, block):
    written = cli.equalized_file(jpeg_with(segment(0xE1, b"Exif\0\0" + block)), form)
    assert cli.count(written) == cli.count(cli.equalized_file(jpeg(scene()), form))


def test_exif_too_large_for_jpeg_keeps_the_orientation_and_says_so(cli):
    file = tiff(scene(), description="x" * 70_000, extratags=[(274, "H", 1, 3)])
    done = cli.run("equalize", cli.save(file), "-o-", "--format=jpeg")
    assert opened(done.stdout).getexif()[274] == 3
    assert "EXIF" in done.stderr


def test_png_keeps_its_text_and_colour_chunks_wherever_they_stand(cli):
    kept = [
        (b"gAMA", bytes(4)),
        (b"cICP", b"\1\2\0\1"),
        (b"tEXt", b"Title\0Lake"),
        (b"prVt", b"safe"),
    ]
    late = (b"zTXt", b"Note\0\0" + zlib.compress(b"after the pixels"))
    stale = [(b"sBIT", b"\5\5\5"), (b"tIME", bytes(7)), (b"prVT", b"unsafe")]
    damaged = chunk(b"tEXt", b"Bad\0sum")[:-1] + b"?"
    file = png(scene(), chunks=damaged + b"".join(chunk(*item) for item in kept + stale))
    file = file[:-12] + chunk(*late) + file[-12:]
    assert chunks_of(cli.equalized_file(file, "png")) == [*kept, late]
    assert chunks_of(cli.equalized_file(file, "png", "--max-memory=4K")) == [*kept, late]


@pytest.mark.parametrize(("options", "is_full"), [([], 1), (["--channel=0"], 0)])
def test_the_narrow_range_of_video_becomes_the_full_one_that_the_curve_fills(cli, options, is_full):
    file = png(scene(), chunks=chunk(b"cICP", b"\1\1\0\0"))
    written = cli.equalized_file(file, "png", *options)
    assert chunks_of(written) == [(b"cICP", bytes([1, 1, 0, is_full]))]


def test_a_background_colour_stays_while_the_samples_are_stored_alike(cli):
    file = png(scene(), chunks=chunk(b"bKGD", bytes(6)))
    assert chunks_of(cli.equalized_file(file, "png")) == [(b"bKGD", bytes(6))]
    assert chunks_of(cli.equalized_file(file, "png", "--depth=u16")) == []


GEO = [
    (33550, "d", 3, (30.0, 30.0, 0.0)),
    (33922, "d", 6, (0, 0, 0, 440720.125, 3751320.0, 0)),
    (34735, "H", 8, (1, 1, 0, 1, 1026, 34737, 6, 0)),
    (34737, "s", 0, "UTM 1|"),
    (50844, "d", 92, tuple(range(92))),
    (65000, "s", 0, "a microscope's own notes"),
]


@pytest.mark.parametrize("byteorder", "<>")
def test_geotiff_tags_are_copied_and_ranges_are_not(cli, byteorder):
    ranges = [(280, "H", 1, 3), (281, "H", 1, 9), (341, "d", 1, 9.0)]
    file = tiff(noise((4, 4)), extratags=GEO + ranges, byteorder=byteorder)
    before, after = (opened_tiff(f).pages[0].tags for f in (file, cli.equalized_file(file, "tiff")))
    for code, *_ in GEO:
        np.testing.assert_equal(after[code].value, before[code].value)
    assert not any(code in after for code, *_ in ranges)
    assert "georeferencing" in cli.run("equalize", "in", "-o", "out.png").stderr


def test_gdals_statistics_and_scale_go_with_the_bands_that_change(cli):
    items = [
        '<Item name="AREA">Alps</Item>',
        '<Item name="STATISTICS_MEAN" sample="0">5</Item>',
        '<Item name="SCALE" sample="0" role="scale">0.1</Item>',
        '<Item name="DESCRIPTION" sample="0" role="description">red</Item>',
        '<Item name="SCALE" sample="1" role="scale">0.2</Item>',
        '<Item name="add_offset" sample="0">3</Item>',
    ]

    def listed(*numbers):
        return "<GDALMetadata>" + "".join(f"\n  {items[n]}" for n in numbers) + "\n</GDALMetadata>"

    file = tiff(scene(), extratags=[(42112, "s", 0, listed(0, 1, 2, 3, 4, 5))])
    for options, kept in [([], (0, 3)), (["--channel=0"], (0, 3, 4))]:
        written = cli.equalized_file(file, "tiff", *options)
        assert opened_tiff(written).pages[0].tags[42112].value == listed(*kept)


def test_imagemagicks_raw_profiles_are_exif_and_xmp(cli):
    def raw(name, block):
        text = f"\n{name}\n{len(block):8}\n{block.hex(chr(10), -36)}\n".encode()
        return chunk(b"zTXt", f"Raw profile type {name}\0\0".encode() + zlib.compress(text))

    file = png(scene(), chunks=raw("xmp", XMP % b"") + raw("exif", exif_with_thumbnail(b"")))
    image = opened(cli.equalized_file(file, "jpeg"))
    assert (image.info["xmp"], image.getexif()[274]) == (XMP % b"", 8)


@pytest.mark.parametrize("byteorder", "<>")
def test_a_tiffs_iptc_and_titles_reach_jpeg(cli, byteorder):
    record = b"\x1c\2\5\0\3abc"
    longs = struct.unpack(f"{byteorder}2I", record)
    tags = [(33723, "I", 2, longs), (269, "s", 0, "scan 7"), (40091, "B", 4, b"T\0\0\0")]
    image = opened(cli.equalized_file(tiff(scene(), extratags=tags, byteorder=byteorder), "jpeg"))
    assert image.info["photoshop"] == {0x404: record}
    assert (image.getexif()[269], image.getexif()[40091]) == ("scan 7", b"T\0\0\0")


def test_a_display_table_beside_grey_samples_stays(cli):
    table = noise((3, 256), np.uint16)
    file = stack(noise((4, 5), np.uint16), imagej=True, colormap=table)
    assert_same(opened_tiff(cli.equalized_file(file, "tiff")).pages[0].colormap, table)
