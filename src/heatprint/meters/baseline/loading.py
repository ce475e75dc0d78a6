"""Saved models in place of fitting any."""

from dataclasses import replace
from pathlib import Path

from heatprint.core.columns import END
from heatprint.core.errors import bad_option
from heatprint.core.periods import Period
from heatprint.core.wording import Option
from heatprint.meters.baseline.fitting import Request
from heatprint.meters.baseline.saved import load
from heatprint.meters.inputs import MeterSources


def with_saved_models(
    path: Path, request: Request, sources: MeterSources, *, has_resolution: bool
) -> tuple[Request, MeterSources]:
    """The request for the models of a file, and the sources read as they need. No option may contradict them."""
    saved = load(path)
    hourly = bool(saved.terms.by_hour)
    differs = {
        "train": request.train not in (Period(), saved.train),
        "model": request.model not in ("auto", saved.models.name),
        "outliers": request.trim and not saved.trimmed,
        "resolution": has_resolution and sources.hourly != hourly,
        "holidays": sources.holidays not in (None, saved.holidays),
        "driver": sources.drivers not in ((), saved.terms.drivers),
    }
    if option := next((name for name, is_other in differs.items() if is_other), None):
        raise bad_option(
            "load", "the models were fitted with another ", Option(option), ". Leave that out, or fit again."
        )
    if request.for_savings and not saved.for_savings:
        why = "this model need not reproduce its training period, as a baseline for savings must. Save one with "
        raise bad_option(
            Option("load", str(path)), why, Option("save"), " here, or with the baseline command's option for savings."
        )
    period, calendar = request.reporting, saved.calendar if request.for_savings and sources.calendar is None else None
    if period and calendar is not None and (calendar[END] <= period.first).all():
        why = "its calendar ends before the reporting period, whose closures would count as savings. Give "
        raise bad_option(
            Option("load", str(path)), why, Option("calendar", blank="FILE"), " again.", code="missing_input"
        )
    return replace(request, saved=saved), replace(sources, drivers=saved.terms.drivers, hourly=hourly)
