"""Dated tables: train on the first four fifths, and predict the last."""

import argparse
import time
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_error

from .harness import figure, print_table
from .tables import DATA, Table, with_calendar


def local(name):
    return lambda: pd.read_csv(DATA / "future" / f"{name}.csv.gz", parse_dates=["date"])


def from_r(name, date, *columns):
    """`date` names the column, which may hold years with fractions, or months as `1998 Jan`."""

    def read():
        frame = Table(name, "", False).read()
        when = frame[date]
        if when.dtype.kind == "f":
            months = (when * 12).round().astype(int)
            when = (months // 12).astype(str) + "-" + (months % 12 + 1).astype(str)
        when = when.str.replace(r" (Q\d)", r"\1", regex=True)
        when = pd.to_datetime(when, format="mixed", utc=True).dt.tz_localize(None)
        return frame[list(columns)].assign(date=when).dropna(subset=columns[0])

    return read


# How to read each, its target, and the columns that name its series.
TUNED = {
    "bike hours": (local("bike_hours"), "cnt", ["hr"]),
    "chicago riders": (local("chicago_riders"), "ridership", []),
    "drinks sales": (local("drinks_sales"), "sales", []),
    "store sales": (local("store_sales"), "Weekly_Sales", ["Store"]),
    "texas houses": (local("texas_house_prices"), "median", ["city"]),
    "air passengers": (from_r("datasets::AirPassengers", "time", "value"), "value", []),
    "prescriptions": (from_r("fpp2::h02", "time", "value"), "value", []),
    "unemployment": (from_r("ggplot2::economics", "date", "unemploy"), "unemploy", []),
    "births": (from_r("mosaicData::Births", "date", "births"), "births", []),
    "equipment orders": (from_r("fpp2::elecequip", "time", "value"), "value", []),
    "road deaths": (from_r("datasets::UKDriverDeaths", "time", "value"), "value", []),
}
UNSEEN = {
    "gas": (from_r("datasets::UKgas", "time", "value"), "value", []),
    "temperatures": (from_r("datasets::nottem", "time", "value"), "value", []),
    "drug sales": (from_r("fpp2::a10", "time", "value"), "value", []),
    "cafes": (from_r("fpp2::auscafe", "time", "value"), "value", []),
    "electricity": (from_r("fpp2::usmelec", "time", "value"), "value", []),
    "weather": (from_r("mosaicData::Weather", "date", "avg_temp", "city"), "avg_temp", ["city"]),
    "visitors": (from_r("fpp2::austourists", "time", "value"), "value", []),
    "debit cards": (from_r("fpp2::debitcards", "time", "value"), "value", []),
}  # fmt: skip


def split(read):
    frame = read()
    is_past = frame["date"] < frame["date"].quantile(0.8, interpolation="higher")
    return frame[is_past], frame[~is_past]


def peers(past, future, target, keys):
    """The predictions of CatBoost, a linear trend, the last value and last year's."""
    from catboost import CatBoostRegressor

    def features(frame):
        return with_calendar(frame.drop(columns=target))

    def days(frame):
        return (frame["date"] - past["date"].min()).dt.days

    words = list(features(past).select_dtypes(exclude="number"))
    trees = CatBoostRegressor(cat_features=words, verbose=0, allow_writing_files=False)
    found = pd.DataFrame(past[target].mean(), future.index, ["trend", "last", "year"])
    found["CatBoost"] = trees.fit(features(past), past[target]).predict(features(future))
    series = dict(list(past.sort_values("date").groupby(keys or (lambda _: 0))))
    for key, rows in future.groupby(keys or (lambda _: 0)):
        if (own := series.get(key)) is not None:
            t, y, ahead = days(own).to_numpy(), own[target].to_numpy(), days(rows).to_numpy()
            earlier = ahead - 364 * np.ceil((ahead - t[-1]) / 364)
            found.loc[rows.index, "trend"] = np.polyval(np.polyfit(t, y, 1), ahead)
            found.loc[rows.index, "last"] = y[-1]
            found.loc[rows.index, "year"] = y[abs(earlier[:, None] - t).argmin(axis=1)]
    return found


def measure(tables):
    import denselet

    for name, (read, target, keys) in tables.items():
        past, future = split(read)
        errors = peers(past, future, target, keys).apply(
            root_mean_squared_error, args=(future[target],)
        )
        started = time.perf_counter()
        model = denselet.train(past, target, report=False).model
        seconds = time.perf_counter() - started
        ratio = root_mean_squared_error(future[target], model.predict(future)) / errors.min()
        low, high = model.predict_interval(future).T
        yield name, errors.idxmin(), ratio, future[target].between(low, high).mean(), seconds


def main(groups=(TUNED, UNSEEN)):
    for tables in groups:
        rows = list(measure(tables))
        lines = [[n, peer, f"{r:.3f}", f"{c:.0%}", figure(s)] for n, peer, r, c, s in rows]
        ratio, covered = geometric_mean(row[2] for row in rows), np.mean([row[3] for row in rows])
        print_table(
            "Tables that the method was tuned on:" if tables is TUNED else "Other tables:",
            ["table", "best peer", "RMSE over its", "inside 90% intervals", "seconds"],
            [*lines, ["**mean**", "", f"{ratio:.3f}", f"{covered:.0%}", ""]],
        )


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
