"""Prints the value of NPY_DISABLE_CPU_FEATURES under which NumPy sorts fastest.

On AMD's Zen 4 its AVX-512 sort takes several times as long as its AVX2 sort.
"""

import os
import subprocess
import sys

CHOICES = ["", "X86_V4 AVX512_ICL AVX512_SPR"]
TRIAL = """
import timeit, numpy as np
keys = np.random.default_rng(0).integers(0, 2**31, 2**20, np.int32)
print(min(timeit.repeat(lambda: np.sort(keys), number=1)))
"""


def seconds_without(features: str) -> float:
    environment = {**os.environ, "NPY_DISABLE_CPU_FEATURES": features}
    return float(subprocess.check_output([sys.executable, "-c", TRIAL], env=environment))


if __name__ == "__main__":
    print(min(CHOICES, key=seconds_without))
