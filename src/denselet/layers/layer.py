"""The base of every layer and model: weights, and a formula that uses them."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from types import SimpleNamespace
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from denselet import _hooks, activations, constraints, initializers, ops, regularizers
from denselet._catalog import Catalog, Configurable, snake_case, unique_name
from denselet.compat.spellings import accepts_old_arguments
from denselet.core import budget, nest, trace
from denselet.core.store import read_numbered, write_numbered
from denselet.core.symbolic import Call
from denselet.core.tensor import (
    Dims,
    Tensor,
    TensorShape,
    known_size,
    require_float32,
    require_size,
)
from denselet.core.variable import FreeVariable, Variable
from denselet.layers import observer
from denselet.layers.input_spec import require_match
from denselet.mixed_precision import as_policy

catalog = Catalog("layer")

Held = TypeVar("Held")


class Layer(Configurable):
    """The base of all layers. Make weights in `build(input_shape)`, and write a formula in `call`.

    Layers share these keywords, where `<weight>` is a name such as `kernel` or `bias`:
        name (str, default None): By default the class's name, numbered: `dense_1`.
        trainable (bool, default True): Whether `fit` updates the weights.
        dtype ("float32" or "mixed_bfloat16", default None): None is the global policy.
        input_shape (tuple of int, default None): One row's shape, in place of an `Input`.
        weights (list of arrays, default None): Initial values, in the order of `get_weights`.
        activity_regularizer (str or Regularizer, default None): A penalty on the outputs.
        <weight>_initializer (str, Initializer or function): Fills a layer's weight of that name.
        <weight>_regularizer (str, Regularizer or function, default None): Added to the loss.
        <weight>_constraint (str, Constraint or function, default None): Applied after each step.
    """

    dtype = compute_dtype = variable_dtype = "float32"
    input_spec: Any = None
    _wiring: Any = None  # The calls from inputs to outputs, in a model made from an `Input`.
    _built_with: SimpleNamespace | None = None  # Not a dict, which every step would search.
    # Arguments that `get_config` leaves out. The attributes of these names mean other things.
    _not_in_config: tuple[str, ...] = ("weights", "input_shape", "output_shape")

    def __init__(
        self,
        *,
        name: str | None = None,
        trainable: bool = True,
        dtype: object = None,
        activity_regularizer: Any = None,
        autocast: bool = True,
        weights: Sequence[ArrayLike] | None = None,
        input_shape: Sequence[int] | None = None,
        input_dim: int | None = None,
        batch_input_shape: Sequence[int | None] | None = None,
        batch_size: int | None = None,
    ) -> None:
        """Any batch size works, whatever is declared, and every input is float32 already."""
        self.dtype_policy = as_policy(dtype)
        self.name = name or unique_name(snake_case(type(self).__name__))
        self.built = False
        self.activity_regularizer = regularizers.get(activity_regularizer)
        self._trainable = bool(trainable)
        self._learned: list[Variable] = []  # Made trainable, even if frozen since.
        self._state: list[Variable] = []
        self._initial_weights = weights
        self._last_penalties: list[Variable] = []
        self._calls: list[Call] = []
        self._declared_shape: Sequence[Any] | None = input_shape
        if input_dim is not None:
            self._declared_shape = (input_dim,)
        elif batch_input_shape is not None:
            self._declared_shape = batch_input_shape[1:]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if _hooks.is_builtin(cls) and "__init__" in vars(cls):
            cls.__init__ = accepts_old_arguments(cls.__init__)  # type: ignore[method-assign]
        if "build" in vars(cls):
            cls.build = _marking_built(cls.build)  # type: ignore[method-assign]

    def build(self, input_shape: Any) -> None:
        """Make the weights, now that the input's shape is known."""
        self.built, self._built_with = True, SimpleNamespace(input_shape=input_shape)

    def call(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a `call` method.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if "_calls" not in vars(self):
            raise RuntimeError(f"{type(self).__name__}.__init__ must call `super().__init__()`.")
        if not args and (first := next(iter(inspect.signature(self.call).parameters))) in kwargs:
            args = (kwargs.pop(first),)
        if trace.active():
            return observer.current().trace(self, *args, **kwargs)
        if (call := Call(self, args, kwargs)).inputs:
            outputs = call.record()
            self._calls.append(call)
            return outputs
        from denselet.layers.eager import call_now

        return call_now(self, *args, **kwargs)

    def _trace(self, *args: Any, **kwargs: Any) -> Any:
        recording, signature = trace.current(), inspect.signature(self.call)
        asked = kwargs.pop("training", None)
        bound = signature.bind_partial(*args, **kwargs)
        _hooks.refuse(self, _hooks.CALLING)
        if self.input_spec:
            require_match(self.name, self.input_spec, args[0])
        if not self.built:
            self._build_for(bound.arguments)
            self.built = True
        outer, asked = recording.training, bound.arguments.get("training", asked)
        recording.training = outer if asked is None else bool(asked)  # Inner layers follow.
        if "training" in signature.parameters:
            bound.arguments["training"] = recording.training
        try:
            outputs = self.call(*bound.args, **bound.kwargs)
        finally:
            recording.training = outer
        if _hooks.overrides(self, "compute_mask"):
            self._refuse_masks(next(iter(bound.arguments.values())))
        if self._initial_weights is not None:  # Only now are the inner layers built too.
            self._take_initial_weights()
        if self.activity_regularizer is not None:
            for output in nest.flatten(outputs):
                self.add_loss(self.activity_regularizer(output) / ops.shape(output)[0])
        return outputs

    def _arrange_inputs(self, x: Any, role: str) -> Any:
        """A model converts `x` to checked arrays, in the structure that `call` takes."""
        raise NotImplementedError

    def _build_for(self, arguments: Mapping[str, Any]) -> None:
        """`build` gets the first argument's shape, or one `<argument>_shape` for each it names."""
        shapes = {f"{name}_shape": _shapes(value) for name, value in arguments.items()}
        wanted = inspect.signature(self.build).parameters
        if not wanted or (len(wanted) > 1 and not shapes.keys().isdisjoint(wanted)):
            self.build(**{name: shapes.get(name) for name in wanted})
        else:
            self.build(next(iter(shapes.values())))

    def compute_mask(self, inputs: Any, previous_mask: Any = None) -> Any:
        """Pass the mask on. No layer makes one, so it is None."""
        return previous_mask

    def _refuse_masks(self, inputs: Any) -> None:
        """Keras would leave masked values out of the loss. Passing None along is harmless."""
        masks = self.compute_mask(inputs, nest.map_leaves(lambda _: None, inputs))
        if any(mask is not None for mask in nest.flatten(masks)):
            advice = "it has no masks, so multiply by yours in `call` or pass `sample_weight`"
            raise _hooks.cannot_run(self, "compute_mask", advice)

    def _take_initial_weights(self) -> None:
        with trace.paused():
            self.set_weights(() if self._initial_weights is None else self._initial_weights)
        self._initial_weights = None

    def compute_output_shape(self, input_shape: Any) -> Any:
        from denselet.layers.input import inputs_of_shape

        with trace.paused():
            outputs = Call(self, (inputs_of_shape(input_shape),), {}).record()
        first = nest.flatten(input_shape)[0]
        return nest.map_leaves(lambda x: tuple(size or first for size in x.shape), outputs)

    def add_weight(
        self,
        shape: Sequence[int] | None = None,
        initializer: Any = None,
        dtype: object = None,
        trainable: bool = True,
        autocast: bool = True,
        regularizer: Any = None,
        constraint: Any = None,
        aggregation: str = "none",
        name: str | None = None,
    ) -> Variable:
        """`autocast` and `aggregation` concern mixed precision and several devices: no effect."""
        require_float32(dtype)
        if isinstance(shape, str):
            raise TypeError(f"Expected the shape first. Write add_weight(name={shape!r}, ...).")
        shape = () if shape is None else tuple(map(int, np.atleast_1d(shape)))
        observer.current().before_weight(self, shape)
        require_size(shape, f"a weight of {self.name}", by_row=False)
        fill = initializers.get("glorot_uniform" if initializer is None else initializer)
        with trace.paused():
            values = np.asarray(fill(shape, dtype="float32"))
        if values.shape != shape:
            raise ValueError(f"Expected the initializer to give {shape}, but got {values.shape}.")
        weight = Variable(
            values,
            name or "variable",
            trainable,
            regularizers.get(regularizer),
            constraints.get(constraint),
        )
        self._adopt(weight)
        return weight

    def _add_named(self, name: str, shape: Sequence[Any], trainable: bool = True) -> Variable:
        """Add the weight that the attributes `<name>_initializer` and so on describe."""
        roles = ("initializer", "regularizer", "constraint")
        parts: dict[str, Any] = {role: getattr(self, f"{name}_{role}", None) for role in roles}
        return self.add_weight(shape, trainable=trainable, name=name, **parts)

    def _adopt(self, weight: Variable) -> None:
        weight.path = f"{self.name}/{weight.name}"
        (self._learned if weight.trainable else self._state).append(weight)
        weight.trainable = weight.trainable and self.trainable

    def add_loss(self, loss: Tensor) -> None:
        """From within `call`, add the sum of `loss` to what training minimises."""
        if not (recording := trace.active()):
            raise ValueError(
                "Expected `add_loss` within a layer's `call`. Move the formula into a small "
                "Layer subclass that returns its input."
            )
        terms = [ops.sum(term) for term in nest.flatten(loss)]
        recording.penalties += terms
        recording.added_by |= dict.fromkeys(terms, self)

    @property
    def losses(self) -> list[Tensor]:
        """What `add_loss` was given in the last direct call, then the weights' penalties."""
        if recording := trace.active():
            added = [term for term, layer in recording.added_by.items() if self._contains(layer)]
        else:
            added = [term.value for term in self._last_penalties]
        return [*added, *(w.regularizer(w) for w in self.trainable_weights if w.regularizer)]

    @property
    def layers(self) -> list["Layer"]:
        """The layers that this one holds in its attributes."""
        assigned: list[Layer] | None = vars(self).get("_assigned_layers")
        return self._held(Layer) if assigned is None else assigned

    @layers.setter
    def layers(self, layers: list["Layer"]) -> None:
        self._assigned_layers = layers

    @property
    def _inner_layers(self) -> list["Layer"]:
        """Unlike `layers`, this is not for a subclass to use as it likes."""
        return self._held(Layer) if "_assigned_layers" in vars(self) else self.layers

    def _contains(self, layer: object) -> bool:
        return layer is self or any(inner._contains(layer) for inner in self._inner_layers)

    def _held(self, kind: type[Held]) -> list[Held]:
        return list(dict.fromkeys(_within(vars(self).values(), kind)))

    @property
    def _own_weights(self) -> list[Variable]:
        for weight in self._held(FreeVariable):
            if weight not in {*self._learned, *self._state}:
                self._adopt(weight)
        return self._learned + self._state

    @property
    def weights(self) -> list[Variable]:
        inner = [weight for layer in self._inner_layers for weight in layer.weights]
        return list(dict.fromkeys(self._own_weights + inner))

    @property
    def trainable_weights(self) -> list[Variable]:
        return [weight for weight in self.weights if weight.trainable and self.trainable]

    @property
    def non_trainable_weights(self) -> list[Variable]:
        return [weight for weight in self.weights if not (weight.trainable and self.trainable)]

    variables = weights
    trainable_variables = trainable_weights
    non_trainable_variables = non_trainable_weights

    @property
    def trainable(self) -> bool:
        return self._trainable

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        self._trainable = bool(trainable)
        for weight in set(self._own_weights) - set(self._state):
            weight.trainable = self._trainable
        for layer in self._inner_layers:
            layer.trainable = trainable

    def get_config(self) -> dict[str, Any]:
        names = [name for name in self._arguments() if name not in self._not_in_config]
        config = {name: getattr(self, name) for name in names if hasattr(self, name)}
        if self.activity_regularizer is None:
            config.pop("activity_regularizer", None)
        if _hooks.is_builtin(self):  # A user's class may not take names.
            config = {name: _spelled_out(name, value) for name, value in config.items()}
        common = {"name": self.name, "trainable": self.trainable}
        return {key: common[key] for key in common if key not in self._not_in_config} | config

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """A subclass need not pass `name` and `trainable` on to have them restored."""
        afterwards = {"name", "trainable"} & config.keys() - set(cls._arguments())
        layer = cls(**{key: value for key, value in config.items() if key not in afterwards})
        for key in afterwards:
            setattr(layer, key, config[key])
        return layer

    def get_build_config(self) -> dict[str, Any] | None:
        """What `build_from_config` needs to make the weights again."""
        if self._built_with is None:
            return None
        if len(shapes := dict(vars(self._built_with))) == 1:
            return {"input_shape": shapes.popitem()[1]}
        return {"shapes_dict": shapes}

    def build_from_config(self, config: Mapping[str, Any]) -> None:
        if "input_shape" in config:
            self.build(_as_shapes(config["input_shape"]))
        elif "shapes_dict" in config:
            self.build(**_as_shapes(config["shapes_dict"]))

    def save_own_variables(self, store: MutableMapping[str, Any]) -> None:
        """Put this layer's state in `store`, as arrays by name. Inner layers get their own."""
        write_numbered(self._own_weights, store)

    def load_own_variables(self, store: Mapping[str, Any]) -> None:
        """Take back what `save_own_variables` stored."""
        read_numbered(self.name, self._own_weights, store)

    def get_weights(self) -> list[NDArray[np.float32]]:
        return [weight.numpy() for weight in self.weights]

    def set_weights(self, weights: Iterable[ArrayLike]) -> None:
        """Replace all the weights or, if any does not fit, none."""
        arrays = [np.asarray(values, np.float32) for values in weights]
        wanted, given = [w.shape for w in self.weights], [array.shape for array in arrays]
        if wanted != given:
            advice = "" if self.built else " It is not built yet: give it an `Input` first."
            raise ValueError(
                f"{self.name} expected weights of shapes {wanted}, but got {given}.{advice}"
            )
        for weight, array in zip(self.weights, arrays, strict=True):
            weight.assign(array)

    def count_params(self) -> int:
        if not self.built:
            raise ValueError(f"{self.name} has no weights until the shape of its input is known.")
        return sum(known_size(weight.shape) for weight in self.weights)

    @property
    def input(self) -> Any:
        return self._first_call().args[0]

    @property
    def output(self) -> Any:
        return self._first_call().outputs

    @property
    def input_shape(self) -> Dims | Any:
        return nest.map_leaves(lambda x: x.shape, self.input)

    @property
    def output_shape(self) -> Dims | Any:
        return nest.map_leaves(lambda x: x.shape, self.output)

    def _first_call(self) -> Call:
        if not self._calls:
            raise AttributeError(f"{self.name} is not connected to an `Input` yet.")
        return self._calls[0]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} name={self.name}, built={self.built}>"


def _spelled_out(argument: str, value: Any) -> Any:
    """Give a built-in part as Keras's configs do. The user's own stay objects, to be used again."""
    for family in (activations, constraints, initializers, regularizers):
        parts = family.catalog.parts.values()
        if argument.endswith(family.catalog.kind) and (value in parts or type(value) in parts):
            return family.serialize(value)
    return value


def _marking_built(build: Callable[..., None]) -> Callable[..., None]:
    """Whoever calls `build`, weights are made outside the trace, and not again on first use."""

    @functools.wraps(build)
    def build_and_mark(layer: Layer, *args: Any, **kwargs: Any) -> None:
        with trace.paused(), budget.charging(None):  # `add_weight` is charged by the observer.
            build(layer, *args, **kwargs)
        _, *given = inspect.signature(build).bind(layer, *args, **kwargs).arguments.items()
        layer.built, layer._built_with = True, SimpleNamespace(**dict(given))
        if layer._initial_weights is not None and not layer._inner_layers:
            layer._take_initial_weights()

    return build_and_mark


def _shapes(tensors: Any) -> Any:
    return nest.map_leaves(lambda x: getattr(x, "shape", None), tensors)


def _as_shapes(saved: Any) -> Any:
    """JSON holds a shape as a list, like a list of shapes."""
    if isinstance(saved, Mapping):
        return {key: _as_shapes(value) for key, value in saved.items()}
    if not isinstance(saved, list | tuple):
        return saved
    if all(size is None or isinstance(size, int) for size in saved):
        return TensorShape(saved)
    return list(map(_as_shapes, saved))


def _within(values: Iterable[Any], kind: type[Held]) -> list[Held]:
    found: list[Held] = []
    wanted = (kind, list, tuple, dict)  # One test rules out most attributes: each step asks.
    for value in values:
        if not isinstance(value, wanted):
            continue
        if isinstance(value, kind):
            found.append(value)
        elif value:
            items: Any = value.values() if isinstance(value, dict) else value
            found += _within(items, kind)
    return found
