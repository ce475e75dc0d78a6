import polars as pl
import pytest
from buildings import YEAR, meter, on, signature

import heatprint


def test_exporting_less_is_a_loss_and_the_total_is_the_net_one():
    later = on("2024-01-01", "2024-12-31")
    rows = meter(days=731, noise=1).with_columns(
        imported=pl.col("energy_kwh") - 30 * later, exported=40 + pl.int_range(pl.len()) % 5 - 10 * later
    )
    rows = rows.select(
        "timestamp",
        "outdoor_temperature_c",
        pl.col("imported").alias("Import (kWh)"),
        pl.col("exported").alias("Export (kWh)"),
        (pl.col("imported") - pl.col("exported")).alias("Net (kWh)"),
    )
    result = heatprint.savings(rows, train=YEAR, reporting="2024-01-01..")
    a_day = dict(result.table.select("meter_id", pl.col("savings") / 366).rows())
    assert a_day == pytest.approx({"meter/import": 30, "meter/export": -10}, abs=0.5)
    assert result.total["savings"].item() == pytest.approx(20 * 366, rel=0.03)


@pytest.mark.parametrize("untreated_export", [True, False])
def test_export_is_compared_only_with_export(untreated_export):
    # Everybody buys a tenth less in 2024 and exports as before, so nothing was saved.
    def site(name, seed, flows):
        use = {
            "import": signature() * (1 - 0.1 * on("2024-01-01", "2024-12-31")),
            "export": 40 + pl.col("outdoor_temperature_c"),
        }
        labelled = ((meter(use[flow], days=731, noise=1, seed=seed), flow) for flow in flows)
        return pl.concat(rows.with_columns(meter_id=pl.lit(name), flow=pl.lit(flow)) for rows, flow in labelled)

    treated = site("a", 0, ["import", "export"])
    untreated = pl.concat(site(f"u{n}", n, ["import", "export"][: 1 + untreated_export]) for n in range(1, 9))
    table = heatprint.savings(treated, comparison=untreated, train="2023", reporting="2024").table
    assert (table["savings"] / table["predicted"]).to_list() == pytest.approx([0, 0], abs=0.01)
    assert table["file_kwh"].sum() == pytest.approx(treated["energy_kwh"].sum())


@pytest.mark.parametrize(
    "flows", [("Import", "Export"), ("Import", "Export", "Generation"), ("Generation", "Consumption")]
)
@pytest.mark.parametrize("before", [0.0, None], ids=["read zero before", "was not there before"])
def test_solar_saves_what_it_generates_once(flows, before):
    later, use = on("2024-01-01", "2024-12-31"), pl.col("energy_kwh")
    sun = later * (20 + 2 * pl.col("outdoor_temperature_c").clip(0) + pl.int_range(pl.len()) % 11)
    amounts = {"Import": use - 0.6 * sun, "Export": 0.4 * sun, "Generation": sun, "Consumption": use}
    amounts |= {name: pl.when(later).then(amounts[name]).otherwise(before) for name in ("Export", "Generation")}
    rows = meter(days=731, noise=1)
    generated = rows.select(sun.sum()).item()
    rows = rows.select("timestamp", "outdoor_temperature_c", **{f"{name} (kWh)": amounts[name] for name in flows})
    result = heatprint.savings(rows, train=YEAR, reporting="2024")
    assert result.total["savings", "meters_lacking"].row(0) == (pytest.approx(generated, rel=0.02), 0)
    if "Generation" in flows:
        balance = result.balance.rows_by_key("flow", named=True, unique=True)
        assert balance["generation"]["energy_kwh"] == pytest.approx(generated)
        assert balance["consumption"]["energy_kwh"] == pytest.approx(balance["consumption"]["predicted"], rel=0.01)
