"""Learning rates as formulas of the step, which are compiled into the step itself."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from denselet import ops
from denselet._catalog import Catalog, Configurable
from denselet.compat.imports import module_getattr
from denselet.core.tensor import Operand, Tensor, as_tensor

catalog = Catalog("learning-rate schedule")


class LearningRateSchedule(Configurable):
    """Subclass this and write `__call__` with operators and `ops`. Steps count from 0."""

    def __call__(self, step: Operand) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} needs a `__call__(step)` method.")


def serialize(schedule: LearningRateSchedule) -> dict[str, Any]:
    kind = type(schedule)
    built_in = kind.__module__ == __name__
    return {
        "module": "keras.optimizers.schedules" if built_in else None,
        "class_name": kind.__name__,
        "config": schedule.get_config(),
        "registered_name": None if built_in else kind.__name__,
    }


def deserialize(config: Mapping[str, Any]) -> LearningRateSchedule:
    schedule: LearningRateSchedule = catalog.get(config)
    return schedule


def runtime_value(number: Operand) -> Tensor:
    """Keep a number out of the code, so that another value needs no new compile."""
    return number if isinstance(number, Tensor) else as_tensor(np.asarray(number))


def _periods(step: Operand, length: float, whole: bool = False) -> Tensor:
    if not length > 0:
        raise ValueError(f"Expected a schedule to last more than 0 steps, but got {length}.")
    periods = runtime_value(step) / runtime_value(length)
    return ops.floor(periods) if whole else periods


def _cosine(progress: Tensor) -> Tensor:
    return (1 + ops.cos(math.pi * progress)) / 2


def _between(start: Operand, end: Operand, share: Tensor) -> Tensor:
    return runtime_value(start) * (1 - share) + runtime_value(end) * share


@catalog.register()
@dataclass(eq=False)
class ExponentialDecay(LearningRateSchedule):
    """The rate is multiplied by `decay_rate` every `decay_steps`: at once, with `staircase`."""

    initial_learning_rate: float
    decay_steps: float
    decay_rate: float
    staircase: bool = False
    name: str = "ExponentialDecay"

    def __call__(self, step: Operand) -> Tensor:
        periods = _periods(step, self.decay_steps, self.staircase)
        return runtime_value(self.initial_learning_rate) * runtime_value(self.decay_rate) ** periods


@catalog.register()
@dataclass(eq=False)
class InverseTimeDecay(LearningRateSchedule):
    """initial_learning_rate / (1 + decay_rate * step / decay_steps)."""

    initial_learning_rate: float
    decay_steps: float
    decay_rate: float
    staircase: bool = False
    name: str = "InverseTimeDecay"

    def __call__(self, step: Operand) -> Tensor:
        periods = _periods(step, self.decay_steps, self.staircase)
        return runtime_value(self.initial_learning_rate) / (
            1 + runtime_value(self.decay_rate) * periods
        )


@catalog.register()
@dataclass(eq=False)
class PiecewiseConstantDecay(LearningRateSchedule):
    """`values[i]` up to and including step `boundaries[i]`, and the last value after that."""

    boundaries: Sequence[float]
    values: Sequence[float]
    name: str = "PiecewiseConstant"

    def __post_init__(self) -> None:
        if len(self.values) != len(self.boundaries) + 1:
            raise ValueError(
                f"Expected one more value than the {len(self.boundaries)} boundaries, "
                f"but got {len(self.values)}."
            )

    def __call__(self, step: Operand) -> Tensor:
        rate, *later = map(runtime_value, self.values)
        for boundary, value in zip(self.boundaries, later, strict=True):
            rate = ops.where(runtime_value(step) > runtime_value(boundary), value, rate)
        return rate


@catalog.register()
@dataclass(eq=False)
class PolynomialDecay(LearningRateSchedule):
    """The rate falls to `end_learning_rate` over `decay_steps`, along a curve of this `power`."""

    initial_learning_rate: float
    decay_steps: float
    end_learning_rate: float = 0.0001
    power: float = 1.0
    cycle: bool = False
    name: str = "PolynomialDecay"

    def __call__(self, step: Operand) -> Tensor:
        periods = _periods(step, self.decay_steps)
        cycles = ops.maximum(1, -ops.floor(-periods)) if self.cycle else 1
        left = (1 - ops.minimum(periods / cycles, 1)) ** runtime_value(self.power)
        return _between(self.end_learning_rate, self.initial_learning_rate, left)


@catalog.register()
@dataclass(eq=False)
class CosineDecay(LearningRateSchedule):
    """After any warm-up, the rate falls along half a cosine to `alpha` times its peak."""

    initial_learning_rate: float
    decay_steps: float
    alpha: float = 0.0
    name: str = "CosineDecay"
    warmup_target: float | None = None
    warmup_steps: float = 0

    def __call__(self, step: Operand) -> Tensor:
        if self.warmup_target is None:
            return self._fall(self.initial_learning_rate, step)
        step, warmup = runtime_value(step), runtime_value(self.warmup_steps)
        rise = _between(self.initial_learning_rate, self.warmup_target, step / warmup)
        return ops.where(step < warmup, rise, self._fall(self.warmup_target, step - warmup))

    def _fall(self, peak: float, step: Operand) -> Tensor:
        progress = ops.minimum(_periods(step, self.decay_steps), 1)
        return _between(self.alpha * peak, peak, _cosine(progress))


@catalog.register()
@dataclass(eq=False)
class CosineDecayRestarts(LearningRateSchedule):
    """Cosine decays in a row, each `t_mul` times as long and `m_mul` times as high as the last."""

    initial_learning_rate: float
    first_decay_steps: float
    t_mul: float = 2.0
    m_mul: float = 1.0
    alpha: float = 0.0
    name: str = "SGDRDecay"

    def __call__(self, step: Operand) -> Tensor:
        periods = _periods(step, self.first_decay_steps)
        if self.t_mul == 1:
            restarts = ops.floor(periods)
            progress = periods - restarts
        else:
            growth = runtime_value(self.t_mul)
            reach = 1 + periods * (growth - 1)
            # The nudge keeps rounding from putting a restart off by a step.
            restarts = ops.floor(ops.log(reach) / ops.log(growth) + 1e-6)
            progress = (reach / growth**restarts - 1) / (growth - 1)
        height = runtime_value(self.m_mul) ** restarts * _cosine(progress)
        return _between(self.alpha * self.initial_learning_rate, self.initial_learning_rate, height)


__all__ = ["LearningRateSchedule", "deserialize", "serialize", *catalog.public_names()]
__getattr__ = module_getattr(__name__)
