"""A meter file's values as they stand: a row for each time and series, in kWh or kW."""

import re
from dataclasses import replace

import polars as pl

from heatprint.core.columns import END, ENERGY, ESTIMATED, FLOW, FUEL, METER, SITE, TIMESTAMP, UTC_OFFSET
from heatprint.core.fuels import STORED
from heatprint.core.wording import Count, Option
from heatprint.readers.kinds.meters.amounts import as_energy
from heatprint.readers.kinds.meters.carriers import heat_power, is_water_circuit
from heatprint.readers.kinds.meters.channel import Channel
from heatprint.readers.kinds.meters.channels import find_channels
from heatprint.readers.kinds.meters.charges import charges, may_be_bills
from heatprint.readers.kinds.meters.doubts import doubt_values, is_use_beside_counts
from heatprint.readers.kinds.meters.evidence import MOST_SEARCHED, values_of
from heatprint.readers.kinds.meters.flows import with_signs
from heatprint.readers.kinds.meters.labels import ID_ROLES, estimates, identities, late_reads, without_other_quantities
from heatprint.readers.kinds.meters.series import MODE, RANK, SIDE, SIDES, in_mode, marked
from heatprint.readers.kinds.meters.sun import with_sun
from heatprint.readers.kinds.repeats import refuse_clashes
from heatprint.readers.kinds.shared import conditions, outdoor_temperature
from heatprint.readers.parsing.parser import Parser
from heatprint.readers.parsing.times import read_times
from heatprint.readers.parsing.vocabulary import AMOUNTS, ENERGY_ROLES, METERED
from heatprint.readers.parsing.words import DELIVERY, TOTAL, without_brackets, words
from heatprint.readers.steps import PART, series_keys

_FACTOR = r"fa[ck]t(or|eur)|fattore"


def meter_rows(parser: Parser) -> pl.DataFrame:
    with parser.asking_once():
        return _meter_rows(parser)


def _meter_rows(parser: Parser) -> pl.DataFrame:
    parser.id_roles = ID_ROLES
    rows = _times(parser)
    outdoor = outdoor_temperature(parser, needed=not parser.options.weather_elsewhere)
    rows = rows.with_columns(*identities(parser, rows), *estimates(parser), *conditions(parser, outdoor))
    rows = without_other_quantities(parser, rows.with_columns(late_reads(parser)))
    channels = find_channels(parser, rows[TIMESTAMP])
    if is_water_circuit(parser) and not channels:
        power, fuel = heat_power(parser)
        return rows.with_columns(power.alias(ENERGY), pl.lit(fuel).alias(FUEL), in_mode("power"))
    if not channels:
        if (
            parser.titles(*ENERGY_ROLES)
            or "energy" in parser.options.columns
            or (outdoor is None and not parser.drivers)
        ):
            raise parser.missing("energy", "numbers for energy")
        parser.note("no_energy", "warning", "there is no column of energy, so its rows can only be predicted.")
        return rows.with_columns(pl.lit(None, pl.Float64).alias(ENERGY))
    parser.names_fuels = FUEL in rows.columns or any(channel.fuel for channel in channels)
    pieces, has_charges = [], may_be_bills(rows)
    for channel in channels:
        own = rows.with_columns(charges(parser, channel, channels)) if has_charges else rows
        piece = _channel_rows(parser, channel, own, named=len(channels) > 1)
        if len(channels) <= MOST_SEARCHED:  # One answer could not settle a fleet's columns.
            doubt_values(parser, channel, piece)
            piece = with_sun(parser, channel, piece, channels)
        pieces.append(piece)
    rows = with_signs(parser, channels, pl.concat(pieces, how="diagonal"))
    parser.ask_units()
    rows = _energy_only(parser, rows)
    refuse_clashes(parser, rows, [*series_keys(rows), *{END, UTC_OFFSET, ESTIMATED} & set(rows.columns)], ENERGY)
    return _as_deliveries(parser, rows)


def _as_deliveries(parser: Parser, rows: pl.DataFrame) -> pl.DataFrame:
    """A quantity of oil or pellets with one date was delivered then, unless the date is a month's name."""
    if FUEL not in rows.columns or not rows[FUEL].is_in(STORED).any():
        return rows
    is_dated = pl.col(END).is_null() if END in rows.columns else pl.lit(True)
    says_so = any(re.search(DELIVERY, words(title)) for titles in parser.used.values() for title in titles)
    is_irregular = (pl.col(TIMESTAMP).dt.day() != 1).any() & ~marked(rows, MODE, "register", "register or use")
    delivered = pl.col(FUEL).is_in(STORED) & is_dated & (says_so | is_irregular)
    side = pl.col(SIDE) if SIDE in rows.columns else pl.lit(None, SIDES)
    return rows.with_columns(pl.when(delivered).then(pl.lit("delivery", SIDES)).otherwise(side).alias(SIDE))


def _times(parser: Parser) -> pl.DataFrame:
    """Each row's time, with the end of its period where that is stated or follows from a count of days."""
    times, side = read_times(parser, of_intervals=ENERGY not in parser.sheet.titles)
    if title := parser.one("days"):
        days = pl.duration(
            days=pl.lit(parser.numbers("days", title)).round().cast(pl.Int64, strict=False), time_unit="ms"
        )
        time = pl.col(TIMESTAMP)
        if END in times.columns:
            # An end that the count of days confirms is not moved, whatever the next start suggests.
            return times.with_columns(pl.when(time + days == pl.col(END)).then(pl.lit("end", SIDES)).alias(SIDE))
        if (
            side == "timestamp"
        ):  # A date starts its period if the days lead on to other rows' dates, as "Jan 2023" does.
            on, back = (times.select(other.is_in(time.implode()).sum()).item() for other in (time + days, time - days))
            side = "start" if on > back else side
        start, end = (time, time + days) if side == "start" else (time - days, time)
        return times.with_columns(start.alias(TIMESTAMP), end.alias(END), pl.lit("end", SIDES).alias(SIDE))
    if side == "start" or (side == "timestamp" and parser.used.get("timestamp") == [TIMESTAMP]):
        return times
    return times.with_columns(pl.lit(side, SIDES).alias(SIDE))


def _channel_rows(parser: Parser, channel: Channel, rows: pl.DataFrame, *, named: bool) -> pl.DataFrame:
    values = parser.numbers(channel.role, channel.title)
    if (stated := parser.stated_unit(channel.title, METERED)) and not channel.is_stated:  # Each number had its unit.
        channel = replace(channel, unit=stated, is_stated=True)
    if channel.role == "register":
        values, channel = _dials(parser, channel, values)
    rows = rows.with_columns(values.alias(ENERGY), *_labels(channel, rows, named=named))
    if parser.sheet.sparse and not channel.unit_column:
        rows = rows.filter(parser.cells[channel.title].is_not_null())
    if named and is_use_beside_counts(parser, channel, rows):
        channel = replace(channel, is_use=True)
    return as_energy(parser, channel, rows)


def _dials(parser: Parser, channel: Channel, values: pl.Series) -> tuple[pl.Series, Channel]:
    """A register's readings times its multiplier. Beside the previous reading, each row has its own use."""
    if previous := parser.one("previous_register"):
        values = values - parser.numbers("previous_register", previous)
        fallen = (values < 0).fill_null(False)
        parser.report("register_reset", "warning", channel.title, fallen.arg_true(), "below the last, so left empty")
        values, channel = values.set(fallen, None), replace(channel, is_use=True)
    if multiplier := parser.one("multiplier") or _bare_factor(parser, channel):
        values = values * parser.numbers("multiplier", multiplier).fill_null(strategy="forward").fill_null(1)
    return values, channel


def _bare_factor(parser: Parser, channel: Channel) -> str | None:
    """Whole numbers under "Factor" are the meter's multiplier. Beside m³ they may be a rounded heat content."""
    titles = [title for title, role in parser.roles.items() if role is None and re.fullmatch(_FACTOR, words(title))]
    if not titles:
        return None
    factors = pl.Series(values_of(parser, titles[:1])[:, 0]).drop_nans()
    if not parser.anywhere("has a multiplier", (factors > 1).any() and (factors % 1 == 0).all()):
        return None
    if channel.is_amount:
        why = "it may be the meter's multiplier, or the kWh in each unit."
        parser.doubt_unread("factor_not_read", titles[:1], why, [Option("column", titles[0], "multiplier")])
        return None
    return titles[0]


def _labels(channel: Channel, rows: pl.DataFrame, *, named: bool) -> list[pl.Expr]:
    """What a column's title says of its series."""
    labels = [pl.lit(text).alias(name) for name, text in ((FUEL, channel.fuel), (FLOW, channel.flow)) if text]
    if channel.tariff:
        labels.append(pl.lit(channel.label).alias(PART))
    if channel.own_meter and named:
        name = pl.lit(without_brackets(channel.title) if channel.unit else channel.title)
        if METER in rows.columns:
            site = [] if SITE in rows.columns else [pl.col(METER).alias(SITE)]
            return [*labels, *site, pl.format("{}/{}", METER, name).alias(METER)]
        labels.append(name.alias(METER))
    return labels


def _energy_only(parser: Parser, rows: pl.DataFrame) -> pl.DataFrame:
    """Without totals over meters, water meters, and volumes or power that repeat a row of energy."""
    if METER in rows.columns and parser.sheet.separator is not None:
        ids = rows[METER].unique().drop_nulls()
        totals = ids.filter(ids.str.contains(rf"(?i)^{TOTAL}\W*$"))
        if parser.anywhere("has ids other than totals", len(totals) < len(ids)) and len(totals):
            summed = rows[METER].is_in(totals.implode()).fill_null(False)
            parser.note("totals_rows", "info", Count(int(summed.sum()), "row"), " set aside: totals over meters.")
            rows = rows.filter(~summed)
    count = int((rows[FUEL] == "water").sum()) if FUEL in rows.columns else 0
    if not parser.anywhere("meters more than water", count < rows.height) and count:
        raise parser.error("it meters water, which is not energy.", code="no_usable_data")
    if count:
        water = rows.filter(pl.col(FUEL) == "water")
        parser.note("water_rows", "info", Count(count, "row"), " set aside: water is not energy.", about=water)
        rows = rows.filter(pl.col(FUEL).ne_missing("water"))
    if RANK in rows.columns and rows[RANK].drop_nulls().n_unique() > 1:
        keys = [key for key in series_keys(rows) if key != FUEL or parser.names_fuels]
        best = pl.col(RANK).min().over(*keys, TIMESTAMP)
        kept = rows.filter(pl.col(RANK).eq_missing(best))
        if count := rows.height - kept.height:
            why, restated = " set aside: the same use in another unit.", rows.filter(pl.col(RANK).ne_missing(best))
            parser.note("restated_rows", "info", Count(count, "row"), why, about=restated)
        if not kept[RANK].is_in([METERED.index(each) for each in AMOUNTS]).any():
            parser.findings = [finding for finding in parser.findings if finding.code != "heat_content"]
        rows = kept
    return rows.drop(RANK, strict=False)
