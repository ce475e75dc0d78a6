"""A table's columns as the matrix that estimators take."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from heatprint.models.compiled import Floats


def _folded(column: pl.Series) -> pl.Series:
    """Categories that differ only in letter case are one."""
    return column.cast(pl.String).str.to_lowercase()


@dataclass(frozen=True)
class Encoding:
    """Numbers stay, a category becomes its place among those known or else -1, and a missing value is NaN."""

    names: tuple[str, ...]
    categories: dict[str, tuple[str, ...]]

    @classmethod
    def of(cls, table: pl.DataFrame) -> Self:
        texts = (column for column in table if not column.dtype.is_numeric())
        return cls(tuple(table.columns), {c.name: tuple(_folded(c).drop_nulls().unique().sort()) for c in texts})

    @property
    def categorical(self) -> tuple[int, ...]:
        return tuple(index for index, name in enumerate(self.names) if name in self.categories)

    def matrix(self, table: pl.DataFrame) -> Floats:
        """A row for each of the table's, which must have every column."""

        def numbers(column: pl.Series) -> pl.Series:
            if (known := self.categories.get(column.name)) is not None:
                codes = _folded(column).cast(pl.Enum(known), strict=False).to_physical().cast(pl.Float64)
                return codes.fill_null(-1).set(column.is_null(), None)
            return column.cast(pl.Float64)

        return np.column_stack([numbers(table[name]).to_numpy() for name in self.names])
