"""Which way the energy of each column flows, and which columns only restate others."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import PurePath

import numpy as np
import polars as pl

from heatprint.core.columns import ENERGY, FLOW, FUEL, LEAVING, METER, TIMESTAMP
from heatprint.core.wording import Advice, Option, listed
from heatprint.readers.kinds.meters import evidence
from heatprint.readers.kinds.meters.channel import Channel
from heatprint.readers.notes import Notes
from heatprint.readers.parsing.answers import NEGATIVE
from heatprint.readers.parsing.parser import Parser
from heatprint.readers.parsing.vocabulary import AMOUNTS
from heatprint.readers.parsing.words import (
    CONSUMPTION,
    FEEDING_IN,
    PRODUCTION,
    ROUTE,
    SOLAR_PLANT,
    STORAGE,
    words,
)

# Of the sunnier half of the rows with generation, a grid meter has use too in under the first share, and a building
# in over the second.
_SELDOM_BOTH, _ALWAYS_BOTH = 0.5, 0.95
_LOST = 0.01  # The share of a total that its parts may lack.
_LEFT_OUT_FIRST = {"net": 2, None: 1, "consumption": 1}  # Of two copies.


def without_counters(parser: Parser, channels: list[Channel]) -> list[Channel]:
    """Without the meter readings that stand beside their own use."""
    if not 1 < len(channels) <= evidence.MOST_SEARCHED:
        return channels
    run = evidence.values_of(parser, [each.title for each in channels], in_a_run=True)
    sizes = np.array([each.unit.size if each.unit else 1 for each in channels])
    if len(channels) == 2 and (pair := evidence.opening_and_closing(run)):
        opening, closing = (channels[place] for place in pair)
        parser.roles[opening.title] = "previous_register"
        return [replace(closing, role="register")]
    found = evidence.counters(run) or evidence.restarting_copies(run * sizes)
    if titles := [channels[place].title for place in sorted(found)]:
        what = f"{listed(titles)} not read: a meter's count, of which another column has the use."
        parser.note("restated_columns", "info", what, about=titles)
    return [each for place, each in enumerate(channels) if place not in found]


def with_flows(parser: Parser, channels: list[Channel]) -> list[Channel]:
    """What a column means only beside others: a battery is no use, and use beside generation may be all or bought."""
    channels = _with_flow_of_set(parser, channels)
    batteries = [each.title for each in channels if re.search(STORAGE, words(each.title))]
    if batteries and len(batteries) < len(channels) and any(each.flow for each in channels):
        what = f"{listed(batteries)} not read: what a battery takes and gives is in the other columns."
        parser.note("restated_columns", "info", what, about=batteries)
        channels = [each for each in channels if each.title not in batteries]
    if len(channels) == 1 or any(each.flow or re.search(CONSUMPTION, words(each.title)) for each in channels):
        made = [each for each in channels if re.search(PRODUCTION, each.label) and not (each.flow or each.says_use)]
        made = [each for each in made if each.fuel in (None, "electricity")]
        channels = [_as_flow(each, "generation") if each in made else each for each in channels]
    channels = _as_file_is_named(parser, _without_routes(parser, channels))
    flows = {each.flow for each in channels}
    uses = [each for each in channels if not each.flow and each.fuel in (None, "electricity") and not each.is_part]
    named = [each for each in uses if re.search(CONSUMPTION, words(each.title))]
    changed: dict[Channel, str] = {}
    if "generation" in flows and flows & {"import", "net"}:
        changed = dict.fromkeys(named[:1], "consumption")
    elif flows == {None, "generation"} and len(uses) == 1:
        generator = next(each for each in channels if each.flow)
        use, generation = evidence.values_of(parser, [uses[0].title, generator.title]).T
        generation = np.nan_to_num(generation)  # It may be empty before the panels came.
        if (generation == 0).any() and (generation > 0).any():  # Only rows within a day can tell.
            both = np.mean(use[generation >= np.median(generation[generation > 0])] > 0)
            changed = {uses[0]: "import", generator: "export"} if both < _SELDOM_BOTH else {}
            changed |= dict.fromkeys(named if both > _ALWAYS_BOTH else (), "consumption")
    return [replace(each, flow=changed[each], label="") if each in changed else each for each in channels]


def _as_flow(channel: Channel, flow: str) -> Channel:
    """A column of production keeps only its phase or tariff, by which it adds up with others."""
    rest = replace(channel, flow=flow, label=re.sub(PRODUCTION, "", channel.label).strip())
    return rest if rest.is_part else replace(rest, label="")


def _with_flow_of_set(parser: Parser, channels: list[Channel]) -> list[Channel]:
    """If the user says that "Inverter 1" generates, so does "Inverter 2", and any column that keeps step with it."""
    named = next((each for each in channels if parser.chosen.get("generation") == each.title), None)
    if named is None:
        return channels
    alike = [
        each
        for each in channels
        if not (each.flow or each.fuel not in (None, "electricity"))
        if (each.stem == named.stem and re.search(SOLAR_PLANT, named.stem))
        or (
            each.label and not each.says_use and evidence.in_step(evidence.values_of(parser, [named.title, each.title]))
        )
    ]
    if not alike:
        return channels
    return [replace(c, flow="generation", label=words(c.title)) if c in (named, *alike) else c for c in channels]


def _without_routes(parser: Parser, channels: list[Channel]) -> list[Channel]:
    """Where generation went, as in "solar to house", is a part of a flow that another column has whole."""
    routes = [each for each in channels if re.search(ROUTE, words(each.title))]
    whole = {each.flow for each in channels if each not in routes} - {None}
    if titles := [each.title for each in routes if each.flow in whole]:
        parser.note("restated_columns", "info", f"{listed(titles)} not read: parts of other columns.", about=titles)
    return [each for each in channels if each.title not in titles]


def _as_file_is_named(parser: Parser, channels: list[Channel]) -> list[Channel]:
    """One column that says nothing of itself is export in a file that is named for feeding in."""
    if len(channels) != 1 or not re.search(FEEDING_IN, words(PurePath(parser.sheet.name).name)):
        return channels
    (only,) = channels
    if only.flow or only.says_use or only.label or only.fuel or parser.titles("flow", "category"):
        return channels
    fix = Advice("If it is not, add ", Option("column", only.title, "import"), ".")
    parser.note("flow_from_name", "warning", f'"{only.title}" is taken for export, as the file is named so.', fix)
    return [replace(only, flow="export")]


def ask_if_flow(parser: Parser, channels: list[Channel]) -> None:
    """Beside import and export, a column that is just "energy" is what was generated or all that was used."""
    flows = {each.flow for each in channels}
    if not {"import", "export"} <= flows or flows & {"generation", "consumption"}:
        return
    for each in channels:
        if not (each.flow or each.label or each.says_use) and each.fuel in (None, "electricity"):
            choices = [Option("column", each.title, flow) for flow in ("generation", "consumption", "net")]
            why = "beside import and export, it does not say which energy it is."
            parser.doubt(parser.either(why, *choices, column=each.title))


def with_signs(parser: Parser, channels: list[Channel], rows: pl.DataFrame) -> pl.DataFrame:
    """Numbers that are never positive are use as a ledger writes it, or export."""
    is_inward = ~pl.col(FLOW).is_in([*LEAVING, "net"]).fill_null(False) if FLOW in rows.columns else pl.lit(True)
    inward = pl.when(is_inward).then(ENERGY)
    has_positive, has_negative = rows.select(up=(inward > 0).any(), down=(inward < 0).any()).row(0)
    if parser.anywhere("has positive use", has_positive) or not parser.anywhere("has negative use", has_negative):
        return rows
    title, meant = channels[0].title, parser.options.units.get(NEGATIVE)
    if meant is None and not any(each.says_use or each.flow for each in channels):
        as_use, as_export = (Option("unit", each, NEGATIVE) for each in ("use", "export"))
        why = "no number is above zero, so it may be use with a minus sign, or what the building exports."
        parser.doubt(parser.either(why, as_use, as_export, column=title, key=NEGATIVE))
    parser.note("negative_use", "info", f'"{title}" is {meant or "use"}, written with a minus sign.', about=[title])
    flow = pl.when(is_inward).then(pl.lit("export")).otherwise(FLOW if FLOW in rows.columns else None).alias(FLOW)
    return rows.with_columns(pl.coalesce(inward.abs(), ENERGY), *[flow] * (meant == "export"))


def counted_once(parser: Parser, channels: list[Channel]) -> list[Channel]:
    """Without the columns that are sums or differences of others, such as a total or a net."""
    uses = [parser.cells[each.title] for each in channels if each.flow in (None, "import")]
    # Where nothing is exported, the net only repeats the use.
    channels = [
        each for each in channels if not (each.flow == "net" and any(map(parser.cells[each.title].equals, uses)))
    ]
    if len(channels) < 2:
        return channels
    table = evidence.values_of(parser, [each.title for each in channels])
    sizes = np.array([each.unit.size if each.unit and each.unit.quantity not in AMOUNTS else 1 for each in channels])
    digits, table = evidence.last_digits(table) * sizes, table * sizes
    series = {each.title: (each.fuel, each.flow) for each in channels}
    kept = _independent(parser, series, *evidence.as_use(table, digits))
    left = {place: replace(each, flow=kept[each.title]) for place, each in enumerate(channels) if each.title in kept}
    _ask_if_in_proportion(parser, left, table)
    return [each for place, each in left.items() if not _is_share_of_leaving(parser, place, left, table)]


def _differ(*fuels: str | None) -> bool:
    return len(set(fuels) - {None}) > 1


def _is_share_of_leaving(parser: Parser, place: int, channels: dict[int, Channel], table: evidence.Table) -> bool:
    """A column that never exceeds the export or the generation, though that is often zero, is a part of it."""
    if channels[place].flow or not evidence.varies(own := table[:, place]):
        return False
    fuel = channels[place].fuel
    for whole in (other for other, each in channels.items() if each.flow in LEAVING and not _differ(fuel, each.fuel)):
        if (table[:, whole] == 0).any() and not (np.abs(own) > np.abs(np.nan_to_num(table[:, whole]))).any():
            title = channels[place].title
            what = f'"{title}" is not read: it is a part of "{channels[whole].title}".'
            parser.note("restated_columns", "info", what, about=[title])
            return True
    return False


def series_counted_once(rows: pl.DataFrame, notes: Notes) -> pl.DataFrame:
    """The same for the few series that one meter's rows or tables were told apart into."""
    if not {"series_inferred", "separate_series"} & {finding.code for finding in notes.findings}:
        return rows
    labels = [pl.col(name).first() if name in rows.columns else pl.lit(None).alias(name) for name in (FUEL, FLOW)]
    series = rows.group_by(METER).agg(labels).sort(METER)
    if not 2 < series.height <= evidence.MOST_SEARCHED:
        return rows
    wide = rows.pivot(METER, index=TIMESTAMP, values=ENERGY, aggregate_function="first").sort(TIMESTAMP)
    table = wide.select(series[METER].to_list()).gather_every(wide.height // evidence.ROWS | 1).to_numpy()
    named = {name: (fuel, flow) for name, fuel, flow in series.rows()}
    kept = _independent(notes, named, table, evidence.last_digits(table))
    rows = rows.filter(pl.col(METER).is_in(list(kept)))
    flows = pl.col(METER).replace_strict(kept, return_dtype=pl.String).alias(FLOW)
    return rows.with_columns(flows) if any(kept.values()) else rows


def _independent(
    notes: Notes, series: Mapping[str, tuple[str | None, str | None]], table: evidence.Table, digits: evidence.Table
) -> dict[str, str | None]:
    """Of some series with their fuel and flow, the flow of each that no others add up to."""
    names, kept = list(series), {name: flow for name, (_, flow) in series.items()}
    table = np.where((table > 0).any(axis=0), table, -table)  # Export may be written as negative throughout.
    sources: dict[str, list[str]] = {}  # What each series that is left out follows from.
    for signs in evidence.signed_sums(table, digits):
        places = np.flatnonzero(signs)
        terms = [names[place] for place in places]
        if len(terms) == 2 and _differ(*(series[each][0] for each in terms)):
            continue
        if not (gone := [each for each in terms if each not in kept]):
            is_signed = [bool((table[:, place] < 0).any()) for place in places]
            restating, flows = _restating([kept[each] for each in terms], signs[places].tolist(), is_signed)
            restating = _netted([kept[each] for each in terms], signs[places], table[:, places]) or restating
            if len(restating) == 1 and not flows and _outlasts_parts(table[:, places], signs[places], restating[0]):
                restating = [place for place in range(len(terms)) if place not in restating]
            if len(restating) > 1 and _differ(*(series[each][0] for each in terms)):
                # A heat pump's electricity is a part of its heat, and still what was bought.
                restating = [place for place in restating if not series[terms[place]][0]]
            kept |= {terms[place]: flow for place, flow in flows.items()}
            sources |= {terms[place]: terms[:place] + terms[place + 1 :] for place in restating}
        elif len(gone) == 1 and signs[names.index(gone[0])] * signs.sum() == 2 - len(terms):
            # A total may be split in two ways, as by the supplier's tariffs and by the network's.
            first, second = sources[gone[0]], [each for each in terms if each in kept]
            is_other_split = (
                set(first) <= kept.keys() - set(second) and len({series[each] for each in first + terms}) == 1
            )
            sources |= dict.fromkeys(second if is_other_split else (), first)
        kept = {name: flow for name, flow in kept.items() if name not in sources}
    for name, others in sources.items():
        what = f'"{name}" is not read: it follows from {listed(others, 4)}.'
        notes.note("restated_columns", "info", what, about=[name])
    return kept


def _netted(flows: Sequence[str | None], signs: np.ndarray, table: evidence.Table) -> list[int]:
    """Of two imports and two exports with the same balance, the smaller pair is the other after netting."""
    pairs = [[place for place, each in enumerate(flows) if each == flow] for flow in ("import", "export")]
    if len(flows) != 4 or any(len(pair) != 2 or signs[pair].sum() for pair in pairs):
        return []
    return [min(pair, key=lambda place: np.nansum(table[:, place])) for pair in pairs]


def _outlasts_parts(table: evidence.Table, signs: np.ndarray, place: int) -> bool:
    """Whether a column is the others' total, and holds energy in rows where they are all empty."""
    total, parts = np.abs(np.nan_to_num(table[:, place])), np.delete(table, place, axis=1)
    is_total = (signs == signs[place]).sum() == 1
    return bool(is_total and total[np.isnan(parts).all(axis=1)].sum() > _LOST * total.sum())


def _restating(
    flows: Sequence[str | None], signs: list[int], is_signed: list[bool]
) -> tuple[list[int], dict[int, str]]:
    """Which terms of an identity to leave out, and the flows that it gives to the others."""
    places = range(len(flows))
    plain = [place for place in places if flows[place] is None]
    alone = [place for place in places if signs.count(signs[place]) == 1]
    if len(flows) == 2:
        return [max(reversed(places), key=lambda place: _LEFT_OUT_FIRST.get(flows[place], 0))], {}
    if "net" in flows and "import" in flows:
        return [flows.index("net")], {}
    if {"import", "generation"} <= set(flows) and len(plain) == 1 and signs[plain[0]] != signs[flows.index("import")]:
        return [], {plain[0]: "consumption"}
    # net + export = import, whatever the three are called.
    beside = [place for place in places if place not in alone]
    if len(flows) == 3 and len(alone) == 1 and flows[alone[0]] in (None, "import"):
        for net, export in (beside, beside[::-1]):
            is_net = flows[net] == "net" or (flows[net] is None and (is_signed[net] or flows[export] == "export"))
            if is_net and flows[export] in (None, "export") and not is_signed[export]:
                return [net], {alone[0]: "import", export: "export"}
    if len(set(flows)) == 1 or (alone and alone[0] in plain):  # A total beside its parts.
        return alone[:1], {}
    return plain if len(plain) == 1 or plain == beside else [], {}  # Parts of a flow, which are no flows themselves.


def _ask_if_in_proportion(parser: Parser, channels: dict[int, Channel], table: evidence.Table) -> None:
    """Under titles that say nothing, one may be the other's cost, or both may be shares of one meter."""
    nameless = [place for place, each in channels.items() if not (each.is_stated or each.fuel or each.flow)]
    for pair in combinations(nameless if len(channels) <= evidence.MOST_SEARCHED else (), 2):
        if evidence.in_proportion(*table[:, pair].T):
            titles = [channels[place].title for place in pair]
            choices = [*(Option("column", title, "energy") for title in titles), Option("column", titles[0], "meters")]
            refusal = parser.error(
                f"{listed(titles)} are in proportion, so one may be the other in money or in another unit.",
                Advice("Name the energy, as in ", choices[0], ", or add ", choices[-1], " if each column is a meter."),
                code="ambiguous",
                subjects=titles,
                questions=[parser.question(*choices, column=titles[0])],
            )
            parser.doubt(refusal)
            return
