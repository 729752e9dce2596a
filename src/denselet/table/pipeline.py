"""The stages of a run, in order: read, type, split, encode, fit and evaluate."""

import shlex
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from denselet._version import __version__
from denselet.table import cluster, splitting
from denselet.table.columns import Column
from denselet.table.data import Dataset, Files, Roles
from denselet.table.encoding import KINDS
from denselet.table.evaluation.baselines import Baseline
from denselet.table.evaluation.leaks import Leak, find_leaks
from denselet.table.evaluation.naive import naive_forecasts
from denselet.table.evaluation.overlap import without_copies
from denselet.table.evaluation.random_split import RandomSplit, score_at_random
from denselet.table.evaluation.testing import Evaluation, TestRows, evaluate, read_test_rows
from denselet.table.fitting import fit_model, refit
from denselet.table.fitting.ensemble import Progress, Searcher
from denselet.table.heads import Classes, Head, Numbers
from denselet.table.heads.targets import Target, Task
from denselet.table.model import TableModel, left_out
from denselet.table.names import require_columns, some
from denselet.table.options import ModelOptions
from denselet.table.reading import ReadOptions, read_sample
from denselet.table.reading.files import Source, name_of, sources_of
from denselet.table.screening import screen

_RARE_CLASS_ROWS = 5
_TESTING_SHARE = 0.7  # Of the time. The rest is for going on over all the rows.


@dataclass(frozen=True)
class Settings:
    """What a run was asked for. `denselet.train` describes each field."""

    file: Source
    target: str
    task: Task | None = None
    features: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    types: dict[str, str] = field(default_factory=dict)
    test: Source | None = None
    test_size: float = 0.2
    time: str | None = None
    group: str | None = None
    weight: str | None = None
    class_weight: str | dict[Any, float] | None = None
    refit: bool = True
    seed: int = 0
    model: dict[str, Any] = field(default_factory=dict)  # Other fields of `ModelOptions`.
    reading: ReadOptions = field(default_factory=ReadOptions)

    def summary(self) -> dict[str, Any]:
        frames = {n: name_of(x) for n, x in vars(self).items() if isinstance(x, pd.DataFrame)}
        return vars(self) | frames | {"reading": asdict(self.reading)}


@dataclass(frozen=True)
class Training:
    """One run, with all that is needed to report on it."""

    settings: Settings
    options: ModelOptions
    model: TableModel  # As it was tested.
    final: TableModel  # The one to keep.
    data: Dataset  # The training rows.
    test: Evaluation
    test_groups: pd.Series | None
    split: str
    dropped_rows: int
    naive: list[Baseline]
    at_random: RandomSplit | None
    leaks: list[Leak]
    notes: list[str]
    warnings: list[str]
    seconds: float

    def summary(self) -> dict[str, Any]:
        tested = self.test.summary()
        return tested | {
            "split": self.split,
            "refit": self.final is not self.model,
            **({"random_split": self.at_random._asdict()} if self.at_random else {}),
            **({"naive": {each.name: each.scores for each in self.naive}} if self.naive else {}),
            "rows": {"train": len(self.data), **tested["rows"], "dropped": self.dropped_rows},
            "features": [column.name for column in self.model.encoder.columns],
            "leaks": [list(leak.columns) for leak in self.leaks],
            "notes": self.notes,
            "warnings": self.warnings,
            "settings": self.settings.summary(),
            "seconds": round(self.seconds, 2),
            "version": __version__,
        }


def train_and_test(
    settings: Settings, progress: Progress | None = None, search: Searcher | None = None
) -> Training:
    started = time.perf_counter()
    plain, target, length, notes = _read(settings)
    task: type[Head] = Classes if target.classes else Numbers
    options = ModelOptions(
        **settings.model, random_state=settings.seed, class_weight=_class_weight(settings, target)
    )
    if plain.files and not cluster.is_local():
        if not search:
            raise ValueError(
                "A table this large is trained from a local disk. Leave out --scheduler."
            )
        plain, length = plain.sample(), len(plain.rows)
        notes.append(f"On a cluster, the search and its model used a sample of {length:,} rows.")
    data, tame = screen(plain, bool(target.classes), options, settings.seed)
    training, test, how = _split(data, target, settings)

    refits = settings.refit and settings.test is None
    testing = _TESTING_SHARE if refits else 1
    fit = fit_model(training, task, _timed(options, testing), _part(progress, 0, testing), search)
    model, final, known = fit.model, fit.model, training.rows.target
    results = evaluate(model, test, known)
    if refits:
        rest = _timed(options, 1 - testing), _part(progress, testing, 1)
        final = refit(fit, replace(data, columns=training.columns), *rest)
    # Left to itself, a model of other rows might find the other class to be the rarer.
    options, at_random = replace(options, positive=model.head.summary().get("positive")), None
    if settings.test is None and options.time_limit is None:
        at_random = score_at_random(replace(data, columns=plain.columns), model.head, options)

    dropped = length - len(training) - (results.whole.rows if settings.test is None else 0)
    if training.files:
        notes.append(
            f"The networks trained on all {len(training):,} training rows. Types, scaling, the "
            f"search for leaks, other models and a report rest on a sample of {len(known):,}."
        )
    if missing := dropped - len(tame.wild):
        needed = " or no ".join(filter(None, (settings.target, settings.time)))
        notes.append(f"Rows dropped for having no {needed}: {missing:,}.")
    if (groups := data.rows.groups) is not None and groups.name is None:
        notes.append(
            f"Rows that copy another, and so stay on its side of every split: "
            f"{groups.duplicated().sum():,}."
        )
    notes += [*model.notes, *left_out(model.columns), *results.notes]
    used = training.rows.features[[column.name for column in model.encoder.columns]]
    leaks = find_leaks(used, known, classify=bool(target.classes))
    return Training(
        settings,
        options,
        model,
        final,
        training,
        results,
        test.data.rows.groups,
        how,
        dropped,
        naive_forecasts(training.rows, test.data.rows, results),
        at_random,
        leaks,
        notes,
        [*tame.warnings(), *map(_leak_warning, leaks), *_rare(known, target), *results.warnings],
        time.perf_counter() - started,
    )


def _timed(options: ModelOptions, share: float) -> ModelOptions:
    return replace(options, time_limit=options.time_limit and options.time_limit * share)


def _part(progress: Progress | None, start: float, stop: float) -> Progress | None:
    return progress and (lambda done: progress(start + done * (stop - start)))


def _read(settings: Settings) -> tuple[Dataset, Target, int, list[str]]:
    """The typed rows, what to predict, the number of rows in the table, and notes."""
    _require_apart(settings.file, settings.test)
    table = read_sample(
        settings.file,
        settings.reading,
        types=settings.types,
        target=settings.target,
        seed=settings.seed,
    )
    columns, name = {column.name: column for column in table.columns}, settings.target
    features = _feature_names(list(columns), settings)
    needed = [*features, name, *filter(None, (settings.time, settings.group, settings.weight))]
    table.require_readable(needed)
    target, notes = Target.of(columns[name], table.frame[name], table.written[name], settings.task)
    roles = Roles(features, target, settings.weight, settings.group, settings.time)
    if not len(rows := roles.rows(table)):
        raise ValueError(f"The column {settings.time!r} has no values.")
    length, files = sum(table.lengths), None
    if length > len(table.frame):
        read = [columns[name] for name in dict.fromkeys(needed)]
        files = Files(
            sources_of(settings.file), settings.reading, read, roles, False, table.lengths
        )
    data = Dataset(
        rows,
        [columns[name] for name in features],
        target.column,
        files,
        (),
        len(table.frame) / length,
    )
    return data, target, length, [*table.notes, *notes]


def _split(data: Dataset, target: Target, settings: Settings) -> tuple[Dataset, TestRows, str]:
    """The training rows, the test rows, and how those were chosen."""
    if settings.test is not None:  # A fault in this table should not wait for the training to end.
        data = _as_trained_on(data)
        used = [column for column in data.columns if column.kind in KINDS]
        test = read_test_rows(settings.test, settings.reading, used, target)
        return data, without_copies(test, data), f"from {name_of(settings.test)}"
    if not 0 < settings.test_size < 1:
        raise ValueError(f"--test-size must lie between 0 and 1, but is {settings.test_size}.")
    if settings.time and settings.group:
        raise ValueError("--time and --group choose different test rows. Pass one, or add --test.")
    strata = pd.factorize(data.rows.target)[0] if target.classes and not data.files else None
    how = "random" if strata is None else "random, stratified"
    if data.rows.times is not None:
        how = f"latest by {data.rows.times.name}"
    elif data.rows.groups is not None and data.rows.groups.name is not None:
        how = f"whole groups of {data.rows.groups.name}"
    training, held_out = map(
        data.where, splitting.hold_out(data, settings.test_size, settings.seed, strata)
    )
    if not len(held_out.rows):
        raise ValueError(
            f"No test rows ({how}) can be spared from these {len(data):,}. "
            "Add rows, or pass --test FILE."
        )
    return _as_trained_on(training), TestRows(held_out), how


def _as_trained_on(data: Dataset) -> Dataset:
    """A column that varies only in the test rows has nothing to teach."""

    def judged(column: Column) -> Column:
        values = data.rows.features[column.name]
        constant = values.isna().all() or values.eq(values.iloc[0]).sum() == len(values)
        if column.kind in KINDS and constant:
            return replace(column, kind="constant", holds=column.kind)
        return column

    return replace(data, columns=list(map(judged, data.columns)))


def _require_apart(table: Source, test: Source | None) -> None:
    trained, tested = (
        {file.resolve() for file in sources_of(source) if isinstance(file, Path)}
        for source in (table, pd.DataFrame() if test is None else test)
    )
    if shared := sorted(file.name for file in trained & tested):
        raise ValueError(
            f"Test rows must not be trained on, but the table to train on includes {some(shared)}. "
            "Keep the two apart, or leave out --test."
        )


def _feature_names(names: list[str], settings: Settings) -> list[str]:
    roles = [settings.target, settings.time, settings.group, settings.weight]
    asked = [*filter(None, roles), *settings.features, *settings.drop]
    require_columns(asked, names, name_of(settings.file))
    if settings.target in (*settings.features, *roles[1:]):
        raise ValueError(f"The target {settings.target!r} cannot have another role as well.")
    apart = (settings.target, settings.group, settings.weight)
    offered = dict.fromkeys(settings.features) or [name for name in names if name not in apart]
    chosen = [name for name in offered if name not in settings.drop]
    if not chosen:
        raise ValueError(f"No column is left from which to predict {settings.target!r}.")
    return chosen


def _class_weight(settings: Settings, target: Target) -> Any:
    """With labels as the model spells them."""
    if not (isinstance(asked := settings.class_weight, dict) and target.classes):
        return asked
    labels = target.match(pd.Series(list(asked), dtype=object)).reindex(range(len(asked))).tolist()
    if strangers := [
        name for name, x in zip(asked, labels, strict=True) if x not in target.classes
    ]:
        raise ValueError(
            f"--class-weight names {some(strangers)}, but the classes are {some(target.classes)}."
        )
    return dict(zip(labels, asked.values(), strict=True))


def _leak_warning(leak: Leak) -> str:
    return (
        f"Possible leak: {leak.relation}. If that is not known when you predict, "
        f"these scores are too good: train again with --drop {shlex.quote(','.join(leak.columns))}"
    )


def _rare(labels: pd.Series, target: Target) -> list[str]:
    counts = labels.value_counts()
    if not target.classes or not (rare := counts.index[counts < _RARE_CLASS_ROWS].tolist()):
        return []
    return [f"Classes with under {_RARE_CLASS_ROWS} training rows: {some(rare)}."]
