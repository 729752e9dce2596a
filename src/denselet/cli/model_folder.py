"""The folder that `train` and `tune` write: a model, its metrics and its report."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from denselet._files import replacing
from denselet.cli.destinations import check_destination
from denselet.cli.options import MODEL_FILE

if TYPE_CHECKING:
    from denselet.table.estimators import TableEstimator


class ModelFolder:
    def __init__(self, path: Path, with_report: bool) -> None:
        self.path = path
        self.model, self.metrics = path / MODEL_FILE, path / "metrics.json"
        self.report, self.journal = path / "report.html", path / "search.journal"
        self.files = [self.model, self.metrics, *[self.report] * with_report]

    def check(self, inputs: Sequence[Path | None], overwrite: bool) -> None:
        for file in self.files:
            check_destination(file, inputs)
            if file.exists() and not overwrite:
                raise ValueError(f"{file} exists. Choose another --out, or pass --overwrite.")

    def save(self, estimator: "TableEstimator", metrics: str) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        replaces_a_model = self.model.exists()
        with replacing(self.metrics) as draft:  # If either write fails, the old pair still matches.
            draft.write_text(metrics + "\n", encoding="utf-8")
            estimator.save(self.model)
        if replaces_a_model:
            self.report.unlink(missing_ok=True)  # It describes the model that is gone.

    def revise(self, metrics: str) -> None:
        with replacing(self.metrics) as draft:
            draft.write_text(metrics + "\n", encoding="utf-8")


def usual_folder(table: Path) -> Path:
    """`NAME-model` for NAME.csv, for the folder NAME, and for a pattern within that folder."""
    while not table.exists() and re.search(r"[*?[]", str(table)):
        table = table.parent
    if table.is_dir():
        return Path(f"{table.resolve().name or 'root'}-model")
    return Path(f"{Path(table.name.removesuffix('.gz')).stem}-model")
