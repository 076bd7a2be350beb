import numpy as np
import pytest

from cli.helpers import jpeg, noise, png, scene

FILES = {
    "RGB PNG": png(scene()),
    "16-bit RGBA PNG": png(noise((12, 20, 4), np.uint16, high=3) * 20000),
    "JPEG": jpeg(scene()),
    "float NPY": np.where(noise((20, 30)) < 20, np.nan, noise((20, 30)) / 7).astype(np.float32),
}


@pytest.mark.parametrize("algorithm", ["auto", "paper"])
@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("job", ["count --key color", "equalize -o -"])
def test_cuda_runs_the_whole_chain_and_equals_the_cpu(with_cuda, job, file, algorithm):
    words = [*job.split(), with_cuda.save(FILES[file])]
    on_cuda = with_cuda.run(*words, "--device", "cuda", "--algorithm", algorithm, "-v")
    assert on_cuda.returncode == 0, on_cuda.stderr
    assert "device cuda:0" in on_cuda.stderr
    assert ("algorithm paper" in on_cuda.stderr) == (algorithm == "paper")
    assert on_cuda.stdout == with_cuda.output(*words, "--device", "cpu")


@pytest.mark.parametrize("choice", ["--device=cuda", "--device=cuda:0", "--algorithm=paper"])
@pytest.mark.parametrize("job", ["count in", "equalize in -o out.png", "devices"])
def test_without_cuda_nothing_is_done_and_the_reason_is_given(cli, job, choice):
    cli.save(png(scene()))
    assert "absent.module" in cli.error(*job.split(), choice, status=3)


def test_a_gpu_that_does_not_exist_is_not_replaced_by_another(with_cuda):
    name = with_cuda.save(png(scene()))
    assert "99" in with_cuda.error("count", name, "--device", "cuda:99", status=3)


def test_devices_says_why_cuda_is_absent(cli):
    cpu, cuda = cli.varied(SPARSEHIST_CPU="portable").text("devices", "-j1").splitlines()
    assert cpu == "cpu     1 thread, portable kernels"
    assert cuda.startswith("cuda    not available: ")
    assert "absent.module" in cuda


def test_devices_lists_the_gpu(with_cuda):
    gpu = with_cuda.text("devices").splitlines()[1]
    assert gpu.startswith("cuda:0  ")
    assert "compute capability" in gpu


@pytest.mark.parametrize(("asked", "ran"), [("auto", "table"), ("sparse", "sort")])
def test_verbose_says_what_ran_and_times_each_stage(cli, asked, ran):
    name = cli.save(png(noise((300, 300))))
    done = cli.varied(SPARSEHIST_CPU="portable").run(
        "equalize", name, "-o", "out.png", "-vj1", "--algorithm", asked
    )
    assert (done.returncode, done.stdout) == (0, b"")
    assert f"device cpu, algorithm {ran}, CPU kernels portable, threads 1" in done.stderr
    for stage in ("read", "count", "curve", "apply", "write", "total"):
        assert f" {stage} " in done.stderr.splitlines()[-1]
