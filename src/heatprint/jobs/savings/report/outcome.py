"""What was saved: in words, in total, by month and by meter."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import polars as pl
from polars import col

from heatprint.core.columns import ENERGY, FLOW, FUEL, METER
from heatprint.core.wording import Advice, Option, Text, counted, listed
from heatprint.jobs.savings.report import charts
from heatprint.jobs.savings.report.view import SavingsView, fuel_name, interval
from heatprint.jobs.savings.steps.balance import FLOWS
from heatprint.jobs.savings.steps.by_hour import PEAK_SAVINGS, PEAK_SHARE
from heatprint.jobs.savings.steps.estimates import COST, EMISSIONS, NORMALISED, SAVINGS
from heatprint.jobs.savings.steps.ledger import ADJUSTMENT, DAYS, MODELLED, MONTH, PREDICTED
from heatprint.jobs.savings.steps.zeros import ZERO_DAYS, ZERO_KWH
from heatprint.reports.display import MISSING, day, number, percent
from heatprint.reports.document import Block, Cell, Chart, Facts, Section, Table
from heatprint.reports.load_shapes import by_hour, power

_MUCH_UNSEEN = 0.1  # Of the counted days. Our choice.
MOST_METERS = 500  # In a report's table.


def conclusion(view: SavingsView) -> list[str | Text]:
    if not view.has_saving:
        return ["No saving could be worked out.", Text(view.result.findings[0].text)]
    row, energy, period = view.row, view.display.energy, view.result.reporting
    subject = "the " + counted(row["meters"], "meter") if view.is_portfolio else "it"
    share = "" if row["savings_fraction"] is None else f" ({percent(abs(row['savings_fraction']), 1)})"
    measured = (
        f"From {day(period.first)} to {day(period.last)} {subject} used {energy(abs(row[SAVINGS]))}{share} "
        f"{'less' if row[SAVINGS] >= 0 else 'more'} than the baseline."
    )
    bounds = f"the {view.level} interval of the saving is {interval(row, SAVINGS, energy)}"
    if not row["differs_from_zero"]:
        sentences: list[str | Text] = [
            "The saving cannot be told from zero.",
            f"{measured} Buildings drift by that much unaided: {bounds}.",
        ]
    else:
        verdict = "The saving is clear of zero" if row[SAVINGS] > 0 else "Use rose, and nothing was saved"
        sentences = [measured, f"{verdict}: {bounds}."]
    sentences += [*_other_level(view), *_by_fuel(view), *_worth(view)]
    if view.is_portfolio:
        clear = view.result.facts.select((col("savings_lower") > 0).sum()).collect(engine="streaming").item()
        sentences.append(f"Taken alone, {clear:,} of {counted(view.result.size, 'meter')} clearly saved.")
    return [*_lacking(view), *sentences]


def _lacking(view: SavingsView) -> Iterator[str]:
    """What the total leaves out, which comes before it."""
    doubtful = view.result.facts.select(col(ZERO_DAYS, ZERO_KWH).sum(), meters=col(ZERO_DAYS).count())
    days, at_stake, meters = doubtful.collect(engine="streaming").row(0)
    if view.row["meters_lacking"]:
        ids = view.result.facts.filter(col(SAVINGS).is_null()).select(METER).sort(METER).collect()[METER].to_list()
        yield f"The total lacks {counted(len(ids), 'meter')} without a saving: {listed(ids, 3)}. The findings say why."
    unseen = view.result.facts.select(col("unseen_days").sum()).collect(engine="streaming").item()
    if unseen > _MUCH_UNSEEN * view.row[DAYS]:
        yield f"The baseline is a guess on {counted(unseen, 'day')}, as its short period had no such weather."
    if (unshared := view.result.request.baseline.uncounted) is not None:
        some = counted(unshared[METER].n_unique(), "meter")
        yield f"Days that another meter of the site lacks are not counted, on {some}."
    if meters:
        yield (
            f"The total lacks {counted(days, 'day')} on which {counted(meters, 'meter')} read zero. If nothing was "
            f"used then, the saving is {view.display.energy(abs(at_stake))} {'higher' if at_stake > 0 else 'lower'}."
        )


def _other_level(view: SavingsView) -> Iterator[str]:
    if levels := view.levels:
        mean, latest = map(view.display.energy, levels)
        yield (
            f"Use changed during the baseline period. The saving is {mean} against that period as a whole, and "
            f"{latest} against the level at its end."
        )


def _by_fuel(view: SavingsView) -> Iterator[str]:
    if view.result.fuels.height > 1:
        changes = (
            f"{fuel_name(fuel)} {_moved(saved)} {view.display.for_meter(None, fuel).energy(abs(saved))}"
            for fuel, saved in view.result.fuels.select(FUEL, SAVINGS).rows()
        )
        yield f"By fuel, {' and '.join(changes)}."


def _worth(view: SavingsView) -> Iterator[str]:
    cost, emissions = view.row[COST], view.row[EMISSIONS]
    parts = [] if cost is None else [f"cost {_moved(cost)} {view.money(abs(cost))}"]
    if emissions is not None:
        parts.append(f"emissions {_moved(emissions)} {_kilograms(abs(emissions))}")
    if parts:
        yield f"Against the baseline, {' and '.join(parts)}."


def _moved(saved: float) -> str:
    return "fell by" if saved >= 0 else "rose by"


def _kilograms(kg: float) -> str:
    return f"{number(kg)} kg CO₂e"


def totals(view: SavingsView) -> Section:
    row, energy = view.row, view.display.energy
    correction = row[PREDICTED] - row[MODELLED] - row[ADJUSTMENT]
    steps = [
        *([("Baseline model", row[MODELLED])] if view.result.adjustments or view.result.compared_with else []),
        *([("Non-routine adjustments", row[ADJUSTMENT])] if view.result.adjustments else []),
        *([("Change of the comparison meters", correction)] if view.result.compared_with else []),
        ("Expected without the measure", row[PREDICTED]),
        ("Measured", row[ENERGY]),
    ]
    estimates: list[tuple[str, str, Callable[[float], str]]] = [
        ("Avoided energy", SAVINGS, energy),
        ("Avoided cost", COST, view.money),
        ("Avoided emissions", EMISSIONS, _kilograms),
        ("Normalised savings, in a typical year", NORMALISED, energy),
    ]
    rows = [(label, Cell(energy(kwh), kwh), "") for label, kwh in steps] + [
        (label, Cell(show(row[name]), row[name]), interval(row, name, show))
        for label, name, show in estimates
        if row.get(name) is not None
    ]
    guideline = []
    if row.get("guideline_14_lower") is not None:
        text = f"{interval(row, 'guideline_14', energy)}. It ignores drift, and so is often too narrow."
        guideline = [Facts([("By ASHRAE Guideline 14", text)])]
    return Section("Savings", [Table(("", "Total", f"{view.level} interval"), rows), *guideline])


def months(view: SavingsView) -> Section:
    header, cells = _columns(view)
    rows: list[list[str | Cell]] = [[f"{row[MONTH]:%b %Y}", *cells(row)] for row in view.months.iter_rows(named=True)]
    return Section("By month", [charts.cumulative(view), charts.monthly(view), Table(["Month", *header], rows)])


def fuels(view: SavingsView) -> Section:
    if view.result.fuels.height == 1:
        return Section("By fuel", [])
    header, cells = _columns(view)
    rows = [[fuel_name(row[FUEL]).capitalize(), *cells(row)] for row in view.result.fuels.iter_rows(named=True)]
    return Section("By fuel", [Table(["Fuel", *header], [*rows, ["All", *cells(view.row)]])])


def balance(view: SavingsView) -> Section:
    """Of the sites that generate, together."""
    sums = view.result.parts.scan("balance").group_by(FLOW).agg(col(PREDICTED, ENERGY).sum(), sites=pl.len()).collect()
    by_flow, show = sums.rows_by_key(FLOW, unique=True), _plain(view)
    rows: list[list[str | Cell]] = [
        [
            name.capitalize(),
            *(Cell(show(kwh), kwh) for kwh in by_flow[flow][:2]),
            Cell(f"{by_flow[flow][2]:,}", by_flow[flow][2]),
        ]
        for flow, name in FLOWS.items()
        if flow in by_flow
    ]
    header = ["Energy", f"Expected ({view.display.energy_unit.symbol})", "Measured", "Sites"]
    note = "The saving is in energy bought less energy exported, so what a site generates counts once."
    return Section("Energy balance", [Table(header, rows), note] if rows else [])


def meters(view: SavingsView, most: int, *, least_first: bool = False) -> Section:
    """The meters that saved most. With `least_first`, those that saved least, where the first list leaves some out."""
    title, count = "Least saved" if least_first else "By meter", view.result.total["meters"][0]
    if not view.is_portfolio or (least_first and count <= MOST_METERS):
        return Section(title, [])
    header, cells = _columns(view)
    ranked = view.result.facts.drop_nulls(SAVINGS).sort(SAVINGS, METER, descending=[not least_first, False])
    table = ranked.head(most).collect(engine="streaming")
    extras = {"Guideline 14's": "guideline_14"}
    if table[NORMALISED].is_not_null().any():
        extras["Normalised"] = NORMALISED
    show = _plain(view)
    rows = [
        [
            row[METER],
            *cells(row),
            *(MISSING if row[f"{name}_lower"] is None else interval(row, name, show) for name in extras.values()),
        ]
        for row in table.iter_rows(named=True)
    ]
    rest = [Text(f"These are {most:,} of {count:,}.", Advice(Option("out"), " writes them all."))] * (count > most)
    return Section(title, [Table(["Meter", *header, *extras], rows, sortable=True), *rest])


def time_of_day(view: SavingsView) -> Section:
    """What an hourly saving adds."""
    blocks: list[Block] = []
    if view.row.get(PEAK_SAVINGS) is not None:
        saved = power(view.display, view.row[PEAK_SAVINGS])
        saved += f", over the {PEAK_SHARE:.0%} of hours with the highest baseline"
        blocks.append(Facts([("Saved at the peak", saved)]))
    if (hours := view.result.hours()) is not None:
        rows = hours.group_by("day_type", "hour").agg(col(SAVINGS).sum()).sort("day_type", "hour").collect()
        if rows.height:
            spec = by_hour(rows, "day_type", {SAVINGS: []}, view.display, "Mean saving")
            blocks.append(Chart(spec, "The mean saving in each hour. Only the total has an interval.", "hours"))
    return Section("When the saving falls", blocks)


def _plain(view: SavingsView) -> Callable[[float], str]:
    return lambda kwh: number(view.display.energy_unit.from_canonical(kwh))


def _columns(view: SavingsView) -> tuple[list[str], Callable[[Mapping[str, Any]], list[str | Cell]]]:
    """The titles that months and meters share, and the way to a row's cells."""
    show, unit = _plain(view), view.display.energy_unit.symbol
    cost = f"Cost saved ({currency})" if (currency := view.result.request.project.currency) else "Cost saved"
    valued = {title: name for title, name in ((cost, COST), ("kg CO₂e", EMISSIONS)) if view.row[name] is not None}

    def cells(row: Mapping[str, Any]) -> list[str | Cell]:
        return [
            Cell(f"{row[DAYS]:,}", row[DAYS]),
            *(Cell(show(row[name]), row[name]) for name in (PREDICTED, ENERGY, SAVINGS)),
            Cell(percent(row["savings_fraction"], 1), row["savings_fraction"] or 0.0),
            interval(row, SAVINGS, show),
            *(Cell(number(row[name]), row[name]) for name in valued.values()),
        ]

    days = "Meter-days" if view.is_portfolio else "Days"
    return [days, f"Expected ({unit})", "Measured", "Saved", "Share", f"{view.level} interval", *valued], cells
