"""A column that may be the whole of which the others are parts: a total, a main meter, or plain "Usage"."""

import re
from dataclasses import replace

import numpy as np

from heatprint.core.wording import Advice, Option, listed
from heatprint.readers.kinds.meters.channel import Channel
from heatprint.readers.kinds.meters.evidence import values_of
from heatprint.readers.parsing.parser import Parser
from heatprint.readers.parsing.words import MAIN, PHASE, TOTAL, words

# Our own choices:
_MOST = 0.95  # Of the rows.
_UNACCOUNTED = 0.02  # The share of a total by which its parts may miss it.
_MAIN_METER = rf"(?:(?:{MAIN}|{PHASE}|panel|supply|feed|total|\d|[abc]) ?)+"  # And not "Main building".


def a_meter_each(parser: Parser, channels: list[Channel]) -> list[Channel]:
    """A meter for each column but their total."""
    totals = [each for each in channels if re.fullmatch(TOTAL, words(each.label))]
    if totals and len(channels) > len(totals) + 1:
        channels = [each for each in channels if each not in totals]
        if len(totals) == 1 and "meters" not in parser.chosen and _misses_total(parser, totals[0], channels):
            why = "the other columns do not add up to it, so it may be the whole use, or they may be a meter each."
            _ask_if_whole(parser, totals[0].title, why)
        titles = [each.title for each in totals]
        what = f"{listed(titles)} is taken for the sum of the other columns, and not read."
        parser.note("totals_column", "info", what, about=titles)
    return [replace(channel, own_meter=True) for channel in channels]


def _misses_total(parser: Parser, total: Channel, parts: list[Channel]) -> bool:
    if any(each.unit != total.unit for each in parts):
        return False
    table = values_of(parser, [each.title for each in (total, *parts)])
    whole, *others = np.nansum(table[np.isfinite(table[:, 0])], axis=0)
    return bool(abs(whole - sum(others)) > _UNACCOUNTED * abs(whole))


def without_submeters(parser: Parser, channels: list[Channel]) -> list[Channel]:
    """A main meter that exceeds each of the other columns probably holds their energy."""
    mains = [each for each in channels if re.fullmatch(_MAIN_METER, each.label) and re.search(MAIN, each.label)]
    others = [each for each in channels if each not in mains and not each.flow]
    if not mains or not others or len({(each.unit, each.fuel, each.role, each.flow) for each in mains + others}) > 1:
        return channels
    main, rest = (values_of(parser, [each.title for each in some]) for some in (mains, others))
    is_known = np.isfinite(main := main.sum(axis=1))
    if not is_known.any() or np.mean((np.nan_to_num(rest).max(axis=1) <= main)[is_known]) <= _MOST:
        return channels
    titles = [each.title for each in others]
    if len(mains) == 1:
        _ask_if_whole(parser, mains[0].title, _counted_twice(titles))
        return channels
    fix = Advice("To read every column as a meter, add ", Option("column", mains[0].title, "meters"), ".")
    parser.note("submeters", "warning", f"{listed(titles)} not read: parts of the mains.", fix, about=titles)
    return [each for each in channels if each not in others]


def ask_if_parts(parser: Parser, channels: list[Channel]) -> None:
    """Beside plain "Usage", columns such as "Estimated usage" or "Kitchen" are seldom energy to add to it."""
    plain = [each.title for each in channels if re.fullmatch(f"{TOTAL}|", each.label)]
    is_one_flow = len({(each.fuel, each.flow) for each in channels}) == 1
    if len(plain) == 1 and len(channels) > 1 and is_one_flow and all(each.own_meter for each in channels):
        _ask_if_whole(parser, plain[0], _counted_twice([each.title for each in channels if each.title not in plain]))


def _counted_twice(parts: list[str]) -> str:
    return f"it may be the whole use, so that {listed(parts)} would count some of it twice, or one meter among others."


def _ask_if_whole(parser: Parser, title: str, why: str) -> None:
    parser.doubt(parser.either(why, *(Option("column", title, role) for role in ("energy", "meters")), column=title))
