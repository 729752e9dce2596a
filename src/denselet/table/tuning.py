"""Search for a better recipe with Optuna, and leave the default only on evidence.

Validation is noisy, so every loss is a ratio to the default's on the same rows with the same seed,
and the best trial must then prove itself on folds that played no part in choosing it.
"""

import math
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import joblib
import numpy as np

from denselet._version import __version__
from denselet.data.rows import Array
from denselet.table.cluster import capacity, parallel_map
from denselet.table.fitting.ensemble import Deadline, Job, Member, train_member, train_members
from denselet.table.fitting.examples import Examples
from denselet.table.heads import Head
from denselet.table.recipe import Recipe

try:
    import optuna
    from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
    from optuna.storages import journal
    from optuna.trial import TrialState
except ImportError as error:
    raise ValueError("Tuning needs `pip install optuna`.") from error

Choice = dict[str, Any]  # A value for each name in a search space.

# Only the first two change the machine code, so a whole search compiles few shapes.
SPACE: dict[str, BaseDistribution] = {
    "log2_width": IntDistribution(5, 8),
    "depth": IntDistribution(1, 3),
    "learning_rate": FloatDistribution(5e-4, 3e-2, log=True),
    "dropout": FloatDistribution(0, 0.4),
    "weight_decay": FloatDistribution(1e-3, 1, log=True),
}
EMBEDDING_SPACE: dict[str, BaseDistribution] = {
    "number_rate": FloatDistribution(0.1, 10, log=True),
    "scale_rate": FloatDistribution(1, 30, log=True),
}
MOST_SEARCH_FOLDS = 3
# The standard errors by which a trial must win to replace an ensemble, or a lone network.
CLEAR_OF_AN_ENSEMBLE, CLEAR_OF_A_NETWORK = 3, 1


@dataclass(frozen=True)
class Trial:
    number: int  # The default is 0.
    settings: dict[str, Any]
    loss: float | None  # Over the default's. None if training blew up.
    pruned: bool


@dataclass
class Findings:
    trials: list[Trial] = field(default_factory=list)
    resumed: int = 0  # The trials that earlier runs finished.
    best: Trial | None = None
    confirmed_loss: float | None = None  # The best trial's, on folds kept out of the search.
    kept: Literal["default", "both", "best"] = "default"

    def verdict(self) -> str:
        tried, pruned = len(self.trials) - 1, sum(trial.pruned for trial in self.trials)
        if not tried:
            return "The time limit left no room for a trial, so the model is the default."
        opening = f"Trials: {tried:,} ({pruned:,} pruned, {self.resumed:,} from earlier runs)."
        if self.confirmed_loss is None:
            return f"{opening} None beat the default, which is kept."
        outcome = {
            "default": "the default is kept",
            "both": "its networks join the default's",
            "best": "it replaces the default",
        }[self.kept]
        return (
            f"{opening} Checked again, the best had {self.confirmed_loss:.3f} times "
            f"the default's loss, so {outcome}."
        )


@dataclass
class Search:
    """Pass one to an estimator's `fit`, and then read its `findings`.

    Args:
        seconds: For the search and the training before and after it.
        journal: The file that keeps the trials, and from which they are resumed.
        fixed: Names in the search space to leave as they are.
    """

    seconds: float
    journal: Path | None = None
    fixed: Collection[str] = ()
    progress: Callable[[float], object] | None = None
    findings: Findings = field(default_factory=Findings, init=False)

    def __post_init__(self) -> None:
        if not 0 < self.seconds < math.inf:
            raise ValueError(f"Expected a time limit above 0, but got {self.seconds}.")

    def __call__(self, examples: Examples, head: Head, jobs: Sequence[Job]) -> list[Member]:
        started, first = time.time(), jobs[0]
        if first.recipe.network is not None:
            raise ValueError("A search chooses the layers, so it cannot go with `network`.")
        space = SPACE | ({} if first.recipe.is_plain else EMBEDDING_SPACE)
        space = {name: values for name, values in space.items() if name not in self.fixed}
        study = _open_study(self.journal, _fingerprint(examples, head, jobs, space), first.seed)
        resumed = max(len(_finished(study)) - 1, 0)

        folds = examples.folds
        if examples.buckets:  # Its one fold is halved, to leave rows that the search has not used.
            folds = [first.fold._replace(held_out=first.fold.held_out[i::2]) for i in (0, 1)]
            jobs = [job._replace(fold=folds[i % 2]) for i, job in enumerate(jobs)]
        alone = len(jobs) == 1  # One fold is too few to judge by, so it borrows others.
        borrowed = [first._replace(fold=fold) for fold in folds[1 : 2 * MOST_SEARCH_FOLDS]]
        panel = [jobs[0], *borrowed] if alone else list(jobs)
        comparison = _Comparison(examples, head, panel, train_members(examples, head, panel))
        distinct = min(len(panel), len(folds))
        searched = int(np.clip(distinct // 2, 1, MOST_SEARCH_FOLDS))

        if not study.trials:
            study.add_trial(_default_trial(first.recipe, space, searched))
        until = started + self.seconds - (time.time() - started)  # The winner will take as long.
        self._explore(study, space, comparison, searched, until)

        trials = list(map(_record, _finished(study)))
        best = next(trial for trial in trials if trial.number == study.best_trial.number)
        self.findings = found = Findings(trials, resumed, best)
        default = comparison.default[: len(jobs)]
        if best.number == 0:
            return default
        challengers = train_members(
            examples, head, [_with_settings(job, best.settings) for job in panel]
        )
        fresh = range(searched if distinct > searched else 0, distinct)
        found.confirmed_loss, lead = comparison.judge(challengers, fresh)
        if lead > (CLEAR_OF_A_NETWORK if alone else CLEAR_OF_AN_ENSEMBLE):
            found.kept = "best"
        elif lead > 0 and not alone:
            found.kept = "both"
        return {
            "default": default,
            "both": default + challengers,
            "best": challengers[: len(jobs)],
        }[found.kept]

    def _explore(
        self,
        study: optuna.Study,
        space: dict[str, BaseDistribution],
        comparison: "_Comparison",
        folds: int,
        until: float,
    ) -> None:
        """In each round, every live trial takes its next fold."""
        bar = np.cumsum([losses.sum() for losses in comparison.default_losses])
        attempt = partial(_attempt, comparison.head, until)
        live: list[tuple[optuna.Trial, list[float]]] = []
        while (left := until - time.time()) > 0:
            if self.progress:
                self.progress(1 - left / self.seconds)
            live += [(study.ask(space), []) for _ in range(capacity() - len(live))]
            jobs = [
                _with_settings(comparison.jobs[len(done)], _settings(t.params)) for t, done in live
            ]
            playing, live = live, []
            for (trial, done), loss in zip(
                playing, parallel_map(attempt, comparison.examples, jobs), strict=True
            ):
                if loss is None:
                    continue
                step = len(done)
                done.append(loss)
                trial.report(ratio := _ratio(sum(done), bar[step]), step)
                if math.isfinite(ratio) and len(done) == folds:
                    study.tell(trial, ratio)
                elif not math.isfinite(ratio) or trial.should_prune():
                    study.tell(trial, state=TrialState.PRUNED)
                else:
                    live.append((trial, done))


class _Comparison:
    """The default's networks, and how they did on each row that they held out."""

    def __init__(
        self, examples: Examples, head: Head, jobs: list[Job], default: list[Member]
    ) -> None:
        self.examples, self.head, self.jobs, self.default = examples, head, jobs, default
        self.default_losses = [_losses(examples, head, member) for member in default]

    def judge(self, challengers: list[Member], positions: range) -> tuple[float, float]:
        """The rivals' loss over the default's, and their lead in standard errors."""
        theirs = np.concatenate(
            [_losses(self.examples, self.head, challengers[i]) for i in positions]
        )
        ours = np.concatenate([self.default_losses[i] for i in positions])
        gains = ours - theirs
        lead = gains.mean() * math.sqrt(len(gains)) / gains.std() if gains.std() else 0
        return _ratio(theirs.sum(), ours.sum()), float(lead)


def _attempt(head: Head, until: float, examples: Examples, job: Job) -> float | None:
    """The total held-out loss, or None if time ran out."""
    try:
        member = train_member(examples, head, job, Deadline(until))
    except ValueError:  # It blew up: the default has already trained on these rows.
        return math.inf
    return float(_losses(examples, head, member).sum()) if time.time() < until else None


def _losses(examples: Examples, head: Head, member: Member) -> Array:
    _, y, weights = examples.part(member.held_out, [])
    return np.asarray(
        head.row_losses(member.outputs.astype(float), y) * (1 if weights is None else weights)
    )


def _ratio(loss: float, default: float) -> float:
    return float((loss + 1e-12) / (default + 1e-12))  # A constant target leaves no loss at all.


def _settings(choice: Choice) -> dict[str, Any]:
    """As fields of a `Recipe`."""
    rest = dict(choice)
    return {"widths": (2 ** rest.pop("log2_width"),) * rest.pop("depth"), **rest}


def _with_settings(job: Job, settings: dict[str, Any]) -> Job:
    return job._replace(recipe=job.recipe.changed(**settings))


def _numbers(recipe: Recipe) -> dict[str, Any]:
    own = {} if recipe.optimizer is None else recipe.optimizer.get_config()
    return vars(recipe) | own | {"optimizer": type(recipe.optimizer).__name__}


def _default_trial(recipe: Recipe, space: dict[str, Any], folds: int) -> optuna.trial.FrozenTrial:
    """The point of the space that is nearest to the default, for the sampler to start from."""
    shape = {"log2_width": round(math.log2(max(recipe.widths))), "depth": len(recipe.widths)}
    given = _numbers(recipe) | shape
    nearest = {name: min(max(given[name] or 0, d.low), d.high) for name, d in space.items()}
    steps = dict.fromkeys(range(folds), 1.0)
    return optuna.trial.create_trial(
        params=nearest, distributions=space, value=1.0, intermediate_values=steps
    )


def _finished(study: optuna.Study) -> list[optuna.trial.FrozenTrial]:
    return study.get_trials(deepcopy=False, states=(TrialState.COMPLETE, TrialState.PRUNED))


def _record(trial: optuna.trial.FrozenTrial) -> Trial:
    loss = trial.intermediate_values[max(trial.intermediate_values)]
    settings = _settings(trial.params) if trial.number else {}
    pruned = trial.state == TrialState.PRUNED
    return Trial(trial.number, settings, loss if math.isfinite(loss) else None, pruned)


def _fingerprint(examples: Examples, head: Head, jobs: Sequence[Job], space: dict[str, Any]) -> str:
    plan = [(repr(_numbers(t.recipe) | {"name": ""}), t.fold, t.seed) for t in jobs]
    return str(
        joblib.hash((replace(examples, buckets=None), repr(head), plan, repr(space), __version__))
    )


def _open_study(path: Path | None, fingerprint: str, seed: int) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    storage = None
    if path is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:  # A kill may have left half a line.
            file.truncate(path.read_bytes().rfind(b"\n") + 1)
        lock = journal.JournalFileOpenLock(str(path), grace_period=3)  # Or its lock.
        storage = journal.JournalStorage(journal.JournalFileBackend(str(path), lock))
        if set(optuna.get_all_study_names(storage)) - {fingerprint}:
            raise ValueError(
                f"{path} holds a search on other data or settings. "
                "Choose another --out, or delete that file."
            )
    pruner = optuna.pruners.MedianPruner(n_startup_trials=1)
    study = optuna.create_study(
        storage=storage, pruner=pruner, study_name=fingerprint, load_if_exists=True
    )
    # With the same seed, a resumed search would propose its first trials again.
    study.sampler = optuna.samplers.TPESampler(seed=(seed + len(study.trials)) % 2**32)
    return study
