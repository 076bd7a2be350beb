"""The package gives what the command gives."""

import dataclasses
import io
import json

import numpy as np
import pytest
import sparsehist
from PIL import Image

from cli.helpers import TYPES
from python.arrays import OPERATIONS, REFERENCE, assert_same, noise, operate


def by_command(cli, name, image, *options, reference=None):
    if name == "match":
        reference = REFERENCE if reference is None else reference
        options = (*options, "--to", cli.save(reference, "reference"))
    return np.load(io.BytesIO(cli.output(name, cli.save(image), "-q", "-o", "-", *options)))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("shape", [(21, 17), (21, 17, 3), (2, 21, 17, 4)], ids=str)
def test_the_defaults_are_the_commands(cli, name, dtype, shape):
    image = noise(dtype, shape)
    result = operate(name, image, channel_axis=-1 if len(shape) > 2 else None)
    assert_same(result, by_command(cli, name, image, "--alpha=none"))


@pytest.mark.parametrize(
    ("name", "keywords", "options"),
    [
        ("equalize", {"color": "luma"}, "--color=luma"),
        ("equalize", {"color": "linked", "depth": np.float32}, "--color=linked --depth=f32"),
        ("equalize", {"channel": [2, 0]}, "--channel=0,2"),
        ("equalize", {"nodata": 40, "depth": "i16"}, "--nodata=40 --depth=i16"),
        ("equalize", {"alpha": True}, "--alpha=last"),
        ("equalize", {"alpha": True, "transparent": "count"}, "--alpha=last --transparent=count"),
        ("equalize", {"batch_axis": 0}, "--scope=page"),
        ("equalize", {"like": "opencv", "alpha": True}, "--like=opencv --alpha=last"),
        ("equalize", {"like": "pillow"}, "--like=pillow"),
        ("equalize", {"like": "skimage", "alpha": True}, "--like=skimage --alpha=last"),
        ("clahe", {"clip": 3.5, "tiles": (2, 5), "bins": 9}, "--clip=3.5 --tiles=2x5 --bins=9"),
        (
            "clahe",
            {"clip": None, "range": "full", "tiles": 3},
            "--clip=none --range=full --tiles=3",
        ),
        ("clahe", {"range": (30, 50), "batch_axis": 0}, "--range=30,50 --scope=page"),
        ("clahe", {"like": "opencv", "clip": 0}, "--like=opencv --clip=0"),
        ("stretch", {"percentiles": (10, 80.5)}, "--percentiles=10,80.5"),
        ("stretch", {"range": (30, 50.5), "color": "value"}, "--range=30,50.5 --color=value"),
        ("stretch", {"channel": 1, "batch_axis": 0}, "--channel=1 --scope=page"),
        ("match", {"color": "linked", "depth": "u8"}, "--color=linked --depth=u8"),
        ("match", {"batch_axis": 0, "nodata": 30}, "--scope=page --nodata=30"),
    ],
)
def test_keywords_mean_what_options_do(cli, name, keywords, options):
    image = noise("u8", (2, 21, 17, 4 if keywords.get("alpha") else 3))
    image[:, :4, :5, -1] = 0
    result = operate(name, image, channel_axis=-1, **keywords)
    assert_same(result, by_command(cli, name, image, *options.split()))


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_mask_chooses_what_is_counted(cli, name):
    image, mask = noise("u16", (2, 21, 17, 3)), noise("f32", (21, 17), 1) - np.float32(0.25)
    mask[0] = np.nan
    expected = by_command(cli, name, image, "--mask", cli.save(mask, "mask"))
    assert_same(operate(name, image, channel_axis=3, mask=mask), expected)


@pytest.mark.parametrize("dtype", ["u8", "f16", "f64"])
@pytest.mark.parametrize("shape", [(21, 17), (21, 17, 3)], ids=str)
def test_match_like_skimage(cli, dtype, shape):
    image, reference = noise(dtype, shape), noise(dtype, shape, 3)[:9]
    axis = -1 if len(shape) > 2 else None
    result = sparsehist.match(image, reference, channel_axis=axis, like="skimage")
    assert_same(result, by_command(cli, "match", image, "--like=skimage", reference=reference))


@pytest.mark.parametrize("name", ["equalize", "stretch", "match"])
@pytest.mark.parametrize("key", ["channels", "value"])
@pytest.mark.parametrize("extension", ["json", "csv"])
def test_a_saved_histogram_gives_the_curve(cli, name, key, extension):
    image, path = noise("f32", (21, 17, 3)), cli.folder / f"h.{extension}"
    image[3, 3] = np.nan
    key = "channels" if name == "match" else key
    sparsehist.histogram(noise("f32", (9, 9, 3), 2), channel_axis=-1, key=key).save(path)
    result = operate(name, image, channel_axis=-1, histogram=sparsehist.load(path), depth="u8")
    assert_same(result, by_command(cli, name, image, "--histogram", path, "--depth=u8"))


@pytest.mark.parametrize("key", ["channels", "luma", "value", "color"])
@pytest.mark.parametrize("format", ["json", "csv", "tsv"])
def test_saved_text_is_the_commands(cli, key, format):
    image, text = noise("u16", (21, 17, 3)), io.StringIO()
    counted = sparsehist.histogram(image, channel_axis=-1, key=key)
    counted.save(text, format)
    theirs = cli.text("count", cli.save(image), "--key", key, "--format", format)
    assert text.getvalue() == theirs.replace('"file": "in"', '"file": null')
    if format == "json":
        assert sparsehist.load(io.StringIO(theirs)) == counted


def test_statistics_and_comparisons(cli):
    a, b = noise("f32", (21, 17)), noise("f32", (21, 17), 1)
    (figures,) = json.loads(cli.output("stats", cli.save(a), "--format=json"))["stats"]
    for name, value in dataclasses.asdict(sparsehist.histogram(a).stats()).items():
        assert value == pytest.approx(figures[name], rel=1e-7), name

    words = "compare", "in", cli.save(b, "b"), "--format=json", "--bins=5"
    (figures,) = json.loads(cli.output(*words))["comparisons"]
    ours = dataclasses.asdict(sparsehist.histogram(a).compare(sparsehist.histogram(b)))
    ours["mutual_information"] = sparsehist.mutual_information(a, b, bins=5)
    assert ours == {name: figures[name] for name in ours}


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "I;16"])
def test_a_pillow_image_is_read_as_its_file_is(cli, mode):
    picture = Image.fromarray(noise("u8", (21, 17, 4)) * 2 - 40)
    picture = Image.fromarray(noise("u16", (21, 17))) if mode == "I;16" else picture
    picture.convert(mode).save(cli.folder / "in.png")
    expected = np.load(io.BytesIO(cli.output("equalize", "in.png", "-o-", "--format=npy", "-q")))
    with Image.open(cli.folder / "in.png") as opened:
        assert_same(sparsehist.equalize(opened), expected)


@pytest.mark.parametrize(("kind", "shape"), [("u8", (9, 7)), ("u16", (9, 7)), ("u8", (9, 7, 3))])
def test_a_colour_key_in_a_pillow_image_is_alpha_as_in_its_file(cli, kind, shape):
    picture = Image.fromarray(noise(kind, shape))
    picture.save(cli.folder / "keyed.png", transparency=picture.getpixel((0, 0)))
    cli.output("equalize", "keyed.png", "-o", "keyed.npy", "--force")
    with Image.open(cli.folder / "keyed.png") as opened:
        assert_same(sparsehist.equalize(opened), np.load(cli.folder / "keyed.npy"))
