"""Figures hold scikit-learn's numbers, stay small, and keep users' text as text."""

import numpy as np
import pandas as pd
import pytest
from sklearn import calibration, linear_model, metrics

import denselet as keras
from denselet import layers, plots
from denselet.plots import bins, style

HOSTILE = "<b>%{x}$a$"


def guesses(rows, classes):
    random = np.random.default_rng(0)
    y = random.integers(classes, size=rows)
    scores = np.exp(random.normal(size=(rows, classes)) + 2 * np.eye(classes)[y])
    return y, scores / scores.sum(axis=1, keepdims=True)


def named(figure, name):
    return next(trace for trace in figure.data if trace.name == name)


def test_curves_equal_scikit_learns():
    y, table = guesses(300, 2)
    labels, chances = np.array(["no", "yes"])[y], table[:, 1]
    roc = plots.roc_curve(labels, chances).data[0]
    np.testing.assert_allclose([roc.x, roc.y], metrics.roc_curve(y, chances)[:2], atol=1e-6)
    assert roc.name == f"yes (AUC {metrics.roc_auc_score(y, chances):.3f})"
    precision = plots.precision_recall_curve(y, table).data[0]
    expected = metrics.precision_recall_curve(y, chances)[:2]
    np.testing.assert_allclose([precision.y, precision.x], expected, atol=1e-6)
    assert precision.name == f"1 (AP {metrics.average_precision_score(y, chances):.3f})"
    curve = plots.calibration_curve(np.eye(2)[y], table).data[0]
    expected = calibration.calibration_curve(y, chances, n_bins=10, strategy="quantile")
    np.testing.assert_allclose([curve.y, curve.x], expected, atol=1e-6)
    f1 = named(plots.threshold_curve(y, chances), "F1")
    assert f1.y[60] == pytest.approx(metrics.f1_score(y, chances > 0.3))


@pytest.mark.parametrize("classes", [2, 26])
def test_confusion_takes_labels_or_probabilities(classes):
    y, table = guesses(2000, classes)
    names = np.array([f"{i:02}" for i in range(classes)])
    expected = metrics.confusion_matrix(y, table.argmax(axis=1), normalize="true")
    for predicted in (names[table.argmax(axis=1)], table[:, 1:] if classes == 2 else table):
        figure = plots.confusion_matrix(names[y], predicted)
        np.testing.assert_allclose(figure.data[0].z, expected, atol=1e-6)
        assert (figure.data[0].x, figure.layout.xaxis.type) == (tuple(names), "category")


def test_figures_of_many_rows_are_small():
    y, table = guesses(40_000, 40)
    frame = pd.DataFrame(table)
    for figure in [
        plots.confusion_matrix(np.arange(40_000) % 1000, y),
        plots.precision_recall_curve(y, table),
        plots.residuals(frame[0], frame[1]),
        plots.error_histogram(frame[0], frame[1]),
        plots.distributions(frame),
        plots.correlations(frame),
        plots.pair_plot(frame, range(6), color=y),
        plots.history({"loss": table[:, 0], "val_loss": table[:, 1]}),
    ]:
        assert len(figure.to_json()) < 150_000


def test_without_points_no_row_shows():
    y = np.append(np.random.default_rng(0).normal(size=500), 12.3456)
    figure = plots.predicted_against_true(y, y, points=False)
    assert np.nanmin(figure.data[0].z) >= 3
    assert not any(np.isclose(trace.x, y[-1]).any() for trace in figure.data)


def test_bins_hold_every_value():
    random = np.random.default_rng(0)
    for _ in range(500):
        values = random.integers(-9, 9, random.integers(1, 5)) * 10.0 ** random.integers(-9, 20)
        counts = bins.histogram(values).y
        assert (sum(counts), len(counts) < 50) == (len(values), True)


def test_long_names_stay_apart():
    assert len(set(style.labels(["a" * 40 + x + "a" * 40 for x in "bcd"] + [1, "1"]))) == 5


def test_a_table_models_figures_keep_text_as_text():
    random = np.random.default_rng(0)
    y = pd.Series(random.normal(size=200), name=HOSTILE)
    X = pd.DataFrame(
        {
            HOSTILE: np.where(y > 0, HOSTILE, "01"),
            "day": pd.date_range("2020", periods=200),
            "<b>size": y.where(y < 1),
            "flag": y > 1,
        }
    )
    model = keras.TableRegressor(preset="fast").fit(X, y)
    assert plots.prediction_curve(model, X, "day").data[0].x[30].startswith("2020-04")
    for figure in [
        plots.importance(model, X, y),
        *(plots.prediction_curve(model, X, name, y) for name in X),
        plots.surface(model, X, [HOSTILE, "day"], y),
        plots.contributions(model, X.iloc[0]),
        plots.distributions(X),
        plots.correlations(X),
        plots.pair_plot(X, X.columns, HOSTILE),
        plots.gaps(X),
        plots.class_balance(X[HOSTILE]),
        plots.confusion_matrix(X[HOSTILE], X[HOSTILE]),
        plots.calibration_curve(X[HOSTILE], y > 0),
    ]:
        content = str(figure.to_dict())
        assert "&lt;b&gt;" in content
        assert not any(markup in content for markup in ("<b>", "%{x}$", "$a"))
    assert "&lt;b&gt;size" in model._repr_mimebundle_()["text/html"]
    assert "TableRegressor" in keras.TableRegressor()._repr_html_()
    low, high = model.predict_interval(X, 0.5).T
    assert plots.interval_coverage(model, X, y).data[0].y[4] == pytest.approx(
        y.between(low, high).mean()
    )
    assert named(plots.history(model), "Epoch kept").y == pytest.approx(
        [min(model.model_.histories[0]["val_loss"])]
    )


def test_the_prediction_curve_is_the_partial_dependence():
    X = np.random.default_rng(0).normal(size=(200, 3))
    model = linear_model.LogisticRegression().fit(X, X.sum(axis=1) > 0)
    curve = plots.prediction_curve(model, X, 1).data[0]
    expected = [model.predict_proba(np.where([0, 1, 0], x, X))[:, 1].mean() for x in curve.x]
    np.testing.assert_allclose(curve.y, expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore:EarlyStopping monitors")
def test_a_keras_model_of_logits():
    keras.utils.set_random_seed(0)
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = X[:, 0] > 0
    model = keras.Sequential([keras.Input((2,)), layers.Dense(1)], name="<i>")
    model.compile(keras.optimizers.Adam(0.1), keras.losses.BinaryCrossentropy(from_logits=True))
    stop = keras.callbacks.EarlyStopping(mode="max", patience=9, restore_best_weights=True)
    record = model.fit(
        X, y, epochs=12, initial_epoch=4, validation_split=0.2, validation_freq=3, callbacks=[stop]
    )
    figure = plots.history(model)
    assert list(named(figure, "Training").x) == list(range(5, 13))
    assert list(named(figure, "Validation").x) == [6, 9, 12]
    assert list(named(figure, "Epoch kept").x) == [stop.best_epoch + 1] == [6]
    with pytest.raises(ValueError, match="Pass the `History`"):
        plots.history(record.history)

    (regions, *_) = plots.decision_regions(model, X, y).data
    assert (regions.z[75, 0], regions.z[75, -1]) == (0, 1)
    (sheet,) = plots.surface(model, X, [0, 1], y, points=False).data
    assert 0 < sheet.z.min() < 0.1 < 0.9 < sheet.z.max() < 1
    assert plots.importance(model, X, y).data[0].y == ("1", "2")
    assert plots.network(model).data[-2].text[0] == f"{model.get_weights()[0][0, 0]:.3g}"
    assert "&lt;i&gt;" in model._repr_html_()


def test_plot_model_writes_a_page_and_says_so(tmp_path, capsys):
    x = keras.Input((3,))
    model = keras.Model(x, layers.Dense(3)(layers.Dense(40)(x)) + x)
    figure = keras.utils.plot_model(model, tmp_path / "model.png", show_shapes=True)
    assert [path.name for path in tmp_path.iterdir()] == ["model.png.html"]
    assert "model.png.html" in capsys.readouterr().err
    assert [note.y for note in figure.layout.annotations] == [0, -1, -2, -3]
    assert "(None, 40)" in figure.layout.annotations[1].text


def test_activations():
    curve, softmax = plots.activations(["tanh", "softmax"]).data
    np.testing.assert_allclose(curve.y, np.tanh(curve.x), atol=1e-5)
    np.testing.assert_allclose(softmax.y, 1 / (1 + np.exp(-curve.x)), atol=1e-5)
