"""The NumPy contender of the `batch` suite: table.py ROWS WIDTH BATCH_SIZE.

For each line of input it runs one epoch, and prints the seconds of its shuffle and of its loop.
"""

import sys
from time import perf_counter

import numpy as np

rows, width, batch_size = map(int, sys.argv[1:])
random = np.random.default_rng(1)
X = random.random((rows, width), dtype=np.float32)
mean = X.mean(0, dtype=np.float64).astype(np.float32)
scale = X.std(0, dtype=np.float64).astype(np.float32)


def epoch():
    start = perf_counter()
    order = random.permutation(rows)
    shuffled = perf_counter()
    for first in range(0, rows, batch_size):
        idx = order[first : first + batch_size]
        batch = (X.take(idx, 0) - mean) / scale
    end = perf_counter()
    assert batch.dtype == np.float32 and np.allclose(batch * scale + mean, X[idx], atol=1e-5)
    return shuffled - start, end - shuffled


for _ in sys.stdin:
    print(*epoch(), flush=True)
