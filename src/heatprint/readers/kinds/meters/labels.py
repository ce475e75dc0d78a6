"""What columns of text say of a row: its meter, fuel, flow and tariff, and whether it is estimated."""

import re
from functools import partial

import polars as pl
import polars.selectors as cs

from heatprint.core.columns import END, ESTIMATED, FLOW, FUEL, METER, READ_LATE, SITE, TIMESTAMP
from heatprint.readers.kinds.repeats import note_inferred, separating_columns
from heatprint.readers.kinds.shared import id_column, series_ids
from heatprint.readers.parsing.numbers import holds_numbers
from heatprint.readers.parsing.parser import Parser
from heatprint.readers.parsing.time_of_day import sample
from heatprint.readers.parsing.vocabulary import is_other_quantity
from heatprint.readers.parsing.words import (
    CONSUMPTION,
    ESTIMATE,
    FLOWS,
    FUELS,
    PRODUCTION,
    TARIFF,
    USE_WORDS,
    any_word,
    keywords,
    meaning,
    translate,
    without_brackets,
    words,
)
from heatprint.readers.steps import PART

ID_ROLES = ("meter_id", "site_id", "id")
_FUEL_WORDS = 2  # As in "natural gas". A longer text may be the name of a meter.
_QUALIFIERS = any_word("energy power import export total usage consumption l[123]")
_NOT_METERED = r"forecast|predicted|budget|target|baseline|temperature"
_YES = {"yes", "y", "true", "1", "x", "ja", "oui", "si"}


def identities(parser: Parser, times: pl.DataFrame) -> list[pl.Series]:
    """Those of `meter_id`, `site_id`, `fuel`, `flow` and `PART` that the rows have."""
    if not parser.titles("fuel"):
        parser.roles |= dict.fromkeys([title for title in parser.roles if _lists_fuels(parser, title)][:1], "fuel")
    meters, sites = series_ids(parser, *ID_ROLES), id_column(parser, "site_id")
    if sites is not None and meters is not None and sites.has_nulls():  # A site may be written once for its meters.
        sites = pl.DataFrame({METER: meters, SITE: sites}).select(pl.col(SITE).forward_fill().over(METER))[SITE]
    found = {METER: meters, SITE: sites}
    columns = {name: ids.alias(name) for name, ids in found.items() if ids is not None}
    labelled = (parser.cells[title] for title in parser.titles("unit", "category", "fuel", "flow"))
    keys = pl.DataFrame({str(n): key for n, key in enumerate([*times, *columns.values(), *labelled])})
    titles = parser.titles("category") + separating_columns(parser, keys, has_ids=meters is not None)
    categories = [parser.text("category", title) for title in titles if _is_text(parser, title)]
    for name, known in ((FUEL, FUELS), (FLOW, FLOWS)):
        meant_by = partial(meaning, table=known | _production(categories) if name == FLOW else known)
        said = ((cells, translate(cells, meant_by)) for cells in categories)
        if (title := parser.one(name)) and _is_text(parser, title):
            columns[name] = keywords(parser.text(name, title), known).alias(name)
        elif (cells := next((cells for cells, meant in said if meant.count()), None)) is not None:
            # Beside "gas", a word that is not known is another fuel, whose m³ are not gas.
            columns[name] = (keywords(cells, known) if name == FUEL else translate(cells, meant_by)).alias(name)
    periods = times.select(cs.by_name(TIMESTAMP, END, require_all=False))
    if FLOW in columns:
        columns[FLOW] = _with_consumption(columns[FLOW], categories)
    for title in titles:
        if _parts_rows(periods.with_columns(columns.values()), parser.cells[title]):
            columns |= _tariffs_or_series(parser, title, columns.get(METER))
    return list(columns.values())


def without_other_quantities(parser: Parser, rows: pl.DataFrame) -> pl.DataFrame:
    """Where a column tells a meter's rows apart, those that it calls "Voltage", "Cost" or "Forecast" are no use."""
    for title in (title for each in parser.findings[:] if each.code == "series_inferred" for title in each.subjects):
        is_other = translate(parser.cells[title], _names_other_quantity, pl.Boolean).fill_null(False)
        if parser.anywhere(f"names energy in {title}", not is_other.all()) and is_other.any():
            parser.set_aside(is_other, "other_quantities", "info", title, "no energy that was used", are_data=False)
            parser.cells, rows = parser.cells.filter(~is_other), rows.filter(~is_other)
            parser.ids = None if parser.ids is None else parser.ids.filter(~is_other)
    return rows


def _names_other_quantity(text: str) -> bool:
    """Each of its words must be of a quantity, as a meter may be called "Voltage lab"."""
    own = re.sub(_QUALIFIERS, "", words(without_brackets(text))).split()
    if re.search("charge|credit", words(text)):  # A bill's line of that name has the energy that it is for.
        return False
    return bool(own) and all(is_other_quantity(word) or re.fullmatch(_NOT_METERED, word) for word in own)


def _production(categories: list[pl.Series]) -> dict[str, str]:
    """Among rows that are just "Consumption", those that are just "Production" are generation."""
    texts = [{words(text) for text in cells.unique().drop_nulls()} for cells in categories]
    has_use = any(re.fullmatch(any_word(USE_WORDS), text) for each in texts for text in each)
    return {"generation": f"{FLOWS['generation']}|^{PRODUCTION}$"} if has_use else {}


def _lists_fuels(parser: Parser, title: str) -> bool:
    """Whether a column under an unknown title holds nothing but fuels' names."""
    cells = parser.cells[title]
    if parser.roles[title] is not None or title in parser.sheet.roles or cells.dtype != pl.String:
        return False
    texts = sample(cells).unique()
    is_named = all(meaning(text, FUELS) and len(words(text).split()) <= _FUEL_WORDS for text in texts)
    return not parser.anywhere(f"has more than fuels in {title}", not (len(texts) and is_named))


def _with_consumption(flows: pl.Series, categories: list[pl.Series]) -> pl.Series:
    """Rows of use are the whole consumption beside generation and a grid meter, and import beside export and net."""
    others = set(flows.unique())
    is_whole = "generation" in others and others & {"import", "net"}
    if not is_whole and others & {"import", "export", "net"} != {"export", "net"}:
        return flows
    for cells in (flows, *categories):
        says_use = translate(cells, lambda text: bool(re.search(CONSUMPTION, words(text))), pl.Boolean)
        if (is_use := says_use.fill_null(False) & ~flows.is_in(list(FLOWS)).fill_null(False)).any():
            flows = flows.set(is_use, "consumption" if "generation" in others else "import")
    return flows


def _tariffs_or_series(parser: Parser, title: str, ids: pl.Series | None) -> dict[str, pl.Series]:
    """Rows of one meter and time that a category tells apart add up if they are tariffs, and otherwise never."""
    cells, columns = parser.text("category", title), {}
    if any(re.search(ESTIMATE, words(text)) for text in cells.drop_nulls().unique()):
        return {}
    tariff = translate(cells, lambda text: bool(re.search(TARIFF, words(text))), pl.Boolean)
    tariff = tariff.fill_null(False) | ("tari" in words(title))
    if tariff.any():
        columns[PART] = cells.set(~tariff, None).alias(PART)
    if not tariff.all():
        note_inferred(parser, title)
        joined = pl.concat_str(pl.lit(ids), cells.set(tariff, None), separator="/", ignore_nulls=True)
        columns[METER] = pl.select(joined.replace("", None).alias(METER)).to_series()
    return columns


def _is_text(parser: Parser, title: str) -> bool:
    """An OBIS code such as 1.8.0 is no number."""
    cells = parser.cells[title]
    return not holds_numbers(cells) or bool(sample(cells).cast(pl.String).str.contains(r"^\d\.\d\d?\.\d+$").any())


def _parts_rows(keys: pl.DataFrame, cells: pl.Series) -> bool:
    """Whether a column tells apart rows that otherwise share their series and time."""
    return cells.n_unique() > 1 and keys.with_columns(cells.alias("\0")).n_unique() > keys.n_unique()


def late_reads(parser: Parser) -> list[pl.Series]:
    """`read_late`, from a table that heatprint wrote."""
    if READ_LATE not in parser.sheet.titles:
        return []
    parser.roles[READ_LATE] = "other"
    marks = translate(parser.text(READ_LATE, READ_LATE), lambda text: words(text) in _YES, pl.Boolean)
    return [marks.alias(READ_LATE)]


def estimates(parser: Parser) -> list[pl.Series]:
    """`estimated`, if a read type, a status or a note says so of any row."""
    flags = []
    for title in parser.titles("estimated", "category"):
        asks = "estim" in words(title)

        def says_so(text: str, asks: bool = asks) -> bool:
            return bool(re.search(ESTIMATE, words(text))) or (asks and words(text) in _YES)

        if (said := translate(parser.cells[title], says_so, pl.Boolean).fill_null(False)).any():
            parser.use("estimated", title)
            flags.append(said)
    return [pl.select(pl.any_horizontal(flags).alias(ESTIMATED)).to_series()] if flags else []
