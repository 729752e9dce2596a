"""Find what would make a random test flatter a model: copies, time, subjects and wild targets."""

from dataclasses import replace

from denselet.table.data import Dataset
from denselet.table.options import ModelOptions
from denselet.table.screening import candidates, copies, probe
from denselet.table.screening.outliers import TameTargets

_FEWEST_ROWS = 40


def screen(
    data: Dataset, classify: bool, options: ModelOptions, seed: int
) -> tuple[Dataset, TameTargets]:
    """The rows to learn from, with their structure, and the rule that leaves out wild ones."""
    tame = TameTargets()
    if not (classify or options.keep_outliers):
        data = data.where(tame := TameTargets.of(data.rows.target))
    return _with_structure(data, classify, options.split, seed), tame


def _with_structure(data: Dataset, classify: bool, split: str, seed: int) -> Dataset:
    """The dataset with the times or groups that its splits must respect, unless it has some."""
    if split not in ("auto", "random"):
        raise ValueError(f"Expected `split` to be 'auto' or 'random', but got {split!r}.")
    rows = data.rows
    if rows.times is not None or rows.groups is not None:
        if split == "random":
            raise ValueError("A random split ignores time and groups. Ask for one or the other.")
        return data
    if copies.beyond_chance(rows):
        data = data.with_roles(copies=True)
    if split == "random" or len(rows) < _FEWEST_ROWS:
        return data
    dates, subjects = candidates.event_dates(data), candidates.subjects(data)
    losses = {name: probe.loss_ratio(data, classify, name, seed) for name in (*dates, *subjects)}
    mattering = sorted((name for name in losses if losses[name] > 1), key=losses.__getitem__)
    times = [name for name in mattering if name in dates]
    if times and (mattering[-1] in dates or candidates.is_panel(rows, mattering[-1], times[-1])):
        return data.with_roles(time=times[-1], undated=rows.features[times[-1]].min(), copies=False)
    if mattering:
        name = mattering[-1]
        columns = [
            replace(c, kind="id", holds="category") if c.name == name else c for c in data.columns
        ]
        return replace(data.with_roles(group=name, copies=False), columns=columns)
    return data
