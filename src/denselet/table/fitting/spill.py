"""Rows on disk, to be read back in well-mixed buckets that each fit in memory."""

import os
import tempfile
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from denselet.data.rows import Array


class Spill:
    """Each chunk is written shuffled, and a bucket is one slice of every chunk.

    A bucket is thus a fair sample, however the rows were sorted. The file has no name, so nobody
    else can open it, and the system frees it however the process ends.
    """

    def __init__(self, record: np.dtype[Any], rows_per_bucket: int, seed: int) -> None:
        self.record, self.rows_per_bucket = record, rows_per_bucket
        # Unlike /tmp, /var/tmp is never kept in memory.
        usual = "/var/tmp" if os.access("/var/tmp", os.W_OK) else tempfile.gettempdir()
        self._folder = os.environ.get("TMPDIR") or usual
        self._file = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
        self._lock, self._random = threading.Lock(), np.random.default_rng(seed)
        self._ends = [0]  # Of the chunks, in rows.

    def __len__(self) -> int:
        return self._ends[-1]

    def close(self) -> None:
        self._file.close()

    def append(self, records: Array) -> None:
        left = records.take(self._random.permutation(len(records))).view(np.uint8).data
        try:
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            raise OSError(
                f"Cannot keep the training rows in {self._folder}: {error.strerror}. They take "
                f"{self.record.itemsize} bytes each; free space, or set TMPDIR to another disk."
            ) from error
        self._ends.append(len(self) + len(records))

    def shuffled(self, batch_size: int, seed: int) -> Iterator[Array]:
        """Go through all the rows again and again, in blocks that hold whole batches."""
        random, buckets = np.random.default_rng(seed), -(-len(self) // self.rows_per_bucket)
        starts, sizes = np.array(self._ends[:-1]), np.diff(self._ends)
        left = np.empty(0, self.record)
        while True:
            phases = random.integers(buckets, size=len(sizes))  # Spread the odd rows evenly.
            for bucket in random.permutation(buckets):
                first, last = (
                    starts + (sizes * b + phases) // buckets for b in (bucket, bucket + 1)
                )
                rows = self._read(first, last)
                rows = np.concatenate([left, rows.take(random.permutation(len(rows)))])
                rows, left = np.split(rows, [len(rows) - len(rows) % batch_size])
                if len(rows):
                    yield rows

    def _read(self, starts: Array, stops: Array) -> Array:
        """Plain reads, since the pages of a mapped file would count as the process's memory."""
        size, pieces = self.record.itemsize, []
        with self._lock:
            for start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
                self._file.seek(start * size)
                pieces.append(self._file.read((stop - start) * size))
        return np.frombuffer(b"".join(pieces), self.record)
