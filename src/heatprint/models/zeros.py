"""Telling a meter that read nothing from a building that used nothing."""

import numpy as np

from heatprint.core.threads import over_meters
from heatprint.models.compiled import Flags, Floats, Integers, kernel
from heatprint.models.layout import Fleet, Meter, meter_of

NOT_BURNT, UNKNOWN_FUEL, BURNT = range(3)
"""Whether a meter's fuel may serve the heating alone."""

# The rules and their constants are our own.
_SIMILAR = 2.0  # Days this far apart in temperature count a quarter as much as equal ones. [K]
_LOW, _OFTEN = 0.25, 0.2  # Use below a quarter of the usual, on a fifth of similar days, makes a zero believable.
_SEASON_DAYS, _SEASON_USE = 21, 0.8  # So does a run this long, in weather that lowers use to this part of the usual.
_BUSY_DAYS = 28  # Neither holds for a run with so many days whose weather raises use above the usual.
_YEAR_DAYS = 364  # Keeps the day of the week.
_CLOSED, _FIRST_DRIVER_BIT = -1, 8  # A kind of day is closed, or its weekday plus a bit for each driver that is zero.
_MILD, _COLD = 12.0, 8.0  # Heating may be off above the first daily mean, and is on below the second. [°C]
_COLD_SHARE = 0.15  # A run in mild weather has at most this part of cold days.
# A meter heats if it uses so many times more on cold days than on mild ones, by the kind of its fuel.
_HEATING = (np.inf, 2.0, 1.3)
_WEEK, _WEEKS_AROUND, _WEEKS_ALIKE = 7, 4, 3  # A weekly pattern shows in 3 of the 8 weeks around.


def false_zeros(fleet: Fleet, fuels: Integers | None = None, expected: Floats | None = None) -> Flags:
    """The spans in runs of zeros that neither the weather nor the calendar explains.

    Each run is held against the training spans outside it that fall on the same kind of day. Where the training
    readings are not at hand, what a model `expected` of each span stands in for them.
    """
    false = np.zeros(len(fleet.start), np.bool_)
    usual = fleet if expected is None else fleet._replace(energy=expected, train=np.isfinite(expected))
    fuels = np.full(fleet.size, NOT_BURNT) if fuels is None else fuels
    over_meters(_false_zeros, fleet.size, fleet, usual, fuels, false)
    return false


@kernel
def _false_zeros(first: int, stop: int, fleet: Fleet, usual: Fleet, fuels: Integers, false: Flags) -> None:
    for index in range(first, stop):
        meter, reference = meter_of(fleet, index), meter_of(usual, index)
        own = false[fleet.span_offsets[index] : fleet.span_offsets[index + 1]]
        energy, begin, heats = meter.energy, 0, False
        kinds, temperature = np.empty(0, np.int64), np.empty(0)
        while begin < len(energy):
            end = begin + 1
            if energy[begin] == 0:
                while end < len(energy) and not abs(energy[end]) > 0:  # A missing reading does not end a run.
                    end += 1
                if not len(kinds):
                    kinds, temperature = _conditions(meter)
                    heats = _heats(reference, temperature, _HEATING[fuels[index]])
                is_real = _is_weekly(meter, begin, end) or (heats and _is_mild(meter, temperature, begin, end))
                if not (
                    is_real or _is_usual(energy, reference, reference.train & ~own, kinds, temperature, begin, end)
                ):
                    for span in range(begin, end):
                        own[span] = energy[span] == 0
            begin = end


@kernel
def _conditions(meter: Meter) -> tuple[Integers, Floats]:
    """Each span's mean temperature and kind: its weekday or being closed, and which drivers are zero."""
    kinds, temperature = np.zeros(len(meter.start), np.int64), np.zeros(len(meter.start))
    for span, start in enumerate(meter.start):
        for day in range(start, start + meter.length[span]):
            temperature[span] += meter.temperature[day] / meter.length[span]
        if meter.length[span] == 1:
            kinds[span] = _CLOSED if meter.closed[start] else (meter.first_day + start) % _WEEK
            for driver in range(meter.drivers.shape[1]):
                is_zero = meter.drivers[start, driver] == 0 and kinds[span] != _CLOSED
                kinds[span] += (_FIRST_DRIVER_BIT << driver) * is_zero
    return kinds, temperature


@kernel
def _heats(meter: Meter, temperature: Floats, ratio: float) -> bool:
    cold_use = cold_days = mild_use = mild_days = 0.0
    for span, length in enumerate(meter.length):
        if meter.train[span] and temperature[span] < _COLD:
            cold_use, cold_days = cold_use + meter.energy[span], cold_days + length
        elif meter.train[span] and temperature[span] >= _MILD:
            mild_use, mild_days = mild_use + meter.energy[span], mild_days + length
    return ratio < np.inf and cold_use * mild_days > ratio * mild_use * cold_days


@kernel
def _is_mild(meter: Meter, temperature: Floats, begin: int, end: int) -> bool:
    days = cold_days = degree_days = 0.0
    for span in range(begin, end):
        if meter.energy[span] == 0 and not np.isnan(temperature[span]):
            days, degree_days = days + meter.length[span], degree_days + meter.length[span] * temperature[span]
            cold_days += meter.length[span] * (temperature[span] < _COLD)
    return degree_days >= _MILD * days and cold_days <= _COLD_SHARE * days


@kernel
def _is_weekly(meter: Meter, begin: int, end: int) -> bool:
    """Whether a run of under a week comes back on the same weekday, in weeks that have use on other days."""
    energy, alike = meter.energy, 0
    if meter.length[begin] > 1 or end - begin >= _WEEK:
        return False
    for weeks in range(-_WEEKS_AROUND, _WEEKS_AROUND + 1):
        first, stop = begin + _WEEK * weeks, end + _WEEK * weeks
        if weeks and first > 0 and stop < len(energy):
            is_beside_use = abs(energy[first - 1]) > 0 or abs(energy[stop]) > 0
            alike += is_beside_use and (energy[first] == 0 or energy[stop - 1] == 0)
    return alike >= _WEEKS_ALIKE


@kernel
def _is_usual(
    energy: Floats, reference: Meter, train: Flags, kinds: Integers, temperature: Floats, begin: int, end: int
) -> bool:
    """Whether similar days often use little, the run is an off season, or most of it recurs a year apart.

    `train` marks the spans of `reference` to go by. Zeros that were found false vouch for no others.
    """
    usual, length = reference.energy, reference.length
    days = low_days = busy_days = relative_use = recurring = 0.0
    for span in range(begin, end):
        if energy[span] != 0 or np.isnan(temperature[span]):
            continue
        nonzero_use = nonzero_spans = 0.0
        for other in range(len(usual)):
            if train[other] and kinds[other] == kinds[span] and usual[other] != 0:
                nonzero_use, nonzero_spans = nonzero_use + abs(usual[other]) / length[other], nonzero_spans + 1
        weights = low = use = 0.0
        for other in range(len(usual) if nonzero_spans and kinds[span] != _CLOSED else 0):
            if train[other] and kinds[other] == kinds[span] and not (begin <= other < end and usual[other] == 0):
                weight = (1 + ((temperature[other] - temperature[span]) / _SIMILAR) ** 2) ** -2
                share = abs(usual[other]) / length[other] * nonzero_spans / nonzero_use
                weights, low, use = weights + weight, low + weight * (share < _LOW), use + weight * share
        days += length[span]
        low_days += length[span] * (low / weights if weights else 1.0)
        busy_days += length[span] * (use > weights and low < _OFTEN * weights)
        relative_use += length[span] * (use / weights if weights else 0.0)
        year = round(_YEAR_DAYS / length[span])
        for other in (span - year, span + year):
            if 0 <= other < len(usual) and not begin <= other < end and train[other] and usual[other] == 0:
                recurring += length[span]
                break
    seasonal = days >= _SEASON_DAYS and relative_use < _SEASON_USE * days
    return ((low_days >= _OFTEN * days or seasonal) and busy_days < _BUSY_DAYS) or 2 * recurring > days
