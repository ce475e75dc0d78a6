"""The readers' questions as drop-downs, in Chromium."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

HOURS = pl.datetime_range(dt.datetime(2024, 5, 1), dt.datetime(2024, 5, 5, 23), "1h", eager=True)
MONTHS = pl.date_range(dt.date(2024, 1, 1), dt.date(2024, 6, 1), "1mo", eager=True)
USE, OTHER = np.random.default_rng(0).uniform(0.5, 1.5, (2, len(HOURS))).round(2)
SUN = (3 * np.cos(((HOURS.dt.hour().to_numpy() - 12.5) / 6.5).clip(-1, 1) * np.pi / 2) * OTHER).round(2)
# The table, its question, and the answer to choose.
CASES = {
    "values": (
        {"timestamp": HOURS, "energy_kwh": USE.cumsum()},
        'What are the values of "energy_kwh"?',
        "A meter's count, which runs on",
    ),
    "daytime": (
        {"Meter": np.repeat(["a", "b"], len(HOURS)), "Time": pl.concat([HOURS, HOURS]), "kWh": [*USE, *SUN]},
        "What are the series that follow the sun?",
        "Generation",
    ),
    "other_units": (
        {"Date": MONTHS, "Electricity (kWh)": USE[:6], "Gas": OTHER[:6]},
        'What is "Gas" measured in?',
        "Leave it out",
    ),
    "ignore": (
        {"Time": HOURS, "Indoor temperature (C)": 20 + USE, "relay": (USE > 1).astype(int)},
        'What does "relay" hold?',
        "nothing that is needed",
    ),
    "tariffs": (
        {"Date": MONTHS, "Usage 1 (kWh)": USE[:6], "Usage 2 (kWh)": OTHER[:6]},
        'What does "Usage 1 (kWh)" hold?',
        "one of a meter's price blocks",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_drop_down_settles_it(tab, app, case):
    columns, question, answer = CASES[case]
    tab.goto(f"{app.address}ask/inspect")
    file = {"name": "own.csv", "mimeType": "text/csv", "buffer": pl.DataFrame(columns).write_csv().encode()}
    tab.locator("[data-field=files] input").set_input_files(file)
    tab.get_by_label(question).select_option(label=answer)
    tab.get_by_text("Use this").click()
    tab.locator("[data-field=files] .heatprint").wait_for()
    assert tab.locator(".problem p").all_inner_texts() == []
