"""What each column of a table holds, and how its cells become values."""

from denselet.table.columns.frames import as_frame
from denselet.table.columns.inference import infer_columns
from denselet.table.columns.parsing import parse
from denselet.table.columns.schema import Column, Kind

__all__ = ["Column", "Kind", "as_frame", "infer_columns", "parse"]
