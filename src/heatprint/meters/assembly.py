"""From canonical tables to the arrays that the models take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from heatprint.core.columns import ENERGY, HUMIDITY, METER, OUTDOOR, SUN
from heatprint.core.drivers import Driver
from heatprint.core.errors import InputError, bad_option
from heatprint.core.findings import Finding
from heatprint.core.models import Model
from heatprint.core.periods import Period
from heatprint.core.wording import Option, Text
from heatprint.meters.calendar import CLOSED, HOLIDAY, WEEKDAYS, days_in, kinds_in, marked_days
from heatprint.meters.inputs import MeterData
from heatprint.meters.lookup import Layered, Lookup
from heatprint.meters.roster import codes_of, roster_of
from heatprint.meters.screening.account import Account
from heatprint.meters.screening.spans import SpanScreen
from heatprint.meters.spans import Bills, Readings, Source
from heatprint.meters.timeline import grid_of
from heatprint.models.changepoint.forms import FORMS
from heatprint.models.compiled import Flags, Floats, Integers
from heatprint.models.days import Grid, fill_gaps
from heatprint.models.hourly.gridding import fill_days
from heatprint.models.layout import MOST_DRIVERS, NO_HOURS, NO_SWING, TEMPERATURE, USE, Fleet, sum_by_meter
from heatprint.models.screening.temperatures import held_days

LONGEST_HISTORY_YEARS = 50
_DAYS_AHEAD = 366  # How far past its last reading a meter is predicted, where the weather goes on.
_LONGEST_WEATHER_GAP = {False: 3, True: 7}  # Bridged for daily readings and for bills. [days]
_NO_WEATHER = 16.5  # Stands in where drivers alone are used: a temperature with no degree days. [°C]
_WEATHER, _LOCATION = Option("weather", blank="FILE"), Option("location", blank="LAT,LON")


@dataclass(frozen=True)
class Terms:
    """What a model takes as input. A `Fleet`'s driver columns are the drivers, then the kinds of day."""

    weather: bool
    drivers: tuple[Driver, ...]
    kinds_of_day: tuple[str, ...]
    by_hour: tuple[str, ...] = ()
    """The channels of a `Fleet`'s hours. There are none at daily resolution."""

    @classmethod
    def of(cls, data: MeterData) -> Self:
        has_weather = data.weather is not None or OUTDOOR in data.readings.columns
        terms = cls(has_weather, data.drivers, kinds_in(data.calendar, data.holidays), _channels(data))
        if not (terms.weather or terms.drivers):
            raise InputError(
                Text(
                    "The readings hold no outdoor temperature. Add ", _WEATHER, " (another sheet of the same workbook "
                ),
                Text("will do)", _or_location(data), ", or name what use depends on, such as degree days, with "),
                Text(Option("driver", blank="COLUMN"), "."),
                code="missing_input",
            )
        if len(terms.names) > MOST_DRIVERS:
            raise InputError(
                f"A model takes up to {MOST_DRIVERS} drivers and kinds of day, and these are {len(terms.names)}: "
                f"{', '.join(terms.names[:40])}. Give alike periods of the calendar one label, or use fewer drivers.",
                code="too_large",
            )
        return terms

    def check(self, model: Model) -> None:
        if not self.weather and model in FORMS:
            why = "that is a curve in outdoor temperature. Add "
            raise bad_option(Option("model", str(model)), why, _WEATHER, ".", code="missing_input")

    @property
    def has_day_types(self) -> bool:
        return WEEKDAYS[0] in self.kinds_of_day

    def with_day_types(self) -> Self:
        """With the weekdays as the last kinds of day, if the model has room for them."""
        has_room = len(self.names) + len(WEEKDAYS) <= MOST_DRIVERS
        return replace(self, kinds_of_day=self.kinds_of_day + WEEKDAYS * has_room)

    def without_day_types(self) -> Self:
        return replace(self, kinds_of_day=tuple(kind for kind in self.kinds_of_day if kind not in WEEKDAYS))

    @property
    def names(self) -> tuple[str, ...]:
        return (*(driver.name for driver in self.drivers), *self.kinds_of_day)


def _or_location(data: MeterData) -> Text:
    """A forecast cannot download its weather."""
    return Text() if data.own_weather_first else Text(" or ", _LOCATION)


def hour_columns(channels: Sequence[str]) -> list[str]:
    """A name for each value of a day's hours."""
    return [f"{name} at {hour}" for name in channels for hour in range(24)]


def _channels(data: MeterData) -> tuple[str, ...]:
    """Energy, temperature, sun and humidity where the weather has them, and the drivers that are levels."""
    if not data.hourly:
        return ()
    given = (data.readings if data.weather is None else data.weather).columns
    levels = (driver.name for driver in data.drivers if not driver.is_amount)
    return tuple(dict.fromkeys((ENERGY, OUTDOOR, *(name for name in (SUN, HUMIDITY) if name in given), *levels)))


@dataclass(frozen=True)
class Assembly:
    roster: pl.DataFrame
    fleet: Fleet
    """Its `train` marks every span that could be trained on."""
    given: Flags
    """The spans that the input had a row for."""
    shared: Flags
    """Those whose energy is a share of a reading that caught up."""
    counts: pl.DataFrame
    """For each meter, what was set aside or mended."""
    coarse_weather: bool
    """Whether some temperatures were known only as means of bills, weeks or months."""
    weather_conflicts: int
    account: Account
    """The job goes on with it, and closes it."""
    findings: Sequence[Finding]
    """Of the weather that came with the readings."""
    last_times: Integers | None
    """Those of each meter's last two readings, whether or not they were set aside. None for bills."""
    first_read: Integers
    """The day number on which each meter's readings start."""


def assemble(
    data: MeterData,
    terms: Terms,
    reporting: Period | None,
    *,
    needed: Sequence[Period] = (Period(),),
    as_known: int | None = None,
    with_swing: bool = False,
) -> Assembly:
    """Lay every meter's readings, weather, drivers and calendar on its days, and screen the readings.

    `needed` are the periods that the job's answer rests on. With `as_known`, no day is mended or screened in the light
    of others: absurd and negative readings and gaps in the weather stay. The days then end with the readings, and start
    that many before them.
    """
    if terms.by_hour and data.is_bills:
        raise InputError(
            "An hourly model needs readings of an hour or less, and these are bills.", code="no_usable_data"
        )
    ids, meter = codes_of(data.readings[METER])
    roster = roster_of(data, ids)
    account = Account(roster, data.keep)
    source: Source = (Bills if data.is_bills else Readings)(
        data.readings, meter, account, as_known=as_known is not None
    )
    weather = (
        Lookup(data.weather, roster, "weather", data.anywhere) if data.weather is not None and terms.weather else None
    )
    drivers = None if data.driver_table is None else Lookup(data.driver_table, roster, "drivers", data.anywhere)

    first, stop = source.extent
    if as_known is not None:
        first = first - as_known
    elif (ahead := weather or drivers) and not data.is_bills:
        wanted = stop + _DAYS_AHEAD if reporting is None else reporting.day_numbers[1]
        stop = np.maximum(stop, np.minimum(wanted, ahead.stop_days()))
    too_long = stop - first > LONGEST_HISTORY_YEARS * 366
    grid = grid_of(first, np.where(too_long | source.undated, first, stop))
    spans = source.spans(grid)

    holders: dict[str, Any] = {ENERGY: source}
    tables = ((source, data.readings if weather is None or data.own_weather_first else None), (weather, data.weather))
    for name in (OUTDOOR, SUN, HUMIDITY) * terms.weather:
        if having := [holder for holder, table in tables if table is not None and name in table.columns]:
            holders[name] = Layered(*having)
    if not terms.weather:
        temperature = np.full(grid.offsets[-1], _NO_WEATHER)
    elif OUTDOOR not in holders:
        raise InputError(
            "The model needs outdoor temperatures. Add ", _WEATHER, _or_location(data), ".", code="missing_input"
        )
    else:
        temperature = holders[OUTDOOR].daily(OUTDOOR, grid, total=False)
    filled = fill_gaps(temperature, grid.offsets, _LONGEST_WEATHER_GAP[data.is_bills] if as_known is None else 0)

    closed, columns = kinds_of_day(terms, data.calendar, data.holidays, roster, grid)
    for index, driver in enumerate(terms.drivers):
        in_table = data.driver_table is not None and driver.name in data.driver_table.columns
        in_weather = data.weather is not None and driver.name in data.weather.columns
        holder = (
            drivers if in_table else source if driver.name in data.readings.columns else weather if in_weather else None
        )
        if holder is None:
            why = f'no file has a column "{driver.name}". Name its file with '
            raise bad_option("driver", why, Option("drivers", blank="FILE"), ".", code="missing_input")
        columns[:, index], holders[driver.name] = holder.daily(driver.name, grid, total=driver.is_amount), holder
    hours = (
        _hours([(holders.get(name), name) for name in terms.by_hour], grid, temperature) if terms.by_hour else NO_HOURS
    )
    if terms.by_hour and as_known is None:
        # A day with too few temperatures for a mean is still predicted in those hours.
        temperature = np.where(np.isnan(temperature), hours[:, TEMPERATURE].mean(axis=1), temperature)
    held = np.zeros(len(temperature), np.bool_)
    if terms.weather and not data.is_bills and as_known is None:
        temperature[held := held_days(temperature, grid.offsets)] = np.nan
        if terms.by_hour:
            hours[held, TEMPERATURE] = np.nan

    has_swing = with_swing and terms.weather and not terms.by_hour
    fleet = Fleet(
        grid.offsets,
        grid.first_day,
        temperature,
        closed,
        columns,
        spans.offsets,
        spans.start,
        spans.length,
        spans.energy,
        spans.given,
        hours,
        (weather or source).swing(grid) if has_swing and isinstance(source, Readings) else NO_SWING,
    )
    account.lay_on(fleet, spans.in_file)
    screen = SpanScreen(for_screening(fleet, terms), account, needed)
    excluded = np.zeros(0, np.bool_) if data.excluded is None else days_in(data.excluded, roster, grid)
    if as_known is None:
        for silence in spans.silences:
            screen.share_out(silence)
        _exclude(fleet, excluded, account)
        screen.run(marks_gaps=not data.is_bills)
        if terms.by_hour:
            hours[screen.blanked, USE] = np.nan
    _exclude(fleet, excluded, account)  # Again, as a reading that caught up may have been shared out over such days.
    measured, known = np.isfinite(spans.energy), np.isfinite(fleet.span_means(temperature + columns.sum(axis=1)))
    counts = {
        **dict.fromkeys(("scaled_days", "partial_days", "overlaps", "sparse"), np.zeros(len(ids), np.int64)),
        **spans.counts,
        "too_long": too_long,
        "is_unclear": screen.unclear,
        "filled_days": filled,
        "held_weather": sum_by_meter(held, grid.offsets),
        "without_inputs": sum_by_meter(measured & ~known, spans.offsets),
    }
    coarse = terms.weather and (weather.is_coarse if weather else data.is_bills)
    return Assembly(
        roster,
        fleet._replace(train=measured & known & ~screen.shared),
        spans.given,
        screen.shared,
        pl.DataFrame(counts),
        coarse,
        weather.conflicts if weather else 0,
        account,
        source.findings,
        source.last_times if isinstance(source, Readings) else None,
        source.extent[0],
    )


def _exclude(fleet: Fleet, days: Flags, account: Account) -> None:
    """Blank the spans that touch some days."""
    if days.any():
        account.set_aside("excluded", spans := fleet.span_means(days.astype(np.float64)) > 0)
        fleet.energy[spans] = np.nan
        if fleet.is_hourly:
            fleet.hours[days, USE] = np.nan


def for_screening(fleet: Fleet, terms: Terms) -> Fleet:
    """The fleet, without the temperatures that only stand in for weather."""
    return fleet if terms.weather else fleet._replace(temperature=np.full_like(fleet.temperature, np.nan))


def _hours(channels: Sequence[tuple[Readings | Lookup | None, str]], grid: Grid, temperature: Floats) -> Floats:
    """A `Fleet`'s hours, from each channel's table and column. A day without hourly temperatures takes its mean."""
    hours = np.full((len(temperature), len(channels), 24), np.nan)
    for channel, (holder, name) in enumerate(channels):
        values = hours[:, channel].copy() if holder is None else holder.hourly(name, grid)
        if channel != USE:
            fill_days(values, temperature if channel == TEMPERATURE else np.full_like(temperature, np.nan))
        hours[:, channel] = values
    return hours


def kinds_of_day(
    terms: Terms, calendar: pl.DataFrame | None, holidays: str | None, roster: pl.DataFrame, grid: Grid
) -> tuple[Flags, Floats]:
    """The closed days, and a `Fleet`'s driver columns with those of the kinds of day filled in."""
    closed, columns = np.zeros(grid.offsets[-1], np.bool_), np.empty((grid.offsets[-1], len(terms.names)))
    for index, kind in enumerate(terms.kinds_of_day, len(terms.drivers)):
        columns[:, index] = marks = marked_days(kind, calendar, holidays, roster, grid)
        if kind in (HOLIDAY, CLOSED):
            closed |= marks
    return closed, columns
