"""The days that the store keeps of each meter, and the taking up of new ones.

This is a stored format. A block is 128 days from a day number that 128 divides; each day is a row of little-endian
64-bit floats in the columns below, NaN where nothing is known. A day's or a bill's figures stand on its first day.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from heatprint.meters.assembly import hour_columns
from heatprint.meters.timeline import grid_of
from heatprint.models.compiled import Flags, Floats, Integers
from heatprint.models.days import Grid
from heatprint.models.hourly.training import has_hours
from heatprint.models.layout import NO_HOURS, USE, Fleet, ranges
from heatprint.models.sequential.records import NEVER
from heatprint.store.history import History, reading

BLOCK_DAYS = 128
LEAD_DAYS = 62  # Predictions start this long before they are needed, for the building's thermal lag to settle.
_ROUNDING = 1e-9  # Values this close, as a part of their size, are one value in two kinds of file.
ENERGY, LENGTH, EXPECTED, FOR_WEATHER, TEMPERATURE, CLOSED, DRIVERS = range(7)  # Then each driver, and any hours.
_FLOAT = np.dtype("<f8")
_FURTHEST_DAY = 3_000_000  # From 1970, past the year 9999.
_HELD_DAYS = 7  # A bill's day without a temperature takes that of one up to this long before.

Block = tuple[int, int, bytes]  # Its meter, its first day and its content.


class Expected(NamedTuple):
    """For each span, by the model in use at the time. [kWh]"""

    use: Floats
    for_weather: Floats
    """The part of the change-point model's use that is above its base load."""


def stored_terms(stored: Mapping[str, Any]) -> list[str]:
    """The names of the columns of drivers and of hours in the stored days."""
    return [*stored.get("driver", ()), *stored.get("calendar", ()), *hour_columns(stored.get("resolution", ())[1:])]


@dataclass(frozen=True)
class Days:
    grid: Grid
    values: Floats
    stored: Floats
    """The values as they were read."""
    given: Flags
    """Those that a run has given, whether or not they differ."""
    channels: int = 0
    """Those of a `Fleet`'s hours, which take 24 columns each at the end."""

    @property
    def _hours(self) -> int:
        return int(self.values.shape[1] - 24 * self.channels)

    @classmethod
    @reading()
    def of(cls, blocks: Sequence[Block], first: Integers, stop: Integers, drivers: Sequence[int], width: int) -> Self:
        """Stored blocks, with room for each meter's days `first:stop`.

        `drivers` says where each driver is among the `width` stored ones, or has -1.
        """
        meter, day = (np.array([block[part] for block in blocks], np.int64) for part in (0, 1))
        if (np.abs(day) > _FURTHEST_DAY).any():
            raise ValueError("A block's first day is no date.")
        first, stop = first // BLOCK_DAYS * BLOCK_DAYS, -(-stop // BLOCK_DAYS) * BLOCK_DAYS
        np.minimum.at(first, meter, day)
        np.maximum.at(stop, meter, day + BLOCK_DAYS)
        grid = grid_of(first, np.maximum(stop, first))
        stored = np.full((grid.offsets[-1], DRIVERS + width), np.nan, _FLOAT)
        for row, block in zip((grid.offsets[meter] + day - first[meter]).tolist(), blocks, strict=True):
            stored[row : row + BLOCK_DAYS] = np.frombuffer(block[2], _FLOAT).reshape(BLOCK_DAYS, -1)
        if ((stored[:, LENGTH] < 1) | (stored[:, LENGTH] > _FURTHEST_DAY)).any() or (stored[:, LENGTH] % 1 > 0).any():
            raise ValueError("A reading's length is no number of days.")
        if list(drivers) == list(range(width)):
            return cls(grid, stored.copy(), stored, np.zeros(stored.shape, np.bool_))
        kept = [stored[:, DRIVERS + driver] if driver >= 0 else np.full(len(stored), np.nan) for driver in drivers]
        stored = np.column_stack([stored[:, :DRIVERS], *kept])
        return cls(grid, stored.copy(), stored, np.zeros(stored.shape, np.bool_))

    @classmethod
    def stored_in(
        cls, store: History, ids: pl.Series, room: tuple[Integers, Integers] | None = None, since: int | None = None
    ) -> Self:
        """Some meters' blocks, or those `since` a day number, with any `room` for days from a first to a stop."""
        settings, none = store.settings(), np.full(len(ids), NEVER)
        width, channels = len(stored_terms(settings)), len(settings.get("resolution", ())[1:])
        first, stop = room or (none, -none)
        return replace(cls.of(store.blocks(ids, since), first, stop, range(width), width), channels=channels)

    def hour_columns(self, channel: int) -> Integers:
        return np.arange(self._hours + 24 * channel, self._hours + 24 * (channel + 1))

    @property
    def reading_columns(self) -> Integers:
        """Those that a reading fills, as against its weather and drivers."""
        return np.asarray(np.r_[:TEMPERATURE, self.hour_columns(USE) if self.channels else ()], np.int64)

    def origins(self, fleet: Fleet, meters: Integers) -> Integers:
        """The row of each first day of a fleet of these meters."""
        return np.asarray(self.grid.offsets[meters] + fleet.first_day - self.grid.first_day[meters])

    def take_up(self, fleet: Fleet, meters: Integers) -> None:
        """Lay a fleet over the days of these meters. What it does not know stays as it was."""
        origin = self.origins(fleet, meters)
        days = ranges(origin, np.diff(fleet.day_offsets))
        hours = fleet.hours.reshape(len(fleet.hours), 24 * self.channels).T
        for column, known in enumerate((fleet.temperature, fleet.closed, *fleet.drivers.T, *hours), TEMPERATURE):
            self.update(days, column, known.astype(np.float64))
        read = np.isfinite(fleet.energy)
        start, length = (fleet.by_span(origin) + fleet.start)[read], fleet.length[read]
        # A reading takes the place of any other that it overlaps, unless only by a bill's last day.
        old = np.flatnonzero(self.values[:, LENGTH] > 1)
        inner_stop = start + np.maximum(length - 1, 1)
        following = np.append(start, len(self.values))[np.searchsorted(inner_stop, old, side="right")]
        displaced = np.r_[
            old[following < old + self.values[old, LENGTH] - 1], ranges(start + 1, inner_stop - start - 1)
        ]
        self.values[np.setdiff1d(displaced, start) if len(displaced) else displaced, :TEMPERATURE] = np.nan
        self.given[displaced, :EXPECTED] = True
        self.update(start, ENERGY, fleet.energy[read])
        self.update(start, LENGTH, length)
        if len(old) or (length > 1).any():
            self._join_bills()

    def revisions(self, stray: Integers) -> pl.DataFrame:
        """For each meter: how far its readings went, what has changed up to there, and the first day affected.

        The rows of readings with `stray` dates say nothing of how far they went.
        """
        is_read = self.stored[:, LENGTH] > 0
        is_read[stray] = False
        size, had = len(self.grid.first_day), np.flatnonzero(is_read)
        last = np.searchsorted(had, self.grid.offsets[1:]) - 1
        some = last >= np.searchsorted(had, self.grid.offsets[:-1])
        reached = self.grid.offsets[:-1].copy()
        reached[some] = had[last[some]] + self.stored[had[last[some]], LENGTH]

        row, column = np.divmod(np.flatnonzero(self.changed), self.values.shape[1])
        meter = np.searchsorted(self.grid.offsets, row, side="right") - 1
        past, is_energy, was_read = row < reached[meter], column == ENERGY, self.stored[row, LENGTH] > 0
        length = np.fmin(self.stored[row, LENGTH], self.values[row, LENGTH])
        day = self.grid.first_day[meter] + row - self.grid.offsets[meter]
        affected = day + np.where(column < TEMPERATURE, np.nan_to_num(length, nan=1).astype(np.int64) - 1, 0)
        first_affected = np.full(size, NEVER)
        np.minimum.at(first_affected, meter, affected)
        is_input = (column >= TEMPERATURE) & (column != CLOSED) & (column < self._hours)
        counts = {
            "added": ~past & is_energy & ~was_read,
            "late": past & is_energy & ~was_read,
            "corrected": is_energy & was_read,
            "reweathered": past & is_input & (was_read | np.isnan(length)) & (row >= self.first_rows(had)[meter]),
        }
        return pl.DataFrame(
            {name: np.bincount(meter[where], minlength=size) for name, where in counts.items()}
            | {"first_affected": first_affected, "had": np.diff(np.searchsorted(had, self.grid.offsets))}
        )

    def spans(self) -> tuple[Fleet, Expected, Integers]:
        """The readings as a fleet, what was expected of them, and their rows."""
        rows = np.flatnonzero(self.values[:, LENGTH] > 0)
        offsets = np.searchsorted(rows, self.grid.offsets)
        origin = np.repeat(self.grid.offsets[:-1], np.diff(offsets))
        energy, length, use, for_weather = (self.values[:, column][rows] for column in range(TEMPERATURE))
        fleet = Fleet(
            self.grid.offsets,
            self.grid.first_day,
            self.values[:, TEMPERATURE].copy(),
            self.values[:, CLOSED] == 1,
            self.values[:, DRIVERS : self._hours].copy(),
            offsets,
            (rows - origin).astype(np.int32),
            length.astype(np.int32),
            energy,
            length > 0,
            self.values[:, self._hours :].reshape(-1, self.channels, 24).copy() if self.channels else NO_HOURS,
        )
        # A run brings the weather of only so many days before a reading, so no model may depend on more.
        ends = rows[:-1] + fleet.length[:-1]
        hole = np.flatnonzero(rows[1:] - ends > LEAD_DAYS)
        fleet.temperature[ranges(ends[hole], rows[hole + 1] - ends[hole] - LEAD_DAYS)] = np.nan
        bills = length > 1
        days, earliest = ranges(rows[bills], fleet.length[bills]), np.repeat(origin[bills], fleet.length[bills])
        for lag in range(1, _HELD_DAYS + 1):
            lacking = days[np.isnan(fleet.temperature[days]) & (days - lag >= earliest)]
            fleet.temperature[lacking] = self.values[lacking - lag, TEMPERATURE]
        inputs = fleet.temperature + fleet.drivers.sum(axis=1) if fleet.drivers.shape[1] else fleet.temperature
        fleet.train[:] = np.isfinite(inputs[rows])
        if self.channels:
            fleet.train[:] &= has_hours(fleet)
        fleet.train[bills] = np.isfinite(np.add.reduceat(inputs[days], np.searchsorted(days, rows[bills])))
        return fleet, Expected(use, for_weather), rows

    def keep(self, expected: Expected, rows: Integers, set_aside: Integers) -> None:
        """Nothing is expected in the rows of readings that are `set_aside`."""
        self.values[set_aside, EXPECTED:TEMPERATURE] = np.nan
        self.values[:, EXPECTED][rows], self.values[:, FOR_WEATHER][rows] = expected

    def blocks(self, *, only_changed: bool) -> Iterator[Block]:
        width = BLOCK_DAYS * self.values.shape[1]
        wanted = self.changed if only_changed else np.isfinite(self.values)
        rows = np.flatnonzero(wanted.reshape(-1, width).any(axis=1)) * BLOCK_DAYS
        meters = np.searchsorted(self.grid.offsets, rows, side="right") - 1
        days = self.grid.first_day[meters] + rows - self.grid.offsets[meters]
        for meter, day, row in zip(meters.tolist(), days.tolist(), rows.tolist(), strict=True):
            yield meter, day, self.values[row : row + BLOCK_DAYS].tobytes()

    @property
    def changed(self) -> Flags:
        """By the bits, as NaN equals nothing."""
        return np.asarray(self.values.view(np.int64) != self.stored.view(np.int64))

    def _join_bills(self) -> None:
        """A lone bill does not show whether its end date is included. The next one, a day off, settles that."""
        rows = np.flatnonzero(self.values[:, LENGTH] > 0)
        meter, length, room = (
            np.searchsorted(self.grid.offsets, rows, side="right"),
            self.values[rows[:-1], LENGTH],
            np.diff(rows),
        )
        off = (length > 1) & (np.abs(room - length) == 1) & (np.diff(meter) == 0)
        self.values[rows[:-1][off], LENGTH] = room[off]

    def first_rows(self, rows: Integers) -> Integers:
        """Each meter's first among some rows in order, or one past its days."""
        return np.append(rows, len(self.values))[np.searchsorted(rows, self.grid.offsets[:-1])]

    def update(self, rows: Integers, column: int, known: np.ndarray) -> None:
        """Rounding in another kind of file is no correction."""
        values = self.values[:, column]
        differs = np.isfinite(known) & ~(np.abs(values[rows] - known) <= _ROUNDING * np.abs(known))
        values[rows[differs]] = known[differs]
        self.given[:, column][rows] |= np.isfinite(known)
