"""Under a limit on files or memory, many threads finish what one does."""

import os
import resource
import zlib
from functools import partial

import numpy as np
import pytest

from cli.helpers import noise, npy, png, tiff
from support.sanitizers import is_sanitized

WORDS = ["equalize", "-r", "raw", "-o", "out", "--force"]


def under(kind, limit):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (limit, limit))}


@pytest.mark.parametrize(("limit", "inherited"), [(9, 0), (40, 0), (100, 90)])
def test_few_descriptors(cli, limit, inherited):
    cli.plant({f"raw/{n}.npy": npy(noise((200, 200), high=20 + n)) for n in range(64)})
    mask = cli.save(noise((200, 200)))

    def prepare():
        for number in range(3, 3 + inherited):
            os.dup2(0, number)
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

    cli.output(*WORDS, "--mask", mask, "-j32", preexec_fn=prepare, close_fds=False)
    assert len(cli.tree("out")) == 64


FILES = {
    "floats": lambda: npy(np.random.default_rng(1).random((700, 700), np.float32)),
    "png": lambda: png(noise((1000, 1000, 3), np.uint16), compress=partial(zlib.compress, level=0)),
    "tiff": lambda: tiff(noise((3000, 3000)), tile=(256, 256)),
}


@pytest.mark.parametrize(
    ("form", "kind"),
    [*((form, resource.RLIMIT_AS) for form in FILES), ("tiff", resource.RLIMIT_DATA)],
)
def test_little_address_space(cli, form, kind):
    if is_sanitized(cli.path):
        pytest.skip("a sanitizer needs far more address space")
    cli.plant({"raw/0": FILES[form]()})
    limit = 32 << 20
    while cli.run(*WORDS, "-j1", **under(kind, limit)).returncode != 0:
        limit += limit // 2
        assert limit < 1 << 30
    for n in range(1, 6):
        os.link(cli.folder / "raw/0", cli.folder / f"raw/{n}")
    expected = cli.tree("out")["0"]
    for room in limit + (4 << 20), 2 * limit, 400 << 20:
        cli.output(*WORDS, "-j32", **under(kind, room))
        assert list(cli.tree("out").values()) == [expected] * 6


def test_a_codec_that_takes_much_for_each_thread(cli):
    if is_sanitized(cli.path):
        pytest.skip("a sanitizer needs far more address space")
    name = cli.save(np.zeros((2000, 2000), np.uint8))
    words = ["equalize", name, "-o-", "--format=tiff", "--compression=lzma"]
    limit = under(resource.RLIMIT_AS, 220 << 20)
    assert cli.output(*words, "-j32", **limit) == cli.output(*words, "-j1", **limit)
