"""Keras 2: keep the best model, and bring it back from a file and from JSON with weights."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from tensorflow.keras.callbacks import CSVLogger, EarlyStopping, ModelCheckpoint, ReduceLROnPlateau
from tensorflow.keras.layers import Dense
from tensorflow.keras.metrics import AUC
from tensorflow.keras.models import Sequential, load_model, model_from_json
from tensorflow.keras.regularizers import l2

X, y = load_breast_cancer(return_X_y=True)
X, X_test, y, y_test = train_test_split(scale(X), y, random_state=0)
model = Sequential([Dense(16, "relu", kernel_regularizer=l2(0.001)), Dense(1, "sigmoid")])
model.compile("nadam", "binary_crossentropy", metrics=["accuracy", AUC(name="auc")])
callbacks = [
    ModelCheckpoint("best.keras", monitor="val_acc", save_best_only=True, mode="max"),
    ReduceLROnPlateau(patience=3),
    EarlyStopping(patience=8),
    CSVLogger("log.csv"),
]
history = model.fit(
    X, y, 16, 40, 0, callbacks, validation_data=(X_test, y_test), class_weight={0: 2.0, 1: 1.0}
)

_, accuracy, auc = load_model("best.keras").evaluate(X_test, y_test, verbose=0)
model.save_weights("model.h5")
twin = model_from_json(model.to_json())
twin.load_weights("model.h5")
print("auc:", auc)
print("short of best:", max(history.history["val_acc"]) - accuracy)
print("epochs not logged:", len(history.epoch) - len(pd.read_csv("log.csv")))
print("twin differs:", np.abs(twin.predict(X, verbose=0) - model.predict(X, verbose=0)).max())
