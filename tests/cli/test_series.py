"""What the descriptions of ImageJ, OME and tifffile say of planes, against tifffile's series."""

import io
import itertools
import struct

import numpy as np
import pytest
import tifffile

from cli.helpers import assert_same, channel_counts, noise, opened_tiff, stack, tiff
from support import reference

SIGNED = "ImageJ=1.54f\ncf=0\nc0=-32768.0\nc1=1.0\nvunit=Gray Value\n"


def planes(*shape, dtype=np.uint16):
    """No two have a value in common."""
    steps = np.arange(np.prod(shape)).reshape(*shape, 1, 1) * 10
    return (noise((*shape, 6, 7), high=9) + steps).astype(dtype)


def described(description, pages, **settings):
    return tiff((pages[0], {"description": description}), *pages[1:], **settings)


def picture(series, channels="CES"):
    """All its samples as one row of pixels."""
    places = [place for place, axis in enumerate(series.axes) if axis in channels]
    pixels = np.moveaxis(series.asarray(), places, range(-len(places), 0))
    return pixels.reshape(1, -1, int(np.prod([series.shape[place] for place in places])))


def assert_agrees(cli, file, *options):
    """tifffile finds our channels in the input, and the same series equalized in the output."""
    (before,) = opened_tiff(file).series
    assert cli.count(file) == channel_counts(picture(before))
    written = opened_tiff(cli.equalized_file(file, "tiff", "--color=channels", *options))
    (after,) = written.series
    assert (after.kind, after.axes, after.shape) == (before.kind, before.axes, before.shape)
    expected = reference.apply(reference.equalize, picture(before), color="channels")
    assert_same(picture(after), expected)
    return written


def arrays(*items, **settings):
    """Each is an array, with its metadata."""
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream, **settings) as writer:
        for pixels, metadata in items:
            writer.write(pixels, photometric="minisblack", metadata=metadata)
    return stream.getvalue()


# ---- ImageJ


def hyperstack(order):
    text = f"ImageJ=1.54f\nimages=24\nchannels=2\nslices=3\nframes=4\norder={order}\n"
    return stack(planes(24), description=text, metadata=None, photometric="minisblack")


@pytest.mark.parametrize("order", [*map("".join, itertools.permutations("czt")), "ZCT", "default"])
@pytest.mark.parametrize("compression", ["none", "lzw"])
def test_imagej_planes_come_in_the_declared_order(cli, order, compression):
    assert_agrees(cli, hyperstack(order), "--compression", compression)


def test_a_part_of_an_imagej_stack_has_the_usual_order(cli):
    written = cli.output(
        "stretch", cli.save(hyperstack("zct")), "-o-", "--range=0,65535", "--pages=2-3"
    )
    (series,) = opened_tiff(written).series
    assert series.axes == "ZCYX"
    assert_same(series.asarray(), planes(24)[[[1, 4], [2, 5]]])


@pytest.mark.parametrize("images", [6, 18])
@pytest.mark.parametrize("planar", [False, True])
def test_samples_that_imagej_declares_as_channels_stay_samples(cli, images, planar):
    frames = noise((6, 5, 7, 3))
    text = f"ImageJ=\nhyperstack=true\nimages={images}\nchannels=3\nslices=1\nframes=6"
    stored = np.moveaxis(frames, -1, 1) if planar else frames
    file = described(text, stored, photometric="rgb", planarconfig=1 + planar)
    assert cli.count(file) == channel_counts(frames.reshape(1, -1, 3))
    (series,) = opened_tiff(cli.equalized_file(file, "tiff", "--color=channels")).series
    assert (series.axes, series.shape) == ("TCYX" if planar else "TYXS", stored.shape)
    assert cli.count(cli.equalized_file(file, "tiff", "--color=channels")) == channel_counts(
        picture(series)
    )


@pytest.mark.parametrize("truncate", [False, True])
def test_three_channels_of_rgb_are_still_channels(cli, truncate):
    file = stack(noise((3, 5, 7, 3)), imagej=True, metadata={"axes": "CYXS"}, truncate=truncate)
    assert len(cli.count(file)) == 9
    assert_agrees(cli, file)


def test_an_imagej_stack_that_ended_early_pools_no_channels(cli):
    file = described("ImageJ=1.54f\nimages=6\nchannels=2\nslices=3\n", planes(5))
    rows = cli.run("stats", cli.save(file), "--pages=1-2", "--format=csv").stdout.splitlines()
    assert len(rows) == 1 + 2


@pytest.mark.parametrize(
    "settings", [{}, {"byteorder": ">"}, {"compression": "zlib"}, {"tile": (16, 16)}]
)
def test_imagejs_signed_samples_are_signed_and_are_written_so(cli, settings):
    values = np.int16([[-32768, -50, 0], [7, 7, 32767]])
    file = described(SIGNED, [(values.astype(int) + 32768).astype(np.uint16)], **settings)
    assert cli.count(file) == channel_counts(values)
    written = opened_tiff(cli.equalized_file(file, "tiff"))
    assert_same(written.asarray(), reference.apply(reference.equalize, values))
    assert written.imagej_metadata == {"ImageJ": "1.54f"}


def test_every_channel_of_a_signed_stack_is_signed(cli):
    text = SIGNED + "images=4\nchannels=2\nslices=2\n"
    file = described(text, planes(4), extratags=[(42113, "s", 0, "3")])
    values = np.moveaxis(planes(2, 2), 1, -1).reshape(1, -1, 2).astype(int) - 32768
    expected = channel_counts(values)
    del expected[0][3 - 32768]
    assert cli.count(file) == expected


@pytest.mark.parametrize(
    "change", [("cf=0", "cf=3"), ("c0=-32768.0", "c0=-1024.0"), ("c1=1.0", "c1=2.0")]
)
def test_another_calibration_changes_no_sample(cli, change):
    assert cli.count(described(SIGNED.replace(*change), planes(1))) == channel_counts(planes(1)[0])


@pytest.mark.parametrize("shape", [(), (3,), (2, 2)])
def test_imagejs_display_lut_is_no_palette_and_stays(cli, shape):
    lut = noise((3, 256), np.uint16)
    file = stack(planes(*shape, dtype=np.uint8), imagej=True, colormap=lut)
    page = assert_agrees(cli, file).pages[0]
    assert page.photometric == tifffile.PHOTOMETRIC.PALETTE
    assert_same(page.colormap, lut)
    assert len(cli.count(cli.equalized_file(file, "tiff", "--compression=jpeg"))) == len(
        cli.count(file)
    )
    deeper = cli.equalized_file(file, "tiff", "--depth=u16")
    assert len(cli.count(deeper)) == len(cli.count(file))
    assert_same(opened_tiff(deeper).pages[0].colormap, lut)
    assert opened_tiff(cli.equalized_file(file, "tiff", "--strip")).pages[0].colormap is None


def test_imagejs_block_follows_the_byte_order_that_lerc_needs(cli):
    notes = {"axes": "ZYX", "Labels": ["one", "twö"], "Info": "scope"}
    file = stack(planes(2, dtype=np.float32), imagej=True, byteorder=">", metadata=notes)
    written = opened_tiff(cli.equalized_file(file, "tiff", "--compression=lerc"))
    assert written.imagej_metadata == opened_tiff(file).imagej_metadata


@pytest.mark.parametrize("truncate", [False, True])
def test_the_whole_pages_of_a_cut_stack_have_all_their_channels(cli, truncate):
    pixels = planes(4, 2)
    file = stack(pixels, imagej=True, metadata={"axes": "ZCYX"}, truncate=truncate)
    file = file[: opened_tiff(file).pages[0].dataoffsets[0] + 5 * pixels[0, 0].nbytes + 9]
    assert cli.error("count", cli.save(file)).endswith("--pages 1-2")
    written = cli.output("stretch", "in", "-o-", "--range=0,65535", "--pages=1-2")
    assert_same(opened_tiff(written).asarray(), pixels[:2])


# ---- OME, and tifffile's own axes


@pytest.mark.parametrize("axes", ["CH", "HC", "TCP", "TRZC", "AZ", "ZE", "TEZ", "CEZ", "TQC"])
def test_wavelengths_are_channels_and_omes_other_extra_dimensions_are_pages(cli, axes):
    file = arrays((planes(*(2, 3, 4, 2)[: len(axes)]), {"axes": axes + "YX"}), ome=True)
    assert "Modulo" in opened_tiff(file).ome_metadata
    assert_agrees(cli, file)


def test_a_part_does_not_keep_an_extra_dimension_that_it_lacks(cli):
    file = arrays((planes(2, 3), {"axes": "CHYX"}), ome=True)
    done = cli.run("stretch", cli.save(file), "-o-", "--range=0,65535", "--pages=2")
    assert "left out" in done.stderr
    assert_same(opened_tiff(done.stdout).asarray(), planes(2, 3)[:, 1])


@pytest.mark.parametrize("axes", ["C", "ZC", "CZ", "TCZ", "ZT"])
@pytest.mark.parametrize("compression", ["none", "deflate"])
def test_tifffiles_axis_of_channels_is_not_pooled(cli, axes, compression):
    file = arrays((planes(*(2, 5, 3)[: len(axes)]), {"axes": axes + "YX"}))
    assert_agrees(cli, file, "--compression", compression)


def test_each_of_tifffiles_arrays_has_its_own_channels(cli):
    file = arrays(*((pixels, {"axes": "CYX"}) for pixels in planes(3, 2)))
    assert cli.count(file) == channel_counts(np.moveaxis(planes(3, 2), 1, -1).reshape(1, -1, 2))


def test_scanimage_interleaves_its_channels(cli):
    file = tiff(*planes(6), software="SI.VERSION_MAJOR = 2020\nSI.hChannels.channelSave = [1;3]\n")
    assert cli.count(file) == channel_counts(np.moveaxis(planes(3, 2), 1, -1).reshape(1, -1, 2))
    assert len(cli.count(cli.equalized_file(file, "tiff"))) == 2


def fluoview(*names):
    axes = [(b"X", 7), (b"Y", 6), *zip(names, (2, 3), strict=True)]
    header = bytes(284) + b"".join(struct.pack("<16si80x", *axis) for axis in axes)
    header += struct.pack("<16xi80x", 1) * 6 + bytes(200)
    tags = [(34361, "B", len(header), header), (34362, "d", 8, [0] * 8)]
    return tiff(*planes(6), extratags=tags, byteorder="<")


@pytest.mark.parametrize("names", [(b"Ch", b"Z"), (b"Time", b"Wavelength"), (b"Z", b"T")])
def test_fluoview_names_its_axes(cli, names):
    (series,) = opened_tiff(fluoview(*names)).series
    assert series.kind == "fluoview"
    assert cli.count(fluoview(*names)) == channel_counts(picture(series))
    expected = reference.apply(reference.equalize, picture(series))
    assert cli.count(cli.equalized_file(fluoview(*names), "tiff")) == channel_counts(expected)


def test_ome_images_of_one_size_count_together_but_not_in_silence(cli):
    file = arrays(*((pixels, {"axes": "CYX"}) for pixels in planes(2, 2)), ome=True)
    assert "several images" in cli.run("count", cli.save(file)).stderr
    written = opened_tiff(cli.equalized_file(file, "tiff", "--scope=page"))
    assert [series.shape for series in written.series] == [(2, 6, 7)] * 2


def test_ome_images_of_other_channels_have_their_own_histograms(cli):
    names = [{"Channel": {"Name": [name]}} for name in ("DAPI", "GFP")]
    written = cli.equalized_file(arrays(*zip(planes(2), names, strict=True), ome=True), "tiff")
    for series, pixels in zip(opened_tiff(written).series, planes(2), strict=True):
        assert_same(series.asarray(), reference.apply(reference.equalize, pixels))


def test_ome_images_of_other_sizes_must_be_chosen(cli):
    file = arrays((noise((20, 20)), {}), (noise((19, 20)), {}), ome=True)
    assert "--pages" in cli.error("count", cli.save(file))
    assert cli.count(file, "--pages=2") == channel_counts(noise((19, 20)))


@pytest.mark.parametrize("name", ["label image", "macro image", "Thumbnail", "overview"])
def test_the_pictures_of_a_converted_slide_are_left_out(cli, name):
    main = (planes(3, 2), {"axes": "ZCYX", "Name": "slide"})
    file = arrays((noise((3, 3), np.uint16), {"Name": name}), main, ome=True)
    assert cli.count(file) == channel_counts(picture(opened_tiff(file).series[1]))
    for options, shape in [([], (3, 2, 6, 7)), (["--pages=2-3"], (2, 2, 6, 7))]:
        (series,) = opened_tiff(cli.equalized_file(file, "tiff", *options)).series
        assert (series.name, series.shape) == ("slide", shape)


def test_a_segmentation_called_label_is_a_page(cli):
    file = arrays((planes(1), {}), (planes(1, dtype=np.uint8), {"Name": "label"}), ome=True)
    assert len(opened_tiff(cli.equalized_file(file, "tiff")).series) == 2


def ome(runs):
    sizes = 'SizeX="7" SizeY="6" SizeC="2" SizeZ="2" SizeT="1" Type="uint16"'
    return f'<OME><Image><Pixels DimensionOrder="XYZCT" {sizes}>{runs}</Pixels></Image></OME>'


@pytest.mark.parametrize(
    "runs",
    [
        "<TiffData/>",
        '<TiffData IFD="2" PlaneCount="2"/><TiffData IFD="0" FirstC="1" PlaneCount="2"/>',
        '<TiffData IFD="3"/><TiffData IFD="0" FirstZ="1" NumPlanes="3"/>',
    ],
)
def test_ome_runs_come_in_any_order(cli, runs):
    assert_agrees(cli, described(ome(runs), planes(4)))


def test_the_files_name_tells_it_from_the_others_of_a_set(cli):
    runs = "".join(
        f'<TiffData IFD="{ifd}" FirstC="{c}" FirstZ="{z}">'
        f'<UUID FileName="{name}">{name}</UUID></TiffData>'
        for ifd, c, z, name in [(0, 0, 0, "in"), (1, 1, 0, "in"), (0, 1, 1, "b"), (1, 0, 1, "b")]
    )
    file = described(ome(runs), planes(2))
    assert cli.count(file) == channel_counts(np.dstack(planes(2)))
    assert len(cli.count(cli.equalized_file(file, "tiff"))) == 2


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        (ome("<TiffData>"), "not well-formed"),
        ('<OME><BinaryOnly MetadataFile="a.companion.ome"/></OME>', "another file"),
    ],
)
def test_planes_that_ome_does_not_explain_must_be_chosen(cli, description, cause):
    message = cli.error("count", cli.save(described(description, planes(4))))
    assert cause in message
    assert "--pages" in message
    assert cli.count(described(description, planes(4)), "--pages=1") == channel_counts(planes(4)[0])
    assert cli.count(described(description, planes(4)[:1])) == channel_counts(planes(4)[0])
