"""Nodata and the files beside an image, with GDAL as the judge."""

import json
import struct
import zlib

import numpy as np
import pytest
import rasterio
from PIL import Image

from cli.helpers import TYPES, jpeg, noise, png, stack, tiff, tiff_pixels, value_counts

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

RAMP = np.arange(100, 200, dtype=np.uint8).reshape(10, 10)
SHOWN = np.where(RAMP < 130, 0, 255).astype(np.uint8)
LOWEST = float(np.finfo(np.float32).min)
WORLD = b"2\n0\n0\n-2\n101\n199\n"
OTHER_WORLD = b"3\n0\n0\n-3\n0\n0\n"
PLACE = rasterio.Affine(2, 0, 100, 0, -2, 200)


def image(cli, name, pixels=RAMP):
    (cli.folder / name).parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(cli.folder / name)
    return name


def items(**values):
    text = "".join(f'<Item name="{name}">{value}</Item>' for name, value in values.items())
    return [(42112, "s", 0, f"<GDALMetadata>{text}</GDALMetadata>")]


def msk(marks=SHOWN):
    return tiff(marks, extratags=items(INTERNAL_MASK_FLAGS_1=2))


def aux(*bands, top=""):
    text = "".join(f'<PAMRasterBand band="{n}">{b}</PAMRasterBand>' for n, b in enumerate(bands, 1))
    return f"<PAMDataset>{top}{text}</PAMDataset>".encode()


def nodata(value):
    return f"<NoDataValue>{value}</NoDataValue>"


def gdal(cli, name):
    return rasterio.open(cli.folder / name)


def valid(cli, name):
    with gdal(cli, name) as file:
        return file.read_masks() > 0


def place(cli, name):
    with gdal(cli, name) as file:
        return file.transform


def counts(cli, name, *options):
    listing = json.loads(cli.output("count", name, "--format=json", *options))
    kind = TYPES[listing["type"]]
    return [
        {kind(value).item(): count for value, count in zip(h["values"], h["counts"], strict=True)}
        for h in listing["histograms"]
    ]


def assert_counts_as_gdal(cli, name, totals):
    with gdal(cli, name) as file:
        expected = [value_counts(band.compressed()) for band in file.read(masked=True)]
    assert [sum(band.values()) for band in expected] == totals
    assert counts(cli, name) == expected


def assert_agrees(cli, name, totals, output="out.tif"):
    assert_counts_as_gdal(cli, name, totals)
    cli.output("equalize", name, "-o", output, "--color=channels")
    np.testing.assert_array_equal(valid(cli, output), valid(cli, name))


# ---- Nodata


@pytest.mark.parametrize(
    ("dtype", "text", "fill"),
    [
        ("f4", "-3.40282e+38", LOWEST),
        ("f4", "-3.4e38", LOWEST),
        ("f4", "-3.40282e+038", LOWEST),
        ("f4", "3.40282e+38", -LOWEST),
        ("f4", "-3.4028234663852886e+38", -3.402823e38),
        ("f4", "9.96921e+36", 9.969209968386869e36),
        ("f4", "-9999", -9999.002),
        ("f8", "-3.402823e+38", LOWEST),
        ("f8", "-9999.9", float(np.float32(-9999.9))),
        ("f8", "-1.79769e+308", np.finfo("f8").min),
        ("f4", "-1.79769313486232e+308", -np.inf),
        ("f4", "1.#INF", np.inf),
        ("f8", "-1.#INF00", -np.inf),
        ("f4", "-Infinity", -np.inf),
        ("f4", "-1.#IND", np.nan),
        ("f4", "1.#QNAN", np.nan),
        ("f8", "1.#SNAN", np.nan),
        ("i2", "-9999.5", -9999),
        ("i2", "-9.99900000000000E+03", -9999),
    ],
)
@pytest.mark.parametrize("where", ["tag", "aux"])
def test_nodata_hides_what_gdal_hides(cli, dtype, text, fill, where):
    pixels = RAMP.astype(dtype)
    pixels[:3] = fill
    if where == "tag":
        cli.save(tiff(pixels, extratags=[(42113, "s", 0, text)]), "a.tif")
    else:
        cli.plant({"a.tif": tiff(pixels), "a.tif.aux.xml": aux(nodata(text))})
    assert_agrees(cli, "a.tif", [70])


def test_the_lowest_double_rounded_beyond_itself_is_still_that(cli):
    tags = [(42113, "s", 0, "-1.79769313486232e+308")]
    assert cli.count(tiff(np.array([[np.finfo("f8").min, 1]]), extratags=tags)) == [{1: 1}]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_tolerance_ends_where_gdals_does(cli, dtype):
    pixels = (-9999 + np.arange(-20, 21) / 1024).astype(dtype)[None]
    cli.save(tiff(pixels, extratags=[(42113, "s", 0, "-9999")]), "a.tif")
    assert_agrees(cli, "a.tif", [32])
    assert len(cli.count(tiff(pixels), "--nodata=-9999")[0]) == 40


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("value", ["1", "0.5"])
def test_no_result_is_so_near_nodata_that_gdal_hides_it(cli, dtype, value):
    cli.save(tiff(np.array([[2, 3, 4, value]], dtype), extratags=[(42113, "s", 0, value)]), "a.tif")
    assert_agrees(cli, "a.tif", [3])
    result = tiff_pixels((cli.folder / "out.tif").read_bytes())
    np.testing.assert_allclose(result[0, :3], [0, 0.5, 1], atol=1e-6)


def test_the_aux_xml_overrides_the_tag_and_the_user_both(cli):
    file = tiff(np.uint8([[1, 2, 3]]), extratags=[(42113, "s", 0, "1")])
    cli.plant({"a.tif": file, "a.tif.aux.xml": aux(nodata(2))})
    assert_agrees(cli, "a.tif", [2])
    assert counts(cli, "a.tif", "--nodata=3") == [{1: 1, 2: 1}]
    assert "out.tif.aux.xml" not in cli.files()


def test_nodata_in_hexadecimal_is_preferred(cli):
    exact = f'<NoDataValue le_hex_equiv="{struct.pack("<d", 0.3).hex()}">7</NoDataValue>'
    cli.plant({"a.tif": tiff(np.array([[0.3, 7, 8]])), "a.tif.aux.xml": aux(exact)})
    assert_agrees(cli, "a.tif", [2])


@pytest.mark.parametrize("source", ["a.tif", "a.png", "a.pgm"])
@pytest.mark.parametrize("output", ["out.tif", "out.png", "out.pgm"])
def test_nodata_in_an_aux_xml_reaches_any_format(cli, source, output):
    image(cli, source, RAMP & SHOWN)
    cli.save(aux(nodata(0)), source + ".aux.xml")
    assert_agrees(cli, source, [70], output)


def test_float_bands_may_differ_in_nodata(cli):
    pixels = np.float32([[[1, 1, 1], [2, 2, 2], [1, 3, 3], [4, 4, 4]]])
    cli.plant({"a.tif": tiff(pixels), "a.tif.aux.xml": aux(nodata(1), nodata(2))})
    assert_agrees(cli, "a.tif", [2, 3, 4])


def test_integer_bands_that_differ_in_nodata_are_refused(cli):
    cli.save(aux(nodata(1), nodata(1), nodata(2)), "a.png.aux.xml")
    message = cli.error("count", image(cli, "a.png", np.dstack([RAMP] * 3)))
    assert "band 1 the nodata 1 and band 3 2" in message
    assert "--nodata" in message
    cli.output("count", "a.png", "--nodata=1")


def test_the_nodata_of_a_palette_is_an_index(cli):
    file = png(np.uint8([[0, 1, 2, 2]]), palette=np.uint8([[0, 0, 0], [9, 9, 9], [9, 9, 9]]))
    cli.save(aux(nodata(1)), "a.png.aux.xml")
    assert counts(cli, cli.save(file, "a.png")) == [{0: 1, 9: 2}] * 3
    assert counts(cli, "a.png", "--key=index") == [{0: 1, 2: 2}]


@pytest.mark.parametrize("values", ["0 0 0", "0 5 0"])
@pytest.mark.parametrize("where", ["tag", "aux"])
def test_nodata_values_hide_whole_pixels(cli, values, where):
    pixels = np.uint8([[[0, 0, 0], [0, 5, 0], [9, 0, 5], [9, 9, 9]]])
    cli.save(tiff(pixels, extratags=items(NODATA_VALUES=values) * (where == "tag")), "a.tif")
    if where == "aux":
        top = f'<Metadata><MDI key="NODATA_VALUES">{values}</MDI></Metadata>'
        cli.save(aux(top=top), "a.tif.aux.xml")
    assert_agrees(cli, "a.tif", [3, 3, 3])
    assert counts(cli, "a.tif", "--nodata=none")[0] == {0: 2, 9: 2}


@pytest.mark.parametrize(
    "spelled",
    [
        lambda text: b'\xef\xbb\xbf<?xml version="1.0"?>\r\n<!-- <NoDataValue>9 -->' + text,
        lambda text: text.replace(b'"', b"'").replace(b">0<", b">\n 0 \n<"),
        lambda text: text.lower(),
        lambda text: text.replace(b">0<", b"><![CDATA[0]]><") + b"\0\0",
        lambda text: text.replace(b"<No", b"<Description>\xb5m</Description><No"),
    ],
)
def test_an_aux_xml_may_be_spelled_in_any_way(cli, spelled):
    cli.save(spelled(aux(nodata(0))), "a.png.aux.xml")
    cli.output("equalize", image(cli, "a.png", RAMP & SHOWN), "-o", "out.png")
    assert valid(cli, "out.png").sum() == 70


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (aux(nodata(0))[:-20], "line 1"),
        (b'<!DOCTYPE a [<!ENTITY b "0">]>' + aux(nodata("&b;")), "entities"),
        (aux(nodata(0)).decode().encode("utf-16"), "UTF-16"),
    ],
)
def test_a_broken_aux_xml_is_an_error(cli, text, cause):
    cli.save(text, "a.png.aux.xml")
    message = cli.error("equalize", image(cli, "a.png"), "-o", "out.png")
    assert message.startswith("a.png: cannot read a.png.aux.xml")
    assert cause in message
    assert message.endswith("--nodata")
    done = cli.run("equalize", "a.png", "-o", "out.png", "--nodata=none")
    assert (done.returncode, "cannot read a.png.aux.xml" in done.stderr) == (0, True)
    assert "not read" in cli.error("equalize", "a.png", "-o", "a.png", "--force", "--nodata=none")


@pytest.mark.parametrize("axes", ["ZYX", "ZCYX"])
def test_the_nodata_of_an_aux_xml_holds_for_a_whole_stack(cli, axes):
    pixels = np.stack([RAMP - 90, RAMP - 50, RAMP + 50]) & SHOWN
    pixels = np.stack([pixels, pixels // 2], axis=1) if "C" in axes else pixels
    settings = {"imagej": True, "metadata": {"axes": axes}}
    cli.save(stack(pixels, **settings), "a.tif")
    cli.save(aux(nodata(0)), "a.tif.aux.xml")
    cli.save(stack(pixels, extratags=[(42113, "s", 0, "0", True)], **settings), "tagged.tif")
    assert counts(cli, "a.tif", "--scope=all") == counts(cli, "tagged.tif")
    assert cli.output("equalize", "a.tif", "-o-") == cli.output("equalize", "tagged.tif", "-o-")


def test_a_lossy_output_has_a_mask_in_place_of_nodata(cli):
    cli.save(aux(nodata(0)), image(cli, "a.tif", RAMP & SHOWN) + ".aux.xml")
    cli.output("equalize", "a.tif", "-o", "b.jpg")
    with gdal(cli, "b.jpg") as file:
        assert file.nodata is None
    np.testing.assert_array_equal(valid(cli, "b.jpg")[0], SHOWN > 0)
    image(cli, "c.tif", np.dstack([RAMP & SHOWN, RAMP, RAMP]))
    cli.save(aux(*[nodata(0)] * 3), "c.tif.aux.xml")
    assert "only some bands" in cli.run("equalize", "c.tif", "-o", "d.jpg").stderr


# ---- Masks


def with_gdals_mask(content, shown, order="little"):
    bits = np.packbits(shown, bitorder=order).tobytes()
    return content + zlib.compress(bits) + struct.pack("<I", len(content))


MASKED_JPEG = with_gdals_mask(jpeg(RAMP), SHOWN)


@pytest.mark.parametrize("output", ["a.jpg", "b.jpg", "b.png", "b.tif", "b.ppm"])
def test_gdals_mask_inside_a_jpeg_is_read_and_carried(cli, output):
    height, width = 701, 403
    shown = (np.add.outer(np.arange(height), np.arange(width)) % 37 > 9) | np.tri(
        height, width, dtype=bool
    )
    shown[:2] = False
    with rasterio.open(cli.folder / "a.jpg", "w", "JPEG", width, height, 3, dtype="uint8") as file:
        file.write(noise((3, height, width)))
        file.write_mask(shown)
    assert list(cli.files()) == ["a.jpg"]
    assert [sum(each.values()) for each in counts(cli, "a.jpg")] == [shown.sum()] * 3
    cli.output("equalize", "a.jpg", "-o", output, "--force", "--max-memory=512K")
    np.testing.assert_array_equal(valid(cli, output), [shown] * 3)


@pytest.mark.parametrize("order", ["little", "big"])
def test_the_order_of_a_jpeg_masks_bits_is_told_as_gdal_does(cli, order):
    cli.save(with_gdals_mask(jpeg(RAMP), SHOWN.T, order), "a.jpg")
    cli.output("equalize", "a.jpg", "-o", "b.tif")
    np.testing.assert_array_equal(valid(cli, "a.jpg")[0], SHOWN.T > 0)
    np.testing.assert_array_equal(valid(cli, "b.tif")[0], SHOWN.T > 0)


def test_a_jpegs_mask_that_cannot_be_read_is_told_of(cli):
    assert "too short" in cli.error("count", cli.save(with_gdals_mask(jpeg(RAMP), SHOWN[:5])))
    assert "damaged" in cli.error("count", cli.save(MASKED_JPEG[:-8] + bytes(4) + MASKED_JPEG[-4:]))
    assert "not from a pipe" in cli.run("count", "-", feed=MASKED_JPEG).stderr


def test_nodata_values_become_a_mask_beside_a_png(cli):
    cli.save(tiff(np.dstack([RAMP & SHOWN] * 3), extratags=items(NODATA_VALUES="0 0 0")), "a.tif")
    cli.output("equalize", "a.tif", "-o", "b.png")
    np.testing.assert_array_equal(valid(cli, "b.png"), [SHOWN > 0] * 3)


def test_the_runs_own_mask_is_not_removed_as_outdated(cli):
    words = ["equalize", image(cli, "a.tif"), "--mask", cli.save(msk(), "b.tif.msk"), "-o", "b.tif"]
    assert "b.tif.msk, which this run reads" in cli.error(*words)
    cli.output(*words, "--force")
    assert sorted(cli.files()) == ["a.tif", "b.tif"]


@pytest.mark.parametrize("source", ["a.tif", "a.png", "a.pgm"])
@pytest.mark.parametrize("output", ["out.tif", "out.png", "out.jpg"])
def test_a_mask_that_gdal_wrote_is_read_and_carried(cli, source, output):
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False),
        rasterio.open(cli.folder / image(cli, "model.tif"), "r+") as file,
    ):
        file.write_mask(SHOWN)
    (cli.folder / "model.tif.msk").rename(cli.folder / f"{source}.msk")
    assert_agrees(cli, image(cli, source), [70], output)


@pytest.mark.parametrize("name", ["a.tif.MSK", "a.tif.Msk", "A.TIF.MSK"])
def test_a_mask_in_any_case_is_read_in_any_blocks(cli, name):
    cli.save(msk(), name)
    assert_agrees(cli, image(cli, "a.tif"), [70])
    cli.output("equalize", "a.tif", "-o", "small.tif", "--max-memory=1K")
    np.testing.assert_array_equal(valid(cli, "small.tif")[0], SHOWN > 0)


def test_a_mask_without_flags_hides_nothing(cli):
    cli.save(tiff(SHOWN), "a.tif.msk")
    done = cli.run("count", image(cli, "a.tif"), "--distinct")
    assert (int(done.stdout), valid(cli, "a.tif").sum()) == (100, 100)
    assert "flags" in done.stderr


def test_masks_for_each_band_must_agree(cli):
    flags = items(**{f"INTERNAL_MASK_FLAGS_{band}": 0 for band in (1, 2, 3)})
    cli.save(tiff(np.dstack([SHOWN] * 3), extratags=flags), "a.tif.msk")
    assert_agrees(cli, image(cli, "a.tif", np.dstack([RAMP] * 3)), [70] * 3)
    cli.save(tiff(np.dstack([SHOWN, SHOWN, SHOWN.T]), extratags=flags), "a.tif.msk")
    assert "different masks" in cli.error("count", "a.tif")


@pytest.mark.parametrize("mask", [msk(SHOWN[:5]), msk()[:-30], b""], ids=["small", "cut", "empty"])
def test_a_mask_that_cannot_serve_is_named(cli, mask):
    cli.save(mask, "a.tif.msk")
    assert "a.tif.msk" in cli.error("count", image(cli, "a.tif"))


def test_the_sidecars_of_a_users_mask_count(cli):
    cli.save(msk(), image(cli, "m.png") + ".msk")
    assert len(cli.count(RAMP, "--mask=m.png")[0]) == 70


# ---- Georeferencing and other metadata


@pytest.mark.parametrize(
    ("source", "world"),
    [
        *[("a.tif", name) for name in ("a.tfw", "a.tifw", "a.wld", "a.TFW", "a.Tfw", "A.TFW")],
        *[("a.jpg", name) for name in ("a.jgw", "a.jpgw", "a.jpw", "a.WLD")],
        ("a.TIFF", "a.tiffw"),
        ("a.jpeg", "a.jpegw"),
        ("a.png", "a.pgw"),
        ("a.b.png", "a.b.pngw"),
        ("a.pgm", "a.wld"),
    ],
)
def test_a_world_file_is_renamed_for_the_output(cli, source, world):
    cli.save(WORLD, world)
    assert place(cli, image(cli, source)) == PLACE
    for output, name in [
        ("b.tif", "b.tfw"),
        ("c.png", "c.pgw"),
        ("d.jpg", "d.jgw"),
        ("e.pgm", "e.wld"),
    ]:
        cli.output("equalize", source, "-o", output)
        assert (place(cli, output), cli.files()[name]) == (PLACE, WORLD)


def test_the_first_world_file_that_makes_sense_is_taken(cli):
    cli.plant({"a.tfw": b"", "a.tifw": b"\r\n 2,0\r\n" + WORLD[2:], "a.wld": OTHER_WORLD})
    cli.output("equalize", image(cli, "a.tif"), "-o", "b.png")
    assert place(cli, "b.png") == place(cli, "a.tif") == PLACE


def test_a_world_file_that_the_tags_overrode_does_not_take_over(cli):
    with rasterio.open(cli.folder / image(cli, "a.tif"), "r+") as file:
        file.transform = PLACE
    cli.save(OTHER_WORLD, "a.tfw")
    assert "georeferencing" in cli.run("equalize", "a.tif", "-o", "b.png").stderr
    assert "b.pgw" not in cli.files()


@pytest.mark.parametrize("output", ["-", "b.npy"])
def test_an_output_that_can_have_no_sidecars_is_told_of(cli, output):
    cli.save(WORLD, "a.tfw")
    assert "georeferencing" in cli.run("equalize", image(cli, "a.tif"), "-o", output).stderr


def described_png(cli, name):
    """GDAL puts all of this in an .aux.xml."""
    settings = {"driver": "PNG", "width": 10, "height": 10, "count": 3, "dtype": "uint8"}
    with rasterio.open(
        cli.folder / name, "w", crs="EPSG:32633", transform=PLACE, **settings
    ) as file:
        file.write(np.stack([RAMP] * 3))
        file.update_tags(SITE="A & B")
        file.scales, file.offsets, file.units = (2, 3, 4), (5, 6, 7), ("m", "m", "<K>")
    with gdal(cli, name) as file:
        file.stats()
    assert b"STATISTICS_MEAN" in cli.files()[name + ".aux.xml"]
    return name


@pytest.mark.parametrize("output", ["b.png", "b.tif", "a.png"])
def test_an_aux_xml_keeps_what_still_holds(cli, output):
    cli.output("equalize", described_png(cli, "a.png"), "-o", output, "--channel=1", "--force")
    with gdal(cli, output) as file:
        assert (file.crs, file.transform, file.tags()["SITE"]) == ("EPSG:32633", PLACE, "A & B")
        assert (file.scales, file.offsets) == ((2, 1, 4), (5, 0, 7))
        assert ["STATISTICS_MEAN" in file.tags(band) for band in (1, 2, 3)] == [True, False, True]


def test_an_aux_xml_with_nothing_true_left_is_not_written(cli):
    stale = "<Histograms><HistItem/></Histograms>"
    stale += '<Metadata><MDI key="STATISTICS_MEAN">1</MDI></Metadata>'
    cli.save(aux(stale + "<GDALRasterAttributeTable/>"), "a.tif.aux.xml")
    cli.output("equalize", image(cli, "a.tif"), "-o", "a.tif", "--force")
    assert list(cli.files()) == ["a.tif"]


def test_match_takes_the_units_in_the_references_aux_xml(cli):
    source = image(cli, "a.png", np.dstack([RAMP] * 3))
    cli.output("match", source, "--to", described_png(cli, "to.png"), "-o", "b.tif")
    with gdal(cli, "b.tif") as file:
        assert (file.scales, file.offsets, file.units) == ((2, 3, 4), (5, 6, 7), ("m", "m", "<K>"))


def test_strip_keeps_only_the_mask(cli):
    cli.plant({"a.pgw": WORLD, "a.png.msk": msk()})
    cli.output("equalize", described_png(cli, "a.png"), "-o", "out/", "--strip")
    assert list(cli.tree("out")) == ["a.png", "a.png.msk"]


# ---- What an older image leaves

STALE = ["b.tif.ovr", "b.tif.OVR", "b.tif.ovr.aux.xml", "b.tif.Msk", "b.tif.Msk.ovr", "B.TFW"]


@pytest.mark.parametrize("is_replaced", [True, False])
def test_the_sidecars_of_an_older_image_go(either_file_system, is_replaced):
    cli = either_file_system
    cli.plant(dict.fromkeys([*STALE, "b.tif.aux.xml", "b.tifw", "b.pgw"], b"old"))
    if is_replaced:
        cli.plant({"b.tif": b"old", "b.wld": WORLD})
    cli.output("equalize", image(cli, "a.tif"), "-o", "b.tif")
    assert sorted(cli.files()) == ["a.tif", "b.pgw", "b.tif"]


def test_those_of_a_links_target_go_too(cli):
    cli.plant({"b.tif": b"old", "b.tif.ovr": b"old", "a.tfw": WORLD})
    (cli.folder / "link.tif").symlink_to("b.tif")
    cli.output("equalize", image(cli, "a.tif"), "-o", "link.tif")
    assert "b.tif.ovr" not in cli.files()
    assert place(cli, "b.tif") == place(cli, "link.tif") == PLACE


def test_a_failure_leaves_them(cli):
    cli.plant({"a.tif": tiff(RAMP)[:-9], "a.tfw": WORLD, "b.tif": b"old", "b.tif.ovr": b"old"})
    cli.error("equalize", "a.tif", "-o", "b.tif")


def test_a_sidecar_that_cannot_be_written_leaves_the_old_image(cli):
    cli.plant({"a.tfw": WORLD, "b.tif": b"old", "b.tfw/in": b""})
    assert "b.tfw" in cli.error("equalize", image(cli, "a.tif"), "-o", "b.tif")


def test_those_of_another_image_stay(cli):
    others = {
        "b.png": png(RAMP),
        "b.wld": OTHER_WORLD,
        "B.tif": b"",
        "B.tif.ovr": b"",
        "B.tfw": b"",
    }
    cli.plant({**others, "b.tif": b"old"})
    assert "b.wld, of b.png" in cli.run("equalize", image(cli, "a.tif"), "-o", "b.tif").stderr
    cli.save(WORLD, "a.tfw")
    cli.output("equalize", "a.tif", "-o", "b.tif")
    assert cli.files()["b.tfw"] == WORLD
    assert "b.tfw, which places b.tif" in cli.error("equalize", "b.png", "-o", "b.tiff")
    assert others.items() <= cli.files().items()


def test_an_input_is_never_taken_for_an_outdated_sidecar(cli):
    cli.output("equalize", cli.save(tiff(RAMP), "b.tif.ovr"), "-o", "b.tif")
    assert "b.tif.ovr" in cli.files()


# ---- Batches


def survey(cli):
    image(cli, "raw/a.png")
    image(cli, "raw/b.tif")
    kept = {"raw/a.wld": WORLD, "raw/a.png.msk": msk(), "raw/b.TFW": WORLD, "raw/b.tif.MSK": msk()}
    cli.plant(
        {**kept, "raw/a.png.ovr": tiff(RAMP[:5, :5]), "raw/b.tif.aux.xml": aux("<Scale>2</Scale>")}
    )
    return kept


@pytest.mark.parametrize("way", ["folder", "glob", "list"])
def test_sidecars_are_no_inputs_and_follow_their_images(cli, way):
    survey(cli)
    names = [f"raw/{name}" for name in cli.tree("raw")]
    cli.save("\n".join(names).encode(), "list")
    inputs = {"folder": ["-r", "raw"], "glob": names, "list": ["--files-from=list"]}[way]
    cli.output("equalize", *inputs, "-o", "out")
    assert list(cli.tree("out")) == ["a.pgw", "a.png", "a.png.msk", "b.tfw", "b.tif"]
    for name in ("out/a.png", "out/b.tif"):
        assert (place(cli, name), valid(cli, name).sum()) == (PLACE, 70)


def test_in_place_those_that_hold_are_untouched(cli):
    kept = survey(cli)
    before = {name: (cli.folder / name).stat().st_ino for name in kept}
    cli.output("equalize", "-r", "raw", "-o", "raw", "--force")
    assert {f"raw/{name}" for name in cli.tree("raw")} == {*kept, "raw/a.png", "raw/b.tif"}
    assert {name: (cli.folder / name).stat().st_ino for name in kept} == before


def test_they_are_found_in_a_folder_too_large_to_list(cli):
    cli.plant({f"{number}.txt": b"" for number in range(1100)} | {"a.TFW": WORLD})
    cli.output("equalize", image(cli, "a.tif"), "-o", "b.tif")
    assert place(cli, "b.tif") == PLACE


# ---- Links and patterns


def linked_image(cli):
    image(cli, "store/a.tif", RAMP & SHOWN)
    cli.plant({"store/a.tif.aux.xml": aux(nodata(0)), "store/a.tfw": WORLD})
    (cli.folder / "a.tif").symlink_to("store/a.tif")


def test_a_link_has_the_sidecars_of_its_target(cli):
    linked_image(cli)
    for _ in range(2):
        cli.output("equalize", "a.tif", "-o", "a.tif", "--force")
        assert place(cli, "store/a.tif") == PLACE
        np.testing.assert_array_equal(valid(cli, "store/a.tif")[0], SHOWN > 0)


@pytest.mark.parametrize("source", ["a.tif", "store/a.tif"])
@pytest.mark.parametrize(
    ("name", "text"), [("a.tfw", OTHER_WORLD), ("a.tif.aux.xml", aux(nodata(1)))]
)
def test_a_sidecar_at_the_other_end_of_a_link_is_not_lost_unread(cli, source, name, text):
    linked_image(cli)
    cli.save(text, name)
    before = cli.tree("store")
    assert f"{name} was not read" in cli.error("equalize", source, "-o", "a.tif", "--force")
    assert cli.tree("store") == before


def test_a_pattern_may_match_one_image_and_its_sidecars(cli):
    cli.plant({"a.pgw": WORLD, "a.png.aux.xml": aux(nodata(0))})
    image(cli, "a.png", RAMP & SHOWN)
    cli.output("equalize", *sorted(cli.files()), "-o", "b.png")
    assert (place(cli, "b.png"), valid(cli, "b.png").sum()) == (PLACE, 70)
