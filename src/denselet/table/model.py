"""A trained table model, and the file that holds it."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from denselet._version import __version__
from denselet.core.tensor import Tensor
from denselet.engine.folding import folded
from denselet.models import Model
from denselet.runtime.batches import run_all
from denselet.runtime.step import ROWS_PER_PREDICTION, Step
from denselet.saving import archive, model_from_bytes, model_to_bytes
from denselet.table.encoding import Encoder, Raw
from denselet.table.heads import Classes, Head, Numbers

FORMAT = 2  # Format 1 lacks some keys, whose defaults read a table as it was read then.
MANIFEST = "denselet.json"
MAX_NETWORKS = 100  # A tuned model of the best preset has up to 48.


@dataclass
class TableModel:
    """The networks are finished: their weights must not change once it has predicted."""

    encoder: Encoder
    head: Head
    networks: list[Model]
    histories: list[dict[str, list[float]]]  # Each network's losses, by epoch.
    about: dict[str, Any] = field(default_factory=dict)  # What the estimator wants remembered.

    def formula(self, narrow: Tensor) -> Tensor:
        """From narrow rows to probabilities, or to the target in the networks' own units."""
        features = self.encoder.features(narrow)._asdict()
        outputs = (net({name: features[name] for name in net.input}) for net in self.networks)
        return self.head.combine([self.head.score(output) for output in outputs])

    def run(self, raw: Raw) -> NDArray[np.float64]:
        if not len(raw):
            return np.empty((0, self._step.outputs.shape[1]))
        return run_all(self._step, [self.encoder.narrow(raw)], ROWS_PER_PREDICTION)[0].astype(float)

    def predict(self, raw: Raw) -> NDArray[np.float64]:
        """A probability for each class, or one column in the target's own units."""
        scores = self.run(raw)
        if isinstance(self.head, Numbers):
            return np.asarray(self.head.decode(scores))
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))

    @cached_property
    def _step(self) -> Step:
        def trained(narrow: Tensor) -> Tensor:
            result = self.formula(narrow)
            return Tensor(folded(result.node), result.shape)

        return Step(trained, [(None, self.encoder.width)])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_step"}

    def save(self, path: archive.FilePath) -> None:
        manifest = {
            "format": FORMAT,
            "denselet_version": __version__,
            "task": self.head.task,
            "head": asdict(self.head),
            "encoder": self.encoder.to_json(),
            "histories": self.histories,
            "about": self.about,
        }
        members = {MANIFEST: json.dumps(manifest, ensure_ascii=True).encode()}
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
            networks = [
                _network(name, members[name], custom_objects)
                for name in map("networks/{}.keras".format, range(count))
            ]
            head = {kind.task: kind for kind in (Classes, Numbers)}[manifest["task"]]
            encoder = Encoder.from_json(manifest["encoder"])
            model = cls(
                encoder,
                head(**manifest["head"]),
                networks,
                manifest["histories"],
                manifest["about"],
            )
            model._step  # noqa: B018  Parts that do not fit together should fail here.
            return model


def _network(name: str, data: bytes, custom_objects: Mapping[str, Any] | None) -> Model:
    if archive.unpacked_size(data) > len(data):  # Zips within a zip would multiply its limit.
        raise ValueError(f"Expected the members of {name} to be stored without compression.")
    return model_from_bytes(data, custom_objects, compile=False, source=name)
