"""CSV, TSV and JSON, which scripts depend on."""

import json
import os
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cli.helpers import noise, png, value_counts

RGB = np.uint8([[(1, 2, 3), (1, 5, 3)]])


@pytest.mark.parametrize(
    ("content", "options", "text"),
    [
        (np.int16([9, -7, -7]), "", "value,count\n-7,2\n9,1\n"),
        (np.int16([9, -7, -7]), "--format tsv", "value\tcount\n-7\t2\n9\t1\n"),
        (np.float32([np.nan]), "", "value,count\n"),
        (RGB, "", "channel,value,count\n0,1,2\n1,2,1\n1,5,1\n2,3,2\n"),
        (RGB, "--channel 1", "value,count\n2,1\n5,1\n"),
        (RGB, "--channel 0,2", "channel,value,count\n0,1,2\n2,3,2\n"),
        (RGB, "--key value", "value,count\n3,1\n5,1\n"),
        (RGB, "--key color", "red,green,blue,count\n1,2,3,1\n1,5,3,1\n"),
        (RGB, "--key color --channel 0,2", "red,blue,count\n1,3,2\n"),
        (png(np.uint8([[(1, 2)]])), "--key color", "gray,alpha,count\n1,2,1\n"),
        (np.uint8([[(1, 2)]]), "--key color", "c0,c1,count\n1,2,1\n"),
        (RGB, "--top 1", "channel,value,count\n0,1,2\n1,2,1\n2,3,2\n"),
        (RGB, "--distinct", "1\n2\n1\n"),
        (RGB, "--distinct --key color", "2\n"),
        (RGB, "--distinct --key color --format table", "2\n"),
        (np.uint64([2**64 - 1]), "", "value,count\n18446744073709551615,1\n"),
        (np.int64([-(2**63)]), "", "value,count\n-9223372036854775808,1\n"),
    ],
)
def test_columns_and_rows_are_as_documented(cli, content, options, text):
    assert cli.text("count", cli.save(content), *options.split()) == text


def test_json_describes_itself(cli):
    name = cli.save(png(np.uint16([[7, 7, 7, 9, 0]])), "a.png")
    assert cli.text("count", name, "--format", "json", "--nodata", 0) == (
        '{"format": "sparsehist", "version": 1, "file": "a.png", "type": "u16", "key": "channels", '
        '"histograms": [{"channel": 0, "total": 4, "skipped": 1, "values": [7, 9], '
        '"counts": [3, 1]}]}\n'
    )


def test_json_says_when_it_is_not_the_whole_histogram(cli):
    def listing(*options):
        return json.loads(cli.text("count", cli.save(RGB), "--format=json", *options))

    assert listing("--top", 1)["top"] == 1
    assert listing("--key=color", "--channel=0,2")["channels"] == [0, 2]
    assert listing("--distinct", "--channel", 1)["histograms"] == [
        {"channel": 1, "total": 2, "skipped": 0, "distinct": 2}
    ]


def test_json_has_strings_for_infinities(cli):
    text = cli.text("count", cli.save(np.float32([np.inf, -0.0, 0, -np.inf])), "--format=json")
    assert '"values": ["-inf", 0, "inf"], "counts": [1, 2, 1]' in text


@pytest.mark.parametrize(
    ("name", "options", "start"),
    [
        ("h.json", [], "{"),
        ("h.TSV", [], "value\t"),
        ("h", [], "value,"),
        ("h.json", ["--format", "csv"], "value,"),
    ],
)
def test_the_extension_chooses_the_format_unless_one_is_named(cli, name, options, start):
    assert cli.text("count", cli.save(noise(5)), "-o", name, *options) == ""
    assert (cli.folder / name).read_text().startswith(start)


@given(samples=st.lists(st.integers(-9, 9), max_size=60), top=st.integers(1, 22))
def test_top_goes_by_count_then_by_value(shared_cli, samples, top):
    ranked = sorted(value_counts(np.int8(samples)).items(), key=lambda row: (-row[1], row[0]))
    [got] = shared_cli.count(np.int8(samples), "--top", top)
    assert list(got.items()) == ranked[:top]


def test_a_long_listing_loses_no_row(cli):
    pixels = noise((150, 150, 4), np.uint16)
    expected = value_counts(pixels.reshape(-1, 4))
    assert cli.count(pixels, "--key", "color") == [expected]
    rows = cli.text("count", "in", "--key", "color").splitlines()[1:]
    assert rows == [",".join(map(str, [*color, count])) for color, count in expected.items()]


def hard_floats(dtype):
    """Random bits, and the powers of two and of ten with their neighbours."""
    info, bits = np.finfo(dtype), np.dtype(f"u{np.dtype(dtype).itemsize}")
    with np.errstate(all="ignore"):
        twos = np.ldexp(1.0, np.arange(info.minexp - info.nmant, info.maxexp))
        tens = [float(f"{digit}e{power}") for digit in (1, 5, 9) for power in range(-324, 309)]
        round_ones = np.concatenate([twos, tens, np.arange(5000) / 8]).astype(dtype).view(bits)
    random = np.arange(2**16).astype(bits) if dtype == np.float16 else noise(40_000, bits)
    values = np.concatenate([random, round_ones - 1, round_ones, round_ones + 1]).view(dtype)
    return np.unique(values[np.isfinite(values)])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_floats_print_with_the_fewest_digits_that_read_back(cli, dtype):
    values = hard_floats(dtype)
    rows = cli.text("count", cli.save(values)).splitlines()[1:]
    printed = [Decimal(row.split(",")[0]) for row in rows]
    assert printed == [Decimal(np.format_float_scientific(value, unique=True)) for value in values]


def test_floats_use_an_exponent_only_where_it_reads_better(cli):
    texts = "-inf -1.5 0 5e-324 1.5e-05 0.0001 0.1 100 1234.5 1000000000000000 1e+16 inf"
    rows = cli.text("count", cli.save(np.float64(texts.split()))).splitlines()[1:]
    assert rows == [f"{text},1" for text in texts.split()]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("é 日本 🙂".encode(), "é 日本 🙂"),
        (b'a"b\\c', 'a"b\\c'),
        (b"\x1b[2J\n\t\x7f", r"\x1b[2J\x0a\x09\x7f"),
        ("\x9b\u202e".encode(), r"\xc2\x9b\xe2\x80\xae"),
        (b"\xff\xc0\xaf\xed\xa0\x80\xe2", r"\xff\xc0\xaf\xed\xa0\x80\xe2"),
        (b"%s%n", "%s%n"),
    ],
)
def test_any_file_name_stays_text(cli, name, shown):
    assert cli.error("count", name) == f"{shown}: cannot open: No such file or directory"
    cli.save(RGB, os.fsdecode(name))
    assert cli.text("count", name, "--format=table").startswith(f"{shown}: 2 x 1")
    listing = cli.text("count", name, "--format=json")
    assert json.loads(listing)["file"] == name.decode(errors="replace")
    assert listing.rstrip("\n").isprintable()
