"""The options that a store was made with. A history means something only under one set of them."""

import datetime as dt
import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, get_args

from heatprint.core.drivers import Driver
from heatprint.core.errors import bad_option
from heatprint.core.models import ModelName
from heatprint.core.periods import Period
from heatprint.core.regressors import Regressor
from heatprint.core.wording import Option
from heatprint.meters.assembly import Terms
from heatprint.meters.watch.plan import Plan
from heatprint.store.history import History

DRIVER_KINDS, DUE = "driver_kinds", "due"


def settings_of(plan: Plan, terms: Terms, holidays: str | None, timezone: str | None) -> dict[str, Any]:
    """By the name of the option, as JSON holds them."""
    given = vars(plan) | {
        "model": plan.model if isinstance(plan.model, str) else _described(plan.model),
        "train": plan.train,
        "weather": terms.weather,
        "driver": [driver.name for driver in terms.drivers],
        "holidays": holidays and holidays.upper(),
        "calendar": terms.kinds_of_day,
        "timezone": timezone,
        "resolution": ["hourly", *terms.by_hour] if terms.by_hour else ["daily"],
    }
    return dict(json.loads(json.dumps(given, default=str)))


def refuse_if_changed(stored: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    stored = stored and {"resolution": ["daily"], **stored}  # Version 1 does not say.
    for name, value in given.items():
        if stored.get(name, value) != value:
            before, now = (_in_words(each) for each in (stored[name], value))
            raise bad_option(
                name,
                f"the store was made with {before}, and this run has {now}. Leave it out or give the same, or add ",
                Option("rebuild", True),
                " to work its history out again with these.",
            )


def _described(regressor: Regressor) -> str:
    """Its class and settings, as scikit-learn prints them."""
    return " ".join(repr(regressor).split())


def _in_words(value: Any) -> str:
    if value is True:
        return "some"
    return (", ".join(value) if isinstance(value, list) else str(value or "")) or "none"


def plan_in(stored: Mapping[str, Any]) -> Plan | None:
    """None for a store that watches with a regressor of the user's own, which only they can supply."""
    if stored["model"] not in get_args(ModelName):
        return None
    dates: dict[str, Any] = {
        "train": Period.parse(stored["train"], "train"),
        "start": dt.date.fromisoformat(stored["start"]),
    }
    return Plan(**{field.name: stored[field.name] for field in fields(Plan)} | dates)


def terms_in(stored: Mapping[str, Any]) -> Terms:
    drivers = tuple(map(Driver.parse, stored.get(DRIVER_KINDS) or stored["driver"]))
    return Terms(stored["weather"], drivers, tuple(stored["calendar"]), tuple(stored.get("resolution", ())[1:]))


def keep_due_day(store: History, day: int, *, is_stated: bool) -> None:
    """The day number up to which readings were due at the last walk, and whether the user gave it."""
    if store.settings().get(DUE) != [day, is_stated]:
        store.set_settings({DUE: [day, is_stated]})
