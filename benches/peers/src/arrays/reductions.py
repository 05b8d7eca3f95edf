"""The NumPy contender of the `arrays` suite's reductions.

Each line of input is `LAYOUT ROWS COLUMNS FUNCTION AXIS`. It prints the seconds of one call, and the
sum of its result.
"""

import sys
from functools import lru_cache
from time import perf_counter

import numpy as np


def filled(*shape):
    indices = np.arange(np.prod(shape), dtype=np.uint64)
    return (indices * 2_654_435_761 % 1021 / 1024).reshape(shape)


@lru_cache(maxsize=1)
def array(layout, rows, columns):
    return {
        "row-major": lambda: filled(rows, columns),
        "column-major": lambda: filled(columns, rows).T,
        "sliced": lambda: filled(2 * rows, columns + 3)[::2, 3:],
        "reversed": lambda: filled(rows, columns)[::-1, ::-1],
        "permuted": lambda: filled(4, rows // 4, columns).transpose(1, 0, 2),
    }[layout]()


for line in sys.stdin:
    layout, rows, columns, function, axis = line.split()
    reduce = getattr(array(layout, int(rows), int(columns)), function)
    reduce(int(axis))
    start = perf_counter()
    result = reduce(int(axis))
    print(perf_counter() - start, result.sum(), flush=True)
