"""What a page is made of. Every string here is plain text, which the template escapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd

from denselet.table.columns.cells import spell

SCORE_NAMES = {
    "accuracy": "Accuracy",
    "auc": "AUC",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "average_precision": "Average precision",
    "log_loss": "Log loss",
    "mae": "MAE",
    "mse": "MSE",
    "rmse": "RMSE",
    "r2": "R²",
}
ERRORS = ("log_loss", "mae", "mse", "rmse")  # The scores for which lower is better.
_LONGEST_CELL = 60


@dataclass(frozen=True)
class Prose:
    kind: ClassVar[str] = "prose"
    text: str
    style: str = ""  # "lead", "warning", "note" or "command".


class Tile(NamedTuple):
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Tiles:
    kind: ClassVar[str] = "tiles"
    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Grid:
    kind: ClassVar[str] = "grid"
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: Sequence[int] = (0,)  # The columns that align left.
    best: Sequence[tuple[int, int]] = ()  # The cells to stress, by row and column.


@dataclass(frozen=True)
class Chart:
    kind: ClassVar[str] = "chart"
    title: str
    caption: str
    figure: Any
    # A "half" shares its row. One that is "broad" cannot shrink, so a phone scrolls it sideways.
    size: Literal["half", "full", "broad"] = "half"


Part = Prose | Tiles | Grid | Chart


class Section(NamedTuple):
    title: str
    parts: Sequence[Part]


def number(value: float | None) -> str:
    if value is None or np.isnan(value):
        return "n/a"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def score_text(name: str, value: float | None) -> str:
    if value is None or name in ("mae", "mse", "rmse"):
        return number(value)
    if name == "accuracy":
        return share(value)
    return f"{value:.4f}" if 0.9995 <= value < 1 else f"{value:z.3f}"


def share(value: float) -> str:
    """A percentage that rounds neither to all nor to none."""
    if 0 < value < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'s' * (amount != 1)}"


def cell(value: Any) -> str:
    """A value from the user's table, cut to fit."""
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return f"{value:.10g}"
    text = str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else spell(value)
    return text[:_LONGEST_CELL] + "…" * (len(text) > _LONGEST_CELL)


def sample(frame: pd.DataFrame, rows: int) -> pd.DataFrame:
    return frame if len(frame) <= rows else frame.sample(rows, random_state=0)
