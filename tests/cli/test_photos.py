"""What phones and cameras put beside the pixels is kept and true, or absent."""

import hashlib
import io
import struct
from xml.etree import ElementTree

import pytest
import tifffile
from PIL import Image

from cli import photos
from cli.helpers import chunk, noise, opened, opened_tiff, png, scene, tiff
from cli.photos import LENS, MOTION_PHOTOS, PREVIEW, VIDEO, exif_segment, jpeg_with, xmp_segment

FORMATS = ["png", "jpeg", "tiff"]
each_format = pytest.mark.parametrize("form", FORMATS)
each_motion_photo = pytest.mark.parametrize("kind", MOTION_PHOTOS)
PREVIEW_PIXELS = PREVIEW[-40:]
pytestmark = pytest.mark.filterwarnings("ignore:.*malformed MPO")


def properties(node):
    """Attributes and simple elements at any depth, by their local names."""
    pairs = [pair for inner in node.iter() for pair in inner.attrib.items()]
    pairs += [(inner.tag, inner.text) for inner in node.iter() if inner.text]
    return {name.split("}")[1]: text for name, text in pairs if "rdf-syntax" not in name}


def xmp_of(file):
    return ElementTree.fromstring(opened(file).info.get("xmp", "<none/>"))


def warned(cli, file, form, *options):
    done = cli.run("equalize", cli.save(file), "-o-", "--format", form, *options)
    assert done.returncode == 0
    return done.stdout, done.stderr


# ---- Motion photos


@each_motion_photo
def test_a_motion_photo_keeps_its_video_where_its_claims_say(cli, kind):
    written = cli.equalized_file(MOTION_PHOTOS[kind], "jpeg")
    still = cli.equalized_file(jpeg_with(), "jpeg")
    image_end = written.index(still[-40:]) + 40
    start = written.index(VIDEO)
    assert PREVIEW_PIXELS not in written
    assert not any(word in written for word in (b"gain", b"GainMap", b"21496", b"MPF", b"Depth"))

    xmp = xmp_of(written)
    if "MicroVideo" in kind:
        assert int(properties(xmp)["MicroVideoOffset"]) == len(written) - start
    if "Container" in kind:
        primary, video = map(properties, xmp.iterfind(".//{*}li"))
        assert (primary["Semantic"], video["Semantic"]) == ("Primary", "MotionPhoto")
        assert int(video["Length"]) == len(written) - start
        assert int(primary.get("Padding", 0)) == start - image_end
        assert properties(xmp)["MotionPhoto"] == "1"
    blocks = [photos.SAMSUNG_TIME, photos.SAMSUNG_VIDEO]
    blocks += [photos.SAMSUNG_VERSION] * ("Container" in kind)
    trailer = photos.samsung_trailer(*blocks) if kind.startswith("Samsung") else VIDEO
    assert written[image_end:] == trailer


@pytest.mark.parametrize("options", [[], ["--max-memory=13K"]])
@pytest.mark.parametrize("size", [0, 200_000])
def test_a_video_comes_through_a_pipe_and_a_second_pass(cli, size, options):
    video = VIDEO + noise(size).tobytes() + bytes(100)
    file = photos.micro_video(len(video), video)
    written = cli.output("equalize", "-", "-o-", *options, feed=file)
    assert written.endswith(b"\xff\xd9" + video)
    assert written == cli.equalized_file(file, "jpeg", *options)


def test_a_motion_photo_can_replace_itself(cli):
    cli.output("equalize", cli.save(MOTION_PHOTOS["Container"], "a.jpg"), "-o", "a.jpg", "--force")
    assert cli.files()["a.jpg"].endswith(VIDEO)


@each_motion_photo
@pytest.mark.parametrize("target", [["png"], ["tiff"], ["jpeg", "--strip"]], ids=" ".join)
def test_where_the_video_is_lost_that_is_said_and_no_longer_claimed(cli, kind, target):
    written, warning = warned(cli, MOTION_PHOTOS[kind], *target)
    assert "video is left out" in warning
    assert VIDEO not in written
    assert set(properties(xmp_of(written))) <= {"format"}


@pytest.mark.parametrize("offset", [len(VIDEO), 0, 2**64 - 1])
def test_the_claim_of_a_video_that_is_gone_is_removed(cli, offset):
    written = cli.equalized_file(photos.micro_video(offset, b""), "jpeg")
    assert properties(xmp_of(written)) == {"format": "a"}


def test_the_other_views_of_a_stereo_file_are_not_lost_in_silence(cli):
    file = jpeg_with(photos.picture_index(0x020002, 0x020002)) + PREVIEW
    assert "multi-picture" in warned(cli, file, "jpeg")[1]


# ---- XMP

STALE = {
    "gain map": (
        'gain:Version="1.0"',
        photos.directory({"Semantic": "Primary"}, {"Semantic": "GainMap", "Length": 9}),
    ),
    "Apple's gain map": ("", "<apple:HDRGainMapVersion>65536</apple:HDRGainMapVersion>"),
    "depth map": ('GDepth:Near="1" GDepth:Data="b2xk" GImage:Data="b2xk"', ""),
    "dynamic depth": ("", '<Device:Container><rdf:Seq Item:DataURI="a"/></Device:Container>'),
    "thumbnail": ("", "<xmp:Thumbnails><rdf:Alt><rdf:li>old</rdf:li></rdf:Alt></xmp:Thumbnails>"),
    "page's preview": ("", '<xmp:PageInfo><rdf:li img:image="b2xk"/></xmp:PageInfo>'),
}


@each_format
@pytest.mark.parametrize("kind", STALE)
def test_xmp_neither_holds_nor_claims_pictures_of_the_old_pixels(cli, kind, form):
    attributes, elements = STALE[kind]
    kept = "<dc:source>é &amp; MotionPhoto</dc:source>"
    file = jpeg_with(xmp_segment(f'{attributes} dc:format="a"', elements + kept))
    after = properties(xmp_of(cli.equalized_file(file, form)))
    assert after == {"format": "a", "source": "é & MotionPhoto"}


def test_the_usual_prefix_of_a_gain_map_needs_no_declaration(cli):
    written = cli.equalized_file(jpeg_with(xmp_segment('hdrgm:Version="1.0"')), "jpeg")
    assert properties(xmp_of(written)) == {}


@pytest.mark.parametrize("name", [b"tEXt", b"iTXt"])
def test_so_it_is_in_png_and_tiff(cli, name):
    xmp = photos.packet(*STALE["gain map"])
    text = chunk(name, b"XML:com.adobe.xmp\0" + bytes(4 * (name == b"iTXt")) + xmp)
    for file in (png(scene(), chunks=text), tiff(scene(), extratags=[(700, "B", len(xmp), xmp)])):
        written = cli.equalized_file(file, "png")
        assert (b"xmpmeta" in written, b"GainMap" in written) == (True, False)


def test_malformed_xmp_is_copied_unless_it_may_hold_a_preview(cli):
    def with_packet(text):
        return jpeg_with(photos.segment(0xE1, photos.XMP_SIGNATURE + text))

    assert opened(cli.equalized_file(with_packet(b"<a><b>"), "jpeg")).info["xmp"] == b"<a><b>"
    written, warning = warned(cli, with_packet(b"<a><xmp:Thumbnails>old"), "jpeg")
    assert (b"Thumbnails" in written, "malformed XMP" in warning) == (False, True)


@pytest.mark.parametrize("size", [*range(0, 64, 7), 150_000])
def test_extended_xmp_loses_its_pictures_and_is_named_by_its_new_digest(cli, size):
    history = "h" * size
    extension = photos.packet(f'GImage:Data="{"b2xk" * 20_000}" dc:source="{history}"')
    written = cli.equalized_file(jpeg_with(*photos.extended_xmp(extension)), "jpeg")
    signature = photos.EXTENSION_SIGNATURE
    pieces = [b[len(signature) :] for _, b in opened(written).applist if b.startswith(signature)]
    whole = b""
    for piece in pieces:
        assert struct.unpack_from(">I", piece, 36) == (len(whole),)
        whole += piece[40:]
    guid = hashlib.md5(whole).hexdigest().upper()
    assert {piece[:36] for piece in pieces} == {guid.encode() + struct.pack(">I", len(whole))}
    assert properties(xmp_of(written))["HasExtendedXMP"] == guid
    assert properties(ElementTree.fromstring(whole)) == {"source": history}


@pytest.mark.parametrize(("form", "content"), [("jpeg", "GDepth:Data"), ("png", "dc:source")])
def test_extended_xmp_that_is_not_written_is_not_claimed(cli, form, content):
    file = jpeg_with(*photos.extended_xmp(photos.packet(f'{content}="b2xk"')))
    written = cli.equalized_file(file, form)
    assert photos.EXTENSION_SIGNATURE not in written
    assert properties(xmp_of(written)) == {"format": "a"}


# ---- EXIF


def note_in(file):
    """With the bytes from the TIFF header on, which its offsets may count from."""
    image = opened(file)
    block = file if image.format == "TIFF" else image.info["exif"].removeprefix(b"Exif\0\0")
    return image.getexif().get_ifd(34665).get(37500), block


def entries_of(note, place, order="<"):
    (count,) = struct.unpack_from(f"{order}H", note, place)
    entries = struct.iter_unpack(f"{order}HHII", note[place + 2 :][: 12 * count])
    return {code: field for code, _, _, field in entries}


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("make", "signature"),
    [(b"Canon", b""), (b"SONY", b"SONY DSC \0\0\0"), (b"Panasonic", b"Panasonic\0\0\0")],
)
def test_the_offsets_of_a_makers_note_follow_it_from_format_to_format(cli, make, signature, order):
    def make_note(at):
        footer = photos.header(order, at) * (make == b"Canon")
        return signature + photos.ifd({0x95: (2, LENS)}, at + len(signature), order) + footer

    file = jpeg_with(exif_segment(photos.with_note(make, make_note, order)))
    for form in ("jpeg", "png", "tiff", "tiff", "jpeg"):
        file = cli.equalized_file(file, form)
        note, block = note_in(file)
        assert note == make_note(block.index(note))
        assert block[:4] == photos.header(order)[:4]
        assert block[entries_of(note, len(signature), order)[0x95] :].startswith(LENS)


@pytest.mark.parametrize(
    ("make", "note", "stays"),
    [
        (b"Unknown", photos.note_of(b"", {}), False),
        (b"Canon", lambda at: photos.ifd({0x95: (2, LENS)}, at + 4000), False),
        (b"Apple", photos.note_of(b"Apple iOS\0\0\1II", {}, 0), True),
        (b"Unknown", b"only text\0", True),
    ],
)
def test_another_note_reaches_tiff_only_if_it_needs_no_mending(cli, make, note, stays):
    file = jpeg_with(exif_segment(photos.with_note(make, note)))
    before, _ = note_in(file)
    assert note_in(cli.equalized_file(file, "jpeg"))[0] == before
    assert note_in(cli.equalized_file(file, "tiff"))[0] == (before if stays else None)


@each_format
@pytest.mark.parametrize("maker", photos.NOTES_WITH_PREVIEWS)
def test_a_makers_note_loses_its_preview_and_the_tags_of_it(cli, maker, form):
    make, make_note, place = photos.NOTES_WITH_PREVIEWS[maker]
    written = cli.equalized_file(jpeg_with(exif_segment(photos.with_note(make, make_note))), form)
    note, _ = note_in(written)
    assert PREVIEW_PIXELS not in written
    if form == "tiff" and maker in ("Pentax", "Minolta"):
        assert note is None
    else:
        assert (list(entries_of(note, place)), LENS in note) == ([0x95], True)


def test_a_note_that_an_editor_has_moved_loses_no_other_value(cli):
    tags = {0xB6: (4, bytes(48)), 0xD0: (4, bytes(4)), 0x4010: (2, LENS * 4)}
    block = photos.with_note(b"Canon", lambda at: photos.ifd(tags, at + 20))
    note, _ = note_in(cli.equalized_file(jpeg_with(exif_segment(block)), "jpeg"))
    assert (list(entries_of(note, 0)), LENS * 4 in note) == ([0xD0, 0x4010], True)


@each_format
def test_a_preview_is_found_wherever_it_lies(cli, form):
    block = photos.with_note(b"Unknown", b"head" + PREVIEW + b"tail") + PREVIEW
    resource = b"8BIM\4\x22\0\0" + struct.pack(">I", len(block)) + block
    file = jpeg_with(exif_segment(block), photos.segment(0xED, b"Photoshop 3.0\0" + resource))
    written = cli.equalized_file(file, form)
    assert PREVIEW_PIXELS not in written
    assert opened(written).getexif()[271] == "Unknown"


def test_an_uncompressed_thumbnail_is_wiped(cli):
    pixels = noise(48).tobytes()
    first = photos.ifd({274: (3, b"\6\0")}, 8)[:-4] + photos.long(26)
    second = photos.ifd({273: (4, lambda _: pixels), 279: (4, photos.long(48))}, 26)
    file = jpeg_with(exif_segment(photos.header("<") + first + second))
    written = cli.equalized_file(file, "jpeg")
    assert (pixels in written, opened(written).getexif()[274]) == (False, 6)


def test_exif_3s_utf_8_text_reaches_every_format(cli):
    name, lens = "Zoë Åberg", "50 mm ƒ/2"
    tags = [{code: (129, f"{text}\0".encode())} for code, text in ((315, name), (42036, lens))]
    block = photos.exif_block(*tags)
    for form in ("jpeg", "png"):
        assert block in cli.equalized_file(jpeg_with(exif_segment(block)), form)
    page = opened_tiff(cli.equalized_file(jpeg_with(exif_segment(block)), "tiff")).pages[0]
    assert (page.tags["Artist"].value, page.tags["ExifTag"].value) == (name, {"LensModel": lens})


# ---- The orientation


@pytest.mark.parametrize("after", FORMATS)
@pytest.mark.parametrize("before", FORMATS)
def test_strip_keeps_the_orientation_alone(cli, before, after):
    exif = Image.Exif()
    exif[274], exif[315], exif[34853] = 6, "an author", {2: (1.0, 2.0, 3.0)}
    stream = io.BytesIO()
    Image.fromarray(scene()).save(stream, before, exif=exif.tobytes())
    written = cli.equalized_file(stream.getvalue(), after, "--strip")
    kept = opened(written).getexif()
    assert (kept[274], 34853 in kept, b"author" in written) == (6, False, False)


@pytest.mark.parametrize(
    "form", ['tiff:Orientation="6">', "><tiff:Orientation>6</tiff:Orientation>"]
)
def test_strip_keeps_an_orientation_that_only_xmp_holds(cli, form):
    packet = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" {form}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()
    file = tiff(scene(), extratags=[(700, "B", len(packet), packet)])
    written = opened(cli.equalized_file(file, "jpeg", "--strip"))
    assert (dict(written.getexif()), "xmp" in written.info) == ({274: 6}, False)


def test_strip_keeps_each_pages_own_orientation(cli):
    file = tiff(*[(scene(), {"extratags": [(274, "H", 1, turn)]}) for turn in (3, 8)])
    pages = tifffile.TiffFile(io.BytesIO(cli.equalized_file(file, "tiff", "--strip"))).pages
    assert [page.tags[274].value for page in pages] == [3, 8]


def test_strip_keeps_an_orientation_that_follows_the_pixels(cli):
    file = png(scene())
    late = chunk(b"eXIf", photos.header("<") + photos.ifd({274: (3, b"\6\0")}, 8))
    options = ["--strip", "--histogram", cli.save(cli.output("count", cli.save(file)), "saved")]
    written = cli.equalized_file(file[:-12] + late + file[-12:], "jpeg", *options)
    assert opened(written).getexif()[274] == 6
