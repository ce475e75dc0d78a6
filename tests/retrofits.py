"""Two years of a simulated meter, and its saving in the second."""

import polars as pl
from buildings import YEAR, meter, on, with_energy

import heatprint

NEXT = "2024-01-01..2024-12-31"
AFTER, ENERGY = on("2024-01-01", "2024-12-31"), pl.col("energy_kwh")


def retrofitted(cut=0.2, *use, **options):
    return with_energy(meter(*use, days=731, **options), AFTER, ENERGY * (1 - cut))


def savings(readings, **options):
    return heatprint.savings(readings, **{"train": YEAR, "reporting": NEXT} | options)


def offered(readings, **options):
    """The options that a refusal offers, as arguments."""
    try:
        savings(readings, **options)
    except heatprint.InputError as error:
        return [{choice.name: choice.value} for choice in error.questions[0].choices]
    raise AssertionError("Nothing was asked.")
