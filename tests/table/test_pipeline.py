"""The steps beneath `denselet train`: the task, the split, the scores and the search for leaks."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from denselet.table import splitting
from denselet.table.columns import Column
from denselet.table.data import Dataset, Rows
from denselet.table.evaluation.leaks import find_leaks
from denselet.table.heads import Classes, Numbers, Predictions
from denselet.table.heads.targets import Target
from denselet.table.splitting import masks


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([1, 2], "binary"),
        ([0.0, 1.0], "binary"),
        ([True, False], "binary"),
        (range(10), "multiclass"),
        (range(11), "regression"),
        ([0.5, 1, 1.5], "regression"),
        (list("abcdefghijklmnop"), "multiclass"),
    ],
)
def test_task(values, task):
    typed = pd.Series(list(values) * 10)
    classes = Target.of(Column("y", "number"), typed, typed.astype(str))[0].classes
    assert {0: "regression", 2: "binary"}.get(len(classes or ()), "multiclass") == task


@pytest.mark.parametrize("seed", range(10))
def test_stratified_split_is_even_and_trains_on_every_class(seed):
    rng = np.random.default_rng(seed)
    labels = pd.Series(rng.permutation(np.repeat(range(6), [1, 1, 2, *rng.integers(3, 200, 3)])))
    held = pd.Series(masks.stratified(labels.to_numpy(), 0.2, seed)).groupby(labels)
    assert (abs(held.sum() - 0.2 * held.size()) <= 1).all()
    assert not held.all().any()


@pytest.mark.parametrize("role", ["groups", "times"])
def test_folds_keep_groups_whole_and_never_look_ahead(role):
    keys = pd.Series(np.random.default_rng(0).integers(40, size=500))
    data = Dataset(rows := Rows(keys.to_frame(), keys, **{role: keys}), [], Column("y", "number"))
    splits = splitting.folds(data, 4, 0, np.zeros(500))
    pairs = [(keys[split.training(rows)], keys[split.held_out(rows)]) for split in splits]
    assert [set(seen).isdisjoint(held) for seen, held in pairs] == [True] * 4
    if role == "times":
        assert all(seen.max() < held.min() for seen, held in pairs)
    else:
        assert sorted(np.concatenate([held.index for _, held in pairs])) == list(range(500))


def test_scores_equal_scikit_learns():
    rng = np.random.default_rng(0)
    truth, chances = pd.Series(rng.choice(list("abc"), 99)), rng.dirichlet([1, 1, 1], 99)
    chosen = np.array(list("abc"))[chances.argmax(axis=1)]
    found = Classes(list("abc")).score(
        truth, Predictions(chosen, pd.DataFrame(chances, columns=list("abc")))
    )
    assert found == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, chosen),
            "auc": metrics.roc_auc_score(truth, chances, multi_class="ovr"),
            "precision": metrics.precision_score(truth, chosen, average="macro"),
            "recall": metrics.recall_score(truth, chosen, average="macro"),
            "f1": metrics.f1_score(truth, chosen, average="macro"),
            "average_precision": metrics.average_precision_score(truth, chances),
            "log_loss": metrics.log_loss(truth, chances),
        }
    )
    found = Numbers(0, 1, None).score(pd.Series([0.0, 4.0]), Predictions(np.array([1.0, 3.0])))
    assert found == {"mae": 1, "rmse": 1, "r2": 0.75}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.uniform(1, 9, (500, 5)), columns=list("abcde"))


@pytest.mark.parametrize(
    ("formula", "columns"),
    [("a + c", "ac"), ("2 * b - d + e", "bde"), ("a * e", "ae"), ("exp(d)", "d")],
)
def test_a_formula_is_a_leak(table, formula, columns):
    target = table.eval(formula)
    table.loc[:5, "a"] = np.nan
    assert [leak.columns for leak in find_leaks(table, target, False)] == [tuple(columns)]


def test_a_threshold_a_recoding_and_a_telling_gap_are_leaks(table):
    target = table["a"] > 6
    table = table.assign(word=target.map({True: "x", False: "y"}), b=table["b"].where(target))
    found = [leak.columns for leak in find_leaks(table, target, True)]
    assert found == [("a",), ("b",), ("word",)]


@pytest.mark.parametrize("rows", [10, 30, 60, 500])
def test_strong_features_in_a_wide_sorted_table_are_not_leaks(table, rows):
    rng = np.random.default_rng(1)
    target = (table["a"] + 0.2 * table["b"])[:rows].sort_values(ignore_index=True)
    features = pd.DataFrame(rng.normal(size=(rows, 100))).add_prefix("x")
    features = features.assign(near=target + rng.normal(size=rows), same=1, name=target.astype(str))
    assert find_leaks(features, target, False) == []
    assert find_leaks(features, target > 6, True) == []
