"""What `meson install` gives works from any folder."""

import os
import re

import pytest

from support.command_help import command_names, completions, options_in_help, output

COMPLETION = "share/bash-completion/completions/sparsehist"


@pytest.fixture(scope="module")
def prefix(build, command, tmp_path_factory):
    """Not the prefix that it was built for."""
    if "libasan" in output("ldd", command):
        pytest.skip("a program without AddressSanitizer cannot load a library that has it")
    stage = tmp_path_factory.mktemp("stage")
    output("meson", "install", "-C", build, "--no-rebuild", "--destdir", stage)
    return next(stage.rglob("bin/sparsehist")).parents[1]


def test_the_command_runs_and_nothing_points_into_the_build(prefix, build, samples, tmp_path):
    output(
        prefix / "bin/sparsehist", "equalize", samples / "dim-cells.png", "-o", tmp_path / "a.tif"
    )
    assert (tmp_path / "a.tif").read_bytes().startswith(b"II*")
    library = next(prefix.rglob("libsparsehist.so"))
    assert "soname: [libsparsehist.so.1]" in output("readelf", "-d", library)
    for binary in (library, prefix / "bin/sparsehist"):
        assert str(build) not in output("readelf", "-d", binary)


def test_the_example_builds_with_pkg_config(prefix, samples, tmp_path):
    description = next(prefix.rglob("sparsehist.pc"))
    flags = output(
        "pkg-config", f"--define-variable=prefix={prefix}", "--cflags", "--libs", description
    )
    output("cc", samples / "equalize.c", "-o", tmp_path / "example", *flags.split())
    environment = {**os.environ, "LD_LIBRARY_PATH": str(description.parents[1])}
    assert output(tmp_path / "example", env=environment).startswith("0: 2\n10923: 1\n")


def test_the_man_page_has_every_command_and_option(prefix, command):
    page = (prefix / "share/man/man1/sparsehist.1").read_text().replace("\\-", "-")
    names = command_names(command)
    assert re.findall(r"^\.SS sparsehist (\w+)", page, re.M) == names
    in_help = set().union(*(options_in_help(command, name) for name in names))
    assert set(re.findall(r"(--[a-z-]+)\\fR", page)) == in_help


def test_bash_completes_each_commands_own_options(prefix, command):
    for name in command_names(command):
        assert completions(prefix / COMPLETION, name) == [name]
        assert set(completions(prefix / COMPLETION, name, "--")) == set(
            options_in_help(command, name)
        )


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["st"], "stats stretch"),
        (["-v", "equalize", "a.png", "--color", "l"], "luma linked"),
        (["match", "--color", "="], "channels linked"),
        (["count", "--device", "=", "c"], "cpu cuda"),
        (["equalize", "--format", "t"], "tiff"),
        (["equalize", "-o", ""], ""),
        (["clahe", "--clip", ""], ""),
        (["equalize", "c"], ""),
    ],
)
def test_bash_completes_choices_and_leaves_files_to_itself(prefix, words, expected):
    assert completions(prefix / COMPLETION, *words) == expected.split()
