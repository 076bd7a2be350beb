"""Masks for stacks with channels, and channels that a stack's directories do not show."""

import numpy as np
import pytest

from cli.helpers import channel_counts, noise, stack, value_counts

PIXELS = noise((3, 2, 16, 16), np.uint16, 99)
AXES = {"metadata": {"axes": "ZCYX"}}
STACK = stack(PIXELS, **AXES)


def test_a_mask_with_a_page_for_each_channel_is_told_what_it_lacks(cli):
    message = cli.error("count", cli.save(STACK), "--mask", cli.save(stack(PIXELS > 50), "m"))
    assert "6 pages, and the image 3 of 2 channels" in message
    assert "axes" in message


@pytest.mark.parametrize("imagej", [False, True])
def test_the_channels_of_a_mask_must_agree_or_be_chosen(cli, imagej):
    def mask(marks):
        return "--mask=" + cli.save(stack(marks.astype(np.uint8), imagej=imagej, **AXES), "m")

    marks = PIXELS > 50
    assert "channels differ" in cli.error("count", cli.save(STACK), mask(marks))
    assert cli.count(STACK, mask(marks), "--channel=1") == [value_counts(PIXELS[:, 1][marks[:, 1]])]
    assert cli.count(STACK, mask(marks[:, [0, 0]])) == [
        value_counts(PIXELS[:, channel][marks[:, 0]]) for channel in (0, 1)
    ]


@pytest.mark.parametrize(
    ("axes", "shape"), [("YXC", (16, 16, 5)), ("ZYXC", (2, 16, 16, 6)), ("CX", (2, 16))]
)
def test_channels_within_a_directorys_width_or_height_are_refused(cli, axes, shape):
    file = stack(noise(shape), metadata={"axes": axes})
    assert "width or height" in cli.error("count", cli.save(file))


@pytest.mark.parametrize(("axes", "planar"), [("YXC", "contig"), ("CYX", "separate")])
def test_channels_that_are_samples_are_read(cli, axes, planar):
    pixels = noise((16, 16, 5))
    stored = np.moveaxis(pixels, -1, axes.index("C"))
    file = stack(stored, planarconfig=planar, photometric="minisblack", metadata={"axes": axes})
    assert cli.count(file) == channel_counts(pixels)
