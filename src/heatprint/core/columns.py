"""Canonical column names. A name carries its unit."""

from typing import Final

METER: Final = "meter_id"
UNNAMED: Final = "meter"  # The id of a series that has none.
SITE: Final = "site_id"
STATION: Final = "station_id"
FUEL: Final = "fuel"
FLOW: Final = "flow"  # import, export, net, generation or consumption.
LEAVING: Final = ("export", "generation")  # The flows that are no use of energy.
AREA: Final = "floor_area_m2"
TIMEZONE: Final = "timezone"
LATITUDE: Final = "latitude"
LONGITUDE: Final = "longitude"
PRICE: Final = "price_per_kwh"
CARBON: Final = "carbon_kg_per_kwh"
HOUSE: Final = "house_id"
WALL: Final = "wall_id"

TIMESTAMP: Final = "timestamp"
UTC_OFFSET: Final = "utc_offset_minutes"
START: Final = "start"
END: Final = "end"
LABEL: Final = "label"

ENERGY: Final = "energy_kwh"
COST: Final = "cost"  # In the currency of its file.
DEMAND: Final = "demand_kw"
ESTIMATED: Final = "estimated"
READ_LATE: Final = "read_late"  # The rows of a gap in a register, of which the last holds the energy of all.
OUTDOOR: Final = "outdoor_temperature_c"
SOLAR: Final = "solar_w_m2"
WIND: Final = "wind_speed_m_s"
SUN: Final = "sun"  # These two are in the unit of their file, which hourly models standardise.
HUMIDITY: Final = "humidity"

INDOOR: Final = "indoor_temperature_c"
HEAT_SETPOINT: Final = "heat_setpoint_c"
COOL_SETPOINT: Final = "cool_setpoint_c"
HEATING: Final = "heating_hours"
COOLING: Final = "cooling_hours"
AUXILIARY: Final = "auxiliary_heating_hours"
HEATING_STAGE_2: Final = "heating_stage_2_hours"
COOLING_STAGE_2: Final = "cooling_stage_2_hours"
HEAT_INPUT: Final = "heat_input_kw"
INTERVAL: Final = "interval_hours"
HEAT_FLUX: Final = "heat_flux_w_m2"
CHANNEL_OF: Final = f"{HEAT_FLUX}:"  # Followed by its name, each flux channel of a logger that has several.


def with_interval(estimate: str) -> tuple[str, str, str]:
    """An estimate's name and those of its two bounds."""
    return estimate, f"{estimate}_lower", f"{estimate}_upper"
