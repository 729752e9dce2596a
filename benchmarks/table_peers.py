"""Each library's default model. A peer takes training rows and returns `predict(rows)`.

That gives probabilities, in the order of the sorted labels, or numbers.
"""

import warnings
from functools import partial


def _predictor(model, classes, prepare=lambda x: x):
    def predict(x):
        return (model.predict_proba if classes else model.predict)(prepare(x))

    predict.model = model
    return predict


def _text_columns(x):
    return [name for name in x if x[name].dtype.kind not in "biuf"]


def denselet(x, y, classes, **settings):
    import denselet

    model = (denselet.TableClassifier if classes else denselet.TableRegressor)(**settings)
    return _predictor(model.fit(x, y), classes)


def catboost(x, y, classes):
    from catboost import CatBoostClassifier, CatBoostRegressor

    def prepare(rows):
        return rows.fillna(dict.fromkeys(_text_columns(x), "missing"))

    kind = CatBoostClassifier if classes else CatBoostRegressor
    model = kind(cat_features=_text_columns(x), verbose=0, allow_writing_files=False)
    return _predictor(model.fit(prepare(x), y), classes, prepare)


def _on_categories(model, x, y, classes):
    known = {name: x[name].dropna().unique() for name in _text_columns(x)}

    def prepare(rows):
        import pandas as pd

        coded = {n: pd.Categorical(rows[n].where(rows[n].isin(k)), k) for n, k in known.items()}
        return rows.assign(**coded).set_axis(range(rows.shape[1]), axis=1)

    return _predictor(
        model.fit(prepare(x), y.factorize(sort=True)[0] if classes else y), classes, prepare
    )


def lightgbm(x, y, classes):
    from lightgbm import LGBMClassifier, LGBMRegressor

    return _on_categories((LGBMClassifier if classes else LGBMRegressor)(verbose=-1), x, y, classes)


def xgboost(x, y, classes):
    from xgboost import XGBClassifier, XGBRegressor

    model = (XGBClassifier if classes else XGBRegressor)(enable_categorical=True)
    return _on_categories(model, x, y, classes)


def sklearn_mlp(x, y, classes):
    """With the filling and scaling that it needs, and early stopping."""
    from sklearn import compose, impute, neural_network, pipeline, preprocessing

    warnings.simplefilter("ignore")
    columns = compose.make_column_transformer(
        (
            preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            _text_columns(x),
        ),
        remainder=pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler()),
    )
    kind = neural_network.MLPClassifier if classes else neural_network.MLPRegressor
    model = pipeline.make_pipeline(columns, kind(early_stopping=True, random_state=0))
    if classes:
        return _predictor(model.fit(x, y.factorize(sort=True)[0]), classes)
    scaled = compose.TransformedTargetRegressor(model, transformer=preprocessing.StandardScaler())
    return _predictor(scaled.fit(x, y), classes)


PEERS = {
    "CatBoost": catboost,
    "Denselet": denselet,
    "fast": partial(denselet, preset="fast"),
    "best": partial(denselet, preset="best"),
    "LightGBM": lightgbm,
    "XGBoost": xgboost,
    "scikit-learn MLP": sklearn_mlp,
}
