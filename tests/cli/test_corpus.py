"""Public files, against the counts that other decoders give for them."""

import csv
import hashlib
import re
from collections import Counter

import imagecodecs
import numpy as np
import pytest

from cli.helpers import assert_same, opened_tiff, tiff_pixels
from support import reference

EVERY_PIXEL = ["--transparent", "count", "--nodata", "none"]


def check_count(cli, path, row):
    header, _, text = cli.text("count", path, "--channel", 0, *EVERY_PIXEL).partition("\n")
    assert header == "value,count"
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == row["sha"]
    if not re.search("alpha|RGBA|tRNS", row["note"]):
        colours = cli.text("count", path, "--key", "color", "--distinct", *EVERY_PIXEL)
        assert colours.strip() == row["colours"]
    return [int(count) for _, count in csv.reader(text.splitlines())]


def equalized(counts, white):
    levels, above, span = Counter(), -counts[0], sum(counts[1:])
    for count in counts:
        above += count
        levels[(2 * above * white + span) // (2 * span)] += count
    return levels


def check_equalize(cli, path, row, counts, form):
    as_stored = ["--linear"] if "linear light" in row["note"] else []
    options = ["--format", form, "--color=channels", *as_stored, *EVERY_PIXEL]
    written = cli.output("equalize", path, "-o-", *options)
    pixels = np.atleast_3d(imagecodecs.imread(written, codec=form))
    assert pixels.shape[:2] == (int(row["height"]), int(row["width"]))
    assert pixels.dtype == (np.uint16 if row["type"] == "u16" else np.uint8)
    if "tRNS" not in row["note"]:
        assert pixels.shape[2] == int(row["channels"])
    if form == "png" and row["channels"] in ("2", "4"):
        assert_same(pixels[..., -1], imagecodecs.imread(path)[..., -1])
    if form == "png" and len(counts) > 1:
        levels = {v: n for v, n in enumerate(np.bincount(pixels[..., 0].ravel()).tolist()) if n}
        assert levels == equalized(counts, np.iinfo(pixels.dtype).max)


def check(cli, path, row):
    if row["count"] == "-" or "refusal acceptable" in row["note"]:
        done = cli.run("count", path)
        if done.returncode or row["count"] == "-":
            assert re.search("not supported|needs a build with libjpeg-turbo 3", done.stderr)
        else:
            check_count(cli, path, row)
        return
    counts = check_count(cli, path, row)
    is_jpeg = path.suffix.lower() == ".jpg"
    if is_jpeg:
        check_equalize(cli, path, row, counts, "jpeg")
    if not (is_jpeg and row["channels"] == "4"):
        check_equalize(cli, path, row, counts, "png")


def check_deep_file(cli, path, row):
    """A TIFF or PNM file counts right, and its copy as TIFF holds the reference's histogram."""
    if "logluv" in row["note"]:
        assert "not supported" in cli.error("count", path)
        return
    written = cli.output(
        "equalize", path, "-o-", "--format=tif", "--color=channels", "-q", *EVERY_PIXEL
    )
    pages = [page for page in opened_tiff(written).pages if not page.subfiletype]
    assert len(pages) == int(row["pages"]) - ("unflagged" in row["note"])  # which is a level
    if row["count"] == "-":
        return
    text = cli.text("count", path, "--channel", 0, "-q", *EVERY_PIXEL).partition("\n")[2]
    counts = [int(count) for _, count in csv.reader(text.splitlines())]
    assert (sum(counts), len(counts)) == (int(row["count"]), int(row["distinct"]))
    assert row["sha"] in ("-", hashlib.sha256(text.encode()).hexdigest()[:16])
    if len(counts) > 1 and row["type"][0] == "u" and "ExtraSamples 1" not in row["note"]:
        first = [np.atleast_3d(tiff_pixels(written, page.index))[..., 0].ravel() for page in pages]
        values, found = np.unique(np.concatenate(first), return_counts=True)
        levels = dict(zip(values.tolist(), found.tolist(), strict=True))
        assert levels == equalized(counts, np.iinfo(values.dtype).max)


@pytest.mark.parametrize("folder", ["png", "jpeg", "tiff", "pnm", "real"])
def test_every_file_counts_and_equalizes_exactly(cli, corpus, folder):
    with (corpus / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    rows = [row for row in rows if row["path"].startswith(f"{folder}/")]
    assert rows
    failures = {}
    for row in rows:
        try:
            is_picture = row["path"].lower().endswith((".png", ".jpg"))
            (check if is_picture else check_deep_file)(cli, corpus / row["path"], row)
        except AssertionError as error:
            failures[row["path"]] = str(error)
    assert failures == {}


def test_a_dim_micrograph_equals_the_reference(cli, corpus):
    path = corpus / "real/cellprof-0_1_N_R.png"
    cli.output("equalize", path, "-o", "out.png")
    expected = reference.apply(reference.equalize, imagecodecs.imread(path))
    assert_same(imagecodecs.imread(cli.folder / "out.png"), expected)


def test_a_photograph_has_its_known_number_of_colours(cli, corpus):
    rows = cli.text("count", corpus / "real/kodak-20.png", "--key", "color").splitlines()[1:]
    assert len(rows) == 24_470
