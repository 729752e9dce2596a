"""SciKeras and Keras 2's wrapper, searched in worker processes."""

import keras
from keras.wrappers.scikit_learn import KerasRegressor
from scikeras.wrappers import KerasClassifier
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler, scale


def classifier(neurons):
    from tensorflow.keras.layers import Dense

    assert Dense.__module__.startswith("denselet")
    return keras.Sequential([Dense(neurons, "relu", input_shape=(4,)), Dense(3, "softmax")])


def regressor(init="zeros"):
    model = keras.Sequential([keras.layers.Dense(1, input_dim=3, kernel_initializer=init)])
    model.compile("sgd", "mean_squared_error")
    return model


iris = load_iris()
network = KerasClassifier(
    model=classifier, loss="categorical_crossentropy", optimizer="adam", epochs=40, verbose=0
)
grid = {"mlp__model__neurons": [16], "mlp__optimizer__learning_rate": [1e-7, 0.02]}
search = GridSearchCV(Pipeline([("scale", StandardScaler()), ("mlp", network)]), grid, n_jobs=2)
search.fit(iris.data, iris.target_names[iris.target])
print("best rate:", search.best_params_["mlp__optimizer__learning_rate"])
print("accuracy:", search.best_score_)

estimator = KerasRegressor(build_fn=regressor, init="normal", epochs=50, batch_size=5, verbose=0)
folds = KFold(3, shuffle=True, random_state=0)
scores = cross_val_score(estimator, scale(iris.data[:, :3]), iris.data[:, 3], cv=folds, n_jobs=2)
print("score:", scores.mean())
