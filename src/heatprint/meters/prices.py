"""Prices and emission factors, as users write them: `[FUEL=]AMOUNT[/UNIT]`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import polars as pl
from polars import col

from heatprint.core.columns import CARBON, FLOW, FUEL, LEAVING, METER, PRICE
from heatprint.core.errors import InputError, Question, bad_option
from heatprint.core.fuels import HEAT_CONTENTS
from heatprint.core.options import Amounts
from heatprint.core.units import KWH, Unit
from heatprint.core.wording import Option, Text
from heatprint.meters.inputs import MeterData
from heatprint.meters.roster import factor_of
from heatprint.readers.parsing.unit_names import unit_named

EXPORT, GENERATION = "export", "generation"
_OF_GENERATION = " That of generation is the mean of what it saves on the site and earns as export."
_COLUMNS = {"price": PRICE, "carbon": CARBON}
_MEASURES = ("energy", "volume", "liquid", "mass")
_PRICED_AS_KWH = ("kWh", "Wh", "joules")  # Nobody quotes a price for the last two.
_CURRENCY = r"[A-Z]{0,2}[$£€¥₹]|[A-Z]{3}"
MONEY = rf"(?P<before>{_CURRENCY})?\s*(?P<amount>\d+\.?\d*|\.\d+)\s*(?P<after>{_CURRENCY})?"
_RATE = re.compile(rf"\s*(?:(?P<kind>[\w ]+?)\s*=)?\s*{MONEY}(?P<cents>p|ct?|¢)?\s*(?:/(?P<unit>.+))?")
_USES = {METER: pl.String, "kind": pl.String, "rate": pl.Int64, "symbol": pl.String}


@dataclass(frozen=True)
class Rate:
    kind: str | None
    """A fuel, or `EXPORT`. None stands for whatever has no rate of its own."""
    amount: float
    unit: Unit | None
    currency: str | None

    def per_kwh(self, own: Unit) -> float | None:
        """For a meter whose file has a unit. None if that leaves the rate in doubt."""
        if self.unit is None:
            return self.amount if own.symbol in _PRICED_AS_KWH else None
        if self.unit.quantity == "energy":
            return self.amount / self.unit.size
        measure = unit_named(own.symbol)  # A volume or a weight, where `own` is the energy in one.
        if measure is None or measure.quantity != self.unit.quantity:
            return None
        return self.amount / self.unit.size * measure.size / own.size


@dataclass(frozen=True)
class Rates:
    option: str
    """`price` or `carbon`."""
    rates: tuple[Rate, ...] = ()

    @classmethod
    def parse(cls, given: Amounts | Mapping[str, float | str] | None, option: str) -> Self:
        if isinstance(given, Mapping):
            given = [f"{kind}={amount}" for kind, amount in given.items()]
        texts = () if given is None else [given] if isinstance(given, str | float | int) else given
        written = dict.fromkeys(_rate(text, option) for text in texts)
        answered = {replace(rate, unit=None) for rate in written if rate.unit}  # As when an answer is added to it.
        rates = tuple(rate for rate in written if rate not in answered)
        if len({rate.kind for rate in rates}) < len(rates):
            raise bad_option(option, "two are given for the same energy. Name each one's fuel, as in gas=0.07.")
        return cls(option, rates)

    def of(self, data: MeterData, roster: pl.DataFrame) -> tuple[pl.Series, pl.DataFrame]:
        """Each meter's factor per kWh, with the list of meters first, and the uses of rates for `refuse_if_unclear`."""
        listed = factor_of(data, roster, _COLUMNS[self.option], None)
        if not self.rates:
            return listed, pl.DataFrame(schema=_USES)
        places = {rate.kind: place for place, rate in enumerate(self.rates)}
        # Export is paid for at its own price, but offsets the emissions of its fuel.
        exports = col(FLOW).is_in(LEAVING) & (self.option == "price" or EXPORT in places)
        kinds = roster.select(METER, pl.when(exports).then(pl.lit(EXPORT)).otherwise(FUEL))
        factors, uses = listed.to_list(), list[tuple[str, str | None, int, str | None]]()
        for at, (meter, kind) in enumerate(kinds.iter_rows()):
            if (place := places.get(kind, places.get(None))) is not None and factors[at] is None:
                own = data.meter_units.get(meter, data.energy_unit)
                factors[at] = self.rates[place].per_kwh(own)
                uses.append((meter, kind, place, own.symbol if factors[at] is None else None))
            elif kind is not None and kind in places:
                uses.append((meter, kind, places[kind], None))
        return pl.Series(listed.name, factors, pl.Float64), pl.DataFrame(uses, _USES, orient="row")

    def refuse_if_unclear(self, uses: pl.LazyFrame) -> None:
        """A rate must be for one kind of energy, in a unit that is beyond doubt."""
        found = uses.group_by("rate", "kind", "symbol").agg(col(METER).min()).sort(pl.all(), nulls_last=True).collect()
        for place, rate in enumerate(self.rates):
            own = found.filter(rate=place)
            kinds = own["kind"].unique(maintain_order=True).to_list()
            if rate.kind and not kinds:
                why = f"no meter is known to be of {rate.kind}. Leave the name out, or give each meter's fuel with "
                raise bad_option(self.option, why, Option("meters", blank="FILE"), ".")
            if len(kinds) > 1:
                each = Text.joined(" and ", (Option(self.option, key=kind, blank="AMOUNT") for kind in kinds if kind))
                what = " and ".join(kind or "other energy" for kind in kinds)
                raise bad_option(
                    self.option,
                    f"one figure cannot serve {what}. Give ",
                    each,
                    ".",
                    _OF_GENERATION * (GENERATION in kinds),
                    code="ambiguous",
                )
            for symbol, meter in own.drop_nulls("symbol").select("symbol", METER).rows():
                raise self._unit_question(rate, symbol, meter)

    def _unit_question(self, rate: Rate, symbol: str, meter: str) -> InputError:
        amount = f"{rate.kind + '=' if rate.kind else ''}{rate.currency or ''}{rate.amount:g}"
        if rate.unit:
            why = f"the readings are in {symbol}, and {amount}/{rate.unit.symbol} is not. Give it per {symbol}."
            return bad_option(self.option, why)
        choices = tuple(Option(self.option, f"{amount}/{unit}") for unit in (symbol, KWH.symbol))
        return InputError(
            Text(Option(self.option, amount), f": the readings are in {symbol}. Say what it is for, with "),
            Text(Text.joined(" or ", choices), "."),
            code="ambiguous",
            subjects=[meter],
            questions=[Question(self.option, choices)],
        )


def _rate(given: float | str, option: str) -> Rate:
    parts = _RATE.fullmatch(given if isinstance(given, str) else f"{given:.12f}")
    unit = unit_named(parts["unit"]) if parts and parts["unit"] else None
    if not parts or (parts["unit"] and not (unit and unit.quantity in _MEASURES)):
        raise bad_option(option, f'"{given}" is not an amount per unit of energy. Write 0.25, or gas=1.10/therm.')
    kind = parts["kind"] and parts["kind"].lower().replace(" ", "_")
    if kind not in (None, EXPORT, GENERATION, *HEAT_CONTENTS):
        raise bad_option(option, f'"{parts["kind"]}" is none of {", ".join(HEAT_CONTENTS)} and {EXPORT}.')
    currency = parts["before"] or parts["after"] or ("£" if parts["cents"] == "p" else None)
    return Rate(kind, float(parts["amount"]) / (100 if parts["cents"] else 1), unit, currency)
