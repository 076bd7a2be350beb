"""The report of kernel lines never executed, on a program whose gaps are known."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
REPORT = HERE.parents[2] / "scripts/kernel_coverage.py"
PARTS = {"branch", "call", "kernel"}
EXIT_SKIP = 77


def lines_that_need(part):
    lines = (HERE / "partly_run.cu").read_text().splitlines()
    return {number for number, line in enumerate(lines, 1) if f"needs {part}" in line}


def report(records):
    result = subprocess.run([sys.executable, REPORT, records, HERE], capture_output=True, text=True)
    if result.returncode == EXIT_SKIP:
        pytest.skip(result.stdout)
    return result


@pytest.fixture
def run(build, interpreted_module, tmp_path):
    def run(*parts):
        program = build / "tests/ptx/selftest/ptx-partly-run"
        environment = os.environ | {"SPARSEHIST_PTX_COVERAGE": str(tmp_path)}
        subprocess.run([program, ",".join(parts)], env=environment, check=True)

    return run


@pytest.mark.parametrize("left_out", sorted(PARTS))
def test_exactly_the_lines_left_out_are_reported(run, tmp_path, left_out):
    run(*PARTS - {left_out})
    result = report(tmp_path)
    reported = {int(number) for number in re.findall(r"partly_run\.cu:(\d+):", result.stdout)}
    assert (result.returncode, reported) == (1, lines_that_need(left_out))


def test_processes_add_up(run, tmp_path):
    for part in PARTS:
        run(part)
    assert report(tmp_path).returncode == 0


def test_no_records_do_not_pass_for_full_coverage(tmp_path):
    result = report(tmp_path)
    assert result.returncode == 1
    assert "no record" in result.stderr
