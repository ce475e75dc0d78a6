"""The findings that a watched meter can have."""

from polars import col

from heatprint.core.wording import Option, Text
from heatprint.meters.assembly import LONGEST_HISTORY_YEARS
from heatprint.meters.checks import Check, Checks
from heatprint.models.layout import FEWEST_BILLS, FEWEST_DAYS

_OF_READINGS = (
    ("too_long", f"the dates span over {LONGEST_HISTORY_YEARS} years, so none was taken. Look for a mistyped one."),
    ("conflicts", "some readings were set aside for giving different values for the same time."),
    ("overlaps", "some bills were set aside for overlapping another."),
)
_MISDATED = Text(
    " left out, as the dates look mistyped and the store has other readings for them. Give the right dates. If these "
    "are right, first take out the stored ones with history's ",
    Option("remove", blank="PERIOD"),
    ".",
)
READING_COUNTS = [name for name, _ in _OF_READINGS]
CHECKS = Checks(
    Check(
        "no_model",
        "error",
        ~col("has_model"),
        f"there is no model yet, so only gaps are watched for. Training takes {FEWEST_DAYS} days or {FEWEST_BILLS} "
        "bills with their weather, and some use.",
    ),
    Check(
        "untested",
        "warning",
        col("has_model") & (col("untested") > 0),
        "some readings are not tested: they are negative, lack their weather or drivers, precede the first model, or "
        "lie in weather that a young model has not seen.",
    ),
    Check(
        "partial_days",
        "warning",
        col("partial_days") > 0,
        "some days were only partly measured. The store keeps each part until the rest comes.",
    ),
    Check(
        "parts_of_stored_days",
        "warning",
        col("parts_of_stored_days") > 0,
        "the files hold only part of some days that the store has whole, which stand. To correct one, give all of it.",
    ),
    Check(
        "misdated",
        "warning",
        col("misdated").is_not_null(),
        Text("some readings were", _MISDATED),
        lambda facts: Text(f"Some readings from {facts['misdated']} on were", _MISDATED),
    ),
    Check(
        "retired",
        "warning",
        col("is_retired") & (col("added") > 0),
        "there are new readings since the meter was retired. They are kept, and tested once that note is taken back.",
    ),
    Check("new_meters", "info", col("is_new"), "the meter is new to the store."),
    *(Check(name, "warning", col(name) > 0, sentence) for name, sentence in _OF_READINGS),
)
