"""Thermostat logs: indoor temperature, setpoints, and how long the equipment ran."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from heatprint.core.clock import instant
from heatprint.core.columns import (
    COOL_SETPOINT,
    COOLING,
    END,
    HEAT_INPUT,
    HEAT_SETPOINT,
    HEATING,
    HOUSE,
    INDOOR,
    INTERVAL,
    OUTDOOR,
    TIMESTAMP,
    UTC_OFFSET,
)
from heatprint.core.errors import InputError
from heatprint.core.wording import Advice, Option
from heatprint.readers.dataset import Dataset
from heatprint.readers.joining import join
from heatprint.readers.kinds.meters.series import likeness
from heatprint.readers.kinds.repeats import interleaving_column, refuse_clashes
from heatprint.readers.kinds.run_times import BY_STATE, ON, RUNS, SECOND_STAGES, run_times
from heatprint.readers.kinds.shared import NO_ID, keyed_times, other_weather, series_ids
from heatprint.readers.notes import Notes
from heatprint.readers.parsing.numbers import holds_numbers, is_blank
from heatprint.readers.parsing.parser import Parser
from heatprint.readers.parsing.time_of_day import sample
from heatprint.readers.parsing.times import read_times
from heatprint.readers.parsing.words import MISSING, translate, words
from heatprint.readers.steps import (
    DAY,
    HOUR,
    MINUTE,
    TIMING,
    in_series,
    series_keys,
    with_lengths,
)

ID_ROLES = ("site_id", "id", "meter_id")
_STATES = {HEATING: r"heat|heiz|chauff|verwarm|calef", COOLING: r"cool|kuhl|refroid|koel|refrig"}
_IDLE = r"\b(off|idle|fan\w*|none|standby|pending|drying|aus|arret|uit|inactive?)\b"
_SWITCH = {"on": 1.0, "true": 1.0, "1": 1.0, "1 0": 1.0, "off": 0.0, "false": 0.0, "0": 0.0, "0 0": 0.0}
_NO_EQUIPMENT = r"occup|motion|presen|window|door|light|away|home|holiday|weekend|batter|alarm|error|valid|flag|fan"
_DURATION = r"^\s*(?:(\d+) days?,? )?(\d+):(\d\d):(\d\d(?:\.\d+)?)\s*$"
_KNOWN_KINDS = 0.8  # The share of runs that a table of them says to be heating, cooling or neither. Our choice.
_QUARTERS = 4  # Of an hour.
_LONG_LOG = 200  # In fewer rows, a logger's stutter may make most of the times repeat.
_NOT_LOGGED = -1e300  # Stands for a cell that a sparse log leaves empty, while null is a value that is missing.


def thermostat(parsers: Sequence[Parser], *, in_full: bool = False) -> Dataset:
    """`in_full` adds what an audit needs: the time that each row speaks for, second stages, sun, wind, metered heat."""
    dataset = join([_thermostat(parser, in_full) for parser in parsers], HOUSE)
    notes = Notes.of(dataset)
    table = run_times(with_lengths(dataset.table), notes, dataset.columns, parsers[0].options.anywhere)
    extra = () if in_full else (INTERVAL, *SECOND_STAGES.values())
    return replace(dataset, table=table.drop(*TIMING, *extra, strict=False), findings=tuple(notes.findings))


def _thermostat(parser: Parser, in_full: bool) -> Dataset:
    with parser.asking_once():
        rows = _cycles(parser, title) if (title := cycle_kinds(parser)) else _rows(parser, in_full)
    return parser.dataset("thermostat", rows)


def cycle_kinds(parser: Parser) -> str | None:
    """In a table with a row for each run of the equipment, the column that says whether it heated or cooled."""
    if not (parser.titles("start") and parser.titles("end")) or parser.titles("indoor_temperature", "temperature"):
        return None
    starts = sample(parser.cells[parser.titles("start")[-1]]).cast(pl.String)
    serial = (starts.cast(pl.Float64, strict=False) * DAY / MINUTE).round() % 60  # As a spreadsheet counts days.
    minutes = starts.str.extract(r"\d:(\d\d)").cast(pl.Float64).fill_null(serial)
    if minutes.n_unique() <= _QUARTERS:  # A heat meter's intervals keep to the clock.
        return None
    for title in (title for title, role in parser.roles.items() if role in (None, "category", "label", "hvac_state")):
        states = translate(sample(parser.cells[title]), _state)
        if states.count() >= _KNOWN_KINDS * len(states) and states.is_in(list(_STATES)).any():
            return title
    return None


def _cycles(parser: Parser, title: str) -> pl.DataFrame:
    """A row where each run begins and one where it ends, with what is running from then on."""
    parser.id_roles = ID_ROLES
    runs, _ = read_times(parser)
    if END not in runs.columns:
        raise parser.missing("end", "ends of the runs")
    ids, kinds = series_ids(parser, *ID_ROLES), translate(parser.text("hvac_state", title), _state)
    runs = runs.with_columns(*[] if ids is None else [ids.alias(HOUSE)], kind=kinds)
    is_sound = (runs[END] >= runs[TIMESTAMP]).fill_null(False) & kinds.is_not_null()
    parser.set_aside(~is_sound, "impossible_periods", "warning", title, "no known kind, or no end after its start")
    runs, states = runs.filter(is_sound), [ON + name for name in _STATES]
    runs = runs.with_columns((pl.col("kind") == name).cast(pl.Float64).alias(ON + name) for name in _STATES)
    changes = pl.concat([runs, runs.with_columns(pl.col(END).alias(TIMESTAMP), -pl.col(states))]).drop(END, "kind")
    changes = changes.group_by(pl.exclude(states)).sum().sort(*series_keys(changes), instant(changes))
    running = in_series(pl.col(states).cum_sum(), changes).clip(upper_bound=1)  # Stages overlap.
    return changes.with_columns(running, pl.lit(True).alias(BY_STATE))


def _times(parser: Parser) -> pl.DataFrame:
    """A test building's log may count from its start and have no dates. It is then put at the start of 1970."""
    if not (title := parser.chosen.get("elapsed")):
        return keyed_times(parser, HOUSE, *ID_ROLES)
    parser.id_roles = ID_ROLES
    parser.cells = parser.cells.filter(parser.numbers("elapsed", title).is_not_null())
    times = (parser.measure("elapsed", title) * HOUR).round().cast(pl.Int64).cast(pl.Datetime("ms")).alias(TIMESTAMP)
    ids = series_ids(parser, *ID_ROLES)
    return times.to_frame() if ids is None else pl.DataFrame([ids.alias(HOUSE), times])


def _heat_input(parser: Parser) -> dict[str, pl.Series]:
    titles = parser.titles("heat_input") or [title for title in parser.titles("power") if "heat" in words(title)]
    title = parser.only("heat_input", titles)
    return {HEAT_INPUT: parser.measure("heat_input", title)} if title else {}


def _rows(parser: Parser, in_full: bool) -> pl.DataFrame:
    table = _times(parser)
    values = {**_temperatures(parser), **_equipment(parser)}
    if INDOOR in values and HOUSE not in table.columns and (title := interleaving_column(parser, values[INDOOR])):
        names = parser.text(ID_ROLES[0], title).fill_null(NO_ID).str.normalize("NFKC")
        usual = pl.first().mode().sort().first().over(likeness(pl.first()))
        parser.ids = names.to_frame().select(usual).to_series()
        table = table.insert_column(0, parser.ids.alias(HOUSE))
    if not values.keys() - {OUTDOOR}:
        for title in (title for title, role in parser.roles.items() if role in (None, "label", "value")):
            _ask_if_switch(parser, title)
        raise parser.missing("indoor_temperature", "indoor temperature or run time")
    if in_full:
        values |= _heat_input(parser)
        table = table.with_columns(other_weather(parser))
    if not any(name.removeprefix(ON) in (*RUNS.values(), HEAT_INPUT) for name in values):
        _doubt_switches(parser)
    table = table.with_columns(series.alias(name) for name, series in values.items())
    if INDOOR in values and table.height >= _LONG_LOG:
        refuse_clashes(parser, table, [name for name in (HOUSE, UTC_OFFSET) if name in table.columns], INDOOR)
    if any(name.startswith(ON) for name in values):
        table = table.with_columns(pl.lit(True).alias(BY_STATE))
    if parser.sheet.sparse:
        logged = {name: parser.cells[series.name].is_not_null() for name, series in values.items()}
        table = table.with_columns(
            pl.when(cells).then(name).otherwise(_NOT_LOGGED).alias(name) for name, cells in logged.items()
        )
        table = with_lengths(table).drop(TIMING)
        for name in values:
            last = pl.when(pl.col(name).ne_missing(_NOT_LOGGED)).then(pl.col(name).fill_null(float("nan")))
            table = table.with_columns(in_series(last.forward_fill(), table).fill_nan(None))
    return table


def _temperatures(parser: Parser) -> dict[str, pl.Series]:
    """A thermostat shows all its temperatures in one unit."""
    found, first = {}, None
    for name, roles in (
        (INDOOR, ("indoor_temperature", "temperature")),
        (HEAT_SETPOINT, ("heat_setpoint",)),
        (COOL_SETPOINT, ("cool_setpoint",)),
        (OUTDOOR, ("outdoor_temperature",)),
    ):
        try:
            title = parser.one(*roles)
        except InputError as rivals:  # Whichever is chosen, its unit may be missing too.
            parser.doubt(rivals)
            title = rivals.subjects[0]
        if title:
            found[name] = parser.measure(roles[0], title, like=first)
            first = first or roles[0]
    if not found.keys() & {HEAT_SETPOINT, COOL_SETPOINT} and (title := parser.one("setpoint")):
        state = parser.one("hvac_state")
        cools = bool(state and parser.cells[state].cast(pl.String).str.contains("(?i)cool").any())
        if parser.titles("cooling") or parser.anywhere("has a state of cooling", cools):
            advice = Advice("Give its role, as in ", Option("column", title, "heat_setpoint"), ".")
            what = f'"{title}" is not read, as it may be for heating or cooling.'
            parser.note("setpoint_unclear", "warning", what, advice, about=[title])
        else:
            found[HEAT_SETPOINT] = parser.measure("heat_setpoint", title, like=first)
    return found


def _equipment(parser: Parser) -> dict[str, pl.Series]:
    """Run times where the log has them, or else states. Stages overlap, so the longest is the run time."""
    found = {}
    for role, name in RUNS.items():
        titles = parser.titles(role)
        titles = [title for title in titles if parser.anywhere(f"fills {title}", parser.cells[title].count() > 0)]
        if titles and all(is_duration(parser.cells[title]) for title in titles):
            stages = [_hours_of(parser, role, title) for title in titles]
        elif titles and all(_has_no_amounts(parser, role, title) for title in titles):
            stages = [
                translate(parser.text(role, title), lambda text: _SWITCH.get(words(text)), pl.Float64)
                for title in titles
            ]
            name = ON + name
        else:
            stages = [parser.measure(role, title) for title in titles]
            if second := [stage for stage in stages[1:] if re.search(r"(?<!\d)2\b", words(stage.name))]:
                found[SECOND_STAGES[name]] = second[0]
        if stages:
            found[name] = pl.select(pl.max_horizontal(stages)).to_series().alias(titles[0])
    states = parser.titles("hvac_state") or [
        title for title in parser.titles("value") if not holds_numbers(parser.cells[title])
    ]
    if states and not found:
        cells = parser.text("hvac_state", states[0])
        state = translate(cells, _state, pl.Enum([*_STATES, "off"]))
        if state.has_nulls():
            _ask_if_switch(parser, states[0])
            unknown = translate(cells, lambda text: not _state(text) and text.lower() not in MISSING, pl.Boolean)
            what = "neither heating, cooling nor off"
            parser.report("unknown_states", "warning", states[0], unknown.arg_true(), what)
        found = {ON + name: (state == name).cast(pl.Float64) for name in _STATES}
    return found


def is_duration(cells: pl.Series) -> bool:
    """Whether a column has lengths of time such as "2:38:18" or "0 days 02:38:18"."""
    return cells.dtype == pl.String and len(first := sample(cells)) > 0 and first.str.contains(_DURATION).all()


def _hours_of(parser: Parser, role: str, title: str) -> pl.Series:
    cells = parser.text(role, title)
    days, hours, minutes, seconds = cells.str.extract_groups(_DURATION).struct.unnest().cast(pl.Float64)
    hours = 24 * days.fill_null(0) + hours + minutes / 60 + seconds / 3600
    unread = (hours.is_null() & ~is_blank(cells)).arg_true()
    parser.report("unreadable_values", "warning", title, unread, "could not be read and left empty")
    return hours.alias(title)


def is_switch(cells: pl.Series) -> bool:
    """Whether a column is sometimes on, and otherwise off."""
    texts = {words(text) for text in cells.cast(pl.String).unique().drop_nulls()} - set(MISSING)
    return texts <= _SWITCH.keys() and any(_SWITCH[text] for text in texts)


def _doubt_switches(parser: Parser) -> None:
    unread = [
        title for title, role in parser.roles.items() if role in (None, "value") and title not in parser.sheet.roles
    ]
    unread = [title for title in unread if not re.search(_NO_EQUIPMENT, words(title))]
    if titles := [title for title in unread if is_switch(parser.cells[title])]:
        choices = [Option("column", title, role) for role in ("heating", "cooling") for title in titles]
        parser.doubt_unread("switch_not_read", titles, "only on or off, and it does not say what runs.", choices)


def _ask_if_switch(parser: Parser, title: str) -> None:
    if is_switch(parser.cells[title]):
        choices = [Option("column", title, role) for role in ("heating", "cooling")]
        raise parser.either("it is only on or off, and does not say what runs.", *choices, column=title)


def _has_no_amounts(parser: Parser, role: str, title: str) -> bool:
    texts = {words(text) for text in parser.cells[title].cast(pl.String).unique().drop_nulls()}
    has_amounts = parser.anywhere(f"has amounts in {title}", not texts - set(MISSING) <= _SWITCH.keys())
    return not parser.unit(role, title) and not has_amounts


def _state(text: str) -> str | None:
    if re.search(_IDLE, words(text)):
        return "off"
    running = [name for name, pattern in _STATES.items() if re.search(pattern, words(text))]
    return running[0] if len(running) == 1 else None
