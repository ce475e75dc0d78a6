"""How often savings intervals hold on real meters, and the calibration of their constants.

    uv run python benchmarks/savings_intervals.py [--calibrate]

No measure was taken in these years, so the true saving is zero. Calibration uses the tuning pairs alone, and the table
is of the judged pairs, which it never sees.
"""

import argparse
import datetime as dt
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import minimize
from tuning_data import MONTH, fleet_of, pairs, table_of

import heatprint
from heatprint.models import baselines, totals

QUARTERS = [(first, first + 3) for first in range(0, 12, 3)]
# Bills, model, months of training, the reporting periods in months after it, and the case's weight.
CASES = (
    (False, "auto", 12, [(0, 12)], 4),
    (True, "auto", 12, [(0, 12)], 2),
    (False, "changepoint", 12, [(0, 12)], 1),
    (False, "auto", 12, QUARTERS, 2),
    (True, "auto", 12, QUARTERS, 1),
    (False, "auto", 12, [(month, month + 1) for month in range(12)], 1),
    (False, "auto", 6, [(0, 12)], 1),
    (False, "auto", 4, [(0, 12)], 1),
    (False, "auto", 12, [(12, 24)], 2),
)
HOLDING = 0.9


def errors_of(some, bills, model, windows):
    """For each window: the errors, and the arguments of `half_width`."""
    fleet = fleet_of(some, bills=bills)
    models, predicted = baselines.fit(fleet, model, for_savings=True)
    totals.note_drift(models.scores, fleet)
    day, meter = fleet.span_day(), fleet.by_span(np.arange(fleet.size))
    month = day.astype("datetime64[D]").astype("datetime64[M]").astype(int)
    split = np.array([pair.first_day + pair.training_days for pair in some], "datetime64[D]").astype("datetime64[M]")
    spans = pl.DataFrame(
        {"meter": meter, "month": month - split.astype(int)[meter], "used": fleet.energy, "predicted": predicted}
        | {"days": fleet.length.astype(float), "moment": (day + fleet.length / 2) * fleet.length}
        | {"outside": totals.kelvins_outside(fleet, models.scores)}
    )
    months = spans.drop_nans().group_by("meter", "month").sum().sort("meter", "month")
    for first, stop in windows:
        rows = months.filter(pl.col("month").is_between(first, stop, "left"))
        index, _, used, expected, days, moment, outside = (
            c.to_numpy() for c in rows.group_by("meter").sum().sort("meter")
        )
        yield index, used - expected, (models.scores[index], expected, days, moment / days, 0.9, outside)


def calibrate(data):
    """Maximum likelihood under Student's t, then one scale for all so that a year's interval holds often enough."""
    samples = []
    for bills, model, months, windows, weight in CASES:
        some = list(pairs(data, judged=False, months=months, steady=False))
        some = list(two_years_on(some)) if windows[-1][1] > 12 else some
        weights = np.array([pair.weight for pair in some]) * weight / len(windows) / len(some)
        samples += [(weights[index], *rest) for index, *rest in errors_of(some, bills, model, windows)]

    def loss(values):
        scales = (totals.half_width(*given, totals.Drift(*values)) / 2.132 for _, _, given in samples)
        return sum(
            w @ (np.log(s) + 2.5 * np.log1p((e / s) ** 2 / 4)) for (w, e, _), s in zip(samples, scales, strict=True)
        )

    limits = [(0.02 * (name != "floor"), 30) for name in totals.Drift._fields]
    drift = totals.Drift(*minimize(loss, totals.DRIFT, bounds=limits).x)
    weights, errors, given = samples[0]
    scale = np.quantile(abs(errors) / totals.half_width(*given, drift), HOLDING, method="inverted_cdf", weights=weights)
    scaled = (value * (1 if name == "growth" else scale) for name, value in drift._asdict().items())
    print(totals.Drift(*(float(f"{value:.3g}") for value in scaled)))
    portfolios(list(pairs(data, judged=False, steady=False)), "tuning")


def monthly_bills(days):
    month = pl.col("timestamp").dt.month_start()
    bills = days.group_by("meter_id", start=month).agg(pl.col("energy_kwh").mean() * pl.len())
    return bills.with_columns(end=pl.col("start").dt.offset_by("1mo")).sort("meter_id", "start")


def savings_of(some, *, bills=False, months=(0, 12), trained=("01", "12"), **options):
    """The command's result for pairs that share their two years."""
    days, year = table_of(some).drop("train"), (dt.date(1970, 1, 1) + dt.timedelta(some[0].first_day)).year
    if bills:
        days, options["weather"] = monthly_bills(days), days.drop("energy_kwh")
    first, stop = (np.datetime64(f"{year + 1}-01") + month * MONTH for month in months)
    return heatprint.savings(
        days,
        train=f"{year}-{trained[0]}..{year}-{trained[1]}",
        reporting=f"{first}-01..{stop - np.timedelta64(1, 'D')}",
        **options,
    )


def by_year(some):
    years = defaultdict(list)
    for pair in some:
        years[pair.first_day].append(pair)
    return list(years.values())


def show(name, rows, estimate="savings"):
    rows = rows.filter(pl.col("predicted") > 0)
    lower, upper = rows[f"{estimate}_lower"], rows[f"{estimate}_upper"]
    holds, half = ((lower <= 0) & (upper >= 0)).mean(), ((upper - lower) / 2 / rows["predicted"]).median()
    print(f"| {name} | {rows.height} | {holds:.0%} | {half:.1%} |")


def portfolios(some, name):
    """Random sets of meters of one year, alone and against the year's other meters."""
    rng = np.random.default_rng(0)
    for size in (5, 20):
        alone, compared = [], []
        for year in (year for year in by_year(some) if len(year) >= size + 5):
            for _ in range(max(len(year) // (2 if name == "judged" else 8), 1)):
                mixed = [year[index] for index in rng.permutation(len(year))]
                alone.append(savings_of(mixed[:size]).total)
                compared.append(savings_of(mixed[:size], comparison=table_of(mixed[size:]).drop("train")).total)
        show(f"Portfolios of {size} {name} meters", pl.concat(alone))
        show("The same, with the year's other meters as comparison", pl.concat(compared))


def two_years_on(some):
    """The pairs that another follows, with its later year added."""
    by_start = {(pair.meter, pair.first_day): pair for pair in some}
    for pair in some:
        if then := by_start.get((pair.meter, pair.first_day + pair.training_days)):
            later = slice(then.training_days, None)
            yield pair._replace(
                energy=np.r_[pair.energy, then.energy[later]],
                temperature=np.r_[pair.temperature, then.temperature[later]],
            )


def measure(data):
    some = list(pairs(data, judged=True))
    print("| Case | Intervals | Hold | Median half-width |\n|---|---|---|---|")
    for name, windows, options in (
        ("A year, daily readings", [(0, 12)], {}),
        ("A year, `changepoint`", [(0, 12)], {"model": "changepoint"}),
        ("A year, trained on May to September", [(0, 12)], {"trained": ("05", "09")}),
        ("A year, monthly bills", [(0, 12)], {"bills": True}),
        ("Three months, daily readings", QUARTERS, {}),
        ("Three months, monthly bills", QUARTERS, {"bills": True}),
    ):
        results = [savings_of(year, months=months, **options) for year in by_year(some) for months in windows]
        table = pl.concat(result.table for result in results)
        show(name, table)
        if len(windows) == 1 and "trained" not in options:
            show("The same, by Guideline 14", table, "guideline_14")
        if not options and len(windows) == 1:
            show("Its single months", pl.concat(result.months for result in results))
    changed = [year for year in by_year(some) if savings_of(year).table["savings_at_latest_level"].count()]
    adjusted = pl.concat(savings_of(year, adjust="training").table for year in changed)
    show("Those with a change in training, by `--adjust training`", adjusted.drop_nulls("savings_at_latest_level"))
    portfolios(some, "judged")
    later = two_years_on(list(pairs(data, judged=False, steady=False)))
    tables = (savings_of(year, months=(12, 24)).table for year in by_year(later))
    show("The second year after training, on tuning meters", pl.concat(tables))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calibrate", action="store_true")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    arguments = parser.parse_args()
    (calibrate if arguments.calibrate else measure)(arguments.data)
