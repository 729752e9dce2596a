import itertools

import numpy as np

X = np.random.default_rng(0).normal(size=(45, 3)).astype(np.float32)
Y = (X[:, :1] > 0).astype(np.float32)


def build(keras):
    model = keras.Sequential(
        [keras.Input((3,)), keras.layers.Dense(5, "tanh"), keras.layers.Dense(1, "sigmoid")]
    )
    model.compile("adam", "binary_crossentropy", metrics=["accuracy"])
    return model


def batch(index):
    return X[index * 10 : index * 10 + 10], Y[index * 10 : index * 10 + 10]


def test_generators(assert_parity):
    def use(keras, model):
        endless = (batch(i) for i in itertools.cycle(range(5)))
        history = model.fit(endless, steps_per_epoch=3, epochs=4, verbose=0, shuffle=False)
        return [
            history.history,
            model.evaluate((batch(i) for i in range(5)), verbose=0),
            model.predict((batch(i) for i in range(5)), verbose=0),
        ]

    assert_parity(build, use)


def test_py_datasets(assert_parity):
    def use(keras, model):
        class Data(keras.utils.PyDataset):
            def __len__(self):
                return 5

            def __getitem__(self, index):
                return batch(index)

        options = {"validation_data": Data(), "class_weight": {0: 2, 1: 0.5}, "shuffle": False}
        history = model.fit(Data(), epochs=3, verbose=0, **options)
        return [history.history, model.predict(Data(), verbose=0, steps=2)]

    assert_parity(build, use)


def test_single_batches_and_batch_hooks(assert_parity):
    def use(keras, model):
        class Watch(keras.callbacks.Callback):
            def on_train_batch_end(self, batch, logs=None):
                seen.append([batch, logs["loss"]])
                self.model.stop_training = batch == 2

        seen = [model.train_on_batch(*batch(i), class_weight={0: 3}) for i in range(5)]
        model.fit(X, Y, batch_size=8, epochs=2, shuffle=False, verbose=0, callbacks=[Watch()])
        return [seen, model.test_on_batch(X, Y, return_dict=True), model.predict_on_batch(X)]

    assert_parity(build, use)
