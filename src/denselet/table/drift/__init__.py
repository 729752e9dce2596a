"""Notice new rows that are unlike those a model was trained on."""

from denselet.table.drift.findings import DriftWarning, Findings
from denselet.table.drift.monitor import Monitor, Tally
from denselet.table.drift.reference import Reference

OUT_OF_RANGE = "out_of_range"  # The last column that `predict` writes.

__all__ = ["OUT_OF_RANGE", "DriftWarning", "Findings", "Monitor", "Reference", "Tally"]
