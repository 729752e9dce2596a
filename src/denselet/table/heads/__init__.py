"""A head for each task. To add a task, subclass `Head` and list it in `HEADS`."""

from denselet.table.heads.classes import Classes
from denselet.table.heads.head import Head, Predictions
from denselet.table.heads.numbers import Numbers

HEADS: dict[str, type[Head]] = {head.task: head for head in (Classes, Numbers)}

__all__ = ["HEADS", "Classes", "Head", "Numbers", "Predictions"]
