"""Taking the week's pattern out of daily use, where it would hide the effect of the weather."""

import numpy as np

from heatprint.models.compiled import Floats, kernel, over_meters
from heatprint.models.layout import Fleet, meter_of

_FEWEST = 8  # Training days of each weekday. With fewer, their means hold too much of the weather.


def without_weekdays(fleet: Fleet) -> Fleet:
    """With each training day less the amount by which its weekday's mean exceeds the meter's."""
    energy = fleet.energy.copy()
    over_meters(_level, fleet.size, fleet, energy)
    return fleet._replace(energy=energy)


@kernel
def _level(first: int, stop: int, fleet: Fleet, energy: Floats) -> None:
    for index in range(first, stop):
        meter, sums, counts = meter_of(fleet, index), np.zeros(7), np.zeros(7)
        for span, start in enumerate(meter.start):
            if meter.train[span] and meter.length[span] == 1:
                sums[start % 7] += meter.energy[span]
                counts[start % 7] += 1
        if counts.min() >= _FEWEST:
            mean = sums.sum() / counts.sum()
            for span, start in enumerate(meter.start):
                if meter.length[span] == 1:
                    energy[fleet.span_offsets[index] + span] -= sums[start % 7] / counts[start % 7] - mean
