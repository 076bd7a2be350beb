"""The chart for people."""

import numpy as np
import pytest

from cli.helpers import noise, png, scene


def table(cli, content, *options):
    return cli.text("count", cli.save(content), "--format", "table", *options)


def bar_rows(text):
    return [line.replace(",", "").split() for line in text.splitlines() if "%" in line]


def test_few_values_get_a_line_each(cli):
    assert table(cli, np.uint16([0] + [7] * 3000 + [500] * 999 + [501]), "--nodata", 0) == (
        "in: 4001 x 1, gray, u16\n"
        "\n"
        "gray: 3 distinct, 4,000 counted, 1 left out\n"
        "  value  count   share\n"
        f"      7  3,000   75.0%  {'█' * 55}\n"
        f"    500    999   25.0%  {'█' * 18}▎\n"
        "    501      1   <0.1%  ▏\n"
    )


@pytest.mark.parametrize(
    "samples",
    [
        noise(5000),
        noise(5000, np.uint64),
        noise(5000, np.uint64).view(np.int64),
        np.uint64(2**64 - 1) - np.arange(40, dtype=np.uint64),
        np.float64([-np.inf, -1.7e308, *range(40), 1.7e308, np.inf]),
        np.arange(40) * 5e-324,
    ],
)
def test_many_values_become_ranges_whose_counts_are_exact(cli, samples):
    text = table(cli, samples)
    rows = bar_rows(text)
    assert 5 <= len(rows) <= 34
    assert sum(int(row[2]) for row in rows) == samples.size
    for low, high, count, *_ in rows:
        inside = (samples >= samples.dtype.type(low)) & (samples <= samples.dtype.type(high))
        assert int(count) == inside.sum()
    assert "--format csv lists every value" in text


def test_many_colours_show_the_most_common_and_say_so(cli):
    text = table(cli, scene(), "--key", "color")
    ranked = cli.text("count", "in", "--key", "color", "--top", 32).splitlines()[1:]
    assert [",".join(row[:4]) for row in bar_rows(text)] == ranked
    assert "the top 32" in text


def test_top_is_never_abridged(cli):
    assert len(bar_rows(table(cli, noise(5000), "--top", 100))) == 100


def test_an_image_with_no_valid_sample_has_no_bars(cli):
    assert table(cli, np.float32([np.nan])).endswith("gray: 0 distinct, 0 counted, 1 left out\n")


def test_a_terminal_gets_the_chart_in_colour_and_a_pipe_gets_csv(cli):
    name = cli.save(png(scene()))
    assert "\x1b[31m█" in cli.on_terminal("count", name)[1]
    assert cli.text("count", name).startswith("channel,value,count\n")
    assert "\x1b" not in cli.text("count", name, "--format", "table")


@pytest.mark.parametrize("setting", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_the_chart_fits_the_terminal_and_colour_can_be_refused(cli, setting):
    status, shown = cli.varied(**setting).on_terminal("count", cli.save(scene()), columns=52)
    assert status == 0
    assert max(map(len, shown.splitlines())) == 51
    assert "\x1b" not in shown
