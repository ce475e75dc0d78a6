"""The columns of the result table, a row a meter."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs

from heatprint.core.columns import AREA, FLOW, FUEL, METER, SITE, with_interval
from heatprint.core.drivers import Driver
from heatprint.core.models import EQUATIONS, name_of
from heatprint.core.units import MJ
from heatprint.meters.assembly import Terms
from heatprint.meters.training import OK
from heatprint.models.baselines import Baselines
from heatprint.models.changepoint.forms import BENT, BOTH, COOLING, FORMS, HEATING, LINE
from heatprint.models.compiled import Floats, Integers
from heatprint.models.intervals import t_quantile
from heatprint.models.layout import WHOLE_YEAR

DAILY_LIMIT = 0.30  # CV(RMSE) on unseen days, as Bezyan and Zmeureanu (2020) use it.
# ASHRAE Guideline 14's whole-building prescriptive path, as the course for Certified Measurement and Verification
# Professionals (version 2.0, section 3.1) quotes it: the CV(RMSE) for under 12, up to 60, and more months of reporting.
_GUIDELINE_LIMITS, _GUIDELINE_DAYS = (0.20, 0.25, 0.30), (350, 1850)  # Twelve bills may be some days short of a year.
GUIDELINE = "ASHRAE Guideline 14's whole-building path"
BASELINE_DAYS, MOST_MISSING = 365, 37 / 365  # CalTRACK 2.2.1.
_ROUNDING = 1e-9
_IDENTITY = (METER, SITE, FUEL, FLOW, AREA, "model", "status")
_ERRORS = ("parameters", "r2", "cv_rmse", "cv_rmse_n1", "nmbe", "held_out_r2", "held_out_cv_rmse", "held_out_nmbe")


def identity(roster: pl.DataFrame, models: Baselines, status: np.ndarray) -> pl.DataFrame:
    return roster.with_columns(model=pl.lit(name_of(models.name)), status=pl.Series(status)).select(_IDENTITY)


def fit(models: Baselines, reporting_days: Integers | int = 0) -> pl.DataFrame:
    """The training data, the errors, and the verdicts on them.

    Guideline 14 judges an equation's fit. Any other model may fit its training exactly, so its unseen errors count.
    """
    scores = models.scores
    judged = scores["cv_rmse" if models.name in EQUATIONS else "held_out_cv_rmse"]
    limit = np.array(_GUIDELINE_LIMITS)[np.where(reporting_days, np.digitize(reporting_days, _GUIDELINE_DAYS), 1)]
    limit = np.broadcast_to(limit, len(scores))
    table = _frame(
        {
            "train_start": scores["first_day"].astype("datetime64[D]"),
            "train_end": scores["last_day"].astype("datetime64[D]"),
            "train_days": scores["days"],
            "train_readings": scores["rows"],
            "mean_kwh_day": scores["mean"],
            "annual_kwh": np.where(scores["year_covered"] >= WHOLE_YEAR, 365 * scores["mean"], np.nan),
            **{name: scores[name] for name in _ERRORS},
            "monthly_cv_rmse": np.where(scores["days"] > scores["rows"], judged, scores["block_cv_rmse"]),
            "guideline_14_cv_rmse": judged,
            "guideline_14_limit": limit,
        }
    )
    is_daily = pl.col("train_days") == pl.col("train_readings")
    wanted = pl.max_horizontal((pl.col("train_end") - pl.col("train_start")).dt.total_days() + 1, BASELINE_DAYS)
    return table.with_columns(
        meets_daily_limit=pl.when(is_daily).then(pl.col("held_out_cv_rmse") < DAILY_LIMIT),
        meets_guideline_14=pl.col("guideline_14_cv_rmse") <= pl.col("guideline_14_limit"),
        sufficient_data=wanted - pl.col("train_days") <= MOST_MISSING * wanted + _ROUNDING,
    ).with_columns(reliable=pl.coalesce("meets_daily_limit", "meets_guideline_14"))


def signature(models: Baselines, terms: Terms, roster: pl.DataFrame, confidence: float) -> pl.DataFrame:
    """The change-point reading. A coefficient that a meter's form lacks is null."""
    fitted, scores = models.signatures, models.scores
    form, quantile = fitted["form"], t_quantile(fitted["degrees_of_freedom"], confidence)
    heats, cools, line = np.isin(form, (HEATING, BENT, BOTH)), np.isin(form, (COOLING, BENT, BOTH)), form == LINE
    table: dict[str, Any] = {"form": np.array(FORMS)[form]}

    def add(name: str, value: Floats, error: Floats, has: Any = True, low: Any = -np.inf, high: Any = np.inf) -> None:
        bounds = (np.clip(value + side * quantile * error, low, high) for side in (-1, 1))
        table.update(zip(with_interval(name), (np.where(has, x, np.nan) for x in (value, *bounds)), strict=True))

    add("base_kwh_day", np.maximum(fitted["base"], scores["floor"]), fitted["base_error"], low=scores["floor"])
    for side, has in (("heating", heats), ("cooling", cools)):
        point, slope = f"{side}_point", f"{side}_slope"
        add(f"{point}_c", fitted[point], fitted[f"{point}_error"], has, scores["coldest"], scores["warmest"])
        add(f"{slope}_kwh_day_k", fitted[slope], fitted[f"{slope}_error"], has)
    add("intercept_kwh_day", fitted["intercept"], fitted["intercept_error"])
    add("slope_kwh_day_k", fitted["cooling_slope"], fitted["cooling_slope_error"], line)
    if models.name == "2p":
        per_area = MJ.from_canonical(1 / roster[AREA].to_numpy())
        add("a_mj_m2_day_k", fitted["cooling_slope"] * per_area, fitted["cooling_slope_error"] * per_area)
        add("b_mj_m2_day", fitted["intercept"] * per_area, fitted["intercept_error"] * per_area)
    for index, name in enumerate(driver_columns(terms.drivers, terms.kinds_of_day)):
        varied = scores["driver_highest"][:, index] > scores["driver_lowest"][:, index]
        add(name, fitted["driver_slope"][:, index], fitted["driver_slope_error"][:, index], varied)
        table[f"{name}_from"] = fitted["driver_mean"][:, index]

    parts = {"base": np.maximum(fitted["base"], 0), "heating": fitted["heating_use"], "cooling": fitted["cooling_use"]}
    whole = np.where((scores["mean"] > 0) & (scores["mean"] == scores["magnitude"]), sum(parts.values()), np.nan)
    return _frame(table | {f"{name}_share": part / whole for name, part in parts.items()})


def driver_columns(drivers: Sequence[Driver], kinds_of_day: Sequence[str]) -> list[str]:
    """The name of each driver's and each kind of day's coefficient."""
    names = [f"kwh_per_{driver.name}" for driver in drivers]
    return names + [f"kwh_on_{kind.replace(' ', '_')}" for kind in kinds_of_day]


def finish(table: pl.DataFrame) -> pl.DataFrame:
    """Blank what a meter without a model cannot have."""
    return table.with_columns(pl.when(pl.col("status") == OK).then(~cs.by_name(_IDENTITY)).name.keep())


def _frame(columns: dict[str, Any]) -> pl.DataFrame:
    return pl.DataFrame({name: np.ascontiguousarray(values) for name, values in columns.items()}, nan_to_null=True)
