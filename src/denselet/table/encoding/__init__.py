"""From typed columns to the numbers that a network takes, all learned from the training rows.

To add a kind of column, subclass `ColumnEncoder` and list it in `encoder.KINDS`.
"""

from denselet.table.encoding.column import ColumnEncoder
from denselet.table.encoding.encoder import KINDS, Encoder, Featurizer, Narrow, Raw, run_formula

__all__ = ["KINDS", "ColumnEncoder", "Encoder", "Featurizer", "Narrow", "Raw", "run_formula"]
