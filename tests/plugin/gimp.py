"""What the tests of both GIMPs share. GIMP is slow to start, so one run does all the cases."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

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

# An operation, and the radius by which an ellipse is feathered.
SELECTIONS = {
    "ellipse": ("equalize", 0),
    "ellipse-clahe": ("clahe", 0),
    "ellipse-feathered": ("equalize", 12),
}
# Each column has levels of its own, so that the ellipse's histogram is not that of its box.
SELECTED = noise("uint16", "rgb", 90, 140) + np.arange(140, dtype=np.uint16)[:, None] * 150
# In the image, where the layer is moved, so that the ellipse reaches over its left edge.
LAYER_OFFSET, ELLIPSE = (9, 4), (2, 20, 110, 60)
# Selected after feathering, which leaves hardly a pixel fully selected.
CORE = (30, 35, 55, 30)


def assert_equals_the_commands_mask(pixels, weights, operation, command, folder, in_floats=False):
    """`weights` is the selection over the layer, from 0 to 1."""
    rows, columns = np.nonzero(weights)
    box = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    assert (weights[box] >= 0.5).mean() < 0.9
    # CLAHE's grid lies over the selection's bounding box.
    part = box if operation == "clahe" else np.s_[:, :]
    mask = write_tiff(folder / "mask.tif", np.uint8(weights[part] >= 0.5)[..., None])
    wanted = SELECTED.copy()
    source = np.float32(SELECTED / 65535) if in_floats else SELECTED
    options = f"--mask {mask} --depth u16"
    wanted[part] = by_command(command, folder, operation, source[part], options)
    # GIMP's floats have been through linear light, which can swap the ranks of two near lumas.
    atol = 2 * 65535 / (weights >= 0.5).sum() if in_floats else 0
    assert (weights == 1).sum() > 1000
    assert_allclose(pixels[weights == 1], wanted[weights == 1].astype(int), rtol=0, atol=atol)
    assert_array_equal(pixels[weights == 0], SELECTED[weights == 0])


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
        write_tiff(folder / "selected.tif", SELECTED)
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
