"""The NumPy contender of the `batch` suite: table.py ROWS WIDTH BATCH_SIZE THREADS.

For each line of input it runs one epoch, and prints its seconds, without those of the shuffle.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter

import numpy as np

rows, width, batch_size, threads = map(int, sys.argv[1:])
random = np.random.default_rng(1)
X = random.random((rows, width), dtype=np.float32)
mean = X.mean(0, dtype=np.float64).astype(np.float32)
scale = X.std(0, dtype=np.float64).astype(np.float32)
pool = ThreadPoolExecutor(threads)


def load(order):
    for first in range(0, len(order), batch_size):
        idx = order[first : first + batch_size]
        batch = X.take(idx, 0)
        batch -= mean
        batch /= scale
    return idx, batch


def epoch():
    shares = np.array_split(random.permutation(rows), threads)
    start = perf_counter()
    last = list(pool.map(load, shares))
    seconds = perf_counter() - start
    for idx, batch in last:
        assert batch.dtype == np.float32 and np.allclose(batch * scale + mean, X[idx], atol=1e-5)
    return seconds


for _ in sys.stdin:
    print(epoch(), flush=True)
