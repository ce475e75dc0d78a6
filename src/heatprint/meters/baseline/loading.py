"""Applying saved models to new readings."""

from dataclasses import replace

import polars as pl

from heatprint.core.columns import AREA, METER, TIMEZONE, UNNAMED
from heatprint.core.errors import InputError
from heatprint.meters.assembly import Terms
from heatprint.meters.calendar import kinds_in
from heatprint.meters.inputs import MeterData
from heatprint.meters.roster import places_in
from heatprint.models.baselines import Baselines
from heatprint.store.saved_models import SavedBaselines


def as_saved(data: MeterData, saved: SavedBaselines) -> tuple[MeterData, Terms]:
    """The data, with what the user did not give again as it was when the models were fitted, and the models' terms."""
    readings, ids = data.readings, saved.roster[METER]
    if len(ids) == 1 and readings[METER].n_unique() == 1 and UNNAMED in (ids[0], readings[METER][0]):
        readings = readings.with_columns(pl.lit(ids[0]).alias(METER))
    if not readings[METER].is_in(ids.implode()).any() and not data.lenient:
        raise InputError(
            f'--load: the file has no model for these meters. Its first is for "{ids[0]}", and the readings start '
            f'with "{readings[METER][0]}".'
        )
    if unknown := [kind for kind in kinds_in(data.calendar, None) if kind not in saved.kinds_of_day]:
        raise InputError(f'--calendar: the loaded models know no "{unknown[0]}" days. Fit again with this calendar.')
    overridden = [name for name, given in ((TIMEZONE, data.timezone), (AREA, data.area)) if given]
    meters = saved.roster.with_columns(pl.lit(None, saved.roster.schema[name]).alias(name) for name in overridden)
    data = replace(
        data,
        readings=readings,
        meters=meters if data.meters is None else meters.update(data.meters, on=METER, how="full"),
        calendar=saved.calendar if data.calendar is None else data.calendar,
        drivers=saved.drivers,
        holidays=saved.holidays,
    )
    return data, Terms(saved.weather, saved.drivers, saved.kinds_of_day, saved.by_hour)


def models_for(roster: pl.DataFrame, saved: SavedBaselines) -> Baselines:
    """The saved models in the order of a roster."""
    return saved.models.take(places_in(saved.roster[METER], roster[METER]).fill_null(-1).to_numpy())
