"""A meter's hourly or family model as part of a saved baseline."""

from typing import Any

import numpy as np

from heatprint.core.models import SIGNATURES, Model
from heatprint.models.baselines import OwnModel
from heatprint.models.hourly.shape import Shape
from heatprint.models.hourly.towt import Towt


def as_record(model: Any) -> dict[str, Any]:
    if isinstance(model, Shape | Towt):
        return {name: np.asarray(value).tolist() for name, value in vars(model).items()}
    from heatprint.store.estimator_file import SavedEstimator

    return {"seasons": model.seasons, "estimator": SavedEstimator.of(model.estimator).model_dump()}


def from_record(name: Model, record: dict[str, Any]) -> OwnModel:
    if name in SIGNATURES or name == "towt":
        arrays: dict[str, Any] = {field: np.array(value, np.float64) for field, value in record.items()}
        return Towt(**arrays) if name == "towt" else Shape(**arrays)
    from heatprint.models.families.meter_rows import Learner
    from heatprint.store.estimator_file import SavedEstimator

    return Learner(SavedEstimator.model_validate(record["estimator"]).restore(), bool(record["seasons"]))
