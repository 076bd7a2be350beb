"""A file cut at any length is an error, or gives all that the whole file gives."""

import json

import pytest

from fuzz import seeds


def outcomes(cli, file, *command):
    """The report on each length of `file`, from 0 to the whole. One run takes them all."""
    cli.plant({f"cut/{size:05}.tif": file[:size] for size in range(len(file) + 1)})
    done = cli.run(*command, "-r", "cut", "--report=report")
    assert done.returncode == 1
    report = [json.loads(line) for line in (cli.folder / "report").read_text().splitlines()]
    assert len(report) == len(file) + 1
    assert report[-1]["status"] == "done"
    assert {line["status"] for line in report} == {"done", "failed"}
    return report, done.stdout


FILES = {
    f"{form} {number}": file
    for form, files in seeds.IMAGES.items()
    for number, file in enumerate(files())
}


@pytest.mark.parametrize("name", FILES)
def test_an_image(cli, name):
    report, _ = outcomes(cli, FILES[name], "equalize", "-o", "out")
    written = cli.tree("out")
    assert len(written) == sum(line["status"] == "done" for line in report)
    # A stack with one directory, cut after its first plane, is a file that tools also write.
    warned = [line for line in report if "more planes than the 1" in str(line.get("warnings"))]
    assert len(warned) == (FILES[name] == seeds.ONE_DIRECTORY)
    for line in warned:
        del written[line["output"].removeprefix("out/")]
    assert len(set(written.values())) == 1


def test_a_histogram_in_json(program_in, command):
    for file in seeds.histograms(command, ["json"]):
        _, printed = outcomes(program_in(), file, "count", "--format=json")
        without_line_end, whole = (json.loads(line) | {"file": ""} for line in printed.splitlines())
        assert without_line_end == whole
