"""What a client looks for: the project, its claim and payback, and the prices behind them."""

import polars as pl
from polars import col

from heatprint.core.columns import CARBON, FLOW, FUEL, LEAVING, METER, PRICE, with_interval
from heatprint.core.wording import counted
from heatprint.jobs.savings.report.view import SavingsView, fuel_name, interval
from heatprint.jobs.savings.steps.estimates import COST, SAVINGS
from heatprint.jobs.savings.steps.project import ANNUAL, CLAIMED, PAYBACK
from heatprint.reports.display import MISSING, percent
from heatprint.reports.document import Block, Facts, Section, Table

_MOST_PRICES = 20
_TOO_SHORT = "needs every month of the year, as savings follow the seasons"


def described(view: SavingsView) -> Section:
    project = view.result.request.project
    facts = {"Project": project.name, "Measure": project.measure, "Boundary": project.boundary}
    given = [(name, text) for name, text in facts.items() if text]
    return Section("The project", [Facts(given)] if given else [])


def claim_and_payback(view: SavingsView) -> Section:
    project, facts = view.result.request.project, list[tuple[str, str]]()
    if claim := project.claim:
        stated = (
            f"{percent(claim.amount, 1)} of use" if claim.is_share else view.display.energy(claim.amount, " a year")
        )
        facts += [("Claimed", stated), *_verified(view)]
    if project.investment is not None:
        facts += [("Cost of the measure", view.money(project.investment)), ("Simple payback", _payback(view))]
    return Section("Claim and payback", [Facts(facts)] if facts else [])


def _verified(view: SavingsView) -> list[tuple[str, str]]:
    row, energy = view.row, view.display.energy
    if row[CLAIMED] is None:
        return [("Verified so far", f"{energy(row[SAVINGS])}. A comparison with a year's claim {_TOO_SHORT}.")]
    _, lower, upper = (row[name] for name in with_interval(SAVINGS))
    claim = view.result.request.project.claim
    verified = energy(row[SAVINGS]) if claim and claim.is_share else energy(row[ANNUAL], " a year")
    place = "above" if row[CLAIMED] > upper else "below" if row[CLAIMED] < lower else "inside"
    return [
        ("Verified", f"{verified}, which is {percent(row['realisation'])} of the claim"),
        ("Claimed for the days counted", energy(row[CLAIMED])),
        ("Verdict", f"The claim lies {place} the {view.level} interval of {interval(row, SAVINGS, energy)}."),
    ]


def _payback(view: SavingsView) -> str:
    years, soonest, latest = (view.row[name] for name in with_interval(PAYBACK))
    if view.row[COST] is None:
        return "It needs a price for every meter."
    if view.row[COST] <= 0 or (years is None and view.row[ANNUAL] is not None):
        return "None, as no money was saved."
    if years is None:
        return f"It {_TOO_SHORT}. So far, {view.money(view.row[COST])} has come back."
    return (
        f"{years:.1f} years ({view.level} interval: {soonest:.1f} to {'never' if latest is None else f'{latest:.1f}'})"
    )


def factors(view: SavingsView) -> Section:
    """Each distinct price and emission factor, in its meters' own unit."""
    exports = pl.when(col(FLOW).is_in(LEAVING)).then(FLOW)
    groups = (
        view.result.facts.drop_nulls(SAVINGS).group_by(FUEL, exports, PRICE, CARBON).agg(col(METER).min(), pl.len())
    )
    found = groups.sort(-col("len").cast(pl.Int64), METER).collect(engine="streaming")
    if found[PRICE].is_null().all() and found[CARBON].is_null().all():
        return Section("Prices and factors", [])
    rows = []
    for fuel, flow, price, carbon, meter, count in found.head(_MOST_PRICES).rows():
        unit = view.result.origin.display.for_meter(meter, fuel).energy_unit
        per = f" per {unit.symbol.removesuffix('s')}"
        name = flow or (fuel_name(fuel) if fuel or view.result.fuels.height > 1 else "energy used")
        rows.append(
            [
                name.capitalize() + f" ({counted(count, 'meter')})" * view.is_portfolio,
                MISSING if price is None else view.money(price * unit.size, per),
                MISSING if carbon is None else f"{carbon * unit.size:.4g} kg CO₂e{per}",
            ]
        )
    blocks: list[Block] = [Table(("", "Price", "Emissions"), rows)]
    if found.height > _MOST_PRICES:
        blocks.append(f"The table of meters has the other {found.height - _MOST_PRICES:,}.")
    if not (view.result.request.project.currency or found[PRICE].is_null().all()):
        blocks.append("No currency was named: money is in that of these prices.")
    if found[PRICE].is_not_null().any() and found[PRICE].has_nulls():
        blocks.append("There is no total cost, as some meters have no price.")
    return Section("Prices and factors", blocks)
