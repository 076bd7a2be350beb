import pytest

from cli.helpers import Program


@pytest.fixture(scope="session")
def program_in(command, tmp_path_factory):
    """Makes a Program in a fresh folder, where CUDA is absent even on a machine with a GPU."""
    return lambda: Program(command, tmp_path_factory.mktemp("cli")).varied(
        SPARSEHIST_CUDA_MODULE=command.parent / "absent.module"
    )


@pytest.fixture
def cli(program_in):
    return program_in()


@pytest.fixture(scope="module")
def shared_cli(program_in):
    """For property tests, whose examples share one folder."""
    return program_in()


@pytest.fixture
def with_cuda(cli, interpreted_module):
    return cli.varied(SPARSEHIST_CUDA_MODULE=interpreted_module)


@pytest.fixture(params=["cpu", "cpu-sparse", "cuda", "cuda-paper"])
def each_device(request, cli):
    device, _, algorithm = request.param.partition("-")
    program = request.getfixturevalue("with_cuda") if device == "cuda" else cli
    return program.varied("--device", device, "--algorithm", algorithm or "auto")


@pytest.fixture(params=["with O_TMPFILE", "without O_TMPFILE"])
def either_file_system(request, cli, build):
    """As on a file system with O_TMPFILE, and as on one without."""
    if request.param == "with O_TMPFILE":
        return cli
    return cli.preloading(build / "tests/cli/no-tmpfile.so")
