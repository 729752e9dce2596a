"""From a file to a trained and tested model. Nothing here prints."""

import shlex
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from denselet._version import __version__
from denselet.table import cluster, splitting
from denselet.table.columns import Column
from denselet.table.encoding import USED_KINDS, frequent_categories
from denselet.table.ensemble import Searcher
from denselet.table.estimators import TableClassifier, TableEstimator, TableRegressor
from denselet.table.evaluation import Evaluation, LabelledFiles, evaluate
from denselet.table.large import LargeTable, checked_weights
from denselet.table.leaks import Leak, find_leaks
from denselet.table.names import require_columns, some
from denselet.table.reading import ReadOptions, Table, read_sample
from denselet.table.reading.files import find_files
from denselet.table.targets import Task, match_labels, target_values

_RARE_CLASS_ROWS = 5


@dataclass(frozen=True)
class Settings:
    """What `denselet train` was asked for. Column roles are given by name."""

    file: Path
    target: str
    task: Task | None = None
    features: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    types: dict[str, str] = field(default_factory=dict)
    test: Path | None = None
    test_size: float = 0.2
    time: str | None = None
    group: str | None = None
    weight: str | None = None
    class_weight: str | dict[str, float] | None = None
    seed: int = 0
    model: dict[str, Any] = field(default_factory=dict)  # Arguments of the estimator.
    reading: ReadOptions = field(default_factory=ReadOptions)


@dataclass(frozen=True)
class Training:
    """One run, with all that is needed to report on it."""

    settings: Settings
    estimator: TableEstimator
    features: pd.DataFrame  # The training rows; the others are in `test`.
    target: pd.Series
    test: Evaluation
    split: str
    dropped_rows: int
    leaks: list[Leak]
    notes: list[str]
    warnings: list[str]
    seconds: float
    test_groups: NDArray[Any] | None = None  # With `--group`, each held-out row's, from 0.
    roles: dict[str, Any] = field(default_factory=dict)  # What `fit` took for `features`' rows.
    unseen_rows: int = 0  # How many more were trained on, if `features` is a sample.

    @property
    def rows(self) -> int:
        return len(self.target) + self.unseen_rows

    def summary(self) -> dict[str, Any]:
        """The contents of `metrics.json`."""
        tested = self.test.summary()
        return tested | {
            "split": self.split,
            "rows": {"train": self.rows, **tested["rows"], "dropped": self.dropped_rows},
            "features": [column.name for column in self.estimator.used_columns_],
            "leaks": [list(leak.columns) for leak in self.leaks],
            "notes": self.notes,
            "warnings": self.warnings,
            "settings": asdict(self.settings),
            "seconds": round(self.seconds, 2),
            "version": __version__,
        }


def train(
    settings: Settings,
    progress: Callable[[float], None] | None = None,
    search: Searcher | None = None,
) -> Training:
    started = time.perf_counter()
    _require_apart(settings.file, settings.test)
    table = read_sample(
        settings.file,
        settings.reading,
        types=settings.types,
        target=settings.target,
        seed=settings.seed,
    )
    columns = {column.name: column for column in table.columns}
    names = _feature_names(list(columns), settings)
    roles = (settings.target, settings.time, settings.group, settings.weight)
    table.require_readable([*names, *filter(None, roles)])
    rows, notes = _usable_rows(table, settings)
    dropped = len(table.frame) - len(rows)
    written = table.written[settings.target][rows.index]
    task, target, remarks = target_values(rows[settings.target], written, settings.task)
    notes = [*table.notes, *notes, *remarks]
    classify = task != "regression"

    held, split, cut = _hold_out(rows, target, classify, settings, sampled=bool(table.unseen_rows))
    seen, features, known = rows[~held], rows.loc[~held, names], target[~held]
    schema = [_as_trained_on(columns[name], features[name]) for name in names]
    used, described = [c for c in schema if c.kind in USED_KINDS], columns[settings.target]
    classes = known.unique().tolist() if classify else None
    if settings.test:  # A fault in this file should not wait for the training to end.
        LabelledFiles(find_files(settings.test), settings.reading, used, described, classes).check()

    large = stream = None
    if table.unseen_rows:
        large = LargeTable.of(settings, table, used, cut, classes)
        stream = None if search else large.training(seen)
    if stream and not cluster.is_local():
        raise ValueError("A table this large is trained from a local disk. Leave out --scheduler.")

    estimator = _estimator(settings, schema, known, described if classify else None)
    given = {
        "sample_weight": checked_weights(seen[settings.weight]) if settings.weight else None,
        "groups": pd.factorize(seen[settings.group])[0] if settings.group else None,
        "times": seen[settings.time] if settings.time else None,
    }
    estimator.fit(features, known, **given, progress=progress, search=search, stream=stream)
    estimator.target_ = replace(described, labels=())  # The model has its own classes.

    groups = None
    if settings.test:
        test = evaluate(estimator, settings.test, settings.reading, known=known)
    else:
        if settings.group:
            groups = pd.factorize(rows.loc[held, settings.group], use_na_sentinel=False)[0]
        test = Evaluation.of(estimator, rows.loc[held, names], target[held], known)
        test = test.widened(estimator, large.testing(), known) if large else test
    if large:
        notes = [*table.notes, *large.notes(len(known)), *remarks]
        dropped = large.dropped_rows
    leaks = find_leaks(features[[column.name for column in used]], known, classify)
    notes += [*estimator.notes_, *test.notes]
    warnings = [*map(_leak_warning, leaks), *(_rare(known) if classify else []), *test.warnings]
    seconds = time.perf_counter() - started
    return Training(
        settings,
        estimator,
        features,
        known,
        test,
        split,
        dropped,
        leaks,
        notes,
        warnings,
        seconds,
        groups,
        given,
        large.training_rows - len(known) if large and stream else 0,
    )


def _require_apart(table: Path, test: Path | None) -> None:
    tested = {file.resolve() for file in find_files(test)} if test else set()
    if shared := [file.name for file in find_files(table) if file.resolve() in tested]:
        raise ValueError(
            f"Test rows must not be trained on, but the table to train on includes {some(shared)}. "
            "Keep the two apart, or leave out --test."
        )


def _feature_names(names: list[str], settings: Settings) -> list[str]:
    roles = [settings.target, settings.time, settings.group, settings.weight]
    require_columns(
        [*filter(None, roles), *settings.features, *settings.drop], names, settings.file.name
    )
    if settings.target in (*settings.features, *roles[1:]):
        raise ValueError(f"The target {settings.target!r} cannot have another role as well.")
    apart = (settings.target, settings.group, settings.weight)
    offered = dict.fromkeys(settings.features) or [name for name in names if name not in apart]
    chosen = [name for name in offered if name not in settings.drop]
    if not chosen:
        raise ValueError(f"No column is left from which to predict {settings.target!r}.")
    return chosen


def _usable_rows(table: Table, settings: Settings) -> tuple[pd.DataFrame, list[str]]:
    rows, notes = table.frame, []
    for name in filter(None, (settings.target, settings.time)):
        gaps = rows[name].isna()
        if gaps.all():
            raise ValueError(f"The column {name!r} has no values.")
        if gaps.any():
            rows = rows[~gaps]
            notes.append(f"Rows dropped for having no {name}: {gaps.sum():,}.")
    if settings.time and rows[settings.time].dtype.kind not in "iufM":
        raise ValueError(f"--time needs dates or numbers, but {settings.time!r} holds neither.")
    return rows, notes


def _hold_out(
    rows: pd.DataFrame, target: pd.Series, classify: bool, settings: Settings, sampled: bool
) -> tuple[splitting.Mask, str, splitting.Cut | None]:
    """Which rows are for testing, how they were chosen and, for a sample, the rule for the rest."""
    share, seed, cut = settings.test_size, settings.seed, None
    if settings.test:
        return splitting.at_random(len(rows), 0, seed), f"from {settings.test.name}", cut
    if not 0 < share < 1:
        raise ValueError(f"--test-size must lie between 0 and 1, but is {share}.")
    if settings.time and settings.group:
        raise ValueError("--time and --group choose different test rows. Pass one, or add --test.")
    if settings.time:
        held, how = splitting.by_time(rows[settings.time], share), f"latest by {settings.time}"
    elif settings.group:
        held = splitting.by_group(rows[settings.group], share, seed)
        how = f"whole groups of {settings.group}"
    elif classify and not sampled:
        held, how = splitting.by_class(target, share, seed), "random, stratified"
    else:
        held, how = splitting.at_random(len(rows), share, seed), "random"
    if sampled:
        cut = splitting.Cut.of(rows, share, seed, settings.time, settings.group)
        held = cut.holds(rows)
    if not held.any():
        raise ValueError(
            f"No test rows ({how}) can be spared from these {len(rows):,}. "
            "Add rows, or pass --test FILE."
        )
    return held, how, cut


def _as_trained_on(column: Column, values: pd.Series) -> Column:
    """What only the test rows show, be it a category or all variation, has nothing to teach."""
    if column.kind in USED_KINDS and (
        values.isna().all() or values.eq(values.iloc[0]).sum() == len(values)
    ):
        return replace(column, kind="constant", holds=column.kind, labels=())
    return column.knowing(frequent_categories(values)) if column.kind == "category" else column


def _estimator(
    settings: Settings, columns: list[Column], target: pd.Series, classes: Column | None
) -> TableEstimator:
    arguments = {
        **settings.model,
        "column_types": {column.name: column for column in columns},
        "random_state": settings.seed,
    }
    if classes:
        return TableClassifier(**arguments, class_weight=_class_weight(settings, target, classes))
    if settings.class_weight:
        raise ValueError("--class-weight needs classes, but the task is regression.")
    if "threshold" in arguments:
        raise ValueError("--threshold needs two classes, but the task is regression.")
    return TableRegressor(**arguments)


def _class_weight(settings: Settings, target: pd.Series, column: Column) -> Any:
    if not isinstance(asked := settings.class_weight, dict):
        return asked
    classes = target.unique().tolist()
    labels = match_labels(pd.Series(list(asked)), classes, column).tolist()
    if strangers := [label for label in labels if label not in classes]:
        raise ValueError(
            f"--class-weight names {some(strangers)}, but the classes are {some(classes)}."
        )
    return dict(zip(labels, asked.values(), strict=True))


def _leak_warning(leak: Leak) -> str:
    return (
        f"Possible leak: {leak.relation}. If that is not known when you predict, "
        f"these scores are too good: train again with --drop {shlex.quote(','.join(leak.columns))}"
    )


def _rare(labels: pd.Series) -> list[str]:
    counts = labels.value_counts()
    if not (rare := counts.index[counts < _RARE_CLASS_ROWS].tolist()):
        return []
    return [f"Classes with under {_RARE_CLASS_ROWS} training rows: {some(rare)}."]
