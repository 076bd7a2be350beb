"""How the GPU benchmark handles its Python peers and a full device, on the interpreter."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

UNIQUE = Path(__file__).resolve().parents[2] / "bench/gpu/unique.py"
TINY_LOG_KEYS = "9"
EXIT_SKIP = 77

CUPY_ON_NUMPY = """
from types import SimpleNamespace as Names
from numpy import asarray, asarray as asnumpy, unique
__version__ = "0.0"
cuda = Names(Device=lambda: Names(synchronize=lambda: None))
get_default_memory_pool = lambda: Names(free_all_blocks=lambda: None)
"""

LOSES_A_KEY = """
import numpy
unique = lambda keys, return_counts: numpy.unique(keys[1:], return_counts=return_counts)
"""


@pytest.fixture
def bench(build, interpreted_module):
    def bench(*options, **settings):
        result = subprocess.run(
            [build / "bench/gpu/gpu-bench-interpreted", "--tiny", *options],
            env=os.environ | {"SPARSEHIST_CUDA_MODULE": str(interpreted_module)} | settings,
            capture_output=True,
            text=True,
        )
        if result.returncode == EXIT_SKIP:
            pytest.skip(result.stderr)
        return result

    return bench


def times_of(cupy, folder):
    (folder / "cupy.py").write_text(cupy)
    (folder / "torch.py").write_text("raise ImportError")
    times = folder / "peers.txt"
    environment = os.environ | {"PYTHONPATH": str(folder)}
    times.write_bytes(
        subprocess.check_output([sys.executable, UNIQUE, TINY_LOG_KEYS], env=environment)
    )
    return times


def test_python_and_the_benchmark_count_the_same_keys(bench, tmp_path):
    result = bench("--only", "wide", "--peers", times_of(CUPY_ON_NUMPY, tmp_path))
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("| cupy.unique 0.0 |") == 2
    assert "tuned over torch.unique | 1.50 | - | not measured |" in result.stdout


def test_a_wrong_result_fails_and_gets_no_time(bench, tmp_path):
    result = bench("--only", "wide", "--peers", times_of(CUPY_ON_NUMPY + LOSES_A_KEY, tmp_path))
    assert result.returncode == 1
    assert result.stdout.count("| cupy.unique 0.0 | **DIFFERS** | - | - | - |") == 2


def test_what_does_not_fit_on_the_gpu_is_skipped(bench):
    result = bench("--only", "narrow", SPARSEHIST_PTX_MEMORY="200000")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "16 bits in u16 | cub::DeviceHistogram | no room |" in result.stdout
