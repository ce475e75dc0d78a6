"""A change-point baseline as the frozen equation of a contract: a sum of coefficients, each times a term."""

from dataclasses import astuple, dataclass
from typing import Literal

import numpy as np
import polars as pl

from heatprint.core.columns import ENERGY, METER, OUTDOOR
from heatprint.jobs.savings.steps.comparison import FACTOR
from heatprint.jobs.savings.steps.ledger import ADJUSTMENT, DATE, INDEX, MODELLED, PREDICTED, counted_spans, days_of
from heatprint.meters.baseline.fitted import Fitted
from heatprint.models.changepoint.forms import BENT, BOTH, COOLING, HEATING, LINE


@dataclass(frozen=True)
class Term:
    kind: Literal["constant", "temperature", "heating", "cooling", "driver"]
    """A day's use gains the coefficient times: 1, T, max(origin - T, 0), max(T - origin, 0), or driver - origin."""
    name: str
    coefficient: float
    error: float
    origin: float = 0.0

    @property
    def t_statistic(self) -> float | None:
        return self.coefficient / self.error if self.error > 0 else None


def terms_of(baseline: Fitted, index: int) -> list[Term]:
    """One meter's equation, in kWh a day and °C. It has no terms if the meter has no model."""
    saved = baseline.saved
    if not saved.models.fitted[index]:
        return []
    model, scores = saved.models.signatures[index], saved.models.scores[index]

    def estimate(name: str) -> tuple[float, float]:
        return float(model[name]), float(model[f"{name}_error"])

    terms = [Term("constant", "Constant", *estimate("intercept"))]
    if model["form"] == LINE:
        terms.append(Term("temperature", "Temperature", *estimate("cooling_slope")))
    if model["form"] in (HEATING, BENT, BOTH):
        terms.append(Term("heating", "Heating", *estimate("heating_slope"), float(model["heating_point"])))
    if model["form"] in (COOLING, BENT, BOTH):
        terms.append(Term("cooling", "Cooling", *estimate("cooling_slope"), float(model["cooling_point"])))
    for column, name in enumerate(saved.terms.names):
        if scores["driver_highest"][column] > scores["driver_lowest"][column]:
            slope, error, mean = (float(model[f"driver_{part}"][column]) for part in ("slope", "slope_error", "mean"))
            terms.append(Term("driver", name, slope, error, mean))
    return terms


def equations_of(baseline: Fitted) -> pl.DataFrame:
    """A row for each term of each meter."""
    schema = dict.fromkeys((METER, "kind", "name"), pl.String) | dict.fromkeys(
        ("coefficient", "error", "origin"), pl.Float64
    )
    rows = [
        (meter, *astuple(term)) for at, meter in enumerate(baseline.facts[METER]) for term in terms_of(baseline, at)
    ]
    return pl.DataFrame(rows, schema, orient="row")


def driver_title(name: str) -> str:
    return f"driver: {name}"


def daily_inputs(baseline: Fitted, ledger: pl.DataFrame) -> pl.DataFrame:
    """Each counted day's weather and drivers, and the equation's value for them. A bill's days differ in that."""
    fleet, saved = baseline.fleet, baseline.saved
    days = days_of(fleet, counted_spans(baseline))
    names = saved.terms.names
    return pl.DataFrame(
        {
            METER: saved.roster[METER].gather(ledger[INDEX]),
            DATE: ledger[DATE],
            OUTDOOR: fleet.temperature[days] if saved.terms.weather else None,
            **{driver_title(name): fleet.drivers[days, column] for column, name in enumerate(names)},
            MODELLED: np.nan_to_num(saved.models.predict(fleet.by_day())[days]),
            FACTOR: ledger.get_column(FACTOR, default=pl.Series(np.ones(len(days)))),
            ADJUSTMENT: ledger[ADJUSTMENT],
            ENERGY: ledger[ENERGY],
        }
    ).with_columns((pl.col(MODELLED) * pl.col(FACTOR) + pl.col(ADJUSTMENT)).alias(PREDICTED))
