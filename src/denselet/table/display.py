"""How a fitted model is described, in a notebook and in the terminal."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd

from denselet.table.names import some

_MOST_ROWS = 40


def threshold_note(summary: Mapping[str, Any]) -> str:
    """From the `summary` of a head with two classes."""
    label, cut = summary["positive"], summary["threshold"]
    return f"The class {label!r} is predicted above a probability of {cut:.4g}."


def as_html(estimator: Any) -> str:
    model = estimator.model_
    labels = getattr(model.head, "labels", None)
    weights = sum(network.count_params() for network in model.networks)
    facts = [
        f"Predicts {model.target.name}: {some(labels) if labels else 'a number'}.",
        f"Networks: {len(model.networks)}, with {weights:,} weights in all.",
    ]
    if "positive" in (about := model.head.summary()):
        facts.insert(1, threshold_note(about))
    used = {part.column.name: part for part in model.encoder.parts}
    columns = pd.DataFrame(
        {
            "Column": column.name,
            "Kind": column.kind,
            "Used": "yes" if column.name in used else "left out",
            "Categories": str(len(getattr(used.get(column.name), "categories", ())) or ""),
            "Had missing": "yes" if column.name in used and used[column.name].had_missing else "",
        }
        for column in estimator.columns_
    )
    table = columns.to_html(index=False, max_rows=_MOST_ROWS, border=0)
    return f"<p><b>{escape(repr(estimator))}</b><br>{'<br>'.join(map(escape, facts))}</p>{table}"
