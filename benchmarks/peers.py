"""The same training, written the way that suits each library.

A peer takes a case and returns `train(epochs)`, which reshuffles the rows every epoch and
returns only when the work is done. Each imports its library itself, so a process loads just one.
"""

import warnings
from itertools import pairwise

import numpy as np

LEARNING_RATE = 0.001


def through_keras_api(keras, case):
    x, y = case.data()
    inputs, *hidden, outputs = case.widths
    model = keras.Sequential(
        [
            keras.Input(shape=(inputs,)),
            *(keras.layers.Dense(width, activation=case.activation) for width in hidden),
            keras.layers.Dense(outputs),
        ]
    )
    model.compile(optimizer=keras.optimizers.Adam(LEARNING_RATE), loss="mse")
    return lambda epochs: model.fit(x, y, batch_size=case.batch_size, epochs=epochs, verbose=0)


def denselet_fit(case):
    import denselet

    return through_keras_api(denselet, case)


def keras_fit(case):
    import keras

    return through_keras_api(keras, case)


def pytorch_loop(case):
    """An eager loop with the fused optimizer, and no DataLoader to slow it down."""
    import torch
    from torch import nn

    x, y = map(torch.from_numpy, case.data())
    activation = {"relu": nn.ReLU, "sigmoid": nn.Sigmoid, "softplus": nn.Softplus}[case.activation]
    layers = [part for shape in pairwise(case.widths) for part in (nn.Linear(*shape), activation())]
    model = nn.Sequential(*layers[:-1])
    optimizer = torch.optim.Adam(model.parameters(), LEARNING_RATE, fused=True)

    def train(epochs):
        for _ in range(epochs):
            order = torch.randperm(len(x))
            batches = x[order].split(case.batch_size), y[order].split(case.batch_size)
            for inputs, targets in zip(*batches, strict=True):
                optimizer.zero_grad()
                nn.functional.mse_loss(model(inputs), targets).backward()
                optimizer.step()

    return train


def sklearn_fit(case):
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    warnings.simplefilter("ignore", ConvergenceWarning)
    x, y = case.data()
    # It has no softplus, so it gets the cheaper relu in its place.
    activation = {"relu": "relu", "sigmoid": "logistic", "softplus": "relu"}[case.activation]
    model = MLPRegressor(
        hidden_layer_sizes=case.widths[1:-1],
        activation=activation,
        alpha=0,
        batch_size=case.batch_size,
        learning_rate_init=LEARNING_RATE,
        n_iter_no_change=np.inf,  # Run every epoch that is counted.
        warm_start=True,
    )
    return lambda epochs: model.set_params(max_iter=epochs).fit(x, y.squeeze())


def jax_scan(case):
    """The whole epoch as one jitted `lax.scan`."""
    import jax
    import jax.numpy as jnp
    import optax

    x, y = map(jnp.asarray, case.data())
    activation = getattr(jax.nn, case.activation)
    optimizer = optax.adam(LEARNING_RATE)
    glorot = jax.nn.initializers.glorot_uniform()
    weights = [
        (glorot(jax.random.key(seed), shape), jnp.zeros(shape[1]))
        for seed, shape in enumerate(pairwise(case.widths))
    ]
    state = weights, optimizer.init(weights)
    random = np.random.default_rng(0)

    def loss(weights, values, targets):
        *hidden, (last_kernel, last_bias) = weights
        for kernel, bias in hidden:
            values = activation(values @ kernel + bias)
        return jnp.mean((values @ last_kernel + last_bias - targets) ** 2)

    def step(state, batch):
        weights, moments = state
        value, gradients = jax.value_and_grad(loss)(weights, *batch)
        updates, moments = optimizer.update(gradients, moments)
        return (optax.apply_updates(weights, updates), moments), value

    @jax.jit
    def epoch(state, x, y, order):
        state, losses = jax.lax.scan(step, state, (x[order], y[order]))
        return state, losses.mean()

    def train(epochs):
        nonlocal state
        for _ in range(epochs):
            # NumPy shuffles faster than `jax.random.permutation`, which sorts.
            order = random.permutation(len(x)).astype(np.int32).reshape(case.steps, -1)
            state, _ = epoch(state, x, y, order)
        jax.block_until_ready(state)

    return train


PEERS = {
    "denselet": denselet_fit,
    "keras": keras_fit,
    "pytorch": pytorch_loop,
    "scikit-learn": sklearn_fit,
    "jax-scan": jax_scan,
}
