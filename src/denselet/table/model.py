"""A trained table model, and the file that holds it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from denselet._version import __version__
from denselet.core.tensor import Tensor
from denselet.engine.folding import folded
from denselet.models import Model
from denselet.runtime.batches import run_all
from denselet.runtime.step import ROWS_PER_PREDICTION, Step
from denselet.saving import archive, model_from_bytes, model_to_bytes
from denselet.table.columns import Column
from denselet.table.drift import Findings, Monitor, Reference
from denselet.table.encoding import Encoder, Raw
from denselet.table.heads import HEADS, Classes, Head, Predictions
from denselet.table.options import ModelOptions, Threshold

FORMAT = 2
MANIFEST = "denselet.json"
MAX_NETWORKS = 100  # A tuned model of the best preset has up to 48.
_LEFT_OUT = {
    "id": "it identifies each row",
    "text": "it is free text",
    "constant": "it has one value",
    "empty": "it has no values",
}


@dataclass
class TableModel:
    """The networks are finished: their weights must not change once it has predicted."""

    encoder: Encoder
    head: Head
    networks: list[Model]
    histories: list[dict[str, list[float]]]  # Each network's losses, by epoch.
    columns: list[Column]  # All the features on offer, used or not.
    target: Column
    named: bool = True  # Whether the training table had names for its columns.
    settings: dict[str, Any] = field(default_factory=dict)  # Of `ModelOptions`.
    notes: list[str] = field(default_factory=list)  # On the training rows. They are not saved.
    reference: Reference | None = None  # The training rows in summary. Older models have none.

    def __post_init__(self) -> None:
        """Keep no label but those that the encoder learned, as a model may be shared."""
        used = {column.name: column for column in self.encoder.columns}
        self.columns = [used.get(column.name) or column.knowing(()) for column in self.columns]
        self.target = self.target.knowing(())

    @classmethod
    def within(cls, model: Any) -> Self | None:
        """The table model that `model` is, or that a fitted estimator holds."""
        inner = getattr(model, "model_", model)
        return inner if isinstance(inner, cls) else None

    def describing(self, features: pd.DataFrame) -> Self:
        """The same model, with these as the rows that new ones are compared with."""
        return replace(self, reference=Reference.of(self.encoder, self.encoder.raw(features)))

    @property
    def monitor(self) -> Monitor:
        return Monitor(self.encoder, self.reference)

    def with_threshold(self, threshold: Threshold) -> Self:
        """The same networks, with another cut between the two classes."""
        if not isinstance(self.head, Classes):
            raise ValueError("--threshold needs two classes, but this model predicts numbers.")
        settings = replace(ModelOptions(**self.settings), threshold=threshold).to_json()
        return replace(self, head=self.head.with_threshold(threshold), settings=settings)

    @property
    def warnings(self) -> list[str]:
        """Those that hold whatever rows are predicted."""
        return self.head.missed_goal() if isinstance(self.head, Classes) else []

    def formula(self, narrow: Tensor) -> Tensor:
        """From narrow rows to the ensemble's outputs, which the head decodes."""
        features = self.encoder.features(narrow)
        outputs = (net({name: features[name] for name in net.input}) for net in self.networks)
        return self.head.combine([self.head.member_output(output) for output in outputs])

    def run(self, raw: Raw) -> NDArray[np.float64]:
        if not len(raw):
            return np.empty((0, self._step.outputs.shape[1]))
        return run_all(self._step, [self.encoder.narrow(raw)], ROWS_PER_PREDICTION)[0].astype(float)

    def predict(self, raw: Raw) -> NDArray[np.float64]:
        """A probability for each class, or one column in the target's own units."""
        return self.head.decode(self.run(raw))

    def predictions(self, features: pd.DataFrame) -> Predictions:
        return self.head.predictions(self.predict(self.encoder.raw(features)))

    @cached_property
    def _step(self) -> Step:
        def trained(narrow: Tensor) -> Tensor:
            result = self.formula(narrow)
            return Tensor(folded(result.node), result.shape)

        return Step(trained, [(None, self.encoder.width)])

    def __reduce__(self) -> tuple[Any, ...]:
        """Through the manifest, so that a pickle depends on no more than a file does."""
        return self.from_manifest, (self._manifest(), self.networks, self.notes)

    def save(self, path: archive.FilePath) -> None:
        members = {MANIFEST: json.dumps(self._manifest(), ensure_ascii=True).encode()}
        for i, network in enumerate(self.networks):
            members[f"networks/{i}.keras"] = model_to_bytes(network, include_optimizer=False)
        archive.write(path, members)

    @classmethod
    def load(cls, path: archive.FilePath, custom_objects: Mapping[str, Any] | None = None) -> Self:
        members = archive.read(path)
        with archive.loading(path):
            if MANIFEST not in members:
                raise ValueError("It is no table model. Open a .keras file with `load_model`.")
            manifest = json.loads(members[MANIFEST])
            if manifest["format"] not in range(1, FORMAT + 1):
                raise ValueError(
                    f"Expected a format up to {FORMAT}, but it has format {manifest['format']!r}. "
                    "Upgrade Denselet."
                )
            if (count := len(manifest["histories"])) > MAX_NETWORKS:
                raise ValueError(f"Expected up to {MAX_NETWORKS} networks, but it has {count:,}.")
            names = map("networks/{}.keras".format, range(count))
            networks = [_network(name, members[name], custom_objects) for name in names]
            model = cls.from_manifest(manifest, networks, [])
            model._step  # noqa: B018  Parts that do not fit together should fail here.
            Findings.of(model.monitor, model.monitor.tally(model.encoder.typical_row()[None]))
            return model

    @classmethod
    def from_manifest(cls, data: dict[str, Any], networks: list[Model], notes: list[str]) -> Self:
        about, head = data["about"], HEADS[data["task"]](**data["head"])
        columns, target = [Column(**c) for c in about["columns"]], Column(**about["target"])
        described = columns, target, about["named"], about["settings"], notes
        reference = Reference.from_json(data["reference"]) if data.get("reference") else None
        encoder = Encoder.from_json(data["encoder"])
        return cls(encoder, head, networks, data["histories"], *described, reference)

    def _manifest(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "denselet_version": __version__,
            "task": self.head.task,
            "head": vars(self.head),
            "encoder": self.encoder.to_json(),
            "reference": self.reference and asdict(self.reference),
            "histories": self.histories,
            "about": {
                "columns": [asdict(column.knowing(())) for column in self.columns],
                "target": asdict(self.target),
                "named": self.named,
                "settings": self.settings,
            },
        }


def left_out(columns: list[Column]) -> list[str]:
    """A note on each column that a model does not use."""
    reasons = {c.name: _LEFT_OUT[c.kind] for c in columns if c.kind in _LEFT_OUT}
    subjects = {
        c.name: "the rows to come may have new ones"
        for c in columns
        if (c.kind, c.holds) == ("id", "category")
    }
    return [f"{name} is left out: {reason}." for name, reason in (reasons | subjects).items()]


def _network(name: str, data: bytes, custom_objects: Mapping[str, Any] | None) -> Model:
    if archive.unpacked_size(data) > len(data):  # Zips within a zip would multiply its limit.
        raise ValueError(f"Expected the members of {name} to be stored without compression.")
    return model_from_bytes(data, custom_objects, compile=False, source=name)
