"""The methods that Keras calls on a subclass and Denselet cannot. They are refused, not skipped."""

import inspect
from collections.abc import Mapping

from denselet.compat.scope import OutOfScopeError

Refusals = Mapping[str, str]  # What to try, by the name of the hook.


def _each(hooks: str, advice: str) -> dict[str, str]:
    return dict.fromkeys(hooks.split(), advice)


_METRICS = "pass metrics to `compile`, or keep them in a layer's attributes"

CALLING = _each("symbolic_call", "do that work in `call`")
PREDICTING = _each(
    "predict_step make_predict_function", "do that work in `call`, or on what `predict` returns"
)
TRAINING = {
    **_each(
        "train_step test_step make_train_function make_test_function compute_loss losses",
        "give the loss to `compile`, or to `add_loss` within `call`",
    ),
    **_each("compute_metrics get_metrics_result reset_metrics", _METRICS),
    **_each("trainable_variables", "set `trainable` on the layers or weights"),
}
VALIDATING = _each("evaluate", "call it from a callback's `on_epoch_end`, in place of validation")
LISTING_METRICS = _each("metrics", _METRICS)
RESETTING = _each("variables", "make them with `add_variable`")
UPDATING = _each(
    """add_variable add_variable_from_reference add_optimizer_variables assign assign_add assign_sub
    _apply_weight_decay _backend_apply_gradients _backend_update_step _clip_gradients""",
    "do that work in `update_step` or `apply`, with any state in `self.slot(weight, name)`",
)

SAVING = ("save_own_variables", "save_assets")
LOADING = ("load_own_variables", "load_assets")
STORING = _each(" ".join(SAVING + LOADING), "keep that state in a layer")


def is_builtin(code: object) -> bool:
    """Whether a class or a function, or the class of an object, is Denselet's own."""
    return (getattr(code, "__module__", None) or "").startswith("denselet.")


def overrides(part: object, hook: str) -> bool:
    """Whether `hook` is the user's own, in a subclass or as a function set on the object."""
    found = getattr(part, "__dict__", {}).get(hook)
    if found is None or not inspect.isroutine(found):
        found = getattr(type(part), hook, None)
    if found is None:
        return False
    function = found.fget if isinstance(found, property) else found
    return callable(function) and not is_builtin(function)


def refuse(part: object, refusals: Refusals) -> None:
    for hook, advice in refusals.items():
        if overrides(part, hook):
            raise cannot_run(part, hook, advice)


def cannot_run(part: object, hook: str, advice: str) -> OutOfScopeError:
    return OutOfScopeError(f"Denselet cannot run `{type(part).__name__}.{hook}`: {advice}.")
