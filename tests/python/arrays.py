"""Seeded images, and the ways in which the same pixels can lie in memory."""

import numpy as np
import sparsehist
from hypothesis import strategies as st

from cli.helpers import TYPES

OPERATIONS = ["equalize", "clahe", "stretch", "match"]


def noise(dtype, shape, seed=0):
    """Of low contrast, with repeated values, and brighter along the first axis."""
    dtype = np.dtype(TYPES.get(dtype, dtype))
    values = np.random.default_rng(seed).integers(20, 60, shape)
    if shape:
        values += np.arange(shape[0]).reshape(-1, *[1] * (len(shape) - 1)) % 50
    return np.asarray(values / 128 if dtype.kind == "f" else values).astype(dtype)


# Wide enough to keep its values apart at 8 bits.
REFERENCE = noise("u16", (63,), 5) * 500


def operate(name, image, reference=None, *, module=sparsehist, **options):
    if name != "match":
        return getattr(module, name)(image, **options)
    return module.match(image, REFERENCE if reference is None else reference, **options)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@st.composite
def scattered(draw, array):
    """An equal array whose axes are permuted, reversed and spaced out in memory."""
    order = draw(st.permutations(range(array.ndim)))
    steps = [draw(st.sampled_from([1, 1, -1, 2, -3])) for _ in order]
    shape = [array.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    offset = draw(st.integers(0, 1))  # misaligned
    memory = np.zeros(offset + array.itemsize * int(np.prod(shape)), np.uint8)
    stored = memory[offset:].view(array.dtype).reshape(shape)
    view = stored[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))
    view[...] = array
    return view
