"""`heatprint monitor`: whether something has gone wrong, and since when."""

import datetime as dt
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

from heatprint.core.errors import bad_option
from heatprint.core.models import Model, ModelName, Resolution
from heatprint.core.options import (
    Amounts,
    DateOrder,
    Day,
    File,
    Names,
    Pairs,
    Source,
    Sources,
    Store,
    When,
    as_date,
    as_names,
    as_store,
    check_choice,
)
from heatprint.core.wording import Option
from heatprint.jobs.options import check_model, is_hourly, read_options, with_shared_help
from heatprint.meters.watch.choices import AlarmRule, Window
from heatprint.reports.display import Units
from heatprint.reports.outputs import Outputs
lazy from heatprint.jobs.monitor.inputs import Recipients
lazy from heatprint.jobs.monitor.report.backtest import BacktestReport
lazy from heatprint.jobs.monitor.report.run import RunReport
lazy from heatprint.jobs.monitor.result import MonitorResult
lazy from heatprint.jobs.monitor.steps.backtest import backtest_batch, compare_schemes
lazy from heatprint.jobs.monitor.steps.watch_options import WatchOptions
lazy from heatprint.meters.history.record import Record
lazy from heatprint.meters.history.runs import known_of
lazy from heatprint.meters.history.triage import Floor
lazy from heatprint.meters.inputs import MeterSources
lazy from heatprint.meters.prices import Rates
lazy from heatprint.meters.run import MeterRun
lazy from heatprint.meters.watch import watching
lazy from heatprint.meters.watch.plan import Plan
lazy from heatprint.meters.watch.request import Request
lazy from heatprint.readers.known import Known
lazy from heatprint.runner.run import Run, Running
lazy from heatprint.store.history import open_history


@with_shared_help
def monitor(
    readings: Sources,
    *,
    train: When | None = None,
    store: Store | None = None,
    weather: Sources | None = None,
    location: str | None = None,
    model: Model | None = None,
    resolution: Resolution | None = None,
    window: Window | None = None,
    train_days: int | None = None,
    test_days: int | None = None,
    step_days: int | None = None,
    start: Day | None = None,
    rule: AlarmRule | None = None,
    sensitivity: float | None = None,
    price: Amounts | None = None,
    today: Day | None = None,
    floor: float | str | None = None,
    notify: bool = False,
    fail_on_alert: bool = False,
    rebuild: bool = False,
    backtest: bool = False,
    holidays: str | None = None,
    calendar: Source | None = None,
    driver: Names = (),
    drivers: Source | None = None,
    meters: Source | None = None,
    area: float | str | None = None,
    keep: Names = (),
    column: Pairs = (),
    unit: Pairs = (),
    timezone: str | None = None,
    date_order: DateOrder | None = None,
    heat_content: Pairs = (),
    report: File | None = None,
    out: File | None = None,
    set_aside: File | None = None,
    units: Units | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = False,
) -> "MonitorResult":
    """Keep watch on meters: go on learning, and alert when use departs from the baseline.

    Run it again whenever there are new readings: the store has the options. For example:

        heatprint monitor meter.csv --weather weather.csv --train 2023-01-01..2023-12-31 --store history.db

    Parameters
    ----------
    readings
        Meter readings, bills, or files of each. After the first run, only the new ones are needed.
    train
        The period that the first model learns from, as 2023 or 2023-01-01..2023-12-31. Watching starts after it.
        Only a store's first run needs it.
    store
        The history: a .db file, which is made if need be, or a postgresql:// address. Without it, nothing is kept.
    model
        auto, the default, is the most accurate. changepoint picks the best of a constant and the forms 2p to 5p at each
        retraining. towt and the families of compare are slower.
    window
        How models are retrained. guarded, the default, does not learn a fault as normal; the others are from Bezyan
        and Zmeureanu (2020).
    train_days
        The length of a sliding window, by default that of `train`. A guarded one has two years.
    test_days
        The days after its training on which a new model is tested: 14 if guarded, else 7.
    step_days
        The days between retrainings: 28 if guarded, else 14.
    start
        The first day to watch. In a backtest, the days between training and it are the first test.
    rule
        cusum, the default, is a sequential test. cvrmse is Bezyan and Zmeureanu's: a week whose CV(RMSE) is above 30%.
    sensitivity
        From 0.25 to 4, and 1 by default. Above 1, alerts come sooner and for less, and there are more of them.
    price
        [FUEL=]AMOUNT[/UNIT], as in 0.28 or gas=1.10/therm. A `meters` table can give each its own.
    today
        The day up to which readings are due, for gaps. Without it, that of the latest reading of any meter.
    floor
        Fold away alerts of under so much a week: money, as in 20, or energy, as in 100kWh. The store remembers it.
    notify
        Send a digest of new alerts to the Apprise addresses in the environment variable HEATPRINT_NOTIFY.
    fail_on_alert
        Exit with status 3 if this run raised an alert.
    rebuild
        Work the stored history out again with these options. Readings and notes are kept. With `train`, options
        that are left out go back to their defaults.
    backtest
        Compare the static, augmented and sliding windows on these readings, instead of watching.
    area
        The floor area in m², or with a unit, for a backtest's 2p coefficients per area.
    out
        Write a row for each alert, or each model of a backtest (.csv, .parquet or .xlsx).
    """
    if model is not None:
        check_model(model, ModelName)
    check_choice("window", window, (None, *get_args(Window)))
    check_choice("rule", rule, (None, *get_args(AlarmRule)))
    if backtest and (rebuild or fail_on_alert):
        idle = Option("rebuild" if rebuild else "fail_on_alert")
        raise bad_option("backtest", "it keeps nothing and raises no alert. Leave out ", idle, ".")
    given = WatchOptions(
        *(train, start, model, resolution, window, train_days, test_days, step_days, rule, sensitivity),
        *(holidays, timezone, location, as_names(driver), as_names(keep)),
    )
    sources = MeterSources(
        readings=readings,
        options=read_options(column, unit, timezone, date_order, heat_content),
        weather=weather,
        location=location,
        meters=meters,
        calendar=calendar,
        driver_table=drivers,
        area=area,
        units=units,
        bills="together",
    )
    database, least = as_store(store), None if floor is None else Floor.parse(floor)
    if notify and (backtest or database is None):
        raise bad_option("notify", "it needs a watch with a ", Option("store"), ", which knows what has been told.")
    recipients = Recipients.from_environment() if notify else None
    tariff, due = Rates.parse(price, "price"), as_date(today, "today")
    if due and (due - dt.date.today()).days > 1:  # The meters may be in a later time zone.
        raise bad_option("today", f"{due} has not come yet, so no readings are due up to it. Check the year.")
    outputs = Outputs(
        sources.paths,
        out=out,
        set_aside=set_aside,
        report=report,
        store=database if isinstance(database, Path) else None,
    )

    with Run(Running(jobs, scheduler, resume, outputs.first)) as run, ExitStack() as stack:
        # Files are read in the light of the store, so no other run may write to it from here on. A new store's file
        # waits until they have been read.
        is_there = not backtest and database is not None and (isinstance(database, str) or database.exists())
        history = stack.enter_context(open_history(database, write=True, create=True)) if is_there else None
        inherited = history if train is None or not rebuild else None
        options = given.or_stored(inherited.settings() if inherited else {}, has_weather=weather is not None)
        schedule = options.plan(for_backtest=backtest)
        plan = MeterRun(_as_watched(sources, options, None if backtest or database is None else known_of(history)), run)
        if backtest:
            result = _backtest(plan, schedule)
        else:
            tables, known = watching.tables_in(inherited), watching.meters_in(history)
            request = Request(schedule, tariff, due, rebuild, options.changeable, tables, known)
            outlines = watching.outline(plan, request)
            origin = plan.origin(outlines)
            history = history or stack.enter_context(open_history(database, write=True, create=True))
            outcome = watching.watch(plan, outlines, origin, request, history)
            outcome = outcome if database else replace(outcome, run=None)
            if least:
                least.keep_in(history)
            result = MonitorResult._of_run(RunReport(Record.of(history), outcome, origin.display), fail_on_alert)
        # Files are written before the store is, so that a run which fails to deliver its alerts raises them again.
        outputs.write(result, out=result.table, set_aside=result.set_aside)
        stack.close()
        if recipients:
            recipients.tell(database, origin.display)
        run.keeps_all = False  # The result is whole in memory.
    return result


def _as_watched(sources: "MeterSources", options: "WatchOptions", known: "Known | None") -> "MeterSources":
    return replace(
        sources,
        options=replace(sources.options, timezone=options.timezone, known=known),
        location=options.location,
        drivers=options.drivers,
        holidays=options.holidays,
        keep=options.keep,
        hourly=is_hourly(options.resolution, options.model),
    )


def _backtest(plan: "MeterRun", schedule: "Plan") -> "MonitorResult":
    rounds = plan.map(partial(backtest_batch, schedule), schedule, stage="backtest")
    origin = plan.origin(rounds)
    found = compare_schemes(rounds, schedule, origin.findings)
    return MonitorResult(
        table=found.table,
        schemes=found.schemes,
        findings=found.findings,
        set_aside=origin.screening.table(),
        _shown=BacktestReport(found, origin.display, origin.screening),
    )
