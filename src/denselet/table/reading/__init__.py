"""Read CSV, TSV, Parquet, Excel and JSON Lines files as typed pandas frames."""

from denselet.table.reading.options import ReadOptions
from denselet.table.reading.tables import Table, read, read_chunks, read_sample, read_table

__all__ = ["ReadOptions", "Table", "read", "read_chunks", "read_sample", "read_table"]
