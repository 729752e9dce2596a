"""The `store` that `save_own_variables` fills and `load_own_variables` reads."""

from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any

import numpy as np


def write_numbered(variables: Sequence[Any], store: MutableMapping[str, Any]) -> None:
    for index, variable in enumerate(variables):
        store[str(index)] = variable.numpy()


def mismatch(owner: str, variables: Sequence[Any], store: Mapping[str, Any]) -> str | None:
    """Say how `store` differs from what `write_numbered` would write, if it does."""
    wanted = {str(index): variable.shape for index, variable in enumerate(variables)}
    given = {key: np.shape(store[key]) for key in sorted(store, key=lambda key: (len(key), key))}
    if wanted == given:
        return None
    expected = f"{owner} expected weights of shapes {list(wanted.values())}, but the file has"
    if all(map(str.isdigit, given)):
        return f"{expected} {list(given.values())}."
    return f"{expected} {given}. Entries with names need a `load_own_variables` that reads them."


def read_numbered(owner: str, variables: Sequence[Any], store: Mapping[str, Any]) -> None:
    if problem := mismatch(owner, variables, store):
        raise ValueError(problem)
    for index, variable in enumerate(variables):
        variable.assign(store[str(index)])
