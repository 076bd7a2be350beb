"""Nothing is left behind or damaged, whatever goes wrong."""

import os
import resource
import signal
import stat
import subprocess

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
