"""The options, the GEGL properties and the header's constants are those in the recorded lists."""

import re

from promises.lists import FOLDER, assert_listed
from support.command_help import command_names, completions, options_in_help


def test_the_options_and_their_choices(command, build):
    completion = build / "cli/manual/sparsehist"
    lines = []
    for name in command_names(command):
        for option, short in options_in_help(command, name).items():
            lines += [f"{name} {option} {short}".strip()]
            lines += [f"{name} {option}={v}" for v in completions(completion, name, option, "")]
    assert_listed("options.txt", lines)


def test_the_gegl_properties(gegl, build):
    assert_listed("gegl.txt", gegl(program=build / "tests/plugin/list-properties").splitlines())


def test_the_constants_of_the_header():
    """abidiff does not see the flags, which no function names."""
    header = (FOLDER.parents[1] / "core/include/sparsehist.h").read_text()
    assert_listed("constants.txt", re.findall(r"^    (SPARSEHIST_\w+ = [^,]+),", header, re.M))
