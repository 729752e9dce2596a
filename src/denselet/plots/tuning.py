"""How a search went."""

from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from denselet.plots import style

if TYPE_CHECKING:
    from denselet.table.tuning import Findings

WORST_SHOWN = 2


def search(findings: "Findings") -> go.Figure:
    """Each trial's loss over the default's, and the best so far."""
    trials = findings.trials
    numbers = np.array([trial.number for trial in trials])
    losses = np.fmin(np.array([trial.loss for trial in trials], float), WORST_SHOWN)
    pruned = np.array([trial.pruned for trial in trials])
    traces = [
        style.line(numbers[rows], losses[rows], name, mode="markers", marker_color=colour)
        for name, rows, colour in (
            ("Pruned", pruned, style.GREY),
            ("Finished", ~pruned, style.BLUE),
        )
    ]
    best = np.minimum.accumulate(np.where(pruned, np.inf, losses))
    steps = {"color": style.ORANGE, "shape": "hv"}
    traces += [style.guide(numbers[[0, -1]], [1, 1]), style.line(numbers, best, "Best", line=steps)]
    return style.figure("The search", "Trial", "Loss over the default's", traces)
