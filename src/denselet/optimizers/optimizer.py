"""What all optimizers share. Each adds only its state and its rule for one weight."""

import re
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from denselet import _hooks, ops
from denselet._arguments import fraction, not_negative, positive_integer
from denselet._catalog import Catalog, Configurable
from denselet._warnings import warn
from denselet.core import trace
from denselet.core.store import mismatch, read_numbered, write_numbered
from denselet.core.tensor import Operand, Tensor, as_tensor
from denselet.core.variable import StepCount, Variable
from denselet.optimizers import schedules
from denselet.optimizers.averages import Averages
from denselet.optimizers.lookups import as_gradient, per_lookup
from denselet.optimizers.schedules import LearningRateSchedule, runtime_value

catalog = Catalog("optimizer")


class Optimizer(Configurable):
    """The base of all optimizers. Subclass it and write `update_step`, with any state in `slot`s.

    A step clips the gradients, and then decays, updates, averages and constrains the weights.

    Args:
        learning_rate (float or LearningRateSchedule): Defaults to 0.001, or 0.01 for `SGD`.
        weight_decay (float, default None): A step shrinks each weight by this times the rate.
        clipnorm, global_clipnorm, clipvalue (float, default None): At most one. The limit on the
            norm of each weight's gradient, on their joint norm, or on each value.
        use_ema (bool, default False): Keep moving averages of the weights, and end with them.
        ema_momentum (float, default 0.99): The decay of those averages.
        ema_overwrite_frequency (int, default None): Steps between copying them to the weights.
        lr, decay (float, default None): Keras 2's rate, and its fall as 1 / (1 + decay * step).
    """

    def __init__(
        self,
        learning_rate: Any,
        weight_decay: float | None = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,  # It cancels out in float32.
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
        lr: Any = None,
        decay: float | None = None,
    ) -> None:
        if gradient_accumulation_steps:
            raise ValueError(
                "Denselet's optimizers have no `gradient_accumulation_steps`. Use a larger batch."
            )
        if use_ema:
            fraction("ema_momentum", ema_momentum)
            positive_integer("ema_overwrite_frequency", ema_overwrite_frequency or 1)
        if sum(limit is not None for limit in (clipnorm, clipvalue, global_clipnorm)) > 1:
            raise ValueError("Expected at most one of `clipnorm`, `clipvalue`, `global_clipnorm`.")
        self.name = name or type(self).__name__.lower()
        self.clipnorm, self.clipvalue, self.global_clipnorm = clipnorm, clipvalue, global_clipnorm
        self.use_ema, self.ema_momentum = use_ema, ema_momentum
        self.ema_overwrite_frequency = ema_overwrite_frequency
        self.loss_scale_factor = loss_scale_factor
        self.gradient_accumulation_steps = gradient_accumulation_steps
        self.decay = not_negative("decay", decay or 0)
        self.iterations = StepCount()
        self.averages = Averages()
        self.built = self._traced = False
        self._rate = Variable(0.0, "learning_rate", trainable=False)
        self._schedule: LearningRateSchedule | None = None
        self._weight_decay: Variable | None = None
        self._spared: set[Variable] = set()
        self._spared_names: list[str] = []
        self._weights: dict[Variable, None] = {}  # An ordered set.
        self._slots: dict[tuple[Variable | None, str], tuple[Variable, float]] = {}
        self.learning_rate = learning_rate if lr is None else lr
        self.weight_decay = weight_decay

    @property
    def learning_rate(self) -> Tensor:
        """A variable that can be set at any time or, with a schedule, the next step's rate."""
        if self._schedule is None:
            return self._rate
        rate = as_tensor(self._schedule(self.iterations))
        return rate if trace.active() else runtime_value(rate.numpy())

    @learning_rate.setter
    def learning_rate(self, rate: Any) -> None:
        if isinstance(rate, LearningRateSchedule | Mapping):
            self._require_untraced("A schedule")
            self._schedule = schedules.deserialize(rate) if isinstance(rate, Mapping) else rate
        elif self._schedule is not None:
            raise TypeError(
                "This optimizer follows a schedule, so its learning rate cannot be set. "
                "Create it with a number instead."
            )
        else:
            self._rate.assign(not_negative("learning_rate", rate))

    lr = learning_rate

    @property
    def weight_decay(self) -> float | None:
        return None if self._weight_decay is None else _shortest_decimal(self._weight_decay)

    @weight_decay.setter
    def weight_decay(self, share: float | None) -> None:
        if self._weight_decay is None and share is not None:
            self._require_untraced("Weight decay")
            self._weight_decay = Variable(0.0, "weight_decay", trainable=False)
        if self._weight_decay is not None:
            self._weight_decay.assign(not_negative("weight_decay", share or 0))

    def exclude_from_weight_decay(
        self, var_list: Iterable[Variable] | None = None, var_names: Iterable[str] | None = None
    ) -> None:
        """Spare these weights, and those whose names match one of these patterns."""
        self._require_untraced("An exclusion")
        self._spared, self._spared_names = set(var_list or ()), list(var_names or ())

    @property
    def variables(self) -> list[Any]:
        """All the state, in the order of Keras's files."""
        rate = [self._rate] if self._schedule is None else []
        return [self.iterations, *rate, *(slot for slot, _ in self._slots.values())]

    def set_weights(self, weights: Sequence[ArrayLike]) -> None:
        """Replace all the state, given in the order of `variables`."""
        wanted, given = [v.shape for v in self.variables], list(map(np.shape, weights))
        if wanted != given:
            raise ValueError(
                f"Expected state of shapes {wanted}, but got {given}. Call `build` with the "
                "model's trainable weights first."
            )
        for variable, values in zip(self.variables, weights, strict=True):
            variable.assign(np.asarray(values))

    def save_own_variables(self, store: MutableMapping[str, Any]) -> None:
        """Put the state in `store`, for a `.keras` or `.weights.h5` file."""
        write_numbered(self.variables, store)

    def load_own_variables(self, store: Mapping[str, Any]) -> None:
        """Take back what `save_own_variables` stored."""
        resume(self.variables, store)

    def build(self, weights: Sequence[Variable]) -> None:
        """Make the slots of `weights` now, so that saved ones can be loaded into them."""
        self._weights = dict.fromkeys([*self._weights, *weights])
        self.built = True
        for weight in weights if self.use_ema else ():
            self.averages.track(weight, self.slot(weight, "average"))
        for group in self.slot_groups():
            for weight in weights:
                for name, initial in group.items():
                    self.slot(weight, name, initial)

    def slot_groups(self) -> list[dict[str, float]]:
        """The slots' names and initial values. Each group is made for all weights in turn."""
        return []

    def slot(self, weight: Variable | None, name: str, initial: float = 0.0) -> Variable:
        """State of `weight`'s shape, or one number for None. It is made when first asked for."""
        if (weight, name) not in self._slots:
            shape, owner = ((), self.name) if weight is None else (weight.shape, weight.path)
            slot = Variable(np.broadcast_to(initial, shape), f"{owner}/{name}", trainable=False)
            self._slots[weight, name] = slot, initial
        return self._slots[weight, name][0]

    def forget_non_finite(self) -> None:
        """Put every slot that holds a NaN or an infinity back, and start the averages anew."""
        for slot, initial in self._slots.values():
            if not np.isfinite(slot.matrix.values).all():
                slot.matrix.values[...] = initial
        self.averages.restart()

    def begin_step(self) -> None:
        """Update any state that all the weights share."""

    def update_step(self, gradient: Tensor, weight: Variable, rate: Tensor) -> None:
        """Assign the new values of one weight and of its slots."""
        raise NotImplementedError(f"{type(self).__name__} needs an `update_step` method.")

    def scale_loss(self, loss: Tensor) -> Tensor:
        """What the gradients are taken of."""
        return loss

    def apply_gradients(self, grads_and_vars: Iterable[tuple[Operand, Variable]]) -> None:
        pairs = list(grads_and_vars)
        self.apply([gradient for gradient, _ in pairs], [weight for _, weight in pairs])

    def apply(
        self, grads: Sequence[Operand], trainable_variables: Sequence[Variable] | None = None
    ) -> None:
        """Take one step for these weights or, by default, for those given to `build`."""
        _hooks.refuse(self, _hooks.UPDATING)
        weights = self._weights if trainable_variables is None else trainable_variables
        if len(grads) != len(weights):
            raise ValueError(
                f"Expected a gradient for each of {len(weights)} weights, but got {len(grads)}. "
                "Pass the weights as `trainable_variables`."
            )
        gradients = {w: as_gradient(as_tensor(g)) for g, w in zip(grads, weights, strict=True)}
        if not self.built or any(weight not in self._weights for weight in gradients):
            self.build(list(gradients))
        self._traced = True
        rate = self.learning_rate
        if self.decay:
            rate = rate / (1 + runtime_value(self.decay) * self.iterations)
        self.begin_step()
        for weight, gradient in self._clip(gradients).items():
            own_rate = _scaled(rate, weight.rate_factor)
            if self._weight_decay is not None and not self._is_excluded(weight):
                share = _scaled(self._weight_decay * own_rate, weight.decay_factor)
                weight.assign_sub(weight * share)
            self.update_step(gradient, weight, own_rate)
        if self.use_ema:
            self.averages.update(self.iterations, self.ema_momentum, self.ema_overwrite_frequency)
        for weight in gradients:
            if weight.constraint is not None:
                weight.assign(weight.constraint(weight.value))
        self.iterations.advance()

    def finalize_variable_values(self, var_list: Iterable[Variable]) -> None:
        """End training with the weights' averages, if `use_ema` keeps any."""
        self.averages.finalize(var_list)

    def get_config(self) -> dict[str, Any]:
        config = {name: getattr(self, name) for name in self._arguments() if name in vars(self)}
        if not self.decay:
            config.pop("decay", None)
        rate = (
            _shortest_decimal(self._rate)
            if self._schedule is None
            else schedules.serialize(self._schedule)
        )
        return config | {"learning_rate": rate, "weight_decay": self.weight_decay}

    def _clip(self, gradients: dict[Variable, Tensor]) -> dict[Variable, Tensor]:
        if self.clipnorm:
            return {w: g * _clip_factor([g], self.clipnorm) for w, g in gradients.items()}
        if self.global_clipnorm:
            shrinkage = _clip_factor(gradients.values(), self.global_clipnorm)
            return {w: shrinkage * g for w, g in gradients.items()}
        if self.clipvalue:
            limit = runtime_value(self.clipvalue)
            clip = partial(ops.clip, x_min=-limit, x_max=limit)
            return {w: per_lookup(clip, g) for w, g in gradients.items()}
        return gradients

    def _is_excluded(self, weight: Variable) -> bool:
        return weight in self._spared or any(re.search(p, weight.name) for p in self._spared_names)

    def _require_untraced(self, change: str) -> None:
        if self._traced:
            raise ValueError(
                f"{change} cannot be added to an optimizer that has trained. Use a new one."
            )


def resume(variables: Sequence[Any], store: Mapping[str, Any]) -> None:
    """Take saved state if it fits. An optimizer that has no slots yet stays new without a word."""
    if not mismatch("The optimizer", variables, store):
        read_numbered("The optimizer", variables, store)
    elif any(variable.shape for variable in variables) and any(map(np.ndim, store.values())):
        warn(
            f"The optimizer starts afresh: its {len(variables)} variables do not match the "
            f"{len(store)} in the file. To resume training exactly, use `save` and `load_model`, "
            "and call `compile` after changing `trainable`."
        )


def _scaled(number: Tensor, factor: float) -> Tensor:
    return number if factor == 1 else number * runtime_value(factor)


def _clip_factor(gradients: Iterable[Tensor], limit: float) -> Tensor:
    """The factor that brings the gradients' joint norm down to `limit`, if it is above."""
    norm, most = ops.sqrt(sum(ops.sum(g**2) for g in gradients)), runtime_value(limit)
    return most / ops.maximum(norm, most)


def _shortest_decimal(number: Variable) -> float:
    """The shortest decimal for a float32: 0.001, and not 0.0010000000474974513."""
    return float(str(number.numpy()))
