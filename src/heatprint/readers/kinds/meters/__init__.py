"""Meter files as readings or bills.

Each sheet gives rows of values as they stand. The rows of all files are joined before registers become differences
and dates become periods, so that nothing is lost between one monthly download and the next.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from heatprint.core.clock import to_zone
from heatprint.core.columns import METER, START, TIMESTAMP
from heatprint.core.wording import Text
from heatprint.readers.dataset import Dataset
from heatprint.readers.joining import join
from heatprint.readers.kinds.meters.amounts import refuse_shared_unit
from heatprint.readers.kinds.meters.bills import merge_estimates
from heatprint.readers.kinds.meters.continuing import (
    dial_marks,
    in_known_steps,
    own_bills,
    with_earlier_dials,
    with_known_ids,
    without_blank_ids,
)
from heatprint.readers.kinds.meters.flows import series_counted_once
from heatprint.readers.kinds.meters.periods import as_intervals, check_size
from heatprint.readers.kinds.meters.power import integrate_power
from heatprint.readers.kinds.meters.registers import add_tariffs, difference_registers
from heatprint.readers.kinds.meters.rows import meter_rows
from heatprint.readers.kinds.meters.series import (
    canonical,
    final_ids,
    name_series,
    units_by_meter,
    with_gas_by_unit,
    with_one_spelling,
    without_fillers,
)
from heatprint.readers.notes import Notes, ids_in
from heatprint.readers.parsing.parser import Parser


def meters(parsers: Sequence[Parser]) -> list[Dataset]:
    """The readings and then the bills, of which most inputs have only one."""
    sheets = [parser.dataset("readings", meter_rows(parser)) for parser in parsers]
    refuse_shared_unit(parsers)
    dataset = join(sheets, METER)
    notes, options = Notes.of(dataset), parsers[0].options
    rows = without_fillers(with_one_spelling(dataset.table, notes))
    notes.ids_in, notes.scope = partial(final_ids, among=rows), parsers[0].scope if len(parsers) == 1 else None
    known, title, settled = options.known, dataset.columns.get("energy", ""), None
    rows = without_blank_ids(rows, known, notes) if known else rows
    as_read = with_earlier_dials(rows, known, title) if known else rows
    rows, dials = difference_registers(as_read, notes, title, options.anywhere)
    marks = dial_marks(dials, as_read, known, title) if known else dataset.marks
    rows = name_series(add_tariffs(integrate_power(rows, notes, options.anywhere)), options.anywhere)
    notes.ids_in = ids_in
    rows = series_counted_once(rows, notes)
    if known:
        rows, settled = in_known_steps(with_known_ids(rows, known), known)
    kinds = as_intervals(rows, notes, options.anywhere, settled)
    if "bills" in kinds and known:
        kinds["bills"], dates = own_bills(kinds["bills"])
        marks = pl.concat([marks, dates])
    if "bills" in kinds:
        kinds["bills"] = merge_estimates(kinds["bills"], options.amounts, notes, options.anywhere)
    if (
        "readings" in kinds and options.timezone
    ):  # A long hold may have carried one offset across a change of the clocks.
        kinds["readings"] = to_zone(kinds["readings"], options.timezone)
    if not options.anywhere("rows give use", any(rows.height for rows in kinds.values())):
        why = Text.joined(" ", ["no use can be worked out from it.", *(each.text for each in notes.findings)])
        raise notes.error(why, code="no_usable_data")
    datasets = list[Dataset]()
    for kind, rows in {kind: rows for kind, rows in kinds.items() if rows.height}.items() or kinds.items():
        check_size(rows, dataset, notes)
        usual, others = units_by_meter(rows)
        units, findings = {**dataset.units, "energy": usual}, () if datasets else tuple(notes.findings)
        datasets.append(
            replace(
                dataset,
                kind=kind,
                table=canonical(with_gas_by_unit(rows)),
                units=units,
                meter_units=others,
                findings=findings,
            )
        )
    return [replace(datasets[0], marks=marks), *datasets[1:]]


def meters_in_one_table(parsers: Sequence[Parser]) -> Dataset:
    """Among readings, a bill has its start as `timestamp`, and an `end`."""
    first, *bills = meters(parsers)
    if not bills:
        return first
    (billed,) = bills
    rows = billed.table.rename({START: TIMESTAMP}).cast({TIMESTAMP: first.table[TIMESTAMP].dtype})
    units = dict.fromkeys(rows[METER].unique(), billed.units["energy"]) | dict(billed.meter_units)
    return replace(
        first, table=pl.concat([first.table, rows], how="diagonal"), meter_units={**first.meter_units, **units}
    )
