"""Fitted baselines as a saved model. It is written and read a few meters at a time, so it may hold a whole fleet.

A later release must open every file that this one writes, and predict the same from it.
"""

import base64
import dataclasses
import datetime as dt
import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from heatprint.core.clock import check_zone
from heatprint.core.columns import AREA, END, LABEL, METER, START, TIMEZONE
from heatprint.core.drivers import Driver
from heatprint.core.errors import bad_option
from heatprint.core.findings import Finding
from heatprint.core.models import SIGNATURES, ModelName
from heatprint.core.periods import Period
from heatprint.meters.assembly import Terms
from heatprint.meters.baseline.fitted import MeterModels
from heatprint.models import auto, changepoint, degree_hours
from heatprint.models.auto.terms import MOST_LEVEL_KNOTS
from heatprint.models.baselines import Baselines, OwnModel
from heatprint.models.compiled import Records
from heatprint.models.hourly.scores import HOUR_SCORES
from heatprint.models.hourly.shape import Shape
from heatprint.models.hourly.towt import Towt
from heatprint.models.layout import MOST_DRIVERS, SUNDAY, Fleet
from heatprint.models.scores import SCORES
from heatprint.reports.files import replacing
from heatprint.store.envelope import SavedFormat, Strict
lazy from heatprint.models.families.meter_rows import Learner
lazy from heatprint.store.estimator_file import SavedEstimator

_JSON = "json"
_METERS_AT_ONCE = 1000
# The keys in the file of fields that the code calls otherwise.
_KEYS = {
    "degrees_of_freedom": "freedom",
    "mean_standard_error": "mean_error",
    "extrapolation_range": "reach",
    "typical_use": "typical",
    "weekday_use": "weekly",
    "proportionality": "proportion",
    "recurring_day_unit": "echo_unit",
    "recurring_by_date": "echo_by_date",
    "recurring_by_weekday": "echo_by_weekday",
    "expected_weather": "usual",
    "term_means": "usual",
}


class _Details(Strict):
    meter_id: str
    site_id: str | None
    station_id: str | None
    fuel: str | None
    flow: str | None
    timezone: str | None
    floor_area_m2: float | None


class _Meter(Strict):
    details: _Details
    signature: dict[str, Any]
    scores: dict[str, Any]
    auto: dict[str, Any] | None
    own: dict[str, Any] | None = None
    """This and `hour_scores` came with version 2."""
    hour_scores: dict[str, Any] | None = None
    swing: float = 0.0
    """This came with version 3."""


class _CalendarRow(Strict):
    start: dt.date
    end: dt.date
    label: str | None
    meter_id: str | None = None


class _Settings(Strict):
    """All of the file but its list of `meters`."""

    model: ModelName
    train: Period
    trimmed: bool
    weather: bool
    drivers: tuple[Driver, ...]
    kinds_of_day: tuple[str, ...]
    holidays: str | None
    calendar: list[_CalendarRow] | None
    by_hour: tuple[str, ...] = ()
    for_savings: bool = False
    """This came with version 3."""


FORMAT = SavedFormat("heatprint baselines", 3, _Settings)


def as_rows(saved: MeterModels) -> pl.DataFrame:
    """The id and the record of each meter that has a model."""
    saved = saved.take(np.flatnonzero(saved.models.fitted))
    models = saved.models
    records = [
        _Meter(
            details=_Details(**details),
            signature=_as_fields(models.signatures[index]),
            scores=_as_fields(models.scores[index]),
            auto=None if models.auto_models is None else _as_fields(models.auto_models[index]),
            own=None if models.own is None else _own_record(models.own[index]),
            hour_scores=None if models.hour_scores is None else _as_fields(models.hour_scores[index]),
            swing=0.0 if models.swing is None else models.swing[index],
        ).model_dump_json()
        for index, details in enumerate(saved.roster.iter_rows(named=True))
    ]
    return saved.roster.select(METER, pl.Series(_JSON, records, pl.String))


def write(path: Path, like: MeterModels, rows: pl.LazyFrame, findings: Sequence[Finding]) -> None:
    """The meters of `as_rows`, with the settings of some models of the same run. `findings` say why there are none."""
    if rows.select(pl.len()).collect().item() == 0:
        raise bad_option("save", "no meter has a model. ", findings[0].text, code="no_usable_data")
    calendar = None if like.calendar is None else like.calendar.to_dicts()
    given = {"model": like.models.name, "train": like.train, "trimmed": like.trimmed, "holidays": like.holidays}
    settings = _Settings.model_validate(
        vars(like.terms) | given | {"calendar": calendar, "for_savings": like.for_savings}
    )
    records = (record for some in rows.collect_batches(chunk_size=_METERS_AT_ONCE) for record in some[_JSON])
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.writelines(FORMAT.with_list(settings, "meters", records))


def fingerprint(path: Path) -> str:
    """The file's SHA-256, which anyone can check."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def load(path: Path) -> MeterModels:
    return FORMAT.load_with_list(path, "meters", _METERS_AT_ONCE, _restored)


def _restored(settings: _Settings, groups: Iterable[list[Any]]) -> MeterModels:
    rosters, fleets = [], []
    for group in groups:
        meters = list(map(_Meter.model_validate, group))
        schema = dict.fromkeys(_Details.model_fields, pl.String) | {AREA: pl.Float64}
        rosters.append(pl.DataFrame([vars(meter.details) for meter in meters], schema))
        fleets.append(_models(settings, meters))
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(each, name) for each in fleets])
        for name, part in vars(fleets[0]).items()
        if isinstance(part, np.ndarray)
    }
    models, roster = dataclasses.replace(fleets[0], **arrays), pl.concat(rosters)
    terms = Terms(settings.weather, settings.drivers, settings.kinds_of_day, settings.by_hour)
    if not _is_sound(models, len(terms.names)) or roster[METER].is_duplicated().any():
        raise ValueError("The models are not sound.")
    for zone in roster[TIMEZONE].drop_nulls().unique():
        check_zone(zone)
    calendar = None
    if settings.calendar is not None:
        columns = {START: pl.Date, END: pl.Date, LABEL: pl.String, METER: pl.String}
        calendar = pl.DataFrame(map(vars, settings.calendar), columns)
    return MeterModels(
        roster, models, terms, settings.holidays, calendar, settings.train, settings.trimmed, settings.for_savings
    )


def _models(settings: _Settings, meters: Sequence[_Meter]) -> Baselines:
    return Baselines(
        settings.model,
        _as_records([meter.signature for meter in meters], changepoint.MODEL),
        _as_records([meter.auto or {} for meter in meters], auto.MODEL) if settings.model == "auto" else None,
        _as_records([meter.scores for meter in meters], SCORES),
        _own_models(settings, meters),
        _as_records([meter.hour_scores or {} for meter in meters], HOUR_SCORES) if settings.by_hour else None,
        np.array([meter.swing for meter in meters]) if settings.model == "auto" else None,
    )


def _own_record(model: Any) -> dict[str, Any]:
    if isinstance(model, Shape | Towt):
        return {_key(name): np.asarray(value).tolist() for name, value in vars(model).items()}
    return {"seasons": model.seasons, "estimator": SavedEstimator.of(model.estimator).model_dump()}


def _own_model(name: ModelName, record: dict[str, Any]) -> OwnModel:
    if name in SIGNATURES or name == "towt":
        kind: Any = Towt if name == "towt" else Shape
        model: OwnModel = kind(*(np.array(record[_key(field.name)], np.float64) for field in dataclasses.fields(kind)))
        return model
    return Learner(SavedEstimator.model_validate(record["estimator"]).restore(), bool(record["seasons"]))


def _own_models(settings: _Settings, meters: Sequence[_Meter]) -> NDArray[np.object_] | None:
    """Each is tried on a blank day, as only that shows whether its arrays fit together."""
    if settings.model in SIGNATURES and not settings.by_hour:
        return None
    offsets, start, no = np.arange(2), np.zeros(1, np.int32), np.zeros(1, np.bool_)
    blank = Fleet(
        day_offsets=offsets,
        first_day=offsets[:1],
        temperature=np.zeros(1),
        closed=no,
        drivers=np.zeros((1, len(settings.drivers) + len(settings.kinds_of_day))),
        span_offsets=offsets,
        start=start,
        length=start + 1,
        energy=np.zeros(1),
        train=no,
        hours=np.zeros((1, len(settings.by_hour), 24)),
    )
    models = np.full(len(meters), None)
    for index, meter in enumerate(meters):
        models[index] = _own_model(settings.model, meter.own or {})
        models[index].predict(blank, np.zeros(1), 0.0)
    return models


def _is_sound(models: Baselines, drivers: int) -> bool:
    """Kernels index arrays by these fields and check no bounds."""
    days = Period().day_numbers
    limits = [
        (models.signatures["form"], 1, len(changepoint.FORMS) - 1),
        (models.scores["rows"], 1, np.inf),
        *((models.scores[name], days[0] + 366, days[1] - 1) for name in ("first_day", "last_day")),
    ]
    if models.auto_models is not None:
        limits += [
            (models.auto_models["level_knots"], 2, MOST_LEVEL_KNOTS),
            (models.auto_models["rest_day"], 0, SUNDAY),
        ]
    drivers += degree_hours.SIDES * bool(models.swing is not None and models.swing.any())
    return drivers <= MOST_DRIVERS and all(((values >= low) & (values <= high)).all() for values, low, high in limits)


def _key(field: str) -> str:
    return _KEYS.get(field, field)


def _as_fields(record: np.void) -> dict[str, Any]:
    """Arrays lose their trailing zeros, and arrays of bytes become base64."""
    fields = {}
    for name in record.dtype.names or ():
        value = record[name]
        if value.ndim:
            value = value[: np.flatnonzero(value).max(initial=-1) + 1]
        is_bytes = value.dtype == np.int8
        fields[_key(name)] = base64.b64encode(value.tobytes()).decode() if is_bytes else value.tolist()
    return fields


def _as_records(meters: list[dict[str, Any]], dtype: np.dtype[np.void]) -> Records:
    records = np.zeros(len(meters), dtype)
    for name in dtype.names or ():
        column, key = records[name], _key(name)
        for index, fields in enumerate(meters):
            if column.ndim == 1:
                column[index] = column.dtype.type(fields[key])
            else:
                is_bytes = column.dtype == np.int8
                values = np.frombuffer(base64.b64decode(fields[key]), np.int8) if is_bytes else fields[key]
                column[index, : len(values)] = values
    return records
