"""Where each meter's walk stood at its latest retraining.

A checkpoint only saves time: all of it can be worked out again from the stored days. So one that was damaged, or
written with another layout of records, is simply left aside. So is one of a past in which screening now sets other
readings aside: their dates are part of its checksum.
"""

import io
import zlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from heatprint.core.models import SIGNATURES, Model
from heatprint.models import auto, changepoint
from heatprint.models.baselines import Baselines
from heatprint.models.compiled import Flags, Integers, Records
from heatprint.models.hourly.shape import Shape
from heatprint.models.hourly.towt import Towt
from heatprint.models.layout import Fleet
from heatprint.models.scores import SCORES
from heatprint.models.sequential.records import EPISODE, STATE
from heatprint.models.sequential.schedule import SCHEDULE

_CHECKPOINT = np.dtype(
    [
        ("started", np.int64),
        ("day", np.int64),  # Every reading that ends before this day has been taken in.
        ("tests", STATE),
        ("signatures", changepoint.MODEL),
        ("auto_models", auto.MODEL),
        ("scores", SCORES),
    ]
)
# At hourly resolution it also has the test of schedules, and is followed by the hourly model's arrays.
_HOURLY = np.dtype([*_CHECKPOINT.descr, ("schedule", SCHEDULE), ("has_own", np.int64)])
# Starts each checksum. It must change when a field of these records moves or changes its meaning, but not when one is
# only renamed. A test fails on any change of them.
_LAYOUT = 0x49D07F62
_CHECKSUM_BYTES = 4
_NO_DAYS = np.empty(0, np.int64)


@dataclass
class Checkpoints:
    model: Model
    states: Records
    episodes: Records
    """Those that had ended, in the order of their ending."""
    owners: Integers
    """Each episode's meter."""
    set_aside: Fleet
    own: NDArray[np.object_] | None = None
    """The meters' own models."""

    @classmethod
    def decode(cls, model: Model, saved: Sequence[bytes | None], set_aside: Fleet) -> Self:
        """A family's models last only for the run, so with one every meter starts afresh."""
        layout, kept = _HOURLY if set_aside.is_hourly else _CHECKPOINT, _own_kind(model) is not None
        bodies = [
            _body(each if kept else None, _last_days(set_aside, meter)) or bytes(layout.itemsize)
            for meter, each in enumerate(saved)
        ]
        states = np.frombuffer(bytearray().join(body[: layout.itemsize] for body in bodies), layout)
        episodes, own = [body[layout.itemsize :] for body in bodies], None
        if set_aside.is_hourly:
            own = np.full(len(bodies), None)
            for meter in np.flatnonzero(states["has_own"]):
                arrays = io.BytesIO(episodes[meter])
                own[meter], episodes[meter] = _read_own(model, arrays), arrays.read()
        owners = np.repeat(np.arange(len(bodies)), [len(each) // EPISODE.itemsize for each in episodes])
        return cls(model, states, np.frombuffer(b"".join(episodes), EPISODE), owners, set_aside, own)

    def encode(self, meter: int) -> bytes:
        state, arrays = self.states[meter : meter + 1], io.BytesIO()
        if self.own is not None and isinstance(self.own[meter], Shape | Towt):
            for array in astuple(self.own[meter]):
                np.save(arrays, array)
            state["has_own"] = True
        body: bytes = state.tobytes() + arrays.getvalue() + self.episodes[self.owners == meter].tobytes()
        return _checksum(body, _last_days(self.set_aside, meter)) + body

    def discard(self, meters: Flags) -> None:
        """Send some meters back to the start."""
        self.states[meters] = np.zeros((), self.states.dtype)
        if self.own is not None:
            self.own[meters] = None
        self.episodes, self.owners = self.episodes[~meters[self.owners]], self.owners[~meters[self.owners]]

    def add(self, owners: Integers, episodes: Records) -> None:
        self.episodes, self.owners = np.concatenate([self.episodes, episodes]), np.concatenate([self.owners, owners])

    def models(self, meters: Integers) -> Baselines:
        signatures, auto_models, scores = (
            _as_bytes(self.states[part])[meters] for part in ("signatures", "auto_models", "scores")
        )
        parts = signatures.view(changepoint.MODEL), auto_models.view(auto.MODEL) if self.model == "auto" else None
        return Baselines(self.model, *parts, scores.view(SCORES), None if self.own is None else self.own[meters])

    def set_models(self, meters: Integers, models: Baselines) -> None:
        if models.own is not None:
            self.own = np.full(len(self.states), None) if self.own is None else self.own
            self.own[meters] = models.own
        for part in ("signatures", "auto_models", "scores"):
            if (records := getattr(models, part)) is not None:
                _as_bytes(self.states[part])[meters] = _as_bytes(records)


def _own_kind(model: Model) -> Any:
    """The class of a model's hourly part, if that can be stored."""
    return Shape if model in SIGNATURES else Towt if model == "towt" else None


def _read_own(model: Model, arrays: io.BytesIO) -> Any:
    kind = _own_kind(model)
    return kind(*(np.load(arrays) for _ in fields(kind)))


def _as_bytes(records: Records) -> Records:
    """Records as plain bytes, which NumPy copies many times faster than field by field."""
    return records.view(np.dtype((np.void, records.dtype.itemsize)))


def _last_days(fleet: Fleet, meter: int) -> Integers:
    """Those of a meter's spans."""
    first, stop = fleet.span_offsets[meter], fleet.span_offsets[meter + 1]
    return (
        _NO_DAYS if first == stop else fleet.first_day[meter] + fleet.start[first:stop] + fleet.length[first:stop] - 1
    )


def _body(saved: bytes | None, set_aside: Integers) -> bytes:
    """What follows the checksum, or nothing if that does not hold."""
    if saved and saved[:_CHECKSUM_BYTES] == _checksum(body := saved[_CHECKSUM_BYTES:], set_aside):
        return body
    return b""


def _checksum(body: bytes, set_aside: Integers) -> bytes:
    checksum = zlib.crc32(body, _LAYOUT)
    if len(set_aside) and len(body) >= _CHECKPOINT.itemsize:
        checksum = zlib.crc32(set_aside[set_aside < np.frombuffer(body, _CHECKPOINT, 1)["day"]].tobytes(), checksum)
    return checksum.to_bytes(_CHECKSUM_BYTES)
