"""Builds the metadata that cameras and phones write, byte by byte."""

import hashlib
import struct

from cli.helpers import jpeg, noise, scene

PREVIEW = jpeg(noise((8, 8, 3)), optimize=True)
VIDEO = b"\0\0\0\x18ftypmp42" + noise(300).tobytes()
XMP_SIGNATURE = b"http://ns.adobe.com/xap/1.0/\0"
EXTENSION_SIGNATURE = b"http://ns.adobe.com/xmp/extension/\0"
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "note": "http://ns.adobe.com/xmp/note/",
    "Camera": "http://ns.google.com/photos/1.0/camera/",
    "Container": "http://ns.google.com/photos/1.0/container/",
    "Item": "http://ns.google.com/photos/1.0/container/item/",
    "gain": "http://ns.adobe.com/hdr-gain-map/1.0/",
    "apple": "http://ns.apple.com/HDRGainMap/1.0/",
    "GDepth": "http://ns.google.com/photos/1.0/depthmap/",
    "GImage": "http://ns.google.com/photos/1.0/image/",
    "Device": "http://ns.google.com/photos/dd/1.0/device/",
    "img": "http://ns.adobe.com/xap/1.0/g/img/",
}


def segment(marker, body):
    return bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + body


def jpeg_with(*segments):
    plain = jpeg(scene())
    return plain[:2] + b"".join(segments) + plain[2:]


# ---- XMP


def packet(attributes="", elements=""):
    used = f"rdf: {attributes}{elements}"
    spaces = "".join(f' xmlns:{p}="{uri}"' for p, uri in NAMESPACES.items() if f"{p}:" in used)
    description = f'<rdf:Description rdf:about="" {attributes}>{elements}</rdf:Description>'
    text = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF{spaces}>{description}</rdf:RDF>'
    return f"{text}</x:xmpmeta>".encode()


def xmp_segment(attributes="", elements=""):
    return segment(0xE1, XMP_SIGNATURE + packet(attributes, elements))


def extended_xmp(extension, piece=60_000):
    """A packet and the pieces of its extension, which come last to first."""
    guid = hashlib.md5(extension).hexdigest().upper()
    head = EXTENSION_SIGNATURE + guid.encode() + struct.pack(">I", len(extension))
    pieces = [
        segment(0xE1, head + struct.pack(">I", start) + extension[start : start + piece])
        for start in range(0, len(extension), piece)
    ]
    return [xmp_segment(f'dc:format="a" note:HasExtendedXMP="{guid}"'), *reversed(pieces)]


def directory(*items, as_elements=False):
    def entry(item):
        if as_elements:
            fields = "".join(f"<Item:{key}>{value}</Item:{key}>" for key, value in item.items())
            return f'<Container:Item rdf:parseType="Resource">{fields}</Container:Item>'
        fields = "".join(f' Item:{key}="{value}"' for key, value in item.items())
        return f"<Container:Item{fields}/>"

    entries = "".join(f'<rdf:li rdf:parseType="Resource">{entry(i)}</rdf:li>' for i in items)
    return f"<Container:Directory><rdf:Seq>{entries}</rdf:Seq></Container:Directory>"


# ---- EXIF

TYPE_SIZES = {2: 1, 3: 2, 4: 4, 7: 1, 129: 1}
LENS = b"24-70mm lens name\0"


def ifd(tags, offset, order="<"):
    """A directory at `offset`, and its values. Each tag is a type and bytes, or a function that
    makes those from their offset; with type 4, the tag then points to them."""
    entries, values = b"", b""
    for code, (kind, value) in sorted(tags.items()):
        place = offset + 6 + 12 * len(tags) + len(values)
        data = value(place) if callable(value) else value
        count = 1 if callable(value) and kind == 4 else len(data) // TYPE_SIZES[kind]
        if len(data) > 4:
            values += data + bytes(len(data) % 2)
            data = struct.pack(f"{order}I", place)
        entries += struct.pack(f"{order}HHI4s", code, kind, count, data)
    return struct.pack(f"{order}H", len(tags)) + entries + bytes(4) + values


def header(order, offset=8):
    return (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(f"{order}I", offset)


def exif_block(tags, private, order="<"):
    tags = {**tags, 34665: (4, lambda at: ifd(private, at, order))}
    return header(order) + ifd(tags, 8, order)


def with_note(make, note, order="<"):
    return exif_block({271: (2, make + b"\0")}, {37500: (7, note)}, order)


def exif_segment(block):
    return segment(0xE1, b"Exif\0\0" + block)


def long(number):
    return struct.pack("<I", number)


def located(start, size):
    """Tags that give the offset and the size of the preview."""
    return {start: (4, lambda _: PREVIEW), size: (4, long(len(PREVIEW)))}


def note_of(signature, tags, base=None):
    """Its offsets count from `base` within it, or else from the TIFF header."""
    tags = {**tags, 0x95: (2, LENS)}
    return lambda at: signature + ifd(tags, len(signature) + (at if base is None else -base))


# The make, the note, and where its directory is.
NOTES_WITH_PREVIEWS = {
    "Nikon": (
        b"NIKON",
        note_of(
            b"Nikon\0\2\x10\0\0" + header("<"),
            {0x11: (4, lambda at: ifd(located(0x201, 0x202), at))},
            10,
        ),
        18,
    ),
    "Olympus": (b"OLYMPUS", note_of(b"OLYMPUS\0II\3\0", {0x100: (7, PREVIEW)}, 0), 12),
    "Pentax": (b"PENTAX", note_of(b"AOC\0II", located(4, 3)), 6),
    "Minolta": (b"MINOLTA", note_of(b"", {0x81: (7, b"\2" + PREVIEW[1:])}), 0),
    "Sony": (b"SONY", note_of(b"SONY DSC \0\0\0", {0x2001: (7, bytes(32) + PREVIEW)}), 12),
    "Canon": (b"Canon", note_of(b"", {0xB6: (4, long(48) + long(70_000) * 11)}), 0),
}


# ---- Motion photos


def samsung_trailer(*blocks):
    """Each block is a type, a name and data."""
    bodies = [struct.pack("<HHI", 0, kind, len(name)) + name + data for kind, name, data in blocks]
    entries = b"".join(
        body[:4] + struct.pack("<II", sum(map(len, bodies[n:])), len(body))
        for n, body in enumerate(bodies)
    )
    index = b"SEFH" + struct.pack("<II", 107, len(blocks)) + entries
    return b"".join(bodies) + index + struct.pack("<I", len(index)) + b"SEFT"


SAMSUNG_TIME = (0x0A01, b"Image_UTC_Data", b"1600000000000")
SAMSUNG_VIDEO = (0x0A30, b"MotionPhoto_Data", VIDEO)
SAMSUNG_VERSION = (0x0A31, b"MotionPhoto_Version", b"mpv3")
SAMSUNG_PICTURE = (0x0001, b"DualShot_1", PREVIEW)
SAMSUNG_DEPTH = (0x0AB1, b"DualShot_DepthMap_1", bytes(range(256)) * 4)


def micro_video(offset, trailer=VIDEO):
    claim = f'dc:format="a" Camera:MicroVideo="1" Camera:MicroVideoOffset="{offset}"'
    return jpeg_with(xmp_segment(claim)) + trailer


def container(trailer=VIDEO, as_elements=False):
    """With a gain map before the video, as phones of today write it."""
    items = directory(
        {"Mime": "image/jpeg", "Semantic": "Primary"},
        {"Mime": "image/jpeg", "Semantic": "GainMap", "Length": len(PREVIEW)},
        {"Semantic": "MotionPhoto", "Length": len(trailer) - trailer.index(VIDEO), "Padding": 0},
        as_elements=as_elements,
    )
    claims = xmp_segment('dc:format="a" Camera:MotionPhoto="1" gain:Version="1.0"', items)
    iso = segment(0xE2, b"urn:iso:std:iso:ts:21496:-1\0" + bytes(4))
    return jpeg_with(claims, iso, picture_index(0x030000, 0)) + PREVIEW + trailer


def picture_index(*types):
    entries = b"".join(struct.pack("<IIIHH", kind, 0, 0, 0, 0) for kind in types)
    return segment(0xE2, b"MPF\0II*\0\x08\0\0\0" + ifd({0xB002: (7, entries)}, 8))


MOTION_PHOTOS = {
    "MicroVideo": micro_video(len(VIDEO)),
    "MicroVideo with a stale offset": micro_video(7, b"padding" + VIDEO),
    "Container": container(),
    "Container in elements": container(as_elements=True),
    "MicroVideo before a picture": micro_video(len(VIDEO), VIDEO + PREVIEW),
    "no claim": jpeg_with() + VIDEO,
    "Samsung": jpeg_with() + samsung_trailer(SAMSUNG_TIME, SAMSUNG_VIDEO),
    **{
        f"Samsung and Container{' in elements' * as_elements}": container(
            samsung_trailer(
                SAMSUNG_TIME, SAMSUNG_PICTURE, SAMSUNG_VIDEO, SAMSUNG_DEPTH, SAMSUNG_VERSION
            ),
            as_elements,
        )
        for as_elements in (False, True)
    },
    "Container and Samsung's notes": container(VIDEO + samsung_trailer(SAMSUNG_PICTURE)),
}
