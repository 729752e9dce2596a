"""The forecasts that a model of a dated table must beat: the last value, and last year's."""

import numpy as np
import pandas as pd

from denselet.table.data import Rows
from denselet.table.data.series import series_keys
from denselet.table.evaluation.baselines import Baseline
from denselet.table.evaluation.testing import Evaluation

_MOST_CELLS = 20_000_000  # Rows times classes.
_DOUBT = 0.1  # The share of a class's probability that is left to the blind guess.


def naive_forecasts(rows: Rows, later: Rows, test: Evaluation) -> list[Baseline]:
    """For each series, from its nearest moment. A new series gets the blind guess."""
    if rows.times is None or later.times is None:
        return []
    head, keys = test.head, series_keys(rows)
    blind = head.guess(rows.target, 1)
    if head.units * len(rows) > _MOST_CELLS:
        return []
    if blind.probabilities is None:
        values, usual, doubt = head.y(rows.target)[:, None], blind.values, 0.0
    else:
        values = np.eye(blind.probabilities.shape[1], dtype=np.float32)[head.y(rows.target)]
        usual, doubt = blind.probabilities.to_numpy()[0], _DOUBT

    def located(each: Rows) -> pd.DataFrame:
        names = each.features[keys].assign(**{"": 0})
        return pd.DataFrame(
            {"series": pd.util.hash_pandas_object(names, index=False), "time": each.times}
        )

    seen, asked = located(rows), located(later).reset_index(drop=True)
    means = pd.DataFrame(values, seen.index).groupby([seen["time"], seen["series"]]).mean()
    moments = {"Last value": asked["time"]}
    if asked["time"].dtype.kind == "M" and (span := np.ptp(seen["time"]).days) >= 330:
        # Whole weeks keep the weekday. Months and quarters are found as the nearest date.
        year = pd.Timedelta(days=364 if seen["time"].nunique() > span / 20 else 365.25)
        years = np.ceil((asked["time"] - seen["time"].max() - year / 100) / year).clip(lower=1)
        moments["A year before"] = (asked["time"] - years * year).astype(seen["time"].dtype)
    baselines = []
    for name, when in moments.items():
        wanted = asked.assign(time=when).sort_values("time")
        found = pd.merge_asof(
            wanted, means.reset_index(), on="time", by="series", direction="nearest"
        )
        decoded = found.set_axis(wanted.index).sort_index()[means.columns].to_numpy(float)
        decoded = np.where(np.isnan(decoded), usual, (1 - doubt) * decoded + doubt * usual)
        predictions = head.uncalibrated().predictions(decoded)
        baselines.append(
            Baseline(name, predictions, head.score(test.target, predictions), len(rows), 0)
        )
    return baselines
