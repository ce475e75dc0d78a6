"""The workbook's formulas, worked out from its cells alone, give the saving."""

import shutil
import subprocess

import numpy as np
import openpyxl
import polars as pl
import pytest
from buildings import YEAR, bills, fleet, meter, signature, weather

import heatprint

pytestmark = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed.")


def recalculated(book, folder):
    """The Savings sheet by LibreOffice. openpyxl saves formulas without their values, so all must be worked out."""
    book.save(folder / "edited.xlsx")
    options = f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless", "--convert-to", "xlsx"
    subprocess.run(
        ["soffice", *options, "--outdir", "done", "edited.xlsx"], cwd=folder, check=True, capture_output=True
    )
    return pl.read_excel(folder / "done/edited.xlsx", sheet_name="Savings")


def cell_of(book, sheet, title, row):
    return next(f"{cell.column_letter}{row + 2}" for cell in book[sheet][1] if cell.value == title)


@pytest.mark.parametrize(("model", "billed"), [("changepoint", False), ("2p", False), ("4p", True)])
def test_the_formulas_give_each_meters_saving_and_follow_a_changed_coefficient(model, billed, tmp_path):
    tonnes = pl.Series("tonnes", np.random.default_rng(0).gamma(9, 1, 730))
    further = 3 * pl.lit(tonnes) - 40 * (pl.col("timestamp").dt.weekday() > 5)
    days = [meter(signature(cooling=5 * seed) + further, days=730, seed=0) for seed in range(2)]
    given = {
        "readings": fleet(map(bills, days) if billed else days),
        "drivers": weather(730).select("timestamp", tonnes),
    }
    periods = {"train": YEAR, "reporting": "2024-01-01..2024-03-31", "adjust": "2024-02-01..=5kWh/day"}
    path = tmp_path / "contract.xlsx"
    result = heatprint.savings(
        **given, **periods, weather=weather(730), driver="tonnes", model=model, price=0.3, out=path
    )

    titles, book = ["predicted", "savings", "cost_savings"], openpyxl.load_workbook(path)
    assert pl.read_excel(path, sheet_name="Savings")[titles].to_numpy() == pytest.approx(
        result.table[titles].to_numpy()
    )
    assert ("Sunday" in pl.read_excel(path, sheet_name="Equation")["term"]) != billed
    book["Equation"][cell_of(book, "Equation", "coefficient", 0)].value += 1  # The first meter's constant.
    moved = np.outer([result.table["days"][0], 0], [1, 1, 0.3])
    assert recalculated(book, tmp_path)[titles].to_numpy() == pytest.approx(result.table[titles].to_numpy() + moved)
