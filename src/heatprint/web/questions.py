"""The questions that the app offers, and the few things about their forms that a signature does not say."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from heatprint.jobs.audit.function import audit
from heatprint.jobs.baseline.function import baseline
from heatprint.jobs.compare.function import compare
from heatprint.jobs.forecast.function import forecast
from heatprint.jobs.inspect.function import inspect
from heatprint.jobs.loads.function import loads
from heatprint.jobs.monitor.function import monitor
from heatprint.jobs.peers.function import peers
from heatprint.jobs.savings.function import savings
from heatprint.jobs.uvalue.function import uvalue
from heatprint.reports.result import Result


@dataclass(frozen=True)
class Question:
    function: Callable[..., Result]
    title: str
    needs: str
    main: tuple[str, ...]
    """The arguments that are shown at once. The first is the main file."""
    labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.function.__name__


QUESTIONS = {
    question.name: question
    for question in (
        Question(
            baseline,
            "What should this building use in this weather?",
            "Meter readings or bills, and outdoor temperatures.",
            ("readings", "weather", "train", "reporting", "location"),
        ),
        Question(
            monitor,
            "Has something gone wrong, and since when?",
            "A normal year of readings, and those since.",
            ("readings", "weather", "train", "price", "location", "store"),
        ),
        Question(
            savings,
            "Did the retrofit save anything?",
            "Readings or bills from before and after the work.",
            ("readings", "weather", "train", "reporting", "price", "carbon", "location"),
            {
                "train": "Before the work",
                "reporting": "After the work",
                "load": "Agreed baseline",
                "save": "Baseline to agree on",
                "claimed": "Claimed saving",
                "investment": "Cost of the measure",
                "beside_solar": "Use beside solar panels is",
            },
        ),
        Question(
            forecast,
            "What will tomorrow's load be?",
            "Recent hourly or daily readings, and a weather forecast.",
            ("readings", "weather", "horizon"),
        ),
        Question(
            peers,
            "How does it stand among similar buildings?",
            "A table of buildings with their floor areas and yearly use.",
            ("table", "building"),
            {"table": "Table of buildings", "building": "Buildings to explain"},
        ),
        Question(
            audit,
            "Which homes need what, worst first?",
            "Thermostat logs and bills, of one home or a programme.",
            ("thermostat", "bills", "weather", "houses", "home", "budget"),
        ),
        Question(
            uvalue,
            "What is this wall's U-value?",
            "A heat-flux log. It also says when the sensor may come off.",
            ("log", "design_u", "sensors"),
        ),
        Question(
            loads,
            "What load will this design have, and why?",
            "A table of simulated designs with their loads.",
            ("table", "predict", "target", "quick"),
            {"table": "Simulated designs", "target": "Columns of loads"},
        ),
        Question(
            compare,
            "Which model suits my data?",
            "One meter's readings, or any table with a column to predict.",
            ("data", "weather", "target"),
            {"data": "Readings or table", "target": "Column to predict"},
        ),
        Question(
            inspect,
            "What did you read in my file?",
            "Any download from a supplier, thermostat or logger.",
            ("files", "timezone"),
        ),
    )
}

LABELS = {
    "readings": "Meter readings",
    "train": "Period to learn from",
    "reporting": "Period to compare",
    "store": "Keep in the history",
    "thermostat": "Thermostat logs",
    "houses": "List of homes",
    "meters": "List of meters",
    "home": "What you know of a single home",
    "log": "Heat-flux log",
    "design_u": "Design U-value",
    "predict": "New designs",
    "horizon": "How far ahead",
    "area": "Floor area",
    "normal_weather": "Typical year's weather",
    "driver": "Driver columns",
    "drivers": "Table of drivers",
    "location": "Location, if you have no weather file",
    "load": "Saved model",
    "save": "Model to use again",
    "column": "Columns' roles",
    "unit": "Units in the files",
    "units": "Units of the report",
    "timezone": "Time zone",
    "pca": "Principal components",
    "pages": "A page for each home",
    "floor": "Smallest alert to show",
    "notify": "Send a digest",
    "keep": "Readings that are real",
    "zeros": "Readings of zero",
    "for_savings": "A baseline for savings",
    "set_aside": "Energy set aside",
    "out": "Main table",
}
"""Where an argument's name would not do."""
