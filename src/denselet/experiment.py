"""`denselet.train`: from a table to a tested model and its report, as the command does it."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, dataclass, fields
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from denselet._outputs import to_json
from denselet._warnings import warn
from denselet.table.cluster import on_cluster
from denselet.table.columns import as_frame
from denselet.table.evaluation.cross_validation import cross_validate
from denselet.table.heads.scores import Scores
from denselet.table.model import TableModel
from denselet.table.options import ModelOptions
from denselet.table.pipeline import Settings, train_and_test
from denselet.table.reading import ReadOptions
from denselet.table.reading.files import Source, sources_of
from denselet.table.writing.run_folder import MODEL, REPORT, RunFolder

if TYPE_CHECKING:
    from denselet.report.page import Report
    from denselet.table.estimators import TableEstimator

_FOR_FRAMES = {"decimal", "day_first", "missing"}  # The other reading options are about files.


@dataclass
class Result:
    """What `denselet.train` returns.

    Attributes:
        metrics (dict): The contents of `metrics.json`.
        report (Report or None): `report.save(path)` writes it, and a notebook shows it.
        files (list of Path): Those that were written to `out`.
    """

    _model: TableModel
    metrics: dict[str, Any]
    report: "Report | None"
    files: list[Path]

    @cached_property
    def model(self) -> "TableEstimator":
        """A fitted `TableClassifier` or `TableRegressor`."""
        from denselet.table.estimators import as_estimator

        return as_estimator(self._model)

    @property
    def scores(self) -> Scores:
        """On the test rows."""
        return dict(self.metrics["test"])

    def __repr__(self) -> str:
        return f"Result(target={self.metrics['target']!r}, scores={self.scores})"


def train(
    table: Any,
    target: str,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    tune: bool = False,
    cv: int | None = None,
    compare: bool = False,
    report: bool = True,
    rows: bool = True,
    scheduler: str | None = None,
    progress: Callable[[str, float | None], object] = lambda stage, share: None,
    command: str | None = None,
    **options: Any,
) -> Result:
    """Train a model to predict one column, test it on other rows, and report on it.

    Args:
        table (frame, str or Path): A pandas or Polars frame, or a file, folder or pattern.
        target (str): The column to predict.
        out (str or Path, optional): A folder for the model, the metrics and the report.
        overwrite (bool, default False): Replace an earlier run in that folder.
        tune (bool, default False): Search for better settings, for `time_limit` seconds or 60.
        cv (int, optional): Also score this many folds of the training rows.
        compare (bool, default False): Also score trees, boosting and other models.
        report (bool, default True): Make the report.
        rows (bool, default True): Let the report show rows of the table.
        scheduler (str, optional): The address of a Dask cluster to work on.
        progress (function, optional): Called with a stage's name, and its share done or None.
        command (str, optional): What the report gives as the way to reproduce the run.
        **options: The command's other options, spelt as `test_size=0.3`. `--no-refit` is
            `refit=False`. `features` and `drop`
            are lists, `types` and `class_weight` are dicts, and `test` may be a frame. The
            arguments of `TableEstimator`, such as `network`, work too.
    """
    settings = _settings(table, target, options)
    if cv is not None and not 2 <= cv <= 100:
        raise ValueError(f"Expected 2 to 100 folds for `cv`, but got {cv}.")
    folder, search = None if out is None else RunFolder(Path(out), report, overwrite), None
    with ExitStack() as stack:
        if folder:
            tables = (x for x in (settings.file, settings.test) if x is not None)
            inputs = [file for x in tables for file in sources_of(x) if isinstance(file, Path)]
            stack.enter_context(folder.claimed(inputs))
        advance = partial(progress, "Tuning" if tune else "Training")
        if tune:
            from denselet.table.tuning import Search

            seconds = settings.model.pop("time_limit", None)
            fixed = [name for name, value in settings.model.items() if value is not None]
            journal = folder.journal if folder else None
            search = Search(60 if seconds is None else seconds, journal, fixed, advance)
        with on_cluster(scheduler):
            advance(None)
            run = train_and_test(settings, advance, search)
            folds = cross_validate(run.data, run.model.head, run.options, cv) if cv else None

        result = Result(run.final, run.summary(), None, [])
        if findings := search.findings if search else None:
            result.metrics["search"] = {"verdict": findings.verdict(), **asdict(findings)}
        if folds:
            result.metrics["cv"] = folds.summary()
        if folder:
            folder.write_metrics(to_json(result.metrics))
            run.final.save(folder.draft(MODEL))
        try:
            if compare or report:
                from denselet.table.evaluation.baselines import fit_baselines

                progress("Fitting baselines", None)
                baselines = fit_baselines(
                    run.model.encoder, run.data.rows, run.test, settings.seed, compare
                )
            if compare:
                result.metrics["compared"] = {each.name: each.summary() for each in baselines}
                if folder:
                    folder.write_metrics(to_json(result.metrics))
            if report:
                from denselet.report.models import training_report

                progress("Writing the report", None)
                command = command or _as_call(settings, {"tune": tune} if tune else {}, options)
                result.report = training_report(
                    run, [*baselines, *run.naive], command, rows, findings, folds
                )
                if folder:
                    result.report.save(folder.draft(REPORT))
        except Exception as error:
            warn(
                f"The model is {'saved' if folder else 'trained'}, but its report failed: {error!r}"
            )
        finally:  # Not even Ctrl-C costs the trained model.
            result.files = folder.commit() if folder else []
    return result


def _settings(table: Any, target: str, options: dict[str, Any]) -> Settings:
    """Hand each option to the stage that it is for."""
    rest = dict(options)

    def take(kind: Any, *but: str) -> dict[str, Any]:
        return {f.name: rest.pop(f.name) for f in fields(kind) if f.name in rest.keys() - set(but)}

    own, reading = take(Settings, "file", "model", "reading"), take(ReadOptions)
    model = take(ModelOptions, "random_state", "column_types")
    if rest:
        raise TypeError(f"`train` has no option {', '.join(map(repr, rest))}.")
    for name in own.keys() & {"features", "drop"}:
        own[name] = (own[name],) if isinstance(own[name], str) else tuple(own[name] or ())
    if own.get("test") is not None:
        own["test"] = _source(own["test"])
    table = _source(table)
    if (
        not any(isinstance(x, Path) for x in (table, own.get("test")))
        and set(reading) - _FOR_FRAMES
    ):
        raise ValueError(f"{sorted(set(reading) - _FOR_FRAMES)} apply to files, but got a frame.")
    return Settings(table, target, **own, model=model, reading=ReadOptions(**reading))


def _source(table: Any) -> Source:
    return Path(table) if isinstance(table, str | os.PathLike) else as_frame(table)


def _as_call(settings: Settings, *options: dict[str, Any]) -> str:
    def spelt(value: Any) -> str:
        if hasattr(value, "columns"):
            return "frame"
        return repr(os.fspath(value) if isinstance(value, os.PathLike) else value)

    given = [f"{name}={spelt(value)}" for each in options for name, value in each.items()]
    return f"denselet.train({', '.join([spelt(settings.file), repr(settings.target), *given])})"
