import imagecodecs
import numpy as np
import pytest

from cli.helpers import assert_same, channel_counts, noise, opened, png, scene

GREYS = {
    "raw": b"P5\n3 1\n15\n\0\7\17",
    "plain": b"P2\n3 1\n15\n0 7 15\n",
    "plain without a last line break": b"P2 3 1 15 0 7 15",
    "comments": b"P5#a\n3#b\n#c\n1 #d\n15#e\n\0\7\17",
    "Windows": b"P2\r\n# made here\r\n3\t1\r\n15\r\n0\r\n007 15\r\n",
    "raw from Windows": b"P5\r\n3 1\r\n15\r\n\0\7\17",
    "a line break after the pixels": b"P5 3 1 15 \0\7\17\n",
    "PAM": b"P7\n# a\nHEIGHT 1\nWIDTH 3\nDEPTH 1\nMAXVAL 15\nTUPLTYPE GRAYSCALE\nENDHDR\n\0\7\17",
}


@pytest.mark.parametrize("spelling", GREYS)
def test_every_spelling_counts_as_stored(cli, spelling):
    assert cli.count(GREYS[spelling]) == [{0: 1, 7: 1, 15: 1}]


def test_kept_samples_are_rescaled_from_the_maxval(cli):
    assert_same(cli.equalize(b"P2 2 1 1000 500 500\n"), np.uint16([[32768, 32768]]))


@pytest.mark.parametrize("file", [b"P1 9 1\n1000 0000 1", b"P4 9 1\n\x80\xff"])
def test_in_a_bitmap_one_is_black(cli, file):
    assert cli.count(file) == [{0: 7, 1: 2}]
    assert np.asarray(opened(cli.equalized_file(file, "png"))).tolist() == [[0, *[255] * 7, 0]]
    assert cli.equalized_file(file, "pbm") == b"P4\n9 1\n\x80\x80"


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(("channels", "magic"), [(1, b"P5"), (2, b"P7"), (3, b"P6"), (4, b"P7")])
def test_a_picture_goes_to_netpbm_and_back(cli, dtype, channels, magic):
    source = png(noise((5, 7, channels), dtype))
    expected = cli.equalize(source)
    written = cli.equalized_file(source, "pnm")
    assert written.startswith(magic)
    assert written.endswith(expected.astype(expected.dtype.newbyteorder(">")).tobytes())
    assert (b"_ALPHA" in written) == (magic == b"P7")
    assert cli.count(written, "--transparent=count") == channel_counts(expected)


@pytest.mark.parametrize(("order", "scale"), [("<", b"-2.5"), (">", b"2.5")])
def test_pfm_has_its_bottom_row_first(cli, order, scale):
    file = b"Pf\n1 3\n" + scale + b"\n" + np.array([30, 10, 20], f"{order}f4").tobytes()
    assert_same(cli.equalize(file), np.float32([[0.5], [0], [1]]))
    assert cli.equalized_file(file, "pfm") == b"Pf\n1 3\n-1.0\n" + np.float32([1, 0, 0.5]).tobytes()


@pytest.mark.parametrize("form", ["png", "tiff", "ppm", "pam", "npy", "pfm"])
def test_any_format_to_any_other_looks_the_same(cli, form):
    options = ["--color=channels", "--depth"]
    expected = cli.equalize(scene(), *options, "u16")
    between = cli.equalized_file(scene(), form, *options, "f32" if form == "pfm" else "u16")
    for last in ("png", "tiff"):
        written = cli.equalized_file(between, last, *options, "u16")
        assert_same(imagecodecs.imread(written, codec=last), expected)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"P5 0 1 255 ", "the width is '0'"),
        (b"P5 1 1 65536 aa", "the maxval"),
        (b"P5 1 1 15 \20", "above the maxval"),
        (b"P2 2 1 15 1 16\n", "'16' is not a sample"),
        (b"P2 2 1 15 1 -1\n", "'-1' is not a sample"),
        (b"P2 2 1 255 1 25", "truncated"),
        (b"P2 3 1 255 100 250\n", "truncated"),
        (b"P1 2 1 12", "neither 0 nor 1"),
        (b"P7\nWIDTH 1\nENDHDR\na", "lacks"),
        (b"P5 1 1 255 aP5 1 1 255 ", "truncated"),
        (b"P6 4000000000 4000000000 65535 a", "truncated"),
        (b"Pf 1 1 0 aaaa", "not a scale"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(cli, file, cause):
    assert cause in cli.error("count", cli.save(file))
