"""Text about many files, and one histogram for them all."""

import csv
import io
import json
import os
import shutil
import subprocess

import numpy as np
import pytest

from cli.helpers import assert_same, noise, npy, png, scene, tiff
from support.manual import snippets

PARTS = [scene()[:20] // 2, scene()[20:31], scene()[31:] + 60]


def plant_parts(cli, parts=PARTS):
    cli.plant({f"raw/{index}.npy": npy(part) for index, part in enumerate(parts)})


def joined(cli, folder):
    return np.concatenate([np.load(io.BytesIO(file)) for file in cli.tree(folder).values()])


@pytest.mark.parametrize(
    "words",
    ["equalize", "equalize --color luma", "stretch", "match --to r", "equalize --like pillow"],
)
def test_scope_all_treats_the_files_as_one_image(each_device, words):
    cli = each_device
    plant_parts(cli), cli.save(noise((9, 9)), "r")
    cli.output(*words.split(), "-r", "raw", "-o", "out", "--scope=all", "-j3")
    operation, *options = words.split()
    assert_same(joined(cli, "out"), cli.result(operation, np.concatenate(PARTS), *options))


def test_nan_in_one_file_reserves_a_value_in_all(cli):
    parts = [np.float32([[1, 2]]), np.float32([[3, np.nan]])]
    plant_parts(cli, parts)
    cli.output("equalize", "-qr", "raw", "-o", "out", "--scope=all", "--depth=u8")
    assert joined(cli, "out").tolist() == [[1, 128], [255, 0]]


def test_each_file_keeps_its_own_nodata_under_one_curve(cli):
    for nodata in range(20):
        pixels = np.uint8([[nodata, 100, 200]])
        cli.plant({f"raw/{nodata:02}.tif": tiff(pixels, extratags=[(42113, "s", 0, str(nodata))])})
    cli.output("equalize", "-qr", "raw", "-o", "out", "--scope=all", "--format=npy")
    assert joined(cli, "out").tolist() == [[n, int(n == 0), 255] for n in range(20)]


def test_clahe_shares_the_range_as_pages_do(cli):
    pages = np.stack([noise((20, 30, 1), high=99), noise((20, 30, 1), high=50) + 20])
    plant_parts(cli, pages)
    cli.output("clahe", "-r", "raw", "-o", "out", "--scope=all")
    assert_same(joined(cli, "out"), np.concatenate(cli.result("clahe", pages)))


def test_stats_of_a_set_are_those_of_all_its_pixels(cli):
    plant_parts(cli)
    got = json.loads(cli.output("stats", "-r", "raw", "--scope=all", "--format=json"))["stats"]
    pixels = np.concatenate(PARTS).reshape(-1, 3)
    assert [row["mean"] for row in got] == pytest.approx(pixels.mean(0))
    assert [row["stddev"] for row in got] == pytest.approx(pixels.std(0))
    table = cli.text("stats", "-r", "raw", "--scope=all", "--format=table")
    assert table.startswith("In all: 3 files, RGB, u8\n")


def test_the_classes_of_masks_add_up_whatever_their_palettes(cli):
    clear = b"\0\0\0\1tRNS\0\x40\xe6\xd8\x66"
    first = png(np.uint8([[0, 1, 1]]), depth=2, palette=noise((2, 3)), chunks=clear)
    cli.plant({"m/a.png": first, "m/b.png": png(np.uint8([[1, 7]]), palette=noise((9, 3)))})
    text = cli.text("count", "-r", "m", "--key=index", "--scope=all", "--transparent=count")
    assert text == "value,count\n0,1\n1,3\n7,1\n"


@pytest.mark.parametrize("words", ["equalize -o out", "stats", "count --key value"])
@pytest.mark.parametrize(
    ("odd", "kind"),
    [
        (png(scene().astype(np.uint16)), "RGB, u16"),
        (png(scene()[..., 0]), "gray, u8"),
        (b"P6 1 1 99 abc", "RGB, u8 up to 99"),
    ],
)
def test_a_mixed_set_names_the_two_files_and_writes_nothing(cli, words, odd, kind):
    cli.plant({f"raw/{n:02}.png": odd if n > 6 else png(scene()) for n in range(30)})
    done = cli.run(*words.split(), "-r", "raw", "--scope=all", "-j4")
    assert (done.returncode, done.stdout, cli.tree("out")) == (1, b"", {})
    assert done.stderr.startswith(
        f"sparsehist: raw/07.png: this is {kind}, but raw/00.png is RGB, u8;"
    )
    assert done.stderr.count("\n") == 1


def test_a_broken_file_is_named_once_and_left_out_of_the_set(cli):
    plant_parts(cli)
    cli.plant({"raw/00.png": png(noise((99, 99), np.uint16))[:-99]})
    done = cli.run("equalize", "-r", "raw", "-o", "out", "--scope=all")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    whole = np.concatenate(PARTS)
    assert_same(joined(cli, "out"), cli.equalize(whole))
    done = cli.run("count", "-r", "raw", "--scope=all")
    assert (done.returncode, done.stdout) == (1, cli.output("count", cli.save(whole)))


def rows(text):
    return list(csv.reader(io.StringIO(text)))


def test_csv_of_many_files_has_one_heading(cli):
    cli.plant(
        {"=a": npy(np.uint8([5])), "b": npy(np.float32([0.5])), "c": npy(np.uint8([[[1, 2]]]))}
    )
    assert cli.text("count", "=a", "b") == "file,page,value,count\n./=a,1,5,1\nb,1,0.5,1\n"
    assert cli.text("count", "b", "c").split() == [
        "file,page,channel,value,count",
        *("b,1,0,0.5,1", "c,1,0,1,1", "c,1,1,2,1"),
    ]
    assert cli.text("count", "b", "b", "--distinct") == "file,page,distinct\nb,1,1\nb,1,1\n"
    assert [row[:3] for row in rows(cli.text("stats", "c", "b"))] == [
        ["file", "page", "channel"],
        *(["c", "1", "0"], ["c", "1", "1"], ["b", "1", "0"]),
    ]
    done = cli.run("count", "b", "c", "--key=color")
    assert (done.returncode, done.stdout) == (1, b"file,page,gray,count\nb,1,0.5,1\n")
    assert "c: it needs other columns than b" in done.stderr


@pytest.mark.parametrize("form", ["json", "table"])
def test_other_formats_list_the_files_one_after_the_other(cli, form):
    plant_parts(cli)
    each = [cli.text("count", f"raw/{index}.npy", "--format", form) for index in range(3)]
    assert cli.text("count", "-r", "raw", "--format", form) == ("\n" * (form == "table")).join(each)


@pytest.mark.parametrize("form", ["json", "csv"])
def test_the_histograms_of_many_files_merge_to_the_sets(cli, form):
    plant_parts(cli)
    cli.plant({"saved/notes.txt": b"Notes"})
    cli.output("count", "-r", "raw", "-o", f"saved/each.{form}")
    assert cli.text("merge", "-r", "saved") == cli.text("count", "-r", "raw", "--scope=all")


def test_merge_names_every_bad_file_and_writes_no_partial_sum(cli):
    cli.plant({"a": b"1,1\n", "b": b"1,-1\n", "c": b"1,x\n"})
    done = cli.run("merge", "b", "a", "c", "-o", "sum.csv")
    assert (done.returncode, done.stderr.count("\n"), "sum.csv" in cli.files()) == (1, 2, False)


def test_compare_takes_the_first_file_against_each_other(cli):
    plant_parts(cli)
    got = rows(cli.text("compare", "raw/1.npy", "-r", "raw", "--key=luma", "--max-memory=1M"))
    assert got[0][:3] == ["file", "channel", "ks"]
    assert got[1:] == [
        [name, *rows(cli.text("compare", "raw/1.npy", name, "--key=luma"))[1]]
        for name in ("raw/0.npy", "raw/1.npy", "raw/2.npy")
    ]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_the_manuals_recipe_for_a_cluster_gives_the_bytes_of_scope_all(cli, dtype):
    if not shutil.which("parallel"):
        pytest.skip("GNU parallel is not installed")
    cli.plant({f"raw/{n % 4}/{n}.png": png(scene().astype(dtype) + 9 * n) for n in range(9)})
    recipe = snippets("docs/batch.md", "sh")[-1]
    path = f"{cli.path.parent}:{os.environ['PATH']}"
    environment = cli.environment | {"PATH": path, "HOME": str(cli.folder)}
    subprocess.run(["bash", "-ec", recipe], cwd=cli.folder, env=environment, check=True)
    cli.output("equalize", "-r", "raw", "-o", "whole", "--scope=all")
    assert cli.tree("ready") == cli.tree("whole")
    assert len(cli.tree("ready")) == 9
