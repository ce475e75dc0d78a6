"""One run of `baseline` on a very large fleet, and what a second core gains. For Linux.

    uv run python benchmarks/fleet.py DATA FOLDER [METERS]

FOLDER takes the fleet, about 2 GB for the usual million meter-years, and keeps it for the next run.
"""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from baseline_speed import cost
from tuning_data import pairs, table_of

A_FILE = 10_000


def write_fleet(data, folder, meters):
    """Noisy copies of the real meters' years, rounded as meters and weather stations round."""
    year = table_of(pairs(data, judged=True)).filter("train").drop("train").drop_nulls()
    distinct = year["meter_id"].n_unique()
    folder.mkdir(exist_ok=True, parents=True)
    for part in range(meters // A_FILE):
        rng, path = np.random.default_rng(part), folder / f"part-{part:03}.parquet"
        if not path.is_file():
            copies = (
                year.with_columns(
                    pl.col("meter_id") + f" {part} {copy}",
                    (pl.col("energy_kwh") * rng.normal(1, 0.02, year.height)).round(1),
                    (pl.col("outdoor_temperature_c") + rng.normal(0, 0.2, year.height)).round(1),
                )
                for copy in range(-(-A_FILE // distinct))
            )
            pl.concat(copies).write_parquet(path)


def main(data, folder, meters=1_000_000):
    write_fleet(data, folder / "in", meters)
    out, report = folder / "out.parquet", folder / "report.html"
    some = sorted((folder / "in").iterdir())[:3]
    one, two = (cost("baseline", *some, "--jobs", jobs, "--out", out, runs=1)[0] for jobs in "12")
    print(f"Three files: {one:.1f} s on one core and {two:.1f} s on two, which is {one / two:.2f} times as fast.")
    began = time.process_time()
    read = sum(pl.read_parquet(path)["meter_id"].rle().len() for path in some) / (time.process_time() - began)
    for model in ("auto", "changepoint"):
        cpu = cost("baseline", *some, "--model", model, "--out", out, runs=1)[1] / pl.read_parquet(out).height
        print(f"{model}: {1000 * cpu:.2f} ms of CPU a meter, {cpu * read:.0f} times what polars takes to read it.")
    wall, cpu, memory = cost("baseline", folder / "in", "--out", out, "--report", report, runs=1)
    fitted = pl.scan_parquet(out).select(pl.col("cv_rmse").count()).collect().item()
    print(
        f"{fitted:,} meters: {wall:.0f} s, {cpu:.0f} s of CPU, {memory:,.0f} MB, report {report.stat().st_size:,} bytes"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
