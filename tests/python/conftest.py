"""Puts the package that scripts/test has built on the path, here and in child processes."""

import os
import sys
from pathlib import Path

import pytest

from cli.helpers import Program

REPOSITORY = Path(__file__).resolve().parents[2]
SITE = Path(os.environ.get("SPARSEHIST_BUILD", REPOSITORY / "build")).resolve() / "site"

sys.path.insert(0, str(SITE))
os.environ["PYTHONPATH"] = os.pathsep.join([str(SITE), str(REPOSITORY / "tests")])


@pytest.fixture(scope="module")
def cli(command, tmp_path_factory):
    return Program(command, tmp_path_factory.mktemp("python"))
