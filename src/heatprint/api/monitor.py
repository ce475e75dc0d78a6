"""`heatprint monitor`: whether something has gone wrong, and since when."""

from dataclasses import replace
from typing import TYPE_CHECKING, get_args

from heatprint.api.options import (
    DateOrder,
    File,
    Names,
    Pairs,
    Source,
    Sources,
    as_date,
    as_names,
    as_path,
    check_choice,
    is_hourly,
    paths_in,
    per_kwh,
    read_options,
    with_shared_help,
)
from heatprint.api.outputs import write_outputs
from heatprint.core.drivers import Driver
from heatprint.core.errors import InputError
from heatprint.core.models import Model, Resolution
from heatprint.core.monitoring import AlarmRule, Window
from heatprint.core.periods import Period
from heatprint.present.display import Units
from heatprint.present.files import PAGE_SUFFIXES, STORE_SUFFIXES, TABLE_SUFFIXES, check_outputs

if TYPE_CHECKING:
    from heatprint.present.monitor import Monitoring
    from heatprint.present.monitor.backtest import Backtest


@with_shared_help
def monitor(
    readings: Sources,
    *,
    train: str,
    store: File | None = None,
    weather: Sources | None = None,
    location: str | None = None,
    model: Model = "auto",
    resolution: Resolution | None = None,
    window: Window = "guarded",
    train_days: int | None = None,
    test_days: int | None = None,
    step_days: int | None = None,
    start: str | None = None,
    rule: AlarmRule = "cusum",
    sensitivity: float = 1.0,
    price: float | str | None = None,
    today: str | None = None,
    fail_on_alert: bool = False,
    rebuild: bool = False,
    backtest: bool = False,
    holidays: str | None = None,
    calendar: Source | None = None,
    driver: Names = (),
    drivers: Source | None = None,
    meters: Source | None = None,
    area: float | str | None = None,
    column: Pairs = (),
    unit: Pairs = (),
    timezone: str | None = None,
    date_order: DateOrder | None = None,
    heat_content: str | None = None,
    report: File | None = None,
    out: File | None = None,
    units: Units | None = None,
) -> "Monitoring | Backtest":
    """Keep watch on meters: go on learning, and alert when use departs from the baseline.

    Run it again whenever there are new readings. For example:

        heatprint monitor meter.csv --weather weather.csv --train 2023-01-01..2023-12-31 --store history.db

    Parameters
    ----------
    readings
        Meter readings, bills, or files of each. After the first run, only the new ones are needed.
    train
        The period that the first model learns from, as 2023-01-01..2023-12-31. Watching starts after it.
    store
        The history (.db), which is made if need be. Without it, nothing is kept.
    model
        auto is the most accurate. changepoint picks the best of a constant and the forms 2p to 5p at each retraining.
        towt and the families of compare are slower.
    window
        How models are retrained. guarded does not learn a fault as normal; the others are the signature paper's.
    train_days
        The length of a sliding window, by default that of --train. A guarded one has two years.
    test_days
        The days after its training on which a new model is tested: 14 if guarded, else 7.
    step_days
        The days between retrainings: 28 if guarded, else 14.
    start
        The first day to watch. In a backtest, the days between training and it are the first test.
    rule
        cusum is a sequential test. cvrmse is the paper's: a week whose CV(RMSE) is above 30%.
    sensitivity
        From 0.25 to 4. Above 1, alerts come sooner and for less, and there are more of them.
    today
        The day up to which readings are due, for gaps. Without it, that of the latest reading of any meter.
    fail_on_alert
        Exit with status 3 if this run raised an alert.
    rebuild
        Work the stored history out again with these options. Readings and notes are kept.
    backtest
        Compare the static, augmented and sliding windows on these readings, instead of watching.
    area
        The floor area in m², or with a unit, for a backtest's 2p coefficients per area.
    out
        Write a row for each alert, or each model of a backtest (.csv, .parquet or .xlsx).
    """
    choices = ("--model", model, Model), ("--window", window, Window), ("--rule", rule, AlarmRule)
    for option, value, kind in choices:
        check_choice(option, value, get_args(kind))
    hourly = is_hourly(resolution, model)
    check_choice("--units", units, (None, *get_args(Units)))
    if backtest and (rebuild or fail_on_alert):
        raise InputError("--backtest raises no alert and leaves the store alone. Drop --rebuild and --fail-on-alert.")
    period, first_day, last_day = Period.parse(train, "--train"), as_date(start, "--start"), as_date(today, "--today")
    page, table, database = as_path(report), as_path(out), as_path(store)
    check_outputs(
        {"--out": (table, TABLE_SUFFIXES), "--report": (page, PAGE_SUFFIXES), "--store": (database, STORE_SUFFIXES)},
        paths_in(readings, weather, calendar, drivers, meters),
    )

    from heatprint.api.meter_inputs import read_meter_inputs
    from heatprint.meters.monitor.plan import Plan

    lengths = train_days, test_days, step_days
    plan = Plan.of(period, first_day, model, window, lengths, rule, sensitivity, for_backtest=backtest)
    tariff = per_kwh(price, "--price")
    inputs = read_meter_inputs(
        readings,
        read_options(column, unit, timezone, date_order, heat_content),
        tuple(map(Driver.parse, as_names(driver))),
        weather=weather,
        location=location,
        normal_weather=None,
        meters=meters,
        calendar=calendar,
        driver_table=drivers,
        holidays=holidays,
        area=area,
        units=units,
        hourly=hourly,
        mixed=True,
    )
    sources = [inputs.data] if inputs.bills is None else [replace(inputs.data, readings=inputs.bills), inputs.data]
    if backtest:
        from heatprint.meters.monitor.backtest import compare_schemes
        from heatprint.present.monitor.backtest import Backtest

        compared = Backtest(**vars(compare_schemes(sources, plan, inputs.findings)), display=inputs.display)
        write_outputs(compared, page, (compared.table, table))
        return compared

    from heatprint.meters.monitor.job import Request, run
    from heatprint.meters.monitor.record import Record
    from heatprint.present.monitor import Monitoring
    from heatprint.store.history import open_history

    # Files are written before the store is, so that a run which fails to deliver its alerts raises them again.
    with open_history(database, write=True, create=True) as history:
        outcome = run(sources, Request(plan, tariff, last_day, rebuild), history, inputs.findings)
        result = Monitoring(
            **vars(Record.of(history)), **vars(outcome), display=inputs.display, fail_on_alert=fail_on_alert
        )
        write_outputs(result, page, (result.table, table))
    return result
