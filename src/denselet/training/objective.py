"""What `compile` was told to minimise and to report."""

from collections.abc import Mapping, Sequence
from typing import Any

from denselet import losses, metrics, ops
from denselet.core import nest, trace
from denselet.core.tensor import Tensor, as_tensor
from denselet.data.rows import by_name
from denselet.losses.loss import FunctionLoss, Loss
from denselet.metrics.accuracy import accuracy_for
from denselet.metrics.metric import Mean, MeanMetricWrapper, Metric


class Objective:
    def __init__(self, loss: Any, loss_weights: Any, metrics: Any, weighted_metrics: Any) -> None:
        self.loss, self.loss_weights = loss, loss_weights
        self.requested, self.requested_weighted = metrics, weighted_metrics
        self._losses = nest.map_leaves(_as_loss, loss)
        for identifier in nest.flatten([metrics, weighted_metrics]):
            if isinstance(identifier, str) and not _means_accuracy(identifier):
                _find_metric(identifier)  # A misspelling should fail now, not in `fit`.
        self.tracker = _loss_tracker("loss")
        self.metrics: list[Metric] = [self.tracker]
        self._output_trackers: dict[str, Mean] = {}
        self._watchers: list[tuple[Metric, int, bool]] | None = None

    def losses(self, names: Sequence[str]) -> list[Loss | None]:
        return _for_each(self._losses, names, "`loss`")

    def measure(
        self,
        names: Sequence[str],
        targets: Sequence[Tensor | None],
        outputs: Sequence[Tensor],
        weights: Sequence[Tensor | None],
    ) -> Tensor:
        """Trace one batch's loss and the updates of all the metrics."""
        if self._watchers is None:
            self._watchers = self._make_metrics(names, targets, outputs)
        rows = ops.shape(outputs[0])[0]
        shares = _for_each(self.loss_weights, names, "`loss_weights`")
        terms = list(trace.current().penalties)
        for i, loss in enumerate(self.losses(names)):
            if loss is None:
                continue
            if (target := targets[i]) is None:
                raise ValueError(f"Expected targets, `y`, for the output {names[i]!r}.")
            value = ops.sum(loss(target, outputs[i], weights[i]))
            if tracker := self._output_trackers.get(names[i]):
                tracker.update_state(value, rows)
            terms.append(value if shares[i] is None else value * shares[i])
        if not terms:
            raise ValueError("There is no loss to compute. Pass `loss` to `compile`.")
        total = sum(terms, start=as_tensor(0))
        self.tracker.update_state(total, rows)
        for metric, i, weighted in self._watchers:
            metric.update_state(
                targets[i], outputs[i], **{"sample_weight": weights[i]} if weighted else {}
            )
        return total

    def reset(self) -> None:
        for metric in self.metrics:
            metric.reset_state()

    def logs(self) -> dict[str, Any]:
        return {metric.name: metric.result() for metric in self.metrics}

    def _make_metrics(
        self, names: Sequence[str], targets: Sequence[Tensor | None], outputs: Sequence[Tensor]
    ) -> list[tuple[Metric, int, bool]]:
        watchers: list[tuple[Metric, int, bool]] = []
        for weighted, requested in enumerate([self.requested, self.requested_weighted]):
            for i, identifiers in enumerate(_metrics_for_each(requested, names)):
                for identifier in filter(None, nest.flatten(identifiers)):
                    if (target := targets[i]) is None:
                        raise ValueError(f"Expected targets, `y`, for the output {names[i]!r}.")
                    metric = _as_metric(identifier, target, outputs[i])
                    watchers.append((metric, i, bool(weighted)))
        if len(names) > 1:
            with_loss = (name for name, loss in zip(names, self.losses(names), strict=True) if loss)
            self._output_trackers = {name: _loss_tracker(f"{name}_loss") for name in with_loss}
        self.metrics += self._output_trackers.values()
        for metric, i, weighted in watchers:
            stem = f"{names[i]}_{metric.name}" if len(names) > 1 else metric.name
            taken = {other.name for other in self.metrics}
            first = [stem, f"weighted_{stem}"] if weighted else [stem]
            choices = [*first, *(f"{stem}_{n + 1}" for n in range(len(taken)))]
            metric.name = next(name for name in choices if name not in taken)
            self.metrics.append(metric)
        return watchers


def _loss_tracker(name: str) -> Mean:
    tracker = Mean(name)
    tracker.direction = "down"
    return tracker


def _for_each(setting: Any, names: Sequence[str], role: str) -> list[Any]:
    if isinstance(setting, list | tuple | Mapping):
        return by_name(setting, names, role, partial=True)
    return [setting] * len(names)


def _metrics_for_each(requested: Any, names: Sequence[str]) -> list[Any]:
    if len(names) == 1 and not isinstance(requested, Mapping):
        return [requested]
    return _for_each(requested, names, "`metrics`")


def _as_loss(identifier: Any) -> Loss | None:
    if identifier is None:
        return None
    loss = losses.get(identifier)
    return loss if isinstance(loss, Loss) else FunctionLoss(loss)


def _means_accuracy(name: str) -> bool:
    return name.lower() in ("accuracy", "acc")


def _find_metric(name: str) -> Any:
    only_a_loss = name in losses.catalog.parts and name not in metrics.catalog.parts
    return (losses if only_a_loss else metrics).catalog.find(name)


def _as_metric(identifier: Any, target: Tensor, output: Tensor) -> Metric:
    """A metric asked for by a string is reported under that string, exactly as typed."""
    name = identifier if isinstance(identifier, str) else None
    if name and _means_accuracy(name):
        return accuracy_for(target, output, name)
    found = metrics.get(_find_metric(name) if name else identifier)
    metric = found if isinstance(found, Metric) else MeanMetricWrapper(found)
    metric.name = name or metric.name
    return metric
