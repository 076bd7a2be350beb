"""What the tests of both GIMPs share. GIMP is slow to start, so one run does all the cases."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from plugin.pictures import (
    LAYOUTS,
    OPERATIONS,
    RAMP,
    SETTINGS,
    TYPES,
    by_command,
    noise,
    reference_noise,
    write_tiff,
)
from support.sanitizers import is_sanitized

INSTALLER = Path(__file__).parents[2] / "scripts/install-gimp"


@dataclass
class Case:
    operation: str
    image: np.ndarray
    reference: np.ndarray | None = None
    properties: str = ""
    options: str = ""

    def expected(self, command, folder):
        return by_command(command, folder, self.operation, self.image, self.options, self.reference)


def each_case():
    for i, operation in enumerate(OPERATIONS):
        for j, dtype in enumerate(TYPES):
            layout = [*LAYOUTS][(i + j) % len(LAYOUTS)]
            images = noise(dtype, layout), reference_noise(dtype, layout)
            yield f"{operation}-{dtype}-{layout}", Case(operation, *images)
    for i, (operation, properties, options) in enumerate(SETTINGS):
        images = noise("uint16", "rgb"), reference_noise("uint16", "rgb")
        yield f"{operation}-settings-{i}", Case(operation, *images, properties, options)
    yield "ramp", Case("equalize", RAMP)
    yield "many-tiles", Case("clahe", noise("uint8", "rgb", 1100, 700))


CASES = dict(each_case())


class Gimp:
    """A GIMP whose user has just installed the filters, in a folder that holds the cases."""

    def __init__(self, program, module, folder):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        if is_sanitized(module):
            pytest.skip("GIMP cannot load what was built with a sanitizer")
        self.program, self.folder = program, folder
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": folder / "a home",
            "LANG": "C.UTF-8",
        }
        self.environment["HOME"].mkdir()
        installing = self.environment | {"SPARSEHIST_BUILD": module.parents[1]}
        subprocess.run([INSTALLER], env=installing, check=True)
        for name, case in CASES.items():
            write_tiff(folder / f"{name}.tif", case.image)
            if case.operation == "match":
                write_tiff(folder / f"{name}-reference.tif", case.reference)

    def run(self, *arguments):
        """Returns all that it printed."""
        result = subprocess.run(
            [self.program, "--no-data", "--no-fonts", *arguments],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert result.returncode == 0, result.stdout
        return result.stdout
