import json
import subprocess
import sys

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import heatprint
from heatprint.cli import main


def hours(day, clock):
    return "time,energy_kwh\n" + "".join(f"{day} {hour:02}:00,1\n" for hour in clock)


def test_the_command_says_what_it_understood_and_writes_the_table(save, tmp_path, capsys):
    path = save(hours("2024-01-02", [0, 1, 1, 2, 3, 6, 7]))
    assert main(["inspect", str(path), "--out", str(tmp_path / "clean.parquet"), "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert [answer[key] for key in ("kind", "rows", "step_seconds", "gaps", "repeats")] == ["readings", 6, 3600, 1, 1]
    assert pl.read_parquet(tmp_path / "clean.parquet")["energy_kwh"].sum() == 6
    assert "Read as meter readings: 6 rows, from 2024-01-02 to 2024-01-02 07:00." in repr(heatprint.inspect(path))


@pytest.mark.parametrize("zone", [None, "Europe/London"])
def test_daylight_saving_makes_neither_a_repeat_nor_a_gap(look, zone):
    autumn = look(hours("2023-10-29", [0, 1, 1, 2, 3]), timezone=zone)
    spring = look(hours("2023-03-26", [0, 2, 3, 4, 5]), timezone=zone)
    assert (autumn.table.height, autumn.findings, spring.findings) == (5, (), ())


def test_two_values_for_one_time_are_both_kept_and_reported(look, said):
    result = look("date,kWh\n2024-01-01,1\n2024-01-01,2\n")
    assert result.table.height == 2
    assert said(result, "clashes")


def test_the_input_is_never_written_over(save):
    path = save(hours("2024-01-02", [0]))
    assert main(["inspect", str(path), "--out", str(path)]) == 2


def test_a_formula_in_an_id_stays_text(look, tmp_path):
    for suffix in ("csv", "xlsx"):
        look("meter,date,kWh\n=1+1,2024-01-01,1\n", out=tmp_path / f"clean.{suffix}")
    assert "\n'=1+1," in (tmp_path / "clean.csv").read_text()
    assert openpyxl.load_workbook(tmp_path / "clean.xlsx").active["A2"].data_type == "s"


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize(
    "text",
    [
        "start,Import kWh,Export kWh\n2024-01-01T00:00+01:00,1,2\n2024-01-01T01:00+01:00,3,0\n",
        "start,end,therms,note\n2024-01-05,2024-02-04,3,\n2024-02-05,2024-03-04,2,estimated\n",
        "time,Temp (F),Wind speed (mph),GHI (W/m2)\n2024-01-01 00:00,41,10,0\n",
        "time,Room temp (C),Heat setpoint (C),Heat stage 1 (min),Aux heat (min)\n2024-01-01 00:00,20,21,30,6\n",
        "wall,time,Heat flux (W/m2),T in (C),T out (C)\nw,2024-01-01 00:00,9,20,5\n",
    ],
)
def test_a_clean_table_reads_back_as_itself(look, tmp_path, text, suffix):
    first = look(text, out=tmp_path / f"clean.{suffix}").table
    assert_frame_equal(heatprint.inspect(tmp_path / f"clean.{suffix}").table, first, check_column_order=False)


def test_parquet_is_read_without_the_libraries_of_other_formats(look, tmp_path):
    look(hours("2024-01-02", [0, 1]), out=tmp_path / "clean.parquet")
    script = (
        "import sys; from heatprint.readers import *; read_meters('clean.parquet', ReadOptions()); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert {"charset_normalizer", "fastexcel", "defusedxml", "requests", "numba", "pandas"}.isdisjoint(loaded)
