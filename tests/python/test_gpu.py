"""PyTorch and CuPy on a real GPU. scripts/gpu-check runs this file by itself."""

import numpy as np
import pytest
import sparsehist

IMAGES = np.random.default_rng(0).integers(20, 200, (8, 3, 224, 224), np.uint8)
AS_BATCH = {"channel_axis": 1, "batch_axis": 0}
OPERATIONS = [sparsehist.equalize, sparsehist.clahe, sparsehist.stretch]


@pytest.fixture
def torch():
    library = pytest.importorskip("torch", reason="PyTorch is not installed")
    if not library.cuda.is_available():
        pytest.skip("PyTorch sees no GPU")
    return library


@pytest.fixture
def cupy():
    library = pytest.importorskip("cupy", reason="CuPy is not installed")
    if not library.cuda.is_available():
        pytest.skip("CuPy sees no GPU")
    return library


@pytest.mark.parametrize("operation", OPERATIONS)
def test_pytorch_on_a_busy_side_stream(torch, operation):
    with torch.cuda.stream(torch.cuda.Stream()):
        source = torch.tensor(IMAGES).cuda()
        tensor = torch.zeros_like(source)
        torch.cuda._sleep(10**8)
        tensor.copy_(source)
        result = operation(tensor[..., 5:], depth=torch.float32, **AS_BATCH)
    assert result.is_cuda
    np.testing.assert_array_equal(
        result.cpu().numpy(), operation(IMAGES[..., 5:], depth="f32", **AS_BATCH)
    )


@pytest.mark.parametrize("operation", OPERATIONS)
def test_cupy_on_a_side_stream(cupy, operation):
    with cupy.cuda.Stream(non_blocking=True):
        array = cupy.asarray(IMAGES).astype(np.float32) / 256
        result = operation(array, mask=array[:, 0] > 0.3, **AS_BATCH)
    images = IMAGES.astype(np.float32) / 256
    np.testing.assert_array_equal(
        cupy.asnumpy(result), operation(images, mask=images[:, 0] > 0.3, **AS_BATCH)
    )


def test_counts_equal_torch_unique(torch):
    keys = torch.randint(-(2**23), 2**23, (2**22,), dtype=torch.int32, device="cuda")
    values, counts = torch.unique(keys, return_counts=True)
    counted = sparsehist.histogram(keys)
    np.testing.assert_array_equal(counted.values, values.cpu().numpy())
    np.testing.assert_array_equal(counted.counts, counts.cpu().numpy())
