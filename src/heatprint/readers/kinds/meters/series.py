"""What tells a meter file's series apart: working columns while it is read, and one id for each at the end.

A working column says how rows are to be taken, and is left out where it would say the usual.
"""

from collections import Counter
from typing import Final

import polars as pl
import polars.selectors as cs

from heatprint.core.columns import END, ENERGY, FLOW, FUEL, METER, SITE, START, TIMESTAMP, UNNAMED
from heatprint.core.units import KWH, THERM, Unit
from heatprint.readers.dataset import Anywhere
from heatprint.readers.notes import Notes
from heatprint.readers.parsing.unit_names import unit_named, units_of
from heatprint.readers.steps import in_series, series_keys

MODE: Final = "\0mode"
"""What the value in `energy_kwh` is, if not the energy of the row's interval."""
MODES: Final = pl.Enum(["use or register", "either", "register or use", "register", "power", "held power"])
"""The first three go by the values, and lean as their names do when there are too few to tell."""
SIDE: Final = "\0side"
"""What the row's time is, if not the start of its interval.

Beside a stated `end`, "end" says that it is exclusive.
"""
SIDES: Final = pl.Enum(["end", "read_date", "timestamp", "delivery"])
UNIT: Final = "\0unit"
"""The symbol of the unit to show the row's energy in, if not kWh."""
SCALE: Final = "\0scale"
"""The kWh in one of the file's units, which a register's dials count, if not 1."""
RANK: Final = "\0rank"
"""How directly a row with a unit of its own gives energy: the lowest of those for one time stands."""
STORED: Final = "\0stored"
"""Whether the row is a history's, and only there for the file's rows to follow on from."""
_FEWEST_FILLERS, _EVEN = 10, 0.8  # Our choices. The second is the share of a series' values that keep its step.
_TIME_OF_USE = r"(?i)\b\W+((on|off|mid|part|super\W?off)\W?)?peak\W*$"


def in_mode(mode: str) -> pl.Expr:
    return pl.lit(mode, MODES).alias(MODE)


def marked(rows: pl.DataFrame, column: str, *values: str) -> pl.Expr:
    """Whether a working column has one of some values."""
    return pl.col(column).is_in(values).fill_null(False) if column in rows.columns else pl.lit(False)


def is_stored(rows: pl.DataFrame) -> pl.Expr:
    return pl.col(STORED).fill_null(False) if STORED in rows.columns else pl.lit(False)


def likeness(ids: pl.Expr) -> pl.Expr:
    """What is left of an id without its letter case, a final point, and a time of use such as "- Off-Peak"."""
    return ids.cast(pl.String).str.replace(_TIME_OF_USE, "").str.strip_chars_end(".").str.to_lowercase()


def with_one_spelling(rows: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """Ids that are alike take the earliest spelling, unless their rows show them to be two meters."""
    for key in (name for name in (SITE, METER) if name in rows.columns):
        ids, folded = rows[key].rle().struct["value"].drop_nulls().unique(), likeness(pl.col(key))
        if (alike := ids.to_frame(key).filter(folded.is_duplicated())[key]).is_empty():
            continue
        labels = [name for name in series_keys(rows) if name != key]
        is_one = pl.struct(*labels, TIMESTAMP).n_unique() == pl.struct(key, *labels, TIMESTAMP).n_unique()
        spelt = rows.filter(pl.col(key).is_in(alike.implode())).filter(is_one.over(folded))
        first = pl.col(key).sort_by(TIMESTAMP, key).first().str.replace(_TIME_OF_USE, "")
        spelt = spelt.select(key, first=first.over(folded)).unique()
        if spelt.height:
            rows = rows.with_columns(pl.col(key).replace(spelt[key], spelt["first"]))
            what = "ids that differ only in letter case or a time of use, and never share a time, are taken as one."
            notes.note("ids_joined", "info", what, about=spelt["first"])
    return rows


def without_fillers(rows: pl.DataFrame) -> pl.DataFrame:
    """A trend of points with different steps has empty cells between each one's values. They are no gaps."""
    if rows[ENERGY].null_count() < _FEWEST_FILLERS:
        return rows
    is_empty, time = pl.col(ENERGY).is_null(), pl.col(TIMESTAMP)
    steps = time.filter(~is_empty).unique().sort().diff()
    is_even = ((steps == steps.median()).mean() > _EVEN) & (steps.median() <= pl.duration(hours=1))
    is_off_step = (time - time.filter(~is_empty).min()).dt.total_seconds() % steps.median().dt.total_seconds() != 0
    fills = is_empty & is_even & is_off_step & ((is_empty & is_off_step).sum() >= _FEWEST_FILLERS)
    return rows.filter(~in_series(fills, rows).fill_null(False))


def name_series(rows: pl.DataFrame, anywhere: Anywhere) -> pl.DataFrame:
    """Make `meter_id` tell every series apart, adding the site, fuel or flow to the ids that need it.

    Where any id needs that, the input's ids are those of sites: each is the site of its series, unless they have one.
    """
    rows = _with_ids(rows)
    named = _named(rows, among=rows)
    if anywhere("ids are of sites", named is not rows) and named is rows:
        return rows.with_columns(pl.coalesce(cs.by_name(SITE, require_all=False), METER).alias(SITE))
    return named


def final_ids(rows: pl.DataFrame, among: pl.DataFrame) -> list[str]:
    """The ids that `name_series` will give some of a table's rows."""
    return with_final_ids(rows, among)[METER].unique().to_list()


def with_final_ids(rows: pl.DataFrame, among: pl.DataFrame) -> pl.DataFrame:
    return _named(_with_ids(rows), _with_ids(among))


def _with_ids(rows: pl.DataFrame) -> pl.DataFrame:
    if METER in rows.columns and not rows[METER].has_nulls():
        return rows
    return rows.with_columns(pl.coalesce(cs.by_name(METER, require_all=False), pl.lit(UNNAMED)).alias(METER))


def _named(rows: pl.DataFrame, among: pl.DataFrame) -> pl.DataFrame:
    labels = [name for name in (SITE, FUEL, FLOW) if name in rows.columns]
    if not labels:
        return rows
    series = among.select(METER, *labels).unique()
    if series[METER].is_unique().all():
        return rows
    parts = {name: pl.when(pl.col(name).n_unique().over(METER) > 1).then(name) for name in labels}
    site = parts.pop(SITE, pl.lit(None))
    series = series.with_columns(
        pl.concat_str(site, METER, *parts.values(), separator="/", ignore_nulls=True).alias("\0id"),
        pl.coalesce(cs.by_name(SITE, require_all=False), METER).alias("\0site"),
    )
    rows = rows.join(series, on=[METER, *labels], nulls_equal=True, maintain_order="left")
    return rows.drop(METER, SITE, strict=False).rename({"\0id": METER, "\0site": SITE})


def with_gas_by_unit(rows: pl.DataFrame) -> pl.DataFrame:
    """Volumes of no named fuel were converted as gas. So are therms, where other rows name theirs."""
    if UNIT not in rows.columns:
        return rows
    symbols = [unit.symbol for unit in units_of(["volume"])] + [THERM.symbol] * (FUEL in rows.columns)
    is_gas = pl.col(UNIT).cast(pl.String).is_in(symbols).any().over(METER)
    if not rows[UNIT].unique().cast(pl.String).is_in(symbols).any():
        return rows
    fuel = pl.coalesce(cs.by_name(FUEL, require_all=False), pl.when(is_gas).then(pl.lit("gas")))
    return rows.with_columns(fuel.alias(FUEL))


def units_by_meter(rows: pl.DataFrame) -> tuple[Unit, dict[str, Unit]]:
    """The unit to show for all meters, and that of each meter whose file has another."""
    if UNIT not in rows.columns:
        return KWH, {}
    last = pl.col(UNIT, SCALE).filter(pl.col(ENERGY).is_not_null()).last()
    each = rows.group_by(METER).agg(last).sort(METER)
    units = {meter: Unit(symbol, "energy", size) if symbol else KWH for meter, symbol, size in each.rows()}
    usual = usual_unit(Counter(units.values()))
    return usual, {meter: unit for meter, unit in units.items() if unit != usual}


def usual_unit(counts: Counter[Unit]) -> Unit:
    """That of most meters. Different fuels cannot be added up in m³ or litres, so those must be all meters'."""
    fit = [unit for unit in +counts if len(+counts) == 1 or unit == unit_named(unit.symbol)]
    return min(fit, key=lambda unit: (-counts[unit], unit.symbol), default=KWH)


def canonical(rows: pl.DataFrame) -> pl.DataFrame:
    """Without working columns, and with the usual ones first."""
    first = [name for name in (METER, TIMESTAMP, START, END, ENERGY) if name in rows.columns]
    return rows.select(*first, *(name for name in rows.columns if name not in first and not name.startswith("\0")))
