"""The positive class, its scores, and the cut that predicts it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import denselet
from denselet import TableClassifier, plots
from denselet.table.heads import Classes
from denselet.table.heads.scores import finished
from denselet.table.heads.thresholds import MOST_CUTS, Curve, parse_goal
from denselet.table.options import ModelOptions


def scored(seed, rows=400):
    random = np.random.default_rng(seed)
    chances = random.beta(1, 2, rows).round(2 + seed % 2 * 8).clip(0.01, 0.99)  # With ties or not.
    return chances, random.random(rows) < chances


@pytest.mark.parametrize(
    ("common", "rare", "asked", "positive"),
    [
        (1, 0, None, 1),
        (1.0, 0.0, None, 1.0),
        (True, False, None, True),
        ("Yes", "no", None, "Yes"),
        ("good", "bad", None, "bad"),
        (2, 1, None, 1),
        ("N", "F", None, "F"),
        ("good", "bad", "GOOD", "good"),
        (1, 0, "0", 0),
        (True, False, 0, False),
        ("a", "A", "a", "a"),
    ],
)
def test_the_positive_class(common, rare, asked, positive):
    head = Classes.fit(pd.Series([common, common, rare]), ModelOptions(positive=asked))
    assert head.summary()["positive"] == positive


@pytest.mark.parametrize("labels", ["ab", "abz"])
def test_a_positive_class_must_be_one_of_two(labels):
    with pytest.raises(ValueError, match="one of two classes, but got 'z'"):
        Classes.fit(pd.Series(list(labels)), ModelOptions(positive="z"))


@pytest.mark.parametrize(
    "asked", [2, "nan", True, "best", "recall=70", "fp=1", "fp=0,fn=1", "a=b=c", {}, [0.5], ""]
)
def test_a_bad_threshold_is_refused(asked):
    with pytest.raises(ValueError, match="Expected a `threshold` such as"):
        parse_goal(asked)


@pytest.mark.parametrize("seed", range(4))
def test_scores_are_for_the_positive_class_in_one_piece_or_in_chunks(seed):
    chances, is_bad = scored(seed)
    truth, head = pd.Series(np.where(is_bad, "bad", "good")), Classes(["bad", "good"], positive=0)
    table = np.stack([chances, 1 - chances], axis=1)
    expected = {
        "precision": metrics.precision_score(is_bad, chances > 0.5),
        "recall": metrics.recall_score(is_bad, chances > 0.5),
        "f1": metrics.f1_score(is_bad, chances > 0.5),
        "average_precision": metrics.average_precision_score(is_bad, chances),
    }
    a, b = (
        head.totals(truth[part], head.predictions(table[part]), truth)
        for part in (slice(100), slice(100, None))
    )
    chunked = finished(head.scores, {name: a[name] + b[name] for name in a})
    for found in (head.score(truth, head.predictions(table)), chunked):
        assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("asked", "merit"),
    [
        ("f1", lambda tp, fp, fn: tp / (2 * tp + fp + fn)),
        ("fp=2, fn=7", lambda tp, fp, fn: -2 * fp - 7 * fn),
        ("precision=0.6", lambda tp, fp, fn: tp * (tp >= 0.6 * (tp + fp))),
        ({"recall": 0.7}, lambda tp, fp, fn: -fp if tp >= 0.7 * (tp + fn) else -np.inf),
    ],
)
def test_no_cut_meets_a_goal_better(seed, asked, merit):
    chances, truth = scored(seed)
    head = Classes([0, 1], curve=Curve.of(chances, truth, np.ones(len(truth))))

    def at(cut):
        above = chances > cut
        return merit((above & truth).sum(), (above & ~truth).sum(), (~above & truth).sum())

    assert at(head.with_threshold(asked).threshold) == max(map(at, [0, *chances]))


def test_the_curve_is_small_and_holds_no_rows_score():
    chances, truth = scored(1, 50_000)
    cuts = Curve.of(chances, truth, np.ones(len(truth))).cuts
    assert len(cuts) == MOST_CUTS + 2
    assert set(cuts).isdisjoint(chances)


def test_class_weights_do_not_flatter_a_precision():
    chances, truth = scored(1, 5000)
    logits = np.outer(np.log(4 * chances / (1 - chances)), [0, 1])
    head, options = Classes([0, 1]), ModelOptions(threshold="precision=0.6", class_weight={1: 4})
    head.calibrate(logits, truth * 1, 1 + 3.0 * truth, options)
    chosen = 1 / (1 + np.exp(-logits[:, 1] / head.temperature)) > head.threshold
    assert metrics.precision_score(truth, chosen) == pytest.approx(0.6, abs=0.01)


def test_an_estimator_follows_its_positive_class_and_changes_its_cut(tmp_path):
    random = np.random.default_rng(0)
    x = pd.DataFrame({"debt": random.normal(size=1500)})
    y = np.where(x["debt"] + random.logistic(size=1500) > 2.5, "bad", "good")
    TableClassifier(layers=[8], epochs=20).fit(x, y).save(tmp_path / "m")
    model = denselet.load(tmp_path / "m")
    chances = model.predict_proba(x)
    assert (list(model.classes_), model.positive_) == (["bad", "good"], "bad")
    np.testing.assert_allclose(model.explain(x[:5]).sum(axis=1), chances[:5, 0], atol=1e-6)
    assert "bad" in plots.prediction_curve(model, x, "debt").layout.yaxis.title.text
    assert "bad" in plots.contributions(model, x[:1]).layout.xaxis.title.text
    assert plots.roc_curve(y, chances).data[0].name.startswith("bad")
    assert plots.roc_curve(y, chances, positive="good").data[0].name.startswith("good")

    model.set_params(threshold="recall=0.7").save(tmp_path / "m")
    for twin in (model, denselet.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert twin.threshold == "recall=0.7"
        assert ((twin.predict(x) == "bad") == (chances[:, 0] > model.threshold_)).all()
    found = metrics.recall_score(y, model.predict(x), pos_label="bad")
    assert found == pytest.approx(0.7, abs=0.1)
    with pytest.warns(UserWarning, match="No threshold gives a precision of 0.99"):
        model.set_params(threshold="precision=0.99")
    assert model.set_params(threshold=None).threshold_ == 0.5
