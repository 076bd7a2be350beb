"""Public PNG and JPEG files, against the counts that other decoders give for them."""

import csv
import hashlib
import re
from collections import Counter

import imagecodecs
import numpy as np
import pytest

from cli.helpers import assert_same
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
    written = cli.output(
        "equalize", path, "-o-", "--format", form, "--color=channels", *EVERY_PIXEL
    )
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
        assert "not supported" in cli.error("count", path)
        return
    counts = check_count(cli, path, row)
    is_jpeg = path.suffix.lower() == ".jpg"
    if is_jpeg:
        check_equalize(cli, path, row, counts, "jpeg")
    if not (is_jpeg and row["channels"] == "4"):
        check_equalize(cli, path, row, counts, "png")


@pytest.mark.parametrize("folder", ["png", "jpeg", "real"])
def test_every_png_and_jpeg_counts_and_equalizes_exactly(cli, corpus, folder):
    with (corpus / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    rows = [row for row in rows if re.fullmatch(rf"(?i){folder}/.*[.](png|jpg)", row["path"])]
    assert rows
    failures = {}
    for row in rows:
        try:
            check(cli, corpus / row["path"], row)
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
