"""Measure whether a time or a subject matters, with a small forest that takes a moment to fit.

The same held-out rows are predicted twice: from earlier rows or other subjects only, and from a
random share of all rows. If the first is clearly worse, a random test would flatter a model.
"""

from typing import Any

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.table.data import Dataset, Rows
from denselet.table.encoding import KINDS
from denselet.table.splitting import masks

_MOST_ROWS, _MOST_CELLS = 8000, 150_000
_TREES = 32
# With this share drawn for each tree, both predictions rest on as many rows, and as many trees.
_DRAWN = 0.58
_MOST_CLASSES = 10
_HELD_OUT = 0.3
_ERAS = 10
_CLEARLY_WORSE, _STANDARD_ERRORS = 1.06, 2.5


def loss_ratio(data: Dataset, classify: bool, name: str, seed: int) -> float:
    """The squared error without the rows that share `name`, over that with them; or else 1."""
    from sklearn.ensemble import ExtraTreesRegressor

    rows = data.rows if data.rows.groups is None else data.rows[~data.rows.groups.duplicated()]
    is_time = rows.features[name].dtype.kind == "M"
    rows = rows[rows.features[name].notna()]
    rows = _sample(rows, name, min(_MOST_ROWS, max(_MOST_CELLS // len(data.columns), 500)), seed)
    keys = pd.factorize(rows.features[name], sort=True)[0]
    order = keys if is_time else np.random.default_rng(seed).permutation(keys.max() + 1)[keys]
    held = masks.last_blocks(order, _HELD_OUT)
    if not held.any() or rows.target[~held].nunique() < 2:  # No model could be trained so.
        return 1
    names = [column.name for column in data.columns if column.kind in KINDS]
    y = _targets(rows.target, classify)
    x = _matrix(rows.features[names].drop(columns=name), y[:, 0])
    if is_time:
        x = np.column_stack([x, *_calendar(rows.features[name]), keys])

    def forest(x: Array, y: Array, trees: int = _TREES, drawn: float | None = _DRAWN) -> Any:
        options = {"bootstrap": True, "max_samples": drawn, "min_samples_leaf": 3}
        return ExtraTreesRegressor(trees, **options, random_state=seed).fit(x, y.squeeze())

    without = forest(x[~held], y[~held], round(_TREES * np.exp(-_DRAWN)), None)
    apart = y[held] - without.predict(x[held]).reshape(held.sum(), -1)
    mixed = _less_own_level(y - _out_of_bag(forest(x, y), x, y), keys)
    ratio = _ratio(apart, mixed[held], keys[held], y)
    if is_time and ratio == 1:  # The level may have moved earlier, and rested since.
        undated = y - _out_of_bag(forest(x[:, :-1], y), x[:, :-1], y)
        eras = keys * _ERAS // (keys.max() + 1)
        ratio = _ratio(undated, _less_own_level(undated, eras), keys, y)
    return ratio


def _ratio(apart: Array, mixed: Array, keys: Array, y: Array) -> float:
    worse, better = ((errors**2).sum(axis=1) for errors in (apart, mixed))
    gains = np.bincount(keys, worse - better)[np.unique(keys)]
    is_sure = gains.mean() * np.sqrt(len(gains)) > _STANDARD_ERRORS * gains.std()
    # Errors that are next to nothing either way mislead nobody.
    negligible = 0.05 * y.var(axis=0).sum() or 1
    ratio = float((worse.mean() + negligible) / (better.mean() + negligible))
    return ratio if ratio > _CLEARLY_WORSE and (is_sure or ratio > 1.6) else 1


def _sample(rows: Rows, name: str, most: int, seed: int) -> Rows:
    """Whole moments or subjects if they are small, as what their rows share is in question."""
    if len(rows) <= most:
        return rows
    random, keys = np.random.default_rng(seed), pd.factorize(rows.features[name], sort=True)[0]
    share = max(most / len(rows), 60 / (keys.max() + 1))
    kept = np.flatnonzero((random.random(keys.max() + 1) < share)[keys])
    return rows[random.permutation(kept)[:most]]


def _matrix(features: pd.DataFrame, y: Array) -> Array:
    """Each column's ranks, and each date's calendar. Common categories are ranked by `y`."""
    columns: list[Array] = [np.zeros(len(features))]
    for _, values in features.items():
        codes = pd.factorize(values, sort=True)[0] + 1
        if values.dtype.kind == "O" and 20 * codes.max() <= len(codes):
            codes = (np.bincount(codes, y) / (np.bincount(codes) + 1)).argsort().argsort()[codes]
        columns.append(codes)
        columns += _calendar(values) if values.dtype.kind == "M" else []
    return np.array(columns, np.float32).T


def _calendar(dates: pd.Series) -> list[Array]:
    parts = dates.dt.day_of_year, dates.dt.day_of_week, dates.dt.hour
    return [part.fillna(-1).to_numpy() for part in parts]


def _targets(target: pd.Series, classify: bool) -> Array:
    if classify:
        commonest = target.value_counts().index[:_MOST_CLASSES]
        return np.array(
            [target == label for label in commonest[: 1 if len(commonest) == 2 else None]], float
        ).T
    y = target.clip(*target.quantile([0.005, 0.995])).to_numpy(float)
    return np.asarray((y - y.mean()) / (y.std() or 1))[:, None]


def _out_of_bag(forest: Any, x: Array, y: Array) -> Array:
    """Each row's prediction by the trees that did not train on it."""
    sums, counts = np.zeros(y.shape), np.zeros((len(y), 1))
    for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        unseen = np.bincount(drawn, minlength=len(y))[:, None] == 0
        sums += unseen * tree.predict(x).reshape(y.shape)
        counts += unseen
    return np.asarray(np.where(counts, sums / np.maximum(counts, 1), y.mean(axis=0)))


def _less_own_level(errors: Array, keys: Array) -> Array:
    """Take away what the other rows of a row's moment or subject reveal, as embeddings do."""
    sums = np.array([np.bincount(keys, column) for column in errors.T]).T
    others = (sums[keys] - errors) / np.bincount(keys)[keys, None]
    weight = np.clip((others * errors).sum() / ((others**2).sum() or 1), 0, 2)
    return np.asarray(errors - weight * others)
