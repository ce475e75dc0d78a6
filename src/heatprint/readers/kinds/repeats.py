"""Times that repeat: the column that tells their rows apart, or a question if none does."""

from itertools import chain

import polars as pl

from heatprint.core.columns import TIMESTAMP
from heatprint.core.errors import InputError
from heatprint.core.wording import Advice, Option
from heatprint.readers.parsing.numbers import holds_numbers
from heatprint.readers.parsing.parser import Parser
from heatprint.readers.parsing.time_of_day import INTERVALS_A_DAY, sample
from heatprint.readers.parsing.times import nameless_dates
from heatprint.readers.parsing.vocabulary import BY_NAME, TIME_ROLES

# Our own choices:
_FEW_REPEATS = 0.05  # The share of rows that autumn's repeated hour and a few corrections explain.
_EXPLAINS = 0.5  # The share of the repeats that a column of text must tell apart to name series,
_NUMBERS_EXPLAIN = 0.95  # and one of numbers, which tells rows apart by chance too.
_IDS_A_TIME = 2  # Numbers are ids only if there are at most so many for each row that a time has.
_CLASHING = 0.25  # A table in which more of the rows clash is not that of one series for each id.
_FEWEST_ROWS = 8
_FIRST_ROWS, _ROWS_A_SENSOR = 1000, 5
_TAKING_TURNS = 0.5  # Sensors change on over this share of the rows, as a thermostat's mode does not,
_SMOOTHER = 0.5  # and each one's steps are under this share of those from row to row.


def note_inferred(parser: Parser, title: str) -> None:
    what = f'times repeat, so "{title}" is taken to name separate series.'
    parser.note("series_inferred", "info", what, about=[title])


def separating_columns(parser: Parser, keys: pl.DataFrame, *, has_ids: bool) -> list[str]:
    """The columns that tell apart the rows which share `keys`: their time first, and then any ids and labels."""
    taken = {*parser.titles("unit", "category", "fuel", "flow", *TIME_ROLES), *chain(*parser.used.values())}
    loose = [title for title in parser.sheet.titles if title not in taken and _may_name(parser, title)]
    if has_ids and not loose:
        return []
    found, distinct = list[str](), keys.n_unique()
    while keys.height - distinct > _FEW_REPEATS * keys.height:
        gains = {title: _gain(parser.cells[title], keys, distinct) for title in loose if title not in found}
        if not any(gains.values()):
            parser.has_repeats = True
            break
        found.append(best := max(gains, key=gains.__getitem__))
        _ask_if_intervals(parser, best, keys[:, 0])
        keys, distinct = keys.with_columns(parser.cells[best].alias(f"\0{best}")), distinct + gains[best]
    return found


def interleaving_column(parser: Parser, values: pl.Series) -> str | None:
    """The column of text whose sensors take turns at times of their own: a value is nearest its own sensor's last."""
    first = parser.cells.head(_FIRST_ROWS)
    step = pl.col("value").diff().abs()
    for name in (name for name, role in parser.roles.items() if role in (None, "label", "category", "point")):
        if not holds_numbers(first[name]) and 1 < first[name].n_unique() <= first.height / _ROWS_A_SENSOR:
            rows = pl.DataFrame([values.head(_FIRST_ROWS).alias("value"), first[name].alias("sensor")])
            takes_turns = (pl.col("sensor") != pl.col("sensor").shift()).mean() > _TAKING_TURNS
            if rows.select(takes_turns & (step.over("sensor").mean() < _SMOOTHER * step.mean())).item():
                parser.note("series_inferred", "info", f'"{name}" is taken to name separate series.', about=[name])
                return name
    return None


def _may_name(parser: Parser, title: str) -> bool:
    """Whether a column is text, or whole numbers that nothing marks as measured."""
    cells, role = parser.cells[title], parser.roles[title]
    if not holds_numbers(cells):
        return cells.dtype in (pl.String, pl.Categorical, pl.Enum) and title not in nameless_dates(parser)
    if role is not None and (role not in BY_NAME or BY_NAME[role].quantities):
        return False
    return bool(sample(cells).cast(pl.String).str.contains(r"^\W*\d[\d ]*(\.0)?\W*$|\pL").all())


def _gain(cells: pl.Series, keys: pl.DataFrame, distinct: int) -> int:
    """How many more rows are distinct with a column, or 0 if it does not behave like an id."""
    count, repeats = cells.n_unique(), keys.height - distinct
    if not 1 < count <= max(keys.height / 2, 2):
        return 0
    gain = keys.with_columns(cells.alias("\0")).n_unique() - distinct
    if not holds_numbers(cells):
        return gain * (gain >= _EXPLAINS * repeats or gain >= distinct)
    most = int(keys.group_by(pl.all()).len().select(pl.max("len")).item())
    return gain * (gain >= _NUMBERS_EXPLAIN * repeats and count <= _IDS_A_TIME * most)


def _ask_if_intervals(parser: Parser, title: str, times: pl.Series) -> None:
    """24 or 48 short numbers for each date may count its hours as well as meters."""
    cells = parser.cells[title].cast(pl.String)
    if (
        cells.n_unique() in INTERVALS_A_DAY
        and times.dt.truncate("1d").equals(times)
        and cells.str.contains(r"^\D{0,4}\d{1,4}(\W+\d{1,4})*\D?$").all()
    ):
        intervals, meters = Option("column", title, "intervals"), Option("column", title, "meter_id")
        raise parser.error(
            "it may count the intervals of each day, or name meters.",
            Advice("Add ", intervals, " or ", meters, "."),
            code="ambiguous",
            column=title,
            questions=[parser.question(intervals, meters, column=title)],
        )


def refuse_clashes(parser: Parser, rows: pl.DataFrame, keys: list[str], value: str) -> None:
    """Refuse a table in which many rows give different values for one series and time."""
    if not parser.has_repeats or rows.height < _FEWEST_ROWS:
        return
    clashing = rows.filter(pl.col(value).drop_nulls().n_unique().over(*keys, TIMESTAMP) > 1)
    if clashing.height > _CLASHING * rows.height:
        raise _clash(parser, clashing.height, str(clashing[TIMESTAMP].min()).removesuffix(" 00:00:00"))


def _clash(parser: Parser, count: int, first: str) -> InputError:
    read = set(chain(*parser.used.values()))
    spare = [title for title in parser.sheet.titles if title not in read and parser.cells[title].n_unique() > 1]
    why = (
        f"{count:,} rows share their time with one that has another value, first {first}. The file holds several "
        "meters, or its times lack their hour or their AM and PM."
    )
    if not spare:
        return parser.error(f"{why} Add a column that tells the rows apart.", code="ambiguous")
    if dated := [title for title in nameless_dates(parser) if title in spare]:
        times = Option("column", dated[0], "timestamp")
        advice = Advice("If the times are in another column, name it, as with ", times, ".")
        return parser.error(why, advice, code="ambiguous", questions=[parser.which_column("timestamp", dated)])
    advice = Advice("Name the column that tells them apart, with ", Option("column", key="meter_id", blank="NAME"), ".")
    return parser.error(why, advice, code="ambiguous", questions=[parser.which_column("meter_id", spare)])
