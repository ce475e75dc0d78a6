"""Difference in differences: untreated meters show what would have happened to the treated ones anyway."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl
from polars import col

from heatprint.core.columns import ENERGY, FLOW, FUEL, LEAVING, METER
from heatprint.jobs.savings.steps.ledger import DAYS, HALF, INDEX, MODELLED, MONTH, PREDICTED, ledger_of, sums_of
from heatprint.meters.baseline.fitted import Fitted
from heatprint.meters.screening.account import Screened
from heatprint.models import totals
from heatprint.readers.dataset import Anywhere

FACTOR, COMMON = "comparison_factor", "common_half_width"
# Of mean use. In a month that expects less, such as summer's gas, a ratio would be mostly noise. Our choice.
_LEAST_USE = 0.25
# A meter is odd if its change is so far from the median of its fuel, both as a part of its use and in median absolute
# deviations, among so many meters. These are our own choices.
_ODD_CHANGE, _ODD_DEVIATIONS, _FEWEST_TO_JUDGE = 0.3, 7.5, 3
_ANY_FUEL = ""
_LEAVES = col(FLOW).is_in(LEAVING).fill_null(False)
_OUTWARD = "export"  # The group of the meters whose energy leaves, whatever their fuel.


@dataclass(frozen=True)
class Comparison:
    """How the untreated meters ran against their own baselines, by fuel and all together.

    The factor is Σ(E/m) / Σ(Ê/m), for each meter's measured use E, expected use Ê and mean use m in training. So each
    meter counts alike, whatever its size. Export and generation are a group apart, and need no comparison.
    """

    months: pl.DataFrame
    """Each month's factor, and its half-width."""
    whole: pl.DataFrame
    """The half-width over the whole period."""
    ids: tuple[str, ...]
    meters: int
    """How many have both a baseline and readings."""
    has_fuels: bool
    screened: Screened
    odd: tuple[str, ...]
    """Those that were left out, as they changed unlike the rest."""
    fuels: pl.DataFrame | None = None
    """The fuel that each treated meter of a batch is compared by."""

    @classmethod
    def of(cls, untreated: Fitted) -> Self:
        own = untreated.saved.roster.select(pl.int_range(pl.len()).alias(INDEX), FUEL, FLOW)
        own = own.with_columns(size=untreated.saved.models.scores["magnitude"].copy())
        outward = own.filter(_LEAVES).with_columns(-col("size"), pl.lit(_OUTWARD).alias(FUEL))
        own = own.filter(~_LEAVES)
        keyed = pl.concat([own.drop_nulls(FUEL), own.with_columns(pl.lit(_ANY_FUEL).alias(FUEL)), outward])
        months, meters = sums_of(ledger_of(untreated), untreated.saved.models.scores, untreated.confidence)
        odd = _odd(meters.join(own, on=INDEX))
        keyed = keyed.filter(~col(INDEX).is_in(odd.implode()))
        ratios = _ratios(months, keyed, FUEL, MONTH), _ratios(meters, keyed, FUEL)
        ids, has_fuels = untreated.facts[METER], not own[FUEL].has_nulls()
        return cls(*ratios, tuple(ids), meters.height - len(odd), has_fuels, untreated.screened, tuple(ids.gather(odd)))

    def for_meters(self, roster: pl.DataFrame, anywhere: Anywhere) -> Self:
        """Fuels are kept apart if every meter has one."""
        by_fuel = self.has_fuels and not anywhere("a meter has no fuel", roster.filter(~_LEAVES)[FUEL].has_nulls())
        group = pl.when(_LEAVES).then(pl.lit(_OUTWARD)).otherwise(FUEL if by_fuel else pl.lit(_ANY_FUEL))
        return replace(self, fuels=roster.select(group.alias(FUEL)))

    def correct(self, ledger: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The ledger with the model's use scaled by its month's factor, and the fuels and months that have none."""
        ledger = self._beside(ledger, self.months.drop(COMMON), FUEL, MONTH)
        lacking = self._with_fuel(ledger.filter(col(FACTOR).is_null())).select(FUEL, MONTH).unique()
        lacking = lacking.filter(col(FUEL) != _OUTWARD)
        return ledger.with_columns(col(PREDICTED) + (col(FACTOR).fill_null(1) - 1) * col(MODELLED)), lacking

    def with_error(self, sums: pl.DataFrame) -> pl.DataFrame:
        """The sums, with the error that the factor adds to all of them alike."""
        ratios, keys = (self.months, (FUEL, MONTH)) if MONTH in sums.columns else (self.whole, (FUEL,))
        sums = self._beside(sums, ratios.drop(FACTOR), *keys)
        return sums.with_columns(col(COMMON).fill_null(0) * col(MODELLED).abs())

    def _beside(self, rows: pl.DataFrame, ratios: pl.DataFrame, *keys: str) -> pl.DataFrame:
        return self._with_fuel(rows).join(ratios, on=keys, how="left", maintain_order="left").drop(FUEL)

    def _with_fuel(self, rows: pl.DataFrame) -> pl.DataFrame:
        assert self.fuels is not None
        return rows.with_columns(self.fuels[FUEL].gather(rows[INDEX]))


def _odd(meters: pl.DataFrame) -> pl.Series:
    """A building that was vacated or enlarged says nothing of what all of them shared."""
    change = (col(ENERGY) - col(PREDICTED)) / (col("size") * col(DAYS))
    distance = (change - change.median()).abs()
    is_odd = (
        (distance > _ODD_CHANGE) & (distance > _ODD_DEVIATIONS * distance.median()) & (pl.len() >= _FEWEST_TO_JUDGE)
    )
    return meters.filter(is_odd.over(FUEL))[INDEX].sort()


def _ratios(sums: pl.DataFrame, meters: pl.DataFrame, *keys: str) -> pl.DataFrame:
    groups = (
        sums.join(meters, on=INDEX, maintain_order="left")
        .with_columns(col(ENERGY, PREDICTED) / col("size"), col(HALF) / col("size").abs())
        .group_by(keys, maintain_order=True)
        .agg(col(ENERGY, PREDICTED, HALF, DAYS).sum(), squares=col(HALF).pow(2).sum())
    )
    half = totals.half_width_of_sum(groups[HALF].to_numpy(), groups["squares"].to_numpy(), correlation=0.0)
    expected = pl.max_horizontal(PREDICTED, _LEAST_USE * col(DAYS))
    factor = 1 + (col(ENERGY) - col(PREDICTED)) / expected
    return groups.select(*keys, factor.alias(FACTOR), (pl.Series(half) / expected).alias(COMMON))
