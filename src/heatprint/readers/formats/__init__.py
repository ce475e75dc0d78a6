"""What particular formats fix, and readers for those that are not one table under a header.

Each ends in a sheet, which is then read like any other. A new vendor's layout needs an entry here only if its
column names and units do not speak for themselves.
"""

import re

from heatprint.core.errors import InputError
from heatprint.readers.dataset import ReadOptions
from heatprint.readers.formats import climate, devices, events, home_assistant, layouts, nem, portfolio_manager
from heatprint.readers.formats.days_across import a_row_a_day
from heatprint.readers.parsing.answers import for_sheet
from heatprint.readers.sheet import Sheet
lazy from heatprint.readers.formats.green_button import read_green_button
lazy from heatprint.readers.formats.json_files import read_json

_CONVENTIONS = (
    climate.noaa_ghcnh,
    climate.noaa_lcd,
    climate.tmy3,
    climate.open_meteo,
    devices.greenteg,
    devices.enedis,
    devices.campbell,
    devices.ecobee,
    devices.nest_sensors,
    devices.epa_thermostat,
    home_assistant.climate,
    portfolio_manager.meter_entries,
    events.thermostat_events,
    layouts.a_row_a_point,
    layouts.a_row_a_quantity,
    layouts.months_by_years,
    layouts.a_column_a_day,
    layouts.a_row_a_meter,
    layouts.a_day_above,
)
_WITHOUT_HEADER = (
    (rb"(?i)LOCATION,.*\nDESIGN CONDITIONS", climate.read_epw),
    (rb"\d{4} \d\d \d\d \d\d( +-?\d+){8}\s", climate.read_isd_lite),
    (rb"[A-Z]{2}\w{9}(\d{6}|,\d{8},)[A-Z]{2}\w\w", climate.read_ghcn),
    (nem.OPENING, nem.read_nem),
    (rb'(?i)"?Point Name:', layouts.read_stacked_trends),
)


def read_own_structure(text: bytes, name: str) -> list[Sheet] | None:
    """The sheets of UTF-8 text that is not a table under a header, or None if it may be one."""
    head = text[:4096].lstrip()
    if re.match(rb"<[?!a-zA-Z]", head):
        return read_green_button(text, name)
    if re.match(rb'"?\{\s*["}]|\[\s*[\[{"\]]', head):
        return [read_json(text, name)]
    if head.startswith(b"%PDF"):
        raise InputError(
            f"{name} is a PDF, which cannot be read. Download the data as CSV, Excel or Green Button XML.", file=name
        )
    return next(([read(text, name)] for pattern, read in _WITHOUT_HEADER if re.match(pattern, head)), None)


def recognise(sheet: Sheet, options: ReadOptions) -> Sheet:
    """A sheet with what its format fixes, if it is in a known one."""
    options = for_sheet(options, sheet.file, sheet.name)
    sheet = home_assistant.with_statistics_as_states(sheet, options)
    known = next(filter(None, (convention(sheet) for convention in _CONVENTIONS)), None)
    return known or a_row_a_day(sheet, options) or layouts.a_column_a_home(sheet, options) or sheet
