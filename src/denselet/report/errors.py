"""Where a model goes wrong."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn import metrics

from denselet import plots
from denselet.report.parts import (
    SCORE_NAMES,
    Chart,
    Grid,
    Part,
    Section,
    cell,
    number,
    score_text,
    share,
)
from denselet.report.privacy import rare_rows
from denselet.table.evaluation.testing import Evaluation
from denselet.table.model import TableModel

_WORST_ROWS, _SHOWN_COLUMNS = 10, 6
_MANY_CLASSES = 10


def errors(
    model: TableModel,
    test: Evaluation,
    trained: Evaluation | None,
    columns: Sequence[str],
    with_rows: bool,
) -> Section:
    """`trained` holds the results on training rows, and `columns` puts the telling ones first."""
    splits = {"Training": trained, "Test": test} if trained else {"Test": test}
    parts: list[Part] = [_scores(model, splits)]
    if test.predictions.probabilities is None:
        parts += _of_numbers(model, test, with_rows)
    else:
        parts += [_by_class(splits), *_of_classes(model, test, test.predictions.probabilities)]
    if with_rows:
        parts += _worst_rows(test, columns[:_SHOWN_COLUMNS])
    return Section("Errors", parts)


def about_classes(model: TableModel) -> list[str]:
    """Say which classes the scores are for, if there are any."""
    about, names = model.head.summary(), "Precision, recall, F1 and average precision"
    if "positive" in about:
        return [f"{names} are for the class {cell(about['positive'])}."]
    return [f"{names}, like AUC, are means over the classes."] * ("classes" in about)


def _scores(model: TableModel, splits: dict[str, Evaluation]) -> Grid:
    rows = []
    for title, split in splits.items():
        scores = split.scores
        if "rmse" in scores:
            mse = metrics.mean_squared_error(split.target, split.predictions.values)
            scores = {"mae": scores["mae"], "mse": mse} | scores
        rows.append([title, f"{len(split.target):,}", *map(score_text, scores, scores.values())])
    units = f"MAE and RMSE are in the units of {split.target.name}. An R² of 1 is perfect."
    (caption,) = about_classes(model) or [units]
    return Grid("Scores", caption, ["Part", "Rows", *map(SCORE_NAMES.__getitem__, scores)], rows)


def _by_class(splits: dict[str, Evaluation]) -> Grid:
    test = splits["Test"]
    assert test.predictions.probabilities is not None
    known = [*test.predictions.probabilities.columns, *test.target.unique()]
    labels = pd.Index(known, dtype=object).unique()
    header, columns = ["Class"], [list(map(cell, labels))]
    for title, split in reversed(splits.items()):
        truth, chosen = (
            labels.get_indexer(pd.Index(x, dtype=object))
            for x in (split.target, split.predictions.values)
        )
        *rates, support = metrics.precision_recall_fscore_support(
            truth, chosen, labels=np.arange(len(labels)), average=None, zero_division=0
        )
        header += [f"{title} {name}" for name in ("precision", "recall", "F1", "support")]
        columns += [[f"{rate:.3f}" for rate in each] for each in rates]
        columns.append([f"{rows:,.0f}" for rows in support])
    caption = (
        "Precision is the share of a class's predictions that are right, recall the share of its "
        "rows that are found, and support the number of its rows."
    )
    return Grid("Class by class", caption, header, list(zip(*columns, strict=True)))


def _of_classes(
    model: TableModel, test: Evaluation, probabilities: pd.DataFrame
) -> Iterator[Chart]:
    classes, about = probabilities.columns.tolist(), model.head.summary()
    positive = about.get("positive")
    curve = test.target, probabilities.to_numpy(), classes
    yield Chart(
        "Confusion matrix",
        "Test rows by true and predicted class. Those on the diagonal are right.",
        plots.confusion_matrix(test.target, test.predictions.values),
        "broad" if len(classes) > _MANY_CLASSES else "half",
    )
    if test.scores["auc"] is None:
        return  # The curves need rows both in a class and out of it.
    yield Chart(
        "ROC curve",
        "Rows found against false alarms. The nearer the top left corner, the better.",
        plots.roc_curve(*curve, positive),
    )
    yield Chart(
        "Precision and recall",
        "What finding more of a class costs in wrong calls. The top right is best.",
        plots.precision_recall_curve(*curve, positive),
    )
    yield Chart(
        "Calibration",
        "On the diagonal, what the model calls 70% likely happens 70% of the time.",
        plots.calibration_curve(*curve, positive),
    )
    if positive is not None:
        threshold = about["threshold"]
        yield Chart(
            "The threshold",
            f"The model says {cell(positive)} above a probability of {threshold:.3g}. "
            "A lower cut finds more, and raises more false alarms.",
            plots.threshold_curve(*curve, threshold, positive),
        )


def _of_numbers(model: TableModel, test: Evaluation, with_rows: bool) -> Iterator[Chart]:
    kept = np.ones(len(test.target), bool) if with_rows else ~rare_rows(test.target)
    shown = test.target[kept], test.predictions.values[kept]
    if kept.any():
        yield Chart(
            "Predicted against true",
            "A perfect model would put every test row on the diagonal.",
            plots.predicted_against_true(*shown, points=with_rows),
        )
    yield Chart(
        "The spread of errors",
        "Errors should gather closely around zero.",
        plots.error_histogram(test.target, test.predictions.values),
    )
    if kept.any():
        yield Chart(
            "Residuals",
            "A slope or a funnel shows where the model is biased, or less sure.",
            plots.residuals(*shown, points=with_rows),
        )
    yield Chart(
        "Interval coverage",
        "On the diagonal, a 90% prediction interval holds 90% of the true values.",
        plots.interval_coverage(model, test.features, test.target),
    )


def _worst_rows(test: Evaluation, columns: Sequence[str]) -> Iterator[Grid]:
    truth, guesses = test.target.to_numpy(), test.predictions.values
    if (chances := test.predictions.probabilities) is None:
        remark, remarks = "Error", guesses - truth
        badness, caption = abs(remarks), "The largest errors among the test rows."
    else:
        chosen = chances.columns.get_indexer(pd.Index(guesses))
        remarks = chances.to_numpy()[np.arange(len(guesses)), chosen]
        remark = "Confidence"
        badness = remarks * (truth.astype(object) != guesses.astype(object))
        caption = "The mistakes that the model was surest of. Some may be wrong labels."
    worst = [i for i in np.argsort(-badness, kind="stable")[:_WORST_ROWS] if badness[i]]
    rows = [
        [
            f"{test.target.index[i] + 1:,}",
            *map(number if chances is None else cell, (truth[i], guesses[i])),
            (number if chances is None else share)(remarks[i]),
            *(cell(test.features[name].iloc[i]) for name in columns),
        ]
        for i in worst
    ]
    if rows:
        header = ["Row", "True", "Predicted", remark, *columns]
        yield Grid("The worst rows", f"{caption} The file's first data row is 1.", header, rows)
