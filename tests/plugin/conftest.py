"""Runs the real gegl program with the operations that were just built."""

import os
import re
import shutil
import subprocess

import pytest


def output_of(*arguments):
    return subprocess.run(arguments, check=True, capture_output=True, text=True).stdout


def sanitizer_environment(module):
    """A program that was built without ASan can load a module that has it only if preloaded."""
    runtime = re.search(r"libasan\S* => (\S+)", output_of("ldd", module))
    if not runtime:
        return {}
    # gegl has leaks of its own, so it is test_rendering.c that looks for ours.
    return {"LD_PRELOAD": runtime[1], "LSAN_OPTIONS": "detect_leaks=0"}


@pytest.fixture(scope="session")
def gegl_module(build):
    module = build / "plugin/sparsehist-gegl.so"
    if not module.exists():
        pytest.skip("the GEGL operations were not built")
    if not shutil.which("gegl"):
        pytest.skip("the gegl program is not installed")
    return module


@pytest.fixture(scope="session")
def gegl(gegl_module, tmp_path_factory):
    """gegl(*arguments, **environment) runs the program, and returns all that it printed."""
    system_modules = output_of("pkg-config", "--variable=pluginsdir", "gegl-0.4").strip()
    base = {
        "PATH": os.environ["PATH"],
        "HOME": tmp_path_factory.mktemp("home"),
        "GEGL_PATH": f"{system_modules}:{gegl_module.parent}",
        "GEGL_SWAP": "RAM",
        "BABL_INHIBIT_CACHE": "1",  # loading it takes most of a short run
        **{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")},
        **sanitizer_environment(gegl_module),
    }

    def run(*arguments, program="gegl", **environment):
        result = subprocess.run(
            [program, *arguments],
            env={name: value for name, value in (base | environment).items() if value is not None},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",  # gegl --info prints a pointer as if it were text
            timeout=300,
        )
        assert result.returncode == 0, result.stdout
        return result.stdout

    return run
