"""The summary and the report of `baseline`: one meter in full, or many with the worst first."""

from collections.abc import Mapping
from typing import Any

from polars import col

from heatprint.core.columns import FLOW, FUEL, METER, SITE
from heatprint.core.wording import Advice, Option, Text, counted
from heatprint.jobs.baseline.steps import IN_DETAIL, FleetBaselines, worst
from heatprint.meters.baseline.checks import CHECKS
from heatprint.meters.baseline.report import charts, one_meter
from heatprint.meters.baseline.report.conclusion import conclusion
from heatprint.meters.baseline.report.view import MeterView
from heatprint.meters.baseline.reporting import LARGE_DIFFERENCE
from heatprint.meters.normal_year import NORMAL
from heatprint.meters.screening.report import accounted
from heatprint.meters.training import OK
from heatprint.reports.display import MISSING, percent
from heatprint.reports.distributions import across_meters
from heatprint.reports.document import Block, Cell, Document, Findings, Section, Table, listed_findings

_ROWS_IN_SUMMARY, _ROWS_IN_REPORT, _UNFITTED_IN_REPORT = 10, 1000, 100
_FITTED = col("status") == OK
_ANNUAL = {NORMAL: "Typical year", "annual_kwh": "A year"}


def summary(found: FleetBaselines) -> Document:
    account = accounted(found.origin.screening, found.origin.display)
    if found.size == 1:
        return one_meter.summary(_only(found), found.findings, account)
    sections = [
        Section("Worst first", _ranking(found, _ROWS_IN_SUMMARY, {})),
        Section("By site and fuel", _sites(found, _ROWS_IN_SUMMARY)),
        account,
        listed_findings(found.findings),
    ]
    return Document(_title(found), _conclusion(found), sections)


def report(found: FleetBaselines) -> Document:
    subtitle = f"From {found.origin.credit}. Intervals are at {100 * found.confidence:g}%."
    account = accounted(found.origin.screening, found.origin.display, in_full=True)
    if found.size == 1:
        return one_meter.report(_only(found), found.findings, account, subtitle)
    ranks = {name: rank for rank, name in enumerate(worst(found.facts, IN_DETAIL)[METER], 1)}
    anchors = {name: f"meter-{rank}" for name, rank in ranks.items()}
    ratios = {
        "errors": ("Error on unseen readings", col("held_out_cv_rmse")),
        "excess": ("Use above the baseline", col("reporting_excess")),
    }
    sections = [
        Section("Worst first", _ranking(found, _ROWS_IN_REPORT, anchors)),
        across_meters(found.facts, ratios),
        Section("By site and fuel", _sites(found, _ROWS_IN_REPORT)),
        Section("Meters without a baseline", _unfitted(found)),
        account,
        listed_findings(found.findings, "Data quality and other findings"),
        *(
            Section(f"{rank}. {name}", _detail(_view(found, name)), anchors[name]).about(name)
            for name, rank in ranks.items()
        ),
    ]
    return Document(_title(found), _conclusion(found), sections, subtitle)


def _view(found: FleetBaselines, meter_id: str) -> MeterView:
    return MeterView.of(found.of_meter(meter_id), found.origin.display)


def _only(found: FleetBaselines) -> MeterView:
    return _view(found, found.facts.select(METER).collect().item())


def _title(found: FleetBaselines) -> str:
    return f"Energy baselines of {counted(found.size, 'meter')}"


def _tally(found: FleetBaselines) -> dict[str, Any]:
    figures = found.facts.select(
        fitted=_FITTED.sum(),
        compared=col("reporting_excess").count(),
        above=(col("departure") == "above").sum(),
        reliable=col("reliable").sum(),
        error=col("held_out_cv_rmse").median(),
        is_bills=col("is_bills").any(),
    )
    return figures.collect(engine="streaming").row(0, named=True)


def _conclusion(found: FleetBaselines) -> list[str]:
    tally, sentences = _tally(found), []
    if tally["compared"]:
        sentence = f"{tally['above']:,} of {counted(tally['compared'], 'meter')} used clearly more than expected."
        if tally["above"]:
            row = worst(found.facts.filter(departure="above"), 1, "reporting_excess", "recent_excess").row(
                0, named=True
            )
            sentence += f" Look at {row[METER]} first: {percent(row['reporting_excess'], sign='+')} over the reporting"
            sentence += f" period, and {percent(row['recent_excess'], sign='+')} lately."
        sentences.append(sentence)
    rough, unfitted = tally["fitted"] - tally["reliable"], found.size - tally["fitted"]
    sentence = f"{tally['reliable']:,} of {counted(found.size, 'meter')} have a baseline within the limit of error"
    sentence += f"; for {rough:,} it is only a rough guide" if rough else ""
    sentences.append(sentence + (f"; {unfitted:,} could not be fitted." if unfitted else "."))
    if tally["fitted"]:
        unseen = "bills" if tally["is_bills"] else "days"
        sentences.append(f"The median error on unseen {unseen} is {percent(tally['error'])}.")
    return sentences


def _ranking(found: FleetBaselines, most: int, anchors: Mapping[str, str]) -> list[Block]:
    tally, annual = _tally(found), _annual(found)
    if not tally["fitted"]:
        return []
    compared, verdicts = tally["compared"] > 0, ("departure", "reliable", "sufficient_data")

    def line(row: dict[str, Any]) -> list[str | Cell]:
        shown, excess = found.origin.display.for_meter(row[METER], row[FUEL]), row["excess_kwh"]
        return [
            Cell(row[METER], link=f"#{anchors[row[METER]]}" if row[METER] in anchors else None),
            *([Cell(shown.energy(excess), excess), _ratio(row["reporting_excess"], "+")] if compared else []),
            Cell(shown.energy(row[annual]), row[annual]),
            *(_ratio(row[name]) for name in ("heating_share", "cooling_share", "held_out_cv_rmse")),
            _verdict(row),
        ]

    rows = worst(found.facts, most, FUEL, annual, "reporting_excess", "heating_share", "cooling_share", *verdicts)
    header = ["Meter", *["Excess", "Of expected"] * compared, _ANNUAL[annual], "Heating", "Cooling", "Unseen error"]
    order = "energy above the baseline in the reporting period" if compared else "error on unseen data"
    note = Text(f"By {order}. ", *_first_of(rows.height, tally["fitted"], "out"))
    return [note, Table([*header, "Verdict"], list(map(line, rows.to_dicts())), sortable=True)]


def _first_of(shown: int, count: int, option: str) -> list[Text]:
    rest = Advice(Option(option), " writes them all.")
    return [Text(f"These are the first {shown:,} of {count:,}.", rest)] if count > shown else []


def _annual(found: FleetBaselines) -> str:
    return NORMAL if found.has_normal_year else "annual_kwh"


def _ratio(value: float | None, sign: str = "") -> Cell:
    return Cell(percent(value, sign=sign), value)


def _verdict(row: Mapping[str, Any]) -> str:
    words = [f"{row['departure']} baseline"] if row["departure"] else []
    if not words and abs(row["reporting_excess"] or 0) > LARGE_DIFFERENCE:
        words = [f"perhaps {'above' if row['reporting_excess'] > 0 else 'below'} baseline"]
    words += [] if row["reliable"] else ["rough fit"]
    words += [] if row["sufficient_data"] else ["short of data"]
    return ", ".join(words) or "fine"


def _sites(found: FleetBaselines, most: int) -> list[Block]:
    if not found.facts.select(col(SITE).count() + col(FUEL).count()).collect(engine="streaming").item():
        return []
    sites, annual = found.sites().collect(), _annual(found)

    def line(row: dict[str, Any]) -> list[str | Cell]:
        shown = found.origin.display.for_meter(None, row[FUEL])
        return [
            row[SITE] or MISSING,
            " ".join(filter(None, (row[FUEL], row[FLOW]))) or MISSING,
            Cell(f"{row['fitted']:,} of {row['meters']:,}", row["meters"]),
            *(Cell(shown.energy(row[name]), row[name]) for name in (annual, "heating_kwh", "cooling_kwh")),
            Cell(shown.intensity(row["annual_kwh_m2"]), row["annual_kwh_m2"]),
        ]

    header = ("Site", "Fuel", "Meters fitted", _ANNUAL[annual], "Heating", "Cooling", "Per floor area")
    table = Table(header, list(map(line, sites.head(most).to_dicts())), sortable=True)
    return [table, *_first_of(most, sites.height, "sites")]


def _unfitted(found: FleetBaselines) -> list[Block]:
    facts = found.facts.filter(~_FITTED).sort(METER).head(_UNFITTED_IN_REPORT).collect(engine="streaming")
    rows = [(each[METER][0], Text(CHECKS.of_meter(each)[0].text)) for each in facts.iter_slices(1)]
    note = _first_of(len(rows), found.size - _tally(found)["fitted"], "out")
    return [Table(("Meter", "Reason"), rows), *note] if rows else []


def _detail(meter: MeterView) -> list[Block]:
    signature = [charts.signature(meter)] if meter.terms.weather else []
    return [
        Text.joined(" ", conclusion(meter)),
        charts.over_time(meter),
        *signature,
        Findings(meter.fitted.own_findings()),
    ]
