"""The same training, written the way that suits each library.

A peer takes a case and returns `train(epochs)`, which reshuffles the rows every epoch and
returns only when the work is done. Each imports its library itself, so a process loads just one.
"""

import warnings
from itertools import pairwise

import numpy as np

from .cases import EMBEDDING_WIDTH

LEARNING_RATE = 0.001


def keras_model(keras, case):
    inputs, *hidden, outputs = case.widths
    layers = [keras.Input(shape=(inputs,))]
    if case.vocabulary:
        layers += [keras.layers.Embedding(case.vocabulary, EMBEDDING_WIDTH), keras.layers.Flatten()]
    for width in hidden:
        layers.append(keras.layers.Dense(width, activation=case.activation))
        if case.dropout:
            layers += [keras.layers.BatchNormalization(), keras.layers.Dropout(case.dropout)]
    model = keras.Sequential([*layers, keras.layers.Dense(outputs)])
    optimizer = keras.optimizers.get(case.optimizer)
    optimizer.learning_rate = LEARNING_RATE
    model.compile(optimizer, loss=case.loss(keras.ops) if case.quantile else "mse")
    return model


def through_keras_api(keras, case):
    model, (x, y) = keras_model(keras, case), case.data()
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
    activation = _named(nn, case.activation.replace("_", ""))
    *hidden, last = pairwise(case.dense_widths)
    layers = []
    if case.vocabulary:
        x, layers = x.long(), [nn.Embedding(case.vocabulary, EMBEDDING_WIDTH), nn.Flatten()]
    for shape in hidden:
        layers += [nn.Linear(*shape), activation()]
        if case.dropout:
            layers += [nn.BatchNorm1d(shape[1]), nn.Dropout(case.dropout)]
    model = nn.Sequential(*layers, nn.Linear(*last))
    fused = {"fused": True} if case.optimizer in ("adam", "adamw", "sgd", "adagrad") else {}
    optimizer = _named(torch.optim, case.optimizer)(model.parameters(), LEARNING_RATE, **fused)
    pinball = case.loss(torch)
    loss = (lambda p, y: pinball(y, p).mean()) if case.quantile else nn.functional.mse_loss

    def train(epochs):
        for _ in range(epochs):
            order = torch.randperm(len(x))
            batches = x[order].split(case.batch_size), y[order].split(case.batch_size)
            for inputs, targets in zip(*batches, strict=True):
                optimizer.zero_grad()
                loss(model(inputs), targets).backward()
                optimizer.step()

    return train


def _named(module, name):
    found = (value for key, value in vars(module).items() if key.lower() == name)
    return next(value for value in found if isinstance(value, type))


def sklearn_fit(case):
    """Where it lacks an activation or an optimizer, it gets the cheapest that it has."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    warnings.simplefilter("ignore", ConvergenceWarning)
    x, y = case.data()
    activation = {"sigmoid": "logistic", "tanh": "tanh"}.get(case.activation, "relu")
    model = MLPRegressor(
        hidden_layer_sizes=case.widths[1:-1],
        activation=activation,
        solver="adam" if case.optimizer == "adam" else "sgd",
        momentum=0,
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
    activation, case_loss = getattr(jax.nn, case.activation), case.loss(jnp)
    optimizer = getattr(optax, case.optimizer)(LEARNING_RATE)
    glorot, key = jax.nn.initializers.glorot_uniform(), jax.random.key(0)
    shapes = list(pairwise(case.dense_widths))
    weights = {"dense": [(glorot(key, shape), jnp.zeros(shape[1])) for shape in shapes]}
    extras = ()  # The moving statistics and the random key, where a case needs them.
    if case.vocabulary:
        x, weights["table"] = x.astype(jnp.int32), glorot(key, (case.vocabulary, EMBEDDING_WIDTH))
    if case.dropout:
        weights["norms"] = [(jnp.ones(width), jnp.zeros(width)) for _, width in shapes[:-1]]
        extras = [jnp.zeros((2, width)) for _, width in shapes[:-1]], key
    state = weights, optimizer.init(weights), extras
    random = np.random.default_rng(0)

    def normalize_and_drop(values, scale, shift, moving, key):
        mean, variance = values.mean(0), values.var(0)
        values = (values - mean) * jax.lax.rsqrt(variance + 1e-3) * scale + shift
        kept = jax.random.bernoulli(key, 1 - case.dropout, values.shape)
        moving = 0.99 * moving + 0.01 * jnp.stack([mean, variance])
        return jnp.where(kept, values / (1 - case.dropout), 0), moving

    def loss(weights, extras, values, targets):
        *hidden, (last_kernel, last_bias) = weights["dense"]
        if case.vocabulary:
            values = weights["table"][values].reshape(len(values), -1)
        if case.dropout:
            key, *keys = jax.random.split(extras[1], len(hidden) + 1)
            extras = list(extras[0]), key
        for i, (kernel, bias) in enumerate(hidden):
            values = activation(values @ kernel + bias)
            if case.dropout:
                norm = *weights["norms"][i], extras[0][i], keys[i]
                values, extras[0][i] = normalize_and_drop(values, *norm)
        return jnp.mean(case_loss(targets, values @ last_kernel + last_bias)), extras

    def step(state, batch):
        weights, moments, extras = state
        (value, extras), gradients = jax.value_and_grad(loss, has_aux=True)(weights, extras, *batch)
        updates, moments = optimizer.update(gradients, moments, weights)
        return (optax.apply_updates(weights, updates), moments, extras), value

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
