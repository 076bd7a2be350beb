"""Figures and an 8-bit picture of a float map with NaN and an outlier, in chunks.

python samples/python/heights.py samples/island.npy island.png
"""

import sys

import dask.array as da
import numpy as np
import sparsehist.dask
from PIL import Image

heights = da.from_array(np.load(sys.argv[1], mmap_mode="r"), chunks=128)
counted = sparsehist.dask.histogram(heights).compute()
print(counted.stats(), f"{counted.skipped} pixels are sea", sep="\n")

picture = sparsehist.dask.stretch(heights, histogram=counted, percentiles=(1, 99), depth="u8")
Image.fromarray(picture.compute()).save(sys.argv[2])
