"""What `compile` was told to minimise and to report."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from denselet import _hooks, losses, metrics, ops
from denselet._catalog import unused_name
from denselet._legacy import Logs
from denselet.core import nest, trace
from denselet.core.tensor import Tensor, as_tensor
from denselet.data.rows import by_name
from denselet.losses.loss import FunctionLoss, Loss
from denselet.metrics import find
from denselet.metrics.accuracy import accuracy_for
from denselet.metrics.metric import Mean, MeanMetricWrapper, Metric


class Objective:
    def __init__(self, loss: Any, loss_weights: Any, metrics: Any, weighted_metrics: Any) -> None:
        self.loss, self.loss_weights = loss, loss_weights
        self.requested, self.requested_weighted = metrics, weighted_metrics
        self._losses = nest.map_leaves(_as_loss, loss)
        for identifier in nest.flatten([metrics, weighted_metrics]):
            if isinstance(identifier, str) and not _means_accuracy(identifier):
                find(identifier)  # A misspelling should fail now, not in `fit`.
        self.tracker = _loss_tracker("loss")
        self._report({"loss": self.tracker})
        self._output_trackers: dict[str, Mean] = {}
        self._watchers: list[tuple[Metric, int, bool]] | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        """What `compile` was given, but for the optimizer."""
        return {
            "loss": self.loss,
            "loss_weights": self.loss_weights,
            "metrics": self.requested,
            "weighted_metrics": self.requested_weighted,
        }

    def losses(self, names: Sequence[str]) -> list[Loss | None]:
        return _for_each(self._losses, names, "`loss`")

    def measure(
        self,
        names: Sequence[str],
        targets: Sequence[Tensor | None],
        outputs: Sequence[Tensor],
        weights: Sequence[Tensor | None],
        held: Sequence[Metric],
    ) -> Tensor:
        """Trace one batch's loss and metrics. The layers update those that are `held` by them."""
        if self._watchers is None:
            self._watchers, by_key = self._make_metrics(names, targets, outputs)
            for metric in held:
                if metric not in by_key.values():
                    by_key[unused_name(metric.name, by_key)] = metric
            self._report(by_key)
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
        for reset in self._resetters:
            reset()

    def logs(self) -> Logs:
        logs = Logs()
        for name, read in self._readers:
            if type(value := read()) is dict:
                logs.update(value)
            else:
                logs[name] = value
        return logs

    def _report(self, by_key: dict[str, Metric]) -> None:
        """Metrics keep their own names, since the user may compile with them again."""
        self.metrics = list(by_key.values())
        for metric in self.metrics:
            _hooks.refuse(metric, _hooks.RESETTING)
        self._readers: list[tuple[str, Callable[[], Any]]] = [
            (key, metric.reader()) for key, metric in by_key.items()
        ]
        self._resetters = [metric.resetter() for metric in self.metrics]

    def _make_metrics(
        self, names: Sequence[str], targets: Sequence[Tensor | None], outputs: Sequence[Tensor]
    ) -> tuple[list[tuple[Metric, int, bool]], dict[str, Metric]]:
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
        trackers = {each.name: each for each in (self.tracker, *self._output_trackers.values())}
        by_key: dict[str, Metric] = {**trackers}
        for metric, i, weighted in watchers:
            prefix = f"{names[i]}_" if len(names) > 1 else ""
            stem = prefix + metric.name
            if weighted and stem in by_key:
                stem = f"{prefix}weighted_{metric.name}"
            by_key[unused_name(stem, by_key)] = metric
        # Keras lists the metrics of several outputs by key, and those of one as they were given.
        return watchers, {**trackers, **dict(sorted(by_key.items()))} if len(names) > 1 else by_key


def _loss_tracker(name: str) -> Mean:
    tracker = Mean(name)
    tracker.direction = "down"
    return tracker


def _for_each(setting: Any, names: Sequence[str], role: str) -> list[Any]:
    if isinstance(setting, list | tuple | Mapping):
        return by_name(setting, names, role, partial=True)
    return [setting] * len(names)


def _metrics_for_each(requested: Any, names: Sequence[str]) -> list[Any]:
    """As in Keras 2, a flat list that is not one for each output serves them all."""
    is_list = isinstance(requested, list | tuple)
    flat = not is_list or (len(requested) != len(names) and nest.flatten(requested) == [*requested])
    if not isinstance(requested, Mapping) and (flat or len(names) == 1):
        return [requested, *(nest.map_leaves(_fresh_copy, requested) for _ in names[1:])]
    return _for_each(requested, names, "`metrics`")


def _fresh_copy(metric: Any) -> Any:
    return metric.from_config(metric.get_config()) if isinstance(metric, Metric) else metric


def _as_loss(identifier: Any) -> Loss | None:
    if identifier is None:
        return None
    loss = losses.get(identifier)
    return loss if isinstance(loss, Loss) else FunctionLoss(loss)


def _means_accuracy(name: str) -> bool:
    return name.lower() in ("accuracy", "acc")


def _as_metric(identifier: Any, target: Tensor, output: Tensor) -> Metric:
    """A metric asked for by a string is reported under that string, exactly as typed."""
    name = identifier if isinstance(identifier, str) else None
    if name and _means_accuracy(name):
        return accuracy_for(target, output, name)
    found = metrics.get(identifier)
    metric = found if isinstance(found, Metric) else MeanMetricWrapper(found)
    metric.name = name or metric.name
    return metric
