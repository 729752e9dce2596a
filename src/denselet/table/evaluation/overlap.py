"""A test row that copies a training row tests nothing."""

from dataclasses import dataclass, replace

import numpy as np

from denselet.data.rows import Array
from denselet.table.columns.cells import Mask
from denselet.table.data import Dataset, Rows
from denselet.table.evaluation.testing import TestRows
from denselet.table.screening import copies


def without_copies(test: TestRows, training: Dataset) -> TestRows:
    names = list(test.data.rows.features)

    def comparable(rows: Rows) -> Rows:
        return Rows(rows.features[names], rows.target)

    if copies.are_chance(comparable(training.rows), test.data.rows):
        return test
    known = np.concatenate([comparable(rows).fingerprints() for rows in training.chunks()])
    rule = _NotAmong(np.unique(known))
    if not (count := sum(int((~rule(rows)).sum()) for rows in test.data.chunks())):
        return test
    if not len((data := test.data.where(rule)).rows):
        raise ValueError(
            "Every test row copies a training row. Test on others, or leave out --test."
        )
    note = f"Test rows that copy a training row, and so are not scored: {count:,}."
    return TestRows(
        replace(data, counted=len(test.data) - count), test.dropped, [*test.notes, note]
    )


@dataclass(frozen=True)
class _NotAmong:
    fingerprints: Array  # Sorted.

    def __call__(self, rows: Rows) -> Mask:
        own = rows.fingerprints().to_numpy()
        return np.asarray(
            self.fingerprints.take(self.fingerprints.searchsorted(own), mode="clip") != own
        )
