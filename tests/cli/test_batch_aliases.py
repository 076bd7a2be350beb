"""One file under two names, and outputs that stand where something else is read or written."""

import json
import os

import numpy as np
import pytest

from cli.helpers import noise, png, tiff

RAW = {f"raw/{name}.png": png(noise((9, 9)) // (i + 1)) for i, name in enumerate(["a/0", "b/1"])}
PICTURE = RAW["raw/a/0.png"]


@pytest.mark.parametrize("words", ["--base . -o out", "-o raw/out"])
def test_a_pattern_that_matches_earlier_outputs_resumes_to_the_same_bytes(cli, words):
    def run():
        matches = sorted(path.relative_to(cli.folder) for path in cli.folder.rglob("*.png"))
        cli.output("equalize", *matches, *words.split(), "--scope=all", "--skip-existing")
        return cli.tree(".")

    cli.plant(RAW)
    whole = run()
    (cli.folder / max(whole.keys() - RAW.keys())).unlink()
    assert run() == whole


def test_a_list_and_a_base_may_reach_the_tree_through_a_link(cli):
    cli.plant(RAW)
    (cli.folder / "home").symlink_to(".")
    for outputs in [], ["out/a/0.png"]:
        names = "\n".join(f"{cli.folder}/home/{name}" for name in [*RAW, *outputs])
        cli.output("equalize", "--files-from=-", "-oout", "--skip-existing", feed=names.encode())
        assert [*cli.tree("out")] == ["a/0.png", "b/1.png"]
    cli.output("equalize", "-r", "raw", "--base", cli.folder / "home", "-o", "based")
    assert [*cli.tree("based")] == [*RAW]


def test_a_missing_entry_of_a_list_does_not_move_the_outputs(cli):
    cli.plant(RAW)
    done = cli.run("equalize", "--files-from=-", "-oout", feed="\n".join(["path", *RAW]).encode())
    assert (done.returncode, [*cli.tree("out")]) == (1, ["a/0.png", "b/1.png"])


@pytest.mark.parametrize(
    "words", ["equalize --mask", "match --to", "match --to raw/a.png --reference-mask"]
)
def test_force_replaces_no_mask_or_reference_in_the_middle_of_a_run(cli, words):
    mask = png(np.tri(9, dtype=np.uint8))
    cli.plant({f"raw/{name}.png": PICTURE for name in "amz"} | {"out/m.png": mask})
    done = cli.run(*words.split(), "out/m.png", "-r", "raw", "-o", "out", "--force", "-j1")
    assert (done.returncode, "is read from there" in done.stderr) == (1, True)
    out = cli.tree("out")
    assert (out["m.png"], out["a.png"]) == (mask, out["z.png"])


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_in_place_no_image_is_changed_twice_through_a_link(cli, link):
    cli.plant({"x.png": PICTURE, "raw/keep": b""})
    link(cli.folder / "x.png", cli.folder / "raw/a.png")
    (cli.folder / "raw/b.png").symlink_to("a.png")
    done = cli.run("clahe", "-r", "raw", "-o", "raw", "--force", "-j1")
    assert (done.returncode, "a.png: another file of this run" in done.stderr) == (1, True)
    assert cli.tree("raw")["b.png"] == cli.output("clahe", "x.png", "-o-")


@pytest.mark.parametrize("option", ["--force", "--skip-existing"])
def test_a_sum_among_its_parts_is_not_added_to_them(cli, option):
    cli.plant({"h/0.json": cli.output("count", cli.save(PICTURE), "--format=json")})
    cli.output("merge", "-r", "h", "-o", "h/all.json")
    assert "merged too" in cli.error("merge", "-r", "h", "-o", "h/all.json", option, status=2)


@pytest.mark.parametrize(
    "words",
    [
        "stats -o s.csv --report ./s.csv",
        "stats -o s.csv --report link",
        "equalize -o out --skip-existing --report raw/../out/a/0.png",
    ],
)
def test_the_report_cannot_take_the_place_of_a_result(cli, words):
    cli.plant(RAW | {"s.csv": b"kept"})
    (cli.folder / "link").symlink_to("s.csv")
    assert "one place" in cli.error(*words.split(), "-r", "raw", status=2)


@pytest.mark.parametrize("words", ["equalize -o out", "stats -o s.csv"])
def test_the_report_names_the_file_that_stopped_a_set(cli, words):
    cli.plant(RAW | {"raw/c.png": png(noise((9, 9), np.uint16))})
    done = cli.run(*words.split(), "-r", "raw", "--scope=all", "--report=-")
    last = json.loads(done.stdout.splitlines()[-1])
    assert (last["file"], last["status"], "one kind" in last["error"]) == (
        "raw/c.png",
        "failed",
        True,
    )


def test_a_file_in_the_place_of_a_folder_is_foreseen(cli):
    cli.plant({"raw/x.png/deep/0.png": PICTURE, "raw/x.tif": tiff(noise((9, 9))), "out/x.png": b""})
    words = ["equalize", "-r", "raw", "-o", "out", "-n"]
    assert "needs the folder x.png" in cli.error(*words, "--format=png", status=2)
    done = cli.run(*words)
    assert (done.returncode, "where it needs a folder" in done.stderr) == (1, True)


def test_folders_that_overlap_count_each_file_once(cli):
    cli.plant(RAW)
    words = ["count", "-r", "--scope=all", "--format=csv"]
    assert cli.output(*words, "raw", "./raw/a", *RAW) == cli.output(*words, "raw")
