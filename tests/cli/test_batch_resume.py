"""One curve for a set, whatever happens between runs or passes; two runs at once; shared pipes."""

import json
import os
import shutil
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from cli.helpers import noise, npy, png, scene, tiff

PARTS = {f"raw/{n}.npy": npy(noise((30, 30), high=50) + np.uint8(50 * n)) for n in range(3)}
SET = ["equalize", "-r", "raw", "--scope=all"]
RESUME = [*SET, "-o", "out", "--skip-existing"]


def lose_stamps(cli):
    """As on a file system without extended attributes."""
    files = cli.tree("out")
    shutil.rmtree(cli.folder / "out")
    cli.plant({f"out/{name}": file for name, file in files.items()})


@pytest.fixture(params=[lambda cli: None, lose_stamps], ids=["as written", "copied"])
def meanwhile(request):
    return request.param


@pytest.mark.parametrize(
    "at_first", [PARTS["raw/2.npy"][:200], None, PARTS["raw/0.npy"]], ids=["cut", "absent", "other"]
)
def test_a_set_that_has_changed_is_not_resumed(cli, meanwhile, at_first):
    cli.plant({name: file for name, file in (PARTS | {"raw/2.npy": at_first}).items() if file})
    cli.run(*RESUME)
    (cli.folder / "out/2.npy").unlink(missing_ok=True)
    meanwhile(cli)
    cli.plant(PARTS)
    before = cli.tree("out")
    for words in RESUME, RESUME[:-1]:
        assert "use --force to write all with one curve" in cli.error(*words)
        assert cli.tree("out") == before
    cli.output(*SET, "-o", "out", "--force")
    cli.output(*SET, "-o", "whole")
    assert cli.tree("out") == cli.tree("whole")


@pytest.mark.parametrize("words", ["equalize", "clahe", "stretch", "match --to raw/1.npy"])
def test_an_unchanged_set_is_resumed_and_its_outputs_are_left_alone(cli, meanwhile, words):
    cli.plant(PARTS | {"raw/broken.png": b"broken"})
    command = [*words.split(), *RESUME[1:], "--format=tiff"]
    cli.run(*command)
    whole = cli.tree("out")
    (cli.folder / "out/1.tiff").unlink()
    meanwhile(cli)
    kept = (cli.folder / "out/0.tiff").stat().st_ino
    assert cli.run(*command).stderr.count("\n") == 1
    assert (cli.tree("out"), len(whole)) == (whole, 3)
    assert (cli.folder / "out/0.tiff").stat().st_ino == kept


@pytest.mark.parametrize("option", ["--scope=file", "--amount=0.5"])
def test_outputs_of_other_options_are_noticed_even_if_none_is_missing(cli, meanwhile, option):
    cli.plant(PARTS)
    cli.output(*RESUME)
    cli.output(*SET, "-o", "out", "--force", option, "--exclude=1.npy")
    meanwhile(cli)
    assert "one curve" in cli.error(*RESUME)


def test_a_file_that_breaks_after_its_output_was_written_stops_the_set(cli):
    cli.plant(PARTS)
    cli.output(*RESUME)
    for name in "12":
        (cli.folder / f"out/{name}.npy").unlink()
    cli.plant({"raw/0.npy": b"broken"})
    done = cli.run(*RESUME)
    assert (done.returncode, "another curve" in done.stderr) == (1, True)
    assert [*cli.tree("out")] == ["0.npy"]


@pytest.mark.parametrize("how", ["rewritten", "replaced"])
def test_a_file_that_changes_between_the_passes_is_not_written(cli, how):
    """The report's pipe fills up before the last file's turn."""
    cli.plant({f"raw/1{n:03}{'x' * 240}.txt": b"" for n in range(400)} | PARTS)
    cli.output(*SET, "-o", "whole")
    last = cli.folder / "raw/2.npy"
    then = last.stat()
    with cli.start(*SET, "-o", "out", "-j1", "--report=-", pipesize=4096) as process:
        assert json.loads(process.stdout.readline())["status"] == "done"
        if how == "replaced":
            last.unlink()
        last.write_bytes(PARTS["raw/0.npy"])
        os.utime(last, ns=(then.st_atime_ns, then.st_mtime_ns))
        errors = process.communicate()[1]
    assert (process.returncode, b"2.npy: the file changed after it" in errors) == (1, True)
    assert cli.tree("out") | {"2.npy": b""} == cli.tree("whole") | {"2.npy": b""}
    assert "2.npy" not in cli.tree("out")


def test_an_output_that_another_run_finishes_first_is_skipped(either_file_system):
    cli = either_file_system
    os.mkfifo(cli.folder / "a.png")
    with cli.start("equalize", "a.png", "-o", "out/", "--skip-existing", "--report=-") as process:
        with (cli.folder / "a.png").open("wb") as pipe:
            cli.plant({"out/a.png": b"theirs"})
            pipe.write(png(scene()))
        report, errors = process.communicate()
    assert (process.returncode, errors, json.loads(report)["status"]) == (0, b"", "skipped")
    assert cli.tree("out") == {"a.png": b"theirs"}


@pytest.mark.parametrize("scope", ["file", "all"])
def test_runs_side_by_side_write_each_file_once(either_file_system, scope):
    cli = either_file_system
    cli.plant({f"raw/{n % 5}/{n}.npy": npy(noise((60, 60), high=20 + n)) for n in range(150)})
    words = ["equalize", "-r", "raw", "--scope", scope, "-j2", "--skip-existing", "--report=-"]
    cli.output(*words, "-o", "whole")
    runs = [cli.start(*words, "-o", "raw/out") for _ in range(3)]
    reports, errors = zip(*(process.communicate() for process in runs), strict=True)
    assert ([process.returncode for process in runs], errors) == ([0] * 3, (b"",) * 3)
    assert b"".join(reports).count(b'"done"') == 150
    assert cli.tree("raw/out") == cli.tree("whole")


@contextmanager
def fifo(cli, content):
    """It gives its bytes once; a second reader would wait for ever."""
    os.mkfifo(cli.folder / "fifo")
    threading.Thread(target=(cli.folder / "fifo").write_bytes, args=[content], daemon=True).start()
    yield "fifo"
    (cli.folder / "fifo").unlink()


@pytest.mark.parametrize("encode", [png, tiff])
@pytest.mark.parametrize(
    "words",
    [
        "count -r raw --mask {}",
        "compare raw/0.npy raw/1.npy --mask {}",
        "compare {} -r raw",
        "clahe -r raw -o out --scope all --mask {}",
        "match -r raw -o out --to {}",
        "match -r raw -o out --to raw/1.npy --reference-mask {}",
    ],
)
def test_a_pipe_serves_every_file_of_a_run(cli, words, encode):
    def result(name, **settings):
        printed = cli.output(*words.format(name).split(), "-j3", "--force", **settings)
        return printed, cli.tree("out")

    content = encode(np.tri(30, dtype=np.uint8) * 200)
    cli.plant(PARTS)
    expected = result(cli.save(content))
    assert result("-", feed=content) == result("/dev/stdin", feed=content) == expected
    with fifo(cli, content) as name:
        assert result(name) == expected


def test_a_large_pipe_or_a_saved_histogram_serves_as_the_first_file_to_compare(cli):
    cli.plant(PARTS)
    large = npy(noise((1100, 1100)))
    for content in large, cli.output("count", cli.save(large), "--format=json"):
        piped = cli.output("compare", "-", *PARTS, feed=content)
        assert piped == cli.output("compare", cli.save(content), *PARTS)
