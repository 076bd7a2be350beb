"""A data set for PyTorch's DataLoader that gives all its images one look.

python samples/python/dataset.py samples/*.png
"""

import sys
from pathlib import Path

import numpy as np
import sparsehist
from numpy.typing import NDArray
from PIL import Image


def read_grey(path: Path) -> NDArray[np.uint16]:
    with Image.open(path) as picture:
        is_deep = picture.mode.startswith("I;16")
        return np.asarray(picture if is_deep else picture.convert("L"), np.uint16)


class Scans:
    """A DataLoader needs only these methods. Its workers get the histogram by fork or pickle."""

    def __init__(self, paths: list[Path]) -> None:
        self.paths = paths
        counter = sparsehist.Counter()
        for path in paths:
            counter.add(read_grey(path))
        self.histogram: sparsehist.Histogram = counter.histogram()

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> NDArray[np.float32]:
        """Two channels: by the curve of the whole set, and with local contrast."""
        image = read_grey(self.paths[index])
        item = np.empty((2, *image.shape), np.float32)
        # The loader's workers fill the cores already.
        sparsehist.equalize(image, histogram=self.histogram, depth="f32", out=item[0], threads=1)
        sparsehist.clahe(image, depth="f32", out=item[1], threads=1)
        return item


if __name__ == "__main__":
    scans = Scans([Path(name) for name in sys.argv[1:]])
    # With PyTorch: for batch in torch.utils.data.DataLoader(scans, batch_size=8, num_workers=4)
    for index, path in enumerate(scans.paths):
        print(path.name, scans[index].shape, scans[index].mean(axis=(1, 2)).round(2))
