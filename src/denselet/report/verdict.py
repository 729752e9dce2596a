"""How good a model is, in plain words and beside its baselines."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from denselet.data.rows import Array
from denselet.report.parts import (
    ERRORS,
    SCORE_NAMES,
    Grid,
    Part,
    Prose,
    Section,
    Tile,
    Tiles,
    count,
    number,
    score_text,
    share,
)
from denselet.table.evaluation import bootstrap
from denselet.table.evaluation.baselines import Baseline
from denselet.table.evaluation.testing import Evaluation
from denselet.table.heads.scores import Scores
from denselet.table.pipeline import Training

_LOPSIDED = 0.8  # Past this share for one class, accuracy says little.
_FEW_ROWS = 100
_MEANINGS = {
    "f1": "Precision and recall in one",
    "precision": "The share of its calls that are right",
    "recall": "The share of the class that it finds",
    "average_precision": "Precision over all thresholds",
    "log_loss": "Lower is better",
    "auc": "0.5 is chance, 1 is perfect",
}


def deciding_score(test: Evaluation, tilted: bool = False) -> str:
    """A `tilted` model was asked to give up accuracy, by weights or by a threshold."""
    if test.predictions.probabilities is None:
        return "rmse"
    lopsided = (test.baseline["accuracy"] or 0) > _LOPSIDED
    return "auc" if _has_auc(test) and (lopsided or tilted) else "accuracy"


def verdict(
    test: Evaluation,
    baselines: Sequence[Baseline],
    judge: str,
    warnings: Sequence[str],
    notes: Sequence[str],
    groups: pd.Series | None = None,
    beside: Sequence[Part] = (),
) -> Section:
    names = ["mae", "rmse", "r2"] if judge == "rmse" else ["accuracy", "auc"][: 1 + _has_auc(test)]
    rival = max(baselines, key=lambda each: _merit(judge, each.scores))
    asked = [*((name, test.predictions) for name in names), (judge, rival.predictions)]
    units = pd.factorize(test.target.index if groups is None else groups, use_na_sentinel=False)[0]
    *own, theirs = bootstrap.resample(test.head, test.target, asked, units)
    ranges = {name: _range(name, scores) for name, scores in zip(names, own, strict=True)}
    gap = bootstrap.interval(own[names.index(judge)] - theirs)

    tiles = [
        Tile(
            SCORE_NAMES[name], score_text(name, value), ranges.get(name) or _MEANINGS.get(name, "")
        )
        for name, value in test.scores.items()
    ]
    if len(test.target) < _FEW_ROWS:
        warnings = [
            *warnings,
            f"With only {count(len(test.target), 'test row')}, scores are rough.",
        ]
    drawn = "rows" if groups is None or groups.name is None else "groups"
    method = f"Intervals come from the bootstrap: the test {drawn}, drawn again with replacement."
    parts: list[Part] = [
        Prose(_headline(test, ranges[names[0]]), "lead"),
        *beside,
        _standing(test.scores, rival, judge, unsure=bool(gap and gap[0] <= 0 <= gap[1])),
        Tiles(tiles),
        *(Prose(warning, "warning") for warning in warnings),
        *(Prose(note, "note") for note in [*notes, method]),
    ]
    return Section("Verdict", parts)


def at_random(run: Training) -> list[Part]:
    """Which rows the headline is about, if they are not random ones, and what those would give."""
    if not run.at_random:
        return []
    name = "mae" if "mae" in run.test.scores else deciding_score(run.test)
    ours, theirs = (score_text(name, x[name]) for x in (run.test.scores, run.at_random.test))
    return [
        Prose(
            f"The test rows are the {run.split}, where the {_in_a_sentence(name)} is {ours}. On a "
            f"random split, a quick model's is {theirs}. {run.at_random.applies}"
        )
    ]


def comparison(training: Training, baselines: Sequence[Baseline]) -> Section:
    total, test = len(training.data), training.test
    entries = [Baseline("Denselet", test.predictions, test.scores, total, training.seconds)]
    entries += baselines
    rows = [
        [
            entry.name,
            *(score_text(name, entry.scores[name]) for name in test.scores),
            f"{entry.seconds:.2f} s",
            f"all {total:,}" if entry.rows == total else f"a sample of {entry.rows:,}",
        ]
        for entry in entries
    ]
    best, ahead = [], defaultdict(list)
    for column, name in enumerate(test.scores, start=1):
        leader = int(np.argmax([_merit(name, entry.scores) for entry in entries]))
        best += [(i, column) for i, row in enumerate(rows) if row[column] == rows[leader][column]]
        if (0, column) not in best:
            ahead[_spoken(entries[leader])].append(_in_a_sentence(name))
    caption = (
        "scikit-learn's models, untuned and unweighted, fitted on the training rows and scored on "
        "the same test rows. The best of each column stands out. Denselet's time includes reading."
    )
    header = ["Model", *(SCORE_NAMES[name] for name in test.scores), "Time", "Training rows"]
    parts: list[Part] = [Grid("Scores on the test rows", caption, header, rows, best=best)]
    if ahead:
        leads = (f"{model} in {' and '.join(names)}" for model, names in ahead.items())
        parts.append(Prose(f"Ahead of the network: {'; '.join(leads)}."))
    return Section("Baselines", parts)


def overfitting(trained: Scores, tested: Scores) -> list[str]:
    """A warning if the model knows its training rows far better than others."""
    name, most = ("r2", 0.15) if "r2" in tested else ("accuracy", 0.08)
    seen, unseen = trained[name], tested[name]
    if seen is None or unseen is None or seen - unseen <= most:
        return []
    return [
        f"Signs of overfitting, or of test rows that differ: {_in_a_sentence(name)} is "
        f"{score_text(name, seen)} on training rows, but {score_text(name, unseen)} on test rows. "
        "Expect the test score."
    ]


def _headline(test: Evaluation, interval: str) -> str:
    rows, interval = count(len(test.target), "test row"), f" ({interval})" if interval else ""
    if test.predictions.probabilities is None:
        return (
            f"On {rows}, the model's predictions of {test.target.name} are off by "
            f"{number(test.scores['mae'])} on average{interval}. "
            f"Always guessing the mean is off by {number(test.baseline['mae'])}."
        )
    return (
        f"On {rows}, the model gets {test.target.name} right "
        f"{share(test.scores['accuracy'] or 0)} of the time{interval}. "
        f"Always guessing the commonest class gets {share(test.baseline['accuracy'] or 0)}."
    )


def _standing(scores: Scores, rival: Baseline, judge: str, unsure: bool) -> Prose:
    ours, theirs = (score_text(judge, each[judge]) for each in (scores, rival.scores))
    lead, name = _merit(judge, scores) - _merit(judge, rival.scores), _in_a_sentence(judge)
    chance = " The gap is small enough to be chance." if unsure else ""
    if lead < 0:
        text = f"A baseline beats the network: {_spoken(rival)}, whose {name} is {theirs}"
        return Prose(f"{text} against the network's {ours}.{chance}", "warning")
    best = f"the best baseline, {_spoken(rival)}"
    if not lead:
        return Prose(f"It ties with {best}, whose {name} is also {ours}.")
    return Prose(f"It beats {best}: its {name} is {ours} against {theirs}.{chance}")


def _spoken(baseline: Baseline) -> str:
    return baseline.name[0].lower() + baseline.name[1:]


def _in_a_sentence(name: str) -> str:
    return SCORE_NAMES[name] if SCORE_NAMES[name].isupper() else SCORE_NAMES[name].lower()


def _merit(name: str, scores: Scores) -> float:
    value = scores[name]
    return -np.inf if value is None else -value if name in ERRORS else value


def _range(name: str, scores: Array) -> str:
    ends = bootstrap.interval(scores)
    return f"95% interval {' to '.join(score_text(name, end) for end in ends)}" if ends else ""


def _has_auc(test: Evaluation) -> bool:
    probabilities = test.predictions.probabilities
    return (
        probabilities is not None and probabilities.shape[1] == 2 and test.scores["auc"] is not None
    )
