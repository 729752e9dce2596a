"""Type columns of odd cells, then read other odd cells as the same kinds."""

import atheris
import numpy as np
import pandas as pd

from fuzz.harness import run

with atheris.instrument_imports(include=["denselet.table.columns"]):
    from denselet.table.columns import infer_columns, parse
    from denselet.table.columns.inference import TYPES

PIECES = [
    *"0129.,-+/: eE%$()T'\0\n\N{MINUS SIGN}\N{ARABIC-INDIC DIGIT THREE}\N{SUPERSCRIPT TWO}\ud800",
    *("2024-01-31", "31/12/24", "0001-01-01", "9999-12-31", "3 Dec 2024", "Feb", " 23:59", ":60"),
    *("+99:99", "-23", "Z", "pm", "1,234", "1e999", "9" * 400, "inf", "NA", "yes", "no", "EUR"),
    *("0.5", "81%", "$ -", " kr", "0000-00-00", "01/31/2024"),
]
VALUES = [None, np.nan, np.inf, True, 1, 2**70, 10**400, 0.5, 1j, b"\xff", [1], {}, pd.NaT, pd.NA]
VALUES += [pd.Timestamp(0, tz="UTC"), pd.Timestamp.max, pd.Timedelta(1), np.datetime64(10**15, "s")]


def cell(data):
    match data.ConsumeIntInRange(0, 9):
        case 0:
            return data.PickValueInList(VALUES)
        case 1:
            return data.ConsumeUnicodeNoSurrogates(8)
    return "".join(data.PickValueInList(PIECES) for _ in range(data.ConsumeIntInRange(0, 4)))


def column(data):
    cells = [cell(data) for _ in range(data.ConsumeIntInRange(0, 5))]
    values = pd.Series(cells * data.PickValueInList([1, 25]), dtype=object)
    try:
        return values.astype(data.PickValueInList([object, object, "category", float, "M8[s]"]))
    except (ValueError, TypeError, OverflowError):
        return values


def target(data):
    name = data.PickValueInList(["x", "id", "zip"])
    stated = {name: data.PickValueInList(list(TYPES))} if data.ConsumeBool() else {}
    (found,) = infer_columns(column(data).to_frame(name), stated)
    later = column(data)
    assert len(parse(later, found)) == len(later)


if __name__ == "__main__":
    run(target)
