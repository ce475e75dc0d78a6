"""The baselines of one batch of meters, with the readings that they were fitted to."""

import datetime as dt
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from heatprint.core.columns import END, ENERGY, METER, OUTDOOR, TIMESTAMP, with_interval
from heatprint.core.findings import Finding, worst_first
from heatprint.core.periods import EPOCH, Period, WorkingHours
from heatprint.core.threads import run_all
from heatprint.meters.assembly import Terms
from heatprint.meters.baseline import checks
from heatprint.meters.baseline.demand import hour_rows
from heatprint.meters.normal_year import NormalYear
from heatprint.meters.screening.account import MARKS, Screened
from heatprint.meters.screening.outcome import findings_of
from heatprint.models import changepoint, degree_hours
from heatprint.models.baselines import Baselines
from heatprint.models.compiled import Flags, Floats, Integers
from heatprint.models.days import DAY
from heatprint.models.intervals import Band
from heatprint.models.layout import NO_HOURS, Fleet
from heatprint.models.windows import meters_of


@dataclass(frozen=True)
class MeterModels:
    """Models, with everything that gave their inputs a meaning. This is what is saved."""

    roster: pl.DataFrame
    """A row for each model: `meter_id`, and what else was known of the meter."""
    models: Baselines
    terms: Terms
    holidays: str | None
    calendar: pl.DataFrame | None
    train: Period
    trimmed: bool
    for_savings: bool

    @property
    def trained(self) -> Period:
        """The days of training, where `train` may have an open end."""
        first, last = self.models.scores["first_day"].min(), self.models.scores["last_day"].max()
        return Period(EPOCH + dt.timedelta(int(first)), EPOCH + dt.timedelta(int(last)))

    def take(self, meters: Integers) -> Self:
        return replace(self, roster=self.roster[meters], models=self.models.take(meters))


@dataclass(frozen=True, repr=False, eq=False)
class Fitted:
    facts: pl.DataFrame
    """A row for each meter, in order of id: the result's table, then the counts behind its findings."""
    saved: MeterModels
    findings: tuple[Finding, ...]
    """On the inputs that the meters share."""
    screened: Screened
    """The account of all the batch's meters."""
    confidence: float
    working_hours: WorkingHours
    year: NormalYear | None
    fleet: Fleet
    usable: Flags
    """Whether it could be trained on, whatever its date. This and the rest are by span."""
    shown: Flags
    reporting: Flags
    doubtful_zeros: Flags
    """Readings of zero that were set aside, though they may be real."""
    predicted: Floats
    band: Band

    @property
    def is_bills(self) -> bool:
        return bool(self.facts["is_bills"][0])

    def predictions(self) -> pl.DataFrame:
        """A row for each hour, day or bill that was given, and for each further one that could be predicted."""
        return pl.concat(run_all(self._hours, range(self.fleet.size))) if self.fleet.is_hourly else self.spans()

    def spans(self) -> pl.DataFrame:
        """The same by day or bill, whatever the resolution."""
        fleet, start, moment = self.fleet, self.fleet.span_day(), pl.Datetime("ms")
        columns = {
            METER: self.facts[METER].gather(fleet.by_span(np.arange(fleet.size, dtype=np.uint32))),
            TIMESTAMP: pl.Series(start * DAY).cast(moment),
            **({END: pl.Series((start + fleet.length) * DAY).cast(moment)} if self.is_bills else {}),
            ENERGY: fleet.energy,
            **dict(zip(with_interval("predicted"), (self.predicted, self.band.lower, self.band.upper), strict=True)),
            **({OUTDOOR: fleet.span_means(fleet.temperature)} if self.saved.terms.weather else {}),
            "trained": fleet.train,
            "reporting": self.reporting,
            "extrapolated": self.band.extrapolated,
        }
        return pl.DataFrame(columns, nan_to_null=True).filter(self.shown)

    def rolling(self) -> pl.DataFrame | None:
        """Normalised annual use by a new fit to each twelve months, if typical weather was given."""
        history = self.fleet._replace(train=self.usable, hours=NO_HOURS)
        return self.year.rolling(history, self.saved.models.name, self.confidence) if self.year else None

    def signature(self, temperatures: Floats | None = None) -> tuple[Floats, Floats]:
        """Temperatures [°C] and the first meter's change-point use at each [kWh/day]: by default, at its corners."""
        model, scores = self.saved.models.signatures[0], self.saved.models.scores[0]
        swing = 0.0 if (swings := self.saved.models.swing) is None else float(swings[0])
        if temperatures is None:
            low, high = scores["coldest"], scores["warmest"]
            corners = degree_hours.around(np.array([model["heating_point"], model["cooling_point"]]), swing)
            temperatures = np.unique(np.clip([low, *corners.ravel(), high], low, high))
        parts = degree_hours.around(temperatures, swing)
        use = changepoint.curve(model, parts.ravel()).clip(scores["floor"])
        return temperatures, use.reshape(parts.shape).mean(axis=1)

    def own_findings(self) -> tuple[Finding, ...]:
        """Those of the first meter, with its figures."""
        marks = self.screened[MARKS].filter(pl.col(METER) == self.facts[METER][0])
        return worst_first([*findings_of(marks, 1), *checks.CHECKS.of_meter(self.facts.head(1))])

    def only(self, ids: pl.Series | list[str]) -> Self:
        """The baselines of some of the meters."""
        meters = self.facts[METER].is_in(pl.Series(ids, dtype=pl.String).implode()).arg_true().cast(pl.Int64).to_numpy()
        if len(meters) == self.fleet.size:
            return self
        fleet, spans = meters_of(self.fleet, meters)
        return replace(
            self,
            facts=self.facts[meters],
            saved=self.saved.take(meters),
            year=self.year and self.year.take(meters),
            fleet=fleet,
            band=Band._make(part[spans] for part in self.band),
            **{
                name: getattr(self, name)[spans]
                for name in ("usable", "shown", "reporting", "doubtful_zeros", "predicted")
            },
        )

    def moved_by(self, energy: Floats) -> Self:
        """With so much more expected of each span."""
        band = self.band._replace(lower=self.band.lower + energy, upper=self.band.upper + energy)
        return replace(self, predicted=self.predicted + energy, band=band)

    def _hours(self, index: int) -> pl.DataFrame:
        spans, model = slice(*self.fleet.span_offsets[index : index + 2]), self.saved.models.take(np.array([index]))
        band, meter = Band._make(part[spans] for part in self.band), self.fleet.part(index, index + 1)
        rows = hour_rows(meter, self.facts[METER][int(index)], model, band, self.reporting[spans], self.confidence)
        return rows.filter(self.shown[spans].repeat(24))
