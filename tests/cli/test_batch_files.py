"""Which files a run takes, and where their outputs go."""

import os

import pytest

from cli.helpers import jpeg, noise, png, scene, tiff

PICTURE = png(scene())
TREE = {
    "raw/b.png": PICTURE,
    "raw/a/1.JPG": jpeg(scene()),
    "raw/a/deep/2.tif": tiff(noise((9, 9))),
    "raw/a/scan.001": png(noise((9, 9))),
}
FOREIGN = {"raw/notes.txt": b"Notes", "raw/empty": b"", "raw/a/._1.JPG": b"\0\5\26\7"}


def test_a_folder_is_mirrored_with_each_files_own_result(cli):
    cli.plant(TREE | FOREIGN)
    os.mkfifo(cli.folder / "raw/pipe.png")
    cli.output("equalize", "-r", "raw/", "-o", "made/ready")
    assert cli.tree("made/ready") == {
        name.removeprefix("raw/"): cli.output("equalize", name, "-o-") for name in TREE
    }


@pytest.mark.parametrize("words", ["clahe", "stretch", "match --to raw/b.png --depth u8"])
def test_every_image_command_takes_many(cli, words):
    cli.plant({"raw/b.png": PICTURE, "raw/c.png": png(scene()[::2] // 2)})
    cli.output(*words.split(), "-r", "raw", "-o", "out")
    assert cli.tree("out") == {
        name: cli.output(*words.split(), f"raw/{name}", "-o-") for name in ("b.png", "c.png")
    }


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("-r raw --format npy", "b.npy a/1.npy a/deep/2.npy a/scan.001.npy"),
        ("raw/b.png raw/a/1.JPG --quality 80", "b.png 1.JPG"),
        ("-r raw/a/deep/ raw/b.png", "deep/2.tif b.png"),
        ("-r raw/a/../a/deep/. raw/b.png --base .", "raw/a/deep/2.tif raw/b.png"),
        ("raw/b.png", "b.png"),
    ],
)
def test_outputs_are_named_by_the_inputs(cli, words, names):
    cli.plant(TREE)
    cli.output("equalize", *words.split(), "-o", "out/")
    assert set(cli.tree("out")) == set(names.split())


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("raw/b.png\nraw/a/1.JPG", []),
        ("\ufeffraw/b.png\r\n\r\n \t\r\n./raw//a/1.JPG\r\n", []),
        ("{0}/raw/b.png\r../{0.name}/raw/a/1.JPG\r", []),
        ("raw/b.png\0\0raw/a/1.JPG\0", ["-0"]),
    ],
)
def test_a_list_is_mirrored_below_the_folder_that_holds_it_all(cli, text, options):
    cli.plant(TREE)
    feed = text.format(cli.folder).encode()
    cli.output("equalize", "--files-from", "-", *options, "-o", "out", feed=feed)
    assert set(cli.tree("out")) == {"b.png", "a/1.JPG"}


def test_a_list_that_cannot_be_meant_is_refused(cli):
    assert "use -0" in cli.error("count", "--files-from", cli.save(b"a\0b\0"), status=2)
    assert "UTF-16" in cli.error("count", "--files-from", cli.save("a".encode("utf-16")), status=2)
    assert cli.error("count", "--files-from", "gone").startswith("gone: cannot open")


def test_any_bytes_in_a_name_survive(cli):
    names = [os.fsdecode(name) for name in (b"\xff\n\x1b[2J.png", b"-", b" =a,b\\.png", b"n" * 255)]
    cli.plant({f"raw/{name}": PICTURE for name in names})
    cli.output("equalize", "-r", "raw", "-o", "out")
    feed = b"".join(os.fsencode(f"raw/{name}\0") for name in names)
    cli.output("equalize", "--files-from=-", "-0", "-o", "listed", feed=feed)
    assert set(cli.tree("out")) == set(cli.tree("listed")) == set(names)
    assert "\x1b" not in cli.text("equalize", "-nr", "raw", "-o", "new")


def test_links_to_files_are_read_and_loops_are_not_entered(cli):
    cli.plant({"raw/a/b.png": PICTURE, "beside.png": PICTURE})
    for link, target in {"a/up": "..", "top": "..", "c.png": "a/b.png", "self": "self"}.items():
        (cli.folder / "raw" / link).symlink_to(target)
    done = cli.run("equalize", "-r", "raw", "-o", "out")
    assert (done.returncode, done.stderr.count("a link to a folder")) == (0, 2)
    assert set(cli.tree("out")) == {"a/b.png", "c.png"}
    (cli.folder / "raw/lost.png").symlink_to("gone")
    assert "raw/lost.png: cannot open" in cli.run("count", "-r", "raw").stderr


@pytest.mark.parametrize("words", ["-r .", "-r b.png out", "--files-from list"])
def test_the_output_folder_is_never_an_input(cli, words):
    cli.plant({"b.png": PICTURE, "out/old.png": PICTURE, "list": b"./b.png\n./out/old.png\n"})
    cli.output("equalize", *words.split(), "-o", "out")
    assert set(cli.tree("out")) == {"b.png", "old.png"}


def test_an_output_that_exists_is_an_error_or_skipped_or_replaced(cli):
    cli.plant({"raw/a.png": PICTURE, "raw/b.png": PICTURE, "out/a.png": b"old"})
    words, result = ["equalize", "-r", "raw", "-o", "out"], cli.equalized_file(PICTURE, "png")
    done = cli.run(*words)
    assert done.returncode == 1
    assert done.stderr == "sparsehist: out/a.png: it exists; use --skip-existing or --force\n"
    cli.output(*words, "--skip-existing")
    assert cli.tree("out") == {"a.png": b"old", "b.png": result}
    cli.output(*words, "--force")
    assert cli.tree("out") == {"a.png": result, "b.png": result}


@pytest.mark.parametrize("words", ["equalize in -o out", "count in in -o out"])
def test_one_output_that_exists_can_be_skipped_too(cli, words):
    cli.plant({"in": PICTURE, "out": b"old"})
    cli.output(*words.split(), "--skip-existing")
    assert cli.files()["out"] == b"old"


def test_inputs_are_replaced_only_by_force_and_only_by_their_own_results(cli):
    files = {"raw/a.png": PICTURE, "raw/raw/a.png": png(noise((9, 9)))}
    cli.plant(files)
    assert "use --force" in cli.error("equalize", "-r", "raw", "-o", "raw/.", status=2)
    assert "this is the input" in cli.error("equalize", "raw/a.png", "-o", "raw", "--skip-existing")
    assert "this is the input" in cli.error("count", "-r", "raw", "--report", "raw/a.png")
    assert "this is the input" in cli.error("stats", "-r", "raw", "--format=csv", "-o", "raw/a.png")
    done = cli.run("equalize", "-r", "raw", "-o", ".", "--force")
    assert done.stderr == "sparsehist: ./raw/a.png: another file of this run is read from there\n"
    assert cli.tree("raw") == {name[4:]: content for name, content in files.items()}
    expected = {name[4:]: cli.output("equalize", name, "-o-") for name in files}
    cli.output("equalize", "-r", "raw", "-o", "raw", "--force")
    assert cli.tree("raw") == expected


def test_no_link_leads_a_write_out_of_the_output_folder(cli):
    cli.plant({"raw/a.png": PICTURE, "raw/sub/b.png": PICTURE, "away/a.png": b"old", "out/x": b""})
    (cli.folder / "out/a.png").symlink_to("../away/a.png")
    (cli.folder / "out/sub").symlink_to("../away")
    done = cli.run("equalize", "-r", "raw", "-o", "out", "--force")
    assert (done.returncode, done.stderr.split(": ")[1]) == (1, "out/sub/b.png")
    assert cli.tree("away") == {"a.png": b"old"}
    assert not (cli.folder / "out/a.png").is_symlink()


def test_two_inputs_with_one_output_name_are_both_named(cli):
    cli.plant({"raw/a.png": PICTURE, "raw/a.tif": PICTURE})
    message = cli.error("equalize", "-r", "raw", "-o", "out", "--format=png", status=2)
    assert message == "raw/a.tif: it and raw/a.png would both be written as a.png"


def test_a_dry_run_says_what_would_happen_and_touches_nothing(cli):
    cli.plant({"raw/a.png": PICTURE, "raw/b/c.png": PICTURE, "raw/n.txt": b"n", "out/a.png": b""})
    before = cli.tree(".")
    words = ["equalize", "-nr", "raw", "-o", "out", "--report=report", "--scope=all"]
    assert cli.text(*words, "--skip-existing").splitlines() == [
        "skip   raw/a.png -> out/a.png",
        "write  raw/b/c.png -> out/b/c.png",
        "ignore raw/n.txt",
    ]
    assert cli.run(*words).returncode == 1
    assert cli.text("count", "-n", "raw/a.png", "-o", "h.csv") == "read   raw/a.png\n"
    assert (cli.tree("."), (cli.folder / "out/b").exists()) == (before, False)


def test_an_empty_folder_is_said_to_be(cli):
    cli.plant({"raw/n.txt": b"n"})
    done = cli.run("equalize", "-r", "raw", "-o", "out")
    assert (done.returncode, done.stderr) == (0, "sparsehist: found nothing to work on\n")
    assert cli.error("stats", "-r", "raw", "--scope=all") == "found nothing to count"


def test_a_new_folder_named_like_an_image_needs_a_slash(cli):
    cli.plant({"a.png": png(scene()), "b.png": png(scene())})
    words = ["equalize", "a.png", "b.png", "-o"]
    assert "end the name with /" in cli.error(*words, "two.png", status=2)
    cli.output(*words, "two.png/")
    assert (cli.folder / "two.png/b.png").exists()
