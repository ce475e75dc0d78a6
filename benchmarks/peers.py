# /// script
# requires-python = "==3.11.*"
# dependencies = ["opendsm==1.2.7", "multimethod==1.12", "better-lbnl-os==0.1.1", "pyarrow"]
# ///
"""Time one peer on the meters of a Parquet file, in an environment of its own, and print JSON.

    uv run --script benchmarks/peers.py opendsm|opendsm-hourly|better FILE

`first` is the wall time from this script's start to the end of its first fit, imports included. `each` is the mean CPU
time of the fits after that. OpenDSM 1.2.7 needs the pin of multimethod to import.
"""

import json
import logging
import sys
import time

started = time.perf_counter()


def fit_opendsm(days):
    from opendsm.eemeter import DailyBaselineData, DailyModel

    days = days.set_index(days["timestamp"].dt.as_unit("ns").dt.tz_localize("UTC").rename("datetime"))
    days = days.assign(observed=days["energy_kwh"], temperature=32 + 1.8 * days["outdoor_temperature_c"])
    data = DailyBaselineData(days[["observed", "temperature"]], is_electricity_data=True)
    DailyModel().fit(data, ignore_disqualification=True)


def fit_opendsm_hourly(hours):
    from opendsm.eemeter import HourlyBaselineData, HourlyModel

    hours = hours.set_index(hours["timestamp"].dt.as_unit("ns").dt.tz_localize("UTC").rename("datetime"))
    hours = hours.assign(observed=hours["energy_kwh"], temperature=32 + 1.8 * hours["outdoor_temperature_c"])
    data = HourlyBaselineData(hours[["observed", "temperature"]], is_electricity_data=True)
    HourlyModel().fit(data, ignore_disqualification=True).predict(data, ignore_disqualification=True)


def fit_better(days):
    from better_lbnl_os.core import changepoint

    changepoint.fit_changepoint_model(*days[["outdoor_temperature_c", "energy_kwh"]].to_numpy().T)


def main(peer, path):
    import pandas as pd

    logging.disable()
    fit = {"opendsm": fit_opendsm, "opendsm-hourly": fit_opendsm_hourly, "better": fit_better}[peer]
    seconds, times = [], {}
    for _, readings in pd.read_parquet(path).dropna().groupby("meter_id"):
        before = time.process_time()
        try:
            fit(readings)
        except Exception as error:  # OpenDSM's hourly model fails on some real meters, which are then not timed.
            print(repr(error), file=sys.stderr)
            continue
        seconds.append(time.process_time() - before)
        times.setdefault("first", time.perf_counter() - started)
    print(json.dumps(times | {"each": sum(seconds[1:]) / max(len(seconds) - 1, 1)}))


main(*sys.argv[1:])
