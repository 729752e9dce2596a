"""A table's columns, and how they relate."""

from collections.abc import Sequence

import pandas as pd

from denselet import plots
from denselet.report.page import Report, render
from denselet.report.parts import (
    Chart,
    Grid,
    Part,
    Prose,
    Section,
    Tile,
    Tiles,
    cell,
    number,
    share,
)
from denselet.report.privacy import (
    FEWEST_SHARING,
    privacy,
    shareable_statistics,
    without_cells,
    without_rare_values,
)
from denselet.table.reading import Table
from denselet.table.reading.profile import ColumnProfile, profile

_DISTRIBUTIONS, _CORRELATED, _PAIRED, _COLOURS = 12, 10, 4, 8
_STATISTICS = ("min", "median", "max", "mean", "std")


def inspection_report(table: Table, source: str, with_rows: bool = True) -> Report:
    names = [column.name for column in table.columns]
    return render(source, privacy(with_rows), [data("The data", table, names, None, with_rows)])


def data(
    title: str, table: Table, ranked: Sequence[str], classes: str | None, with_rows: bool
) -> Section:
    """Charts show the first of `ranked`. `classes` names the target, if it holds classes."""
    frame, profiles = table.frame, {each.name: each for each in profile(table)}
    missing = sum(each.missing for each in profiles.values())
    varied = [name for name in ranked if profiles[name].distinct > 1]
    shown = [name for name in varied if profiles[name].type not in ("id", "text")][:_DISTRIBUTIONS]
    numbers = [name for name in varied if profiles[name].type == "number"]
    tiles = [
        Tile("Rows", f"{len(frame):,}"),
        Tile("Columns", f"{len(profiles):,}"),
        Tile("Empty cells", share(missing / max(frame.size, 1))),
    ]
    lines = [_line(each, frame[each.name], with_rows) for each in profiles.values()]
    notes = table.notes if with_rows else without_cells(table.notes, frame, len(frame))
    header = ["Column", "Type", "Missing", "Distinct", *map(str.title, _STATISTICS), "Commonest"]
    parts: list[Part] = [
        Tiles(tiles),
        *(Prose(note, "note") for note in notes),
        Grid("Columns", "Each column as it was read.", header, lines, words=(0, 1, 9)),
    ]
    if classes:
        balance = plots.class_balance(frame[classes])
        parts.append(Chart("Class balance", f"Rows for each value of {classes}.", balance, "full"))
    if missing:
        parts.append(Chart("Missing values", "The share of rows with no value.", plots.gaps(frame)))
    if len(numbers) > 1:
        caption = "Near 1 or -1, two columns say much the same."
        parts.append(
            Chart("Correlations", caption, plots.correlations(frame, numbers[:_CORRELATED]))
        )
    if shown:
        values = frame if with_rows else without_rare_values(frame[shown])
        caption = f"How values spread. Columns shown: {len(shown)} of {len(profiles):,}."
        caption += " Rare and extreme values are left out." * (not with_rows)
        parts.append(Chart("Distributions", caption, plots.distributions(values, shown), "full"))
    if len(numbers) > 1 and with_rows:
        few = classes and profiles[classes].distinct <= _COLOURS
        pairs = plots.pair_plot(frame, numbers[:_PAIRED], color=classes if few else None)
        parts.append(Chart("Pairs of columns", "Each dot is a row.", pairs, "broad"))
    return Section(title, parts)


def _line(column: ColumnProfile, values: pd.Series, with_rows: bool) -> list[str]:
    shareable = () if with_rows else shareable_statistics(values)
    figures = {
        name: value if isinstance(value, str) else number(value)
        for name, value in column.statistics.items()
        if with_rows or name in shareable
    }
    commonest = [
        f"{cell(value)} ({count:,})"
        for value, count in list(column.top.items())[:3]
        if column.type not in ("id", "text") and (with_rows or count >= FEWEST_SHARING)
    ]
    return [
        column.name,
        column.type,
        share(column.missing / len(values)) if column.missing else "",
        f"{column.distinct:,}",
        *(figures.get(name, "") for name in _STATISTICS),
        ", ".join(commonest),
    ]
