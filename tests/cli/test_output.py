"""Nothing is left behind or damaged, whatever goes wrong."""

import os
import resource
import signal
import stat
import struct
import subprocess
import tempfile

import pytest

from cli.helpers import noise, npy, png, scene

PICTURE = png(scene())
OLD = b"the old result"
needs_full_device = pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="no /dev/full")


def expected(cli):
    return cli.equalized_file(PICTURE, "png")


def test_an_old_output_is_replaced_and_keeps_its_permissions(either_file_system):
    cli = either_file_system
    (cli.folder / cli.save(OLD, "out.png")).chmod(0o640)
    cli.output("equalize", cli.save(PICTURE), "-o", "out.png")
    assert cli.files() == {"in": PICTURE, "out.png": expected(cli)}
    assert stat.S_IMODE((cli.folder / "out.png").stat().st_mode) == 0o640


def test_a_new_output_follows_the_umask_and_may_have_the_longest_name(either_file_system):
    name = "n" * 251 + ".png"
    either_file_system.output("equalize", either_file_system.save(PICTURE), "-o", name, umask=0o007)
    assert stat.S_IMODE((either_file_system.folder / name).stat().st_mode) == 0o660


@pytest.mark.parametrize("job", ["equalize", "count"])
@pytest.mark.parametrize("output", ["in", "./in", "soft", "hard"])
def test_the_input_is_not_replaced_under_any_name(cli, job, output):
    source = cli.folder / cli.save(PICTURE)
    (cli.folder / "soft").symlink_to("in")
    (cli.folder / "hard").hardlink_to(source)
    assert "--force" in cli.error(job, "in", "-o", output)
    with source.open("rb") as redirected:
        assert "--force" in cli.error(job, "-", "-o", output, stdin=redirected)


def test_force_replaces_the_input(cli):
    result = expected(cli)
    cli.output("equalize", "in", "-o", "in", "--force")
    assert cli.files() == {"in": result}


@pytest.mark.parametrize("limit", [20, 20_000])
@pytest.mark.parametrize(
    "job",
    ["equalize png", "equalize jpg", "equalize npy", "equalize tif", "equalize ppm", "count csv"],
)
def test_a_disk_that_fills_up_leaves_the_old_output(either_file_system, job, limit):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    cli = either_file_system
    command, extension = job.split()
    name, out = cli.save(noise((150, 150, 3))), cli.save(OLD, f"out.{extension}")
    options = ["--key", "color"] if command == "count" else []
    message = cli.error(command, name, "-o", out, *options, preexec_fn=limit_file_size)
    assert message == f"{out}: cannot write: File too large"


@needs_full_device
@pytest.mark.parametrize(
    "words",
    [
        "count in",
        "count in --key color --format json",
        "count in --format table",
        "equalize in -o -",
        "equalize in -o - --format tiff",
        "equalize in -o - --format pfm --depth f32",
        "devices",
        "--help",
        "--version",
    ],
)
def test_a_write_error_on_standard_output_counts(cli, words):
    cli.save(noise((150, 150, 3)))
    full = os.open("/dev/full", os.O_WRONLY)
    message = cli.error(*words.split(), stdout=full)
    os.close(full)
    assert message == "standard output: cannot write: No space left on device"


def test_a_closed_standard_output_is_an_error(cli):
    message = cli.error("count", cli.save(PICTURE), preexec_fn=lambda: os.close(1))
    assert message.startswith("standard output: cannot write")


def test_a_reader_that_leaves_early_ends_the_command_quietly(cli):
    with cli.start("count", cli.save(noise((300, 300, 3))), "--key", "color") as process:
        assert process.stdout.readline() == b"red,green,blue,count\n"
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (-signal.SIGPIPE, b"")


@pytest.mark.parametrize("form", ["png", "tiff", "npy"])
def test_an_image_that_its_reader_leaves_is_a_write_error(cli, form):
    with cli.start("equalize", cli.save(noise((300, 300, 3))), "-o-", "--format", form) as process:
        process.stdout.close()
        assert process.wait() == 1
        assert process.stderr.read() == b"sparsehist: standard output: cannot write: Broken pipe\n"


def test_sync_reaches_the_disk_before_the_name_and_the_name_after(cli, build):
    spied = cli.preloading(build / "tests/cli/trace-sync.so")
    assert spied.run("equalize", cli.save(PICTURE), "-o", "out.png").stderr == "link\n"
    done = spied.run("equalize", "in", "-o", "out.png", "--sync")
    assert (done.returncode, done.stderr) == (0, "sync file\nlink\nrename\nsync folder\n")
    assert cli.output("equalize", "in", "-o-", "--sync") == expected(cli)


def test_an_image_is_on_the_disk_before_it_replaces_its_only_copy(cli, build):
    spied = cli.preloading(build / "tests/cli/trace-sync.so")
    assert spied.run("equalize", cli.save(PICTURE), "-o", "in", "--force").stderr.startswith(
        "sync file"
    )
    assert "sync" not in spied.run("equalize", "in", "-o", cli.save(OLD, "out"), "--force").stderr


def test_a_sync_that_fails_leaves_the_old_output(cli, build):
    failing = cli.preloading(build / "tests/cli/trace-sync.so").varied(FAIL_SYNC=1)
    message = failing.error("equalize", cli.save(PICTURE), "-o", cli.save(OLD, "out.png"), "--sync")
    assert message == "out.png: cannot write: Input/output error"


def test_the_mask_is_not_replaced(cli):
    mask = cli.save(png(noise((40, 56))), "mask.png")
    assert "--force" in cli.error("equalize", cli.save(PICTURE), "--mask", mask, "-o", mask)


def start_and_stall(cli):
    """Returns once the command has begun its output and waits for the rest of its input."""
    process = cli.start("equalize", "-", "-o", cli.save(OLD, "out.npy"))
    process.stdin.write(npy(noise((2000, 2000)))[:-1])  # far more than a pipe holds
    process.stdin.flush()
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_old_output_and_nothing_else(either_file_system, number):
    with start_and_stall(either_file_system) as process:
        if "no-tmpfile" in either_file_system.environment.get("LD_PRELOAD", ""):
            assert len(either_file_system.files()) == 2
        process.send_signal(number)
        assert process.wait() == -number
    assert either_file_system.files() == {"out.npy": OLD}


def test_even_sigkill_leaves_nothing(cli):
    try:
        os.close(os.open(cli.folder, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        pytest.skip("this file system has no unnamed files")
    with start_and_stall(cli) as process:
        process.kill()
    assert cli.files() == {"out.npy": OLD}


@pytest.mark.parametrize("exists", [True, False])
def test_a_symbolic_link_is_followed_not_replaced(cli, exists):
    (cli.folder / "sub").mkdir()
    (cli.folder / "sub/link.png").symlink_to("../target")
    if exists:
        cli.save(OLD, "target")
    cli.output("equalize", cli.save(PICTURE), "-o", "sub/link.png")
    assert (cli.folder / "sub/link.png").is_symlink()
    assert (cli.folder / "target").read_bytes() == expected(cli)


@pytest.mark.parametrize("form", ["png", "tiff"])
def test_a_fifo_is_written_not_replaced(cli, form):
    os.mkfifo(cli.folder / "fifo")
    with cli.start("equalize", cli.save(PICTURE), "-o", "fifo", "--format", form) as process:
        received = subprocess.check_output(["cat", cli.folder / "fifo"], timeout=60)
    assert (process.returncode, received) == (0, cli.equalized_file(PICTURE, form))
    assert (cli.folder / "fifo").is_fifo()


def test_dev_stdout_appends_where_the_shell_appends(cli):
    log = cli.folder / cli.save(b"before\n", "log")
    with log.open("ab") as appended:
        cli.output("count", cli.save(noise(1)), "--distinct", "-o", "/dev/stdout", stdout=appended)
    assert log.read_text() == "before\n1\n"


@pytest.mark.parametrize(
    ("output", "cause"),
    [("nowhere/out.png", "No such file or directory"), ("in/out.png", "Not a directory")],
)
def test_an_impossible_output_is_named(cli, output, cause):
    message = cli.error("equalize", cli.save(PICTURE), "-o", output)
    assert message == f"{output}: cannot write: {cause}"


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to any file")
def test_a_read_only_output_is_not_replaced(cli):
    (cli.folder / cli.save(OLD, "out.png")).chmod(0o444)
    assert "Permission denied" in cli.error("equalize", cli.save(PICTURE), "-o", "out.png")


def test_an_image_is_not_poured_into_the_terminal(cli):
    status, shown = cli.on_terminal("equalize", cli.save(PICTURE), "-o", "-")
    assert status == 2
    assert "terminal" in shown


@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "/proc/{pid}/fd/{}", "link"])
@pytest.mark.parametrize("opener", [tempfile.TemporaryFile, tempfile.NamedTemporaryFile])
def test_an_output_named_by_its_descriptor_reaches_it(cli, name, opener):
    result = cli.equalized_file(PICTURE, "tiff")
    with opener(dir=cli.folder) as file:
        (cli.folder / "link").symlink_to(f"/dev/fd/{file.fileno()}")
        names = set(cli.folder.iterdir())
        output = name.format(file.fileno(), pid=os.getpid())
        cli.output("equalize", "in", "-o", output, "--format=tiff", pass_fds=[file.fileno()])
        file.seek(0)
        assert (file.read(), set(cli.folder.iterdir())) == (result, names)


@pytest.mark.parametrize(("option", "start"), [("-o", "value,count"), ("--report", '{"file"')])
def test_text_is_appended_to_a_descriptor_that_appends(cli, option, start):
    log = cli.folder / cli.save(b"before\n", "log")
    with log.open("ab") as file:
        number = file.fileno()
        cli.output("count", cli.save(noise(1)), option, f"/dev/fd/{number}", pass_fds=[number])
    assert log.read_text().startswith(f"before\n{start}")


def test_a_descriptor_that_is_not_for_writing_is_refused(cli):
    cli.save(PICTURE)
    assert "cannot write" in cli.error("equalize", "in", "-o", "/dev/fd/3", "--force")
    with (cli.folder / "in").open("r+b") as file:
        words = ["equalize", "in", "-o", f"/dev/fd/{file.fileno()}", "--force"]
        assert "only by its name" in cli.error(*words, pass_fds=[file.fileno()])


def access_list(user):
    """The owner and that user may write, and the group nothing, although the mode says 660."""
    entries = [(1, 6, -1), (2, 6, user), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


@pytest.mark.parametrize("words", ["in.png -o out/in.png", "in.png -o out/ --force"])
@pytest.mark.parametrize("has_list", [True, False])
def test_a_replaced_file_keeps_its_attributes(either_file_system, words, has_list):
    cli = either_file_system
    cli.plant({"in.png": PICTURE, "out/in.png": OLD})
    path = cli.folder / "out/in.png"
    kept = {"user.xdg.tags": b"holiday"}
    kept |= {"system.posix_acl_access": access_list(1234)} if has_list else {}
    try:
        for name, value in (kept | {"user.checksum.md5": b"stale"}).items():
            os.setxattr(path, name, value)
        os.setxattr(path.parent, "system.posix_acl_default", access_list(4321))
    except OSError:
        pytest.skip("this file system has no access lists or user attributes")
    if os.geteuid() == 0:
        os.chown(path, 77, 88)
    before = path.stat()
    cli.output("equalize", *words.split())
    after = path.stat()
    names = [name for name in os.listxattr(path) if not name.startswith("security.")]
    assert {name: os.getxattr(path, name) for name in names} == kept
    for field in "st_mode", "st_uid", "st_gid":
        assert getattr(after, field) == getattr(before, field)
    assert path.read_bytes() == expected(cli)


@pytest.mark.parametrize("force", [[], ["--force"]])
@pytest.mark.parametrize(
    ("name", "content"),
    [("a.png", PICTURE), ("a", PICTURE), ("a", b"GIF89a"), ("a.nef", b"x"), ("a.png", b"cut")],
    ids=["png", "unnamed", "gif", "raw", "damaged"],
)
@pytest.mark.parametrize("words", ["equalize -o out/ --report", "stats --format csv -o"])
def test_text_never_replaces_an_image(cli, words, name, content, force):
    cli.plant({name: content, "b.png": PICTURE, "c.png": PICTURE})
    message = cli.error(*words.split(), name, "b.png", "c.png", *force)
    assert f"is the name after {words.split()[-1]} missing?" in message


@pytest.mark.parametrize("force", [[], ["--force"]])
def test_the_first_match_of_a_pattern_is_not_taken_for_the_output(cli, force):
    cli.plant({"a.png": PICTURE, "b.png": PICTURE, "c.png": PICTURE})
    assert "put -o after" in cli.error("equalize", "-o", "a.png", "b.png", *force, status=2)
    assert "folder" in cli.error("equalize", "-o", "a.png", "b.png", "c.png", *force, status=2)


@pytest.mark.parametrize(
    "words", ["b.png -o a.png", "--output=a.png b.png", "-o a.png -q b.png", "-o c.png b.png"]
)
def test_an_output_that_no_pattern_can_have_given_is_replaced(cli, words):
    cli.plant({"a.png": PICTURE, "b.png": PICTURE, "c.png": PICTURE})
    cli.output("equalize", *words.split())
    assert expected(cli) in cli.files().values()


@pytest.mark.parametrize(
    "words", ["--report -n", "--exclude --dry-run", "--report --skip-existing"]
)
def test_an_option_is_not_taken_for_a_forgotten_name(cli, words):
    in_place = ["equalize", cli.save(PICTURE), "-o", "in", "--force"]
    assert "needs a value" in cli.error(*in_place, *words.split(), status=2)
