"""Contributions are Shapley values that add up, and importance finds the columns that matter."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import denselet
from denselet.table.importance import permutation_importance


def table(extra):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(301, 2 + extra))).add_prefix("x")
    X["kind"] = random.choice(["a", "b", "c"], len(X), p=[0.2, 0.6, 0.2])
    return X, 3 * X.x0 + X.x0 * X.x1 + (X.kind == "a")


def test_few_columns_give_the_mean_over_all_orders():
    X, y = table(0)
    model = denselet.TableRegressor(preset="fast").fit(X, y)
    x0, x1, _ = model.model_.encoder.typical_row()
    assert [x0, x1] == pytest.approx([X.x0.median(), X.x1.median()], abs=0.05)
    typical = {"x0": x0, "x1": x1, "kind": "b"}
    row = X[X.kind == "a"].iloc[:1]
    expected = pd.Series(0.0, X.columns)
    for order in map(list, permutations(X.columns)):
        steps = [typical | row.iloc[0][order[:n]].to_dict() for n in range(4)]
        expected[order] += np.diff(model.predict(pd.DataFrame(steps))) / 6
    expected["baseline"] = model.predict(pd.DataFrame([typical]))[0]
    np.testing.assert_allclose(model.explain(row).iloc[0], expected, atol=1e-5)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_loaded_model_explains_each_row_alone(classes, tmp_path):
    X, y = table(8)
    X = X.rename(columns={"x5": "baseline"}).assign(same=1, x2=X.x2.where(X.x3 > 0))
    kind = denselet.TableClassifier if classes else denselet.TableRegressor
    y = pd.qcut(y, classes, labels=False) if classes else y
    kind(preset="fast").fit(X, y).save(tmp_path / "m.denselet")
    model, rows = denselet.load(tmp_path / "m.denselet"), X[100:140]

    shares = model.explain(rows)
    predicted = model.predict_proba(rows) if classes else model.predict(rows)
    if classes:
        predicted = predicted[:, 1] if classes == 2 else predicted.max(axis=1)
    np.testing.assert_allclose(shares.sum(axis=1), predicted, atol=1e-6)
    pd.testing.assert_frame_equal(model.explain(rows[7:8]), shares[7:8], atol=1e-6)
    assert shares.shape == (40, X.shape[1] + 1)
    assert not shares["same"].any()
    assert model.explain(rows[:0]).empty
    assert permutation_importance(model, X, y).index[0] == "x0"


def test_a_wide_table_takes_one_pair_of_orders_and_still_adds_up():
    X, y = table(220)
    model, rows = denselet.TableRegressor(preset="fast").fit(X, y), X[:20]
    shares = model.explain(rows)
    np.testing.assert_allclose(shares.sum(axis=1), model.predict(rows), atol=1e-5)
    assert shares.drop(columns="baseline").abs().mean().idxmax() == "x0"


def test_importance_of_a_line_is_known():
    X = np.random.default_rng(0).normal(size=(9000, 3))
    y = X @ [1, 3, 0]
    rises = permutation_importance(LinearRegression().fit(X, y), X, y)
    assert rises.to_dict() == pytest.approx({"2": 3 * 2**0.5, "1": 2**0.5, "3": 0}, abs=0.1)


def test_a_very_wide_table_is_shuffled_on_few_rows_and_still_ranked():
    class TwoColumns:
        rows = 0

        def predict(self, x):
            self.rows += len(x)
            return x[:, 700] + 2 * x[:, 900]

    x, model = np.random.default_rng(0).normal(size=(2000, 1000)), TwoColumns()
    x[:, 900] = x[:, 900] > 2  # So rare that a few rows at random would miss it.
    rises = permutation_importance(model, x, x[:, 700] + 2 * x[:, 900])
    assert list(rises.index[:2]) == ["701", "901"]
    assert rises.iloc[0] == pytest.approx(2**0.5, rel=0.2)
    assert rises.count() == 60
    assert model.rows < 40 * 1000
