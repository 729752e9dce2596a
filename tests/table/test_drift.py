"""New rows are named when they are unlike the training rows, and only then."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from denselet.report.privacy import without_cells
from denselet.table.columns import Column
from denselet.table.drift import Findings, Monitor, Reference, Tally
from denselet.table.encoding import Encoder

KINDS = {"f": "number", "i": "number", "b": "boolean", "M": "date", "O": "category"}


def monitor_of(frame):
    columns = [Column(name, KINDS[values.dtype.kind]) for name, values in frame.items()]
    encoder, raw = Encoder.fit(frame, columns)
    return Monitor(encoder, Reference.of(encoder, raw))


def findings(monitor, frame):
    return Findings.of(monitor, monitor.tally(monitor.encoder.raw(frame)))


def kinds(monitor, frame):
    return {name: set(found) for name, found in findings(monitor, frame).figures.items()}


def population(seed, rows):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": random.normal(40, 8, rows),
            "income": random.lognormal(10, 2, rows),
            "power": random.pareto(1, rows),
            "cauchy": random.standard_cauchy(rows),
            "claim": random.lognormal(5, 1, rows) * (random.random(rows) < 0.03),
            "rate": random.choice([0.1, 0.2, 0.7, np.nan], rows),
            "member": random.random(rows) < 0.3,
            "town": random.choice([*"abcd", None], rows),
            "street": random.integers(1000, size=rows).astype(str),
            "product": random.zipf(1.3, rows).clip(max=9999).astype(str),
        }
    )


@pytest.fixture(scope="module")
def monitor():
    return monitor_of(population(0, 2000))


@pytest.mark.parametrize("trained", [100, 1000, 10_000])
def test_a_fresh_sample_raises_nothing(trained):
    monitor = monitor_of(population(trained, trained))
    for seed, rows in enumerate([1, 5, *[20, 50, 300] * 5, 100_000]):
        assert kinds(monitor, population(seed, rows)) == {}


def test_nor_does_a_wide_table_or_a_narrower_float(monitor):
    wide = pd.DataFrame(np.random.default_rng(0).standard_t(3, (400, 500))).add_prefix("x")
    assert kinds(monitor_of(wide[:300]), wide[300:]) == {}
    assert kinds(monitor, population(1, 2000).astype({"rate": "f4"})) == {}


@pytest.mark.parametrize(
    ("name", "change", "expected"),
    [
        ("age", lambda x: x * 1.2, {"moved"}),
        ("age", lambda x: x * 12, {"moved", "out_of_range"}),
        ("age", lambda x: x.mask(x.index == 7, -999), {"out_of_range"}),
        ("age", lambda x: x.mask(x.index % 3 == 0, np.inf), {"missing"}),
        ("income", lambda x: x * 100, {"moved"}),
        ("rate", lambda x: x * np.nan, {"missing"}),
        ("member", lambda x: ~x, {"moved"}),
        ("town", lambda x: x.replace({"a": "b", "c": "b"}), {"moved"}),
        ("town", lambda x: x.mask(x.index % 2 == 0), {"moved"}),
    ],
)
def test_the_changed_column_is_named(monitor, name, change, expected):
    new = population(1, 1000)
    assert kinds(monitor, new.assign(**{name: change(new[name])})) == {name: expected}


def test_chunks_add_up(monitor):
    raw = monitor.encoder.raw(population(1, 1000).eval("age = age * 6"))
    chunks = sum(map(monitor.tally, np.split(raw, [0, 1, 300])), Tally())
    whole = Findings.of(monitor, monitor.tally(raw))
    assert Findings.of(monitor, chunks).warnings == whole.warnings
    assert whole.figures["age"]["out_of_range"]["rows"] == monitor.far_rows(raw).sum() > 0


def test_later_days_raise_nothing_but_a_fault_on_one_day_does():
    random, day = np.random.default_rng(0), np.arange(500).repeat(200)
    frame = pd.DataFrame(
        {
            "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D"),
            "weekday": (day % 7).astype(str),
            "heat": np.sin(day / 58) + random.normal(size=500)[day] + random.normal(size=len(day)),
            "age": random.normal(40, 8, len(day)),
            "number": day * 1.0,
        }
    )
    monitor = monitor_of(frame[day < 400])
    monitor.encoder.parts[-1].latest = 0.0
    for rows in (day >= 400, *(day == each for each in range(400, 500, 5))):
        assert kinds(monitor, frame[rows]) == {}
    last = frame[day == 499].assign(number=1e9)
    assert not monitor.far_rows(monitor.encoder.raw(last)).any()
    assert kinds(monitor, last.eval("age = age + 12")) == {"age": {"moved"}}
    assert kinds(monitor, last.assign(date=pd.Timestamp("1900"))) == {"date": {"out_of_range"}}


@pytest.mark.parametrize("rows", [2, 7, 40, 1001])
def test_the_reference_holds_no_rows_value(rows):
    frame = population(0, rows)[["age", "income", "cauchy", "claim"]]
    kept = json.dumps(asdict(monitor_of(frame).reference))
    assert [x for x in frame.to_numpy().ravel() if x and str(abs(x))[:13] in kept] == []


def test_a_report_without_rows_quotes_no_far_value(monitor):
    new = population(1, 1000)
    new.loc[0, "age"] = 987
    (warning,) = findings(monitor, new).warnings
    assert "987" in warning
    assert without_cells([warning], new, 1000) == [
        "Column 'age' is far outside training in 1 row: …"
    ]


def test_infinity_is_learned_as_a_gap():
    frame = population(0, 300)[["age"]]
    gaps, infinite = (monitor_of(frame.mask(frame > 50, x)) for x in (np.nan, np.inf))
    assert gaps.encoder.to_json() == infinite.encoder.to_json()
    assert gaps.reference == infinite.reference
