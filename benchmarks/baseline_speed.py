"""Time `baseline` beside OpenDSM and BETTER in the same run, and print a Markdown table. For Linux.

    uv run python benchmarks/baseline_speed.py DATA

DATA holds meters/daily.parquet and meters/meters.csv. Fleets are noisy copies of those meters' training years.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from tuning_data import pairs, table_of

ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "NUMBA")}


def copies(year, count):
    rng, meters = np.random.default_rng(0), year["meter_id"].n_unique()
    return pl.concat(
        year.with_columns(
            pl.col("meter_id") + f" {copy}",
            pl.col("energy_kwh") * rng.normal(1, 0.02, year.height),
            pl.col("outdoor_temperature_c") + rng.normal(0, 0.2, year.height),
        )
        for copy in range(round(count / meters))
    )


def peer(name, path):
    script = ["uv", "run", "--quiet", "--script", Path(__file__).with_name("peers.py"), name, path]
    return json.loads(subprocess.check_output(script, env=os.environ | ONE_THREAD).splitlines()[-1])


def cost(*arguments, runs=3):
    """The least wall seconds, CPU seconds and peak megabytes of some runs of a command."""
    # A child's peak memory starts from its parent's, so GNU time, which is small, stands between.
    timed = ["/usr/bin/time", "-f", "%U %S %M", sys.executable, "-m", "heatprint", *arguments]
    costs = []
    for _ in range(runs):
        start = time.perf_counter()
        user, system, kilobytes = subprocess.run(timed, capture_output=True, check=True).stderr.split()[-3:]
        costs.append((time.perf_counter() - start, float(user) + float(system), int(kilobytes) / 1024))
    return np.min(costs, axis=0)


def main(data, folder):
    year = table_of(pairs(data, judged=True)).filter("train").drop("train")
    names = year["meter_id"].unique(maintain_order=True)
    year.filter(pl.col("meter_id").is_in(names.gather_every(12).implode())).write_parquet(folder / "few.parquet")
    peers = {name: peer(name, folder / "few.parquet") for name in ("opendsm", "better")}
    print(f"A warm fit: OpenDSM {peers['opendsm']['each']:.2f} s, BETTER {peers['better']['each']:.3f} s of CPU.\n")

    print("| Model | Meters | File | CPU a meter | Peak memory | Times less CPU |\n|---|---|---|---|---|---|")
    for count, suffix in ((2_000, "parquet"), (20_000, "parquet"), (20_000, "csv")):
        fleet, path = copies(year, count), folder / f"fleet.{suffix}"
        getattr(fleet, f"write_{suffix}")(path)
        meters = fleet["meter_id"].n_unique()
        for model, rival, label in (("auto", "opendsm", "OpenDSM"), ("changepoint", "better", "BETTER")):
            _, cpu, memory = cost("baseline", path, "--model", model, "--out", folder / "out.parquet", runs=1)
            cells = f"{1000 * cpu / meters:.2f} ms | {memory:,.0f} MB"
            ratio = peers[rival]["each"] * meters / cpu
            print(f"| `{model}` | {meters:,} | {suffix} | {cells} | {ratio:,.0f} than {label} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
