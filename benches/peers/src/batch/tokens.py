"""The PyTorch contender of the `batch` suite: tokens.py SEQUENCES BATCH_SIZE BUCKET WORKERS.

For each line of input it runs one epoch, and prints its seconds, its real tokens and its cells.
"""

import sys
from time import perf_counter

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader

count, batch_size, bucket, workers = map(int, sys.argv[1:])
# More threads only slow such small tensors down. Workers have one anyway.
torch.set_num_threads(1)
random = np.random.default_rng(1)
rows = np.arange(count)
lengths = 8 + (rows * 7919 % 505) ** 3 // 505**2
sequences = [torch.arange(1, length + 1) for length in lengths.tolist()]


class Bucketed:
    def __iter__(self):
        order, size = random.permutation(count), bucket * batch_size
        batches = []
        for first in range(0, count, size):
            chosen = order[first : first + size]
            chosen = chosen[np.argsort(lengths[chosen])].tolist()
            batches += [chosen[at : at + batch_size] for at in range(0, len(chosen), batch_size)]
        return (batches[number] for number in random.permutation(len(batches)))


def collate(samples):
    values = pad_sequence(samples, batch_first=True)
    return values, values != 0


options = dict(persistent_workers=True, multiprocessing_context="fork") if workers else {}
loader = DataLoader(
    sequences, batch_sampler=Bucketed(), collate_fn=collate, num_workers=workers, **options
)
real = sum(int(mask.sum()) for _, mask in loader)

for _ in sys.stdin:
    start = perf_counter()
    cells = sum(values.numel() for values, _ in loader)
    print(perf_counter() - start, real, cells, flush=True)
