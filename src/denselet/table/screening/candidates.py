"""The columns that could order a table's events in time, or name its subjects."""

import re

import numpy as np
import pandas as pd

from denselet.table.data import Dataset, Rows
from denselet.table.names import words_of

_MOST_TRIED = 2
_FEWEST_MOMENTS = 8
_FEWEST_SUBJECTS, _FEWEST_UNNAMED_SUBJECTS = 15, 50
_LIFETIME = pd.Timedelta(days=30 * 365)
_ATTRIBUTE = re.compile(
    r".*(birth|\bborn\b|\bdob\b|\bb ?day|geburt|naissance|nacimiento|nasci|\bhire|\bbuilt|founded"
    r"|\bsince\b|expir).*"
)
_SUBJECT = re.compile(
    r"(.* )?(patient|subject|subj|participant|person|individual|respondent|customer|cust|client"
    r"|user|member|student|pupil|employee|player|speaker|author|writer|driver|household|family"
    r"|account|animal|donor|borrower|session|pid|uid)s? ?(id|no|nr|num|number|code|key|name)?"
)
_IDENTIFIER = re.compile(r"(.* )?(id|uuid|guid)|id .*")
# The rows to come will be about the same ones.
_LASTING = re.compile(
    r".*(store|shop|branch|outlet|product|item|sku|barcode|zip|post|city|town|region|state|country"
    r"|county|district|zone|location|station|site|route|dep(artmen)?t|categor|type|class|brand"
    r"|model).*"
)
_CODE = r"\D{0,10}\d+|[-0-9a-fA-F]{8,}"


def event_dates(data: Dataset) -> list[str]:
    """Dates on which the rows happened, and not ones that describe them, such as a birthday."""
    found = {}
    for name in (column.name for column in data.columns if column.kind == "date"):
        dates = data.rows.features[name].dropna()
        moments, rows = np.unique(dates, return_counts=True)
        if len(moments) < _FEWEST_MOMENTS or 2 * (len(dates) - rows.max()) < len(data.rows):
            continue
        span, steps = dates.max() - dates.min(), np.diff(moments) / np.timedelta64(1, "D")
        moves = np.sign(np.diff(dates.to_numpy()).astype(np.int64))
        in_order = abs(moves.sum()) > 0.6 * np.abs(moves).sum()
        regular = np.quantile(steps, 0.9) <= 1.2 * np.quantile(steps, 0.1) and steps.min() > 1
        if span < pd.Timedelta(hours=1) or _ATTRIBUTE.fullmatch(words_of(name) or name.lower()):
            continue
        if in_order or regular or span < _LIFETIME:
            found[name] = not in_order, -dates.median().timestamp()
    return sorted(found, key=found.__getitem__)[:_MOST_TRIED]


def subjects(data: Dataset) -> list[str]:
    """IDs that repeat, of patients or customers, and not of a few shops."""
    found = {}
    for column in data.columns:
        name, values = words_of(column.name), data.rows.features[column.name]
        named = bool(_SUBJECT.fullmatch(name))
        if column.kind not in ("category", "number") or (not named and _LASTING.fullmatch(name)):
            continue
        if column.kind == "number" and not (named or _IDENTIFIER.fullmatch(name)):
            continue
        distinct = values.dropna().drop_duplicates()
        fewest = _FEWEST_SUBJECTS if named else _FEWEST_UNNAMED_SUBJECTS
        # A sample shows fewer repeats than its table has.
        if not fewest <= len(distinct) <= values.count() / (1 + 0.4 * data.sampled_share):
            continue
        if column.kind == "number":
            # "customers" and "users" count them.
            is_id = (distinct % 1 == 0).all() and not name.endswith("s")
        else:
            coded = distinct.astype(str).str.fullmatch(_CODE).mean() > 0.9
            is_id = named or coded or bool(_IDENTIFIER.fullmatch(name))
        if is_id:
            found[column.name] = not named, -len(distinct)
    return sorted(found, key=found.__getitem__)[:_MOST_TRIED]


def is_panel(rows: Rows, subject: str, time: str) -> bool:
    """Whether the same subjects are observed at nearly every moment, as series to forecast are."""
    pairs = rows.features[[subject, time]].drop_duplicates()
    return bool(len(pairs) > 0.7 * pairs[subject].nunique() * pairs[time].nunique())
