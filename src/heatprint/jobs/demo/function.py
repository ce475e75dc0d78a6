"""`heatprint demo`: every job, on a simulated estate."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from heatprint.core.errors import bad_option
from heatprint.core.options import File
from heatprint.core.wording import Option, as_flag
from heatprint.jobs.audit.function import audit
from heatprint.jobs.baseline.function import baseline
from heatprint.jobs.compare.function import compare
from heatprint.jobs.demo.result import SIMULATED, DemoJob, DemoResult
from heatprint.jobs.forecast.function import forecast
from heatprint.jobs.inspect.function import inspect
from heatprint.jobs.loads.function import loads
from heatprint.jobs.monitor.function import monitor
from heatprint.jobs.peers.function import peers
from heatprint.jobs.savings.function import savings
from heatprint.jobs.uvalue.function import uvalue
from heatprint.reports.document import Document
from heatprint.reports.files import write_text
from heatprint.reports.result import Result, report_of
lazy from heatprint.jobs.demo.samples.city import city_files
lazy from heatprint.jobs.demo.samples.designs import design_files
lazy from heatprint.jobs.demo.samples.estate import estate_files
lazy from heatprint.jobs.demo.samples.homes import home_files
lazy from heatprint.jobs.demo.samples.hourly import hourly_files, supplier_download
lazy from heatprint.jobs.demo.samples.walls import wall_files
lazy from heatprint.reports.page import as_page

_INDEX = "index.html"
_YEAR = {"weather": "weather.csv", "train": "2023-01-01..2023-12-31"}
# A question, the page that answers it, the job, its input and its options.
JOBS: tuple[tuple[str, str, Callable[..., Result], str, Mapping[str, Any]], ...] = (
    ("What is in this supplier's download?", "download.html", inspect, "download.csv", {"timezone": "Europe/Berlin"}),
    (
        "What should the office use?",
        "office.html",
        baseline,
        "meter.csv",
        _YEAR | {"normal_weather": "typical-year.csv"},
    ),
    (
        "What should it use in each hour?",
        "hourly.html",
        baseline,
        "hourly.csv",
        {"resolution": "hourly", "train": _YEAR["train"]},
    ),
    ("What will tomorrow's load be?", "forecast.html", forecast, "hourly.csv", {"weather": "forecast.csv"}),
    (
        "Which model suits the office?",
        "models.html",
        compare,
        "meter.csv",
        {"weather": "weather.csv", "trials": 1, "family": ("linear", "changepoint", "auto", "svr", "rbf", "esn")},
    ),
    ("What do a home's gas bills say?", "home.html", baseline, "bills.csv", _YEAR | {"area": "110"}),
    (
        "Which meters of the estate need a look?",
        "estate.html",
        baseline,
        "estate.csv",
        _YEAR | {"meters": "meters.csv", "calendar": "calendar.csv"},
    ),
    (
        "What does a tonne of output take?",
        "workshop.html",
        baseline,
        "workshop.csv",
        {"driver": "tonnes", "model": "changepoint"},
    ),
    (
        "Has something gone wrong, and since when?",
        "alerts.html",
        monitor,
        "estate.csv",
        _YEAR | {"meters": "meters.csv", "calendar": "calendar.csv", "price": ("electricity=0.28", "gas=0.07")},
    ),
    (
        "Did the library's new lighting save anything?",
        "library.html",
        savings,
        "library.csv",
        _YEAR | {"reporting": "2024-03-01..2024-12-31", "price": "0.28", "carbon": "0.21"},
    ),
    ("Which buildings use far more than their peers?", "city.html", peers, "city.csv", {}),
    ("Which homes need what, worst first?", "homes.html", audit, "homes", {"priority": "low_income"}),
    (
        "What load will this design have, and why?",
        "designs.html",
        loads,
        "designs.csv",
        {
            "target": ("heating", "cooling"),
            "predict": "new-designs.csv",
            "vary": ("glazing share", "wall u"),
            "quick": True,
        },
    ),
    ("What is this wall's U-value?", "wall.html", uvalue, "wall.csv", {"design_u": "0.45"}),
)


def demo(*, out: File = "heatprint-demo") -> DemoResult:
    """Simulate a small estate, run each job on it, and write the reports with an index.html.

    For example:

        heatprint demo --out tour

    Parameters
    ----------
    out
        The folder for the input files and the reports.
    """
    folder, files = Path(out).expanduser(), sample_files()
    _make_room(folder, files)
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        write_text(text, folder / name)

    done = []
    for question, page, job, source, options in JOBS:
        arguments = {name: folder / str(value) if value in files else value for name, value in options.items()}
        document = report_of(job(folder / source, **arguments))
        write_simulated(document, folder / page)
        command = _command(job.__name__, source, {**options, "report": page})
        done.append(DemoJob(question, command, page, tuple(map(str, document.conclusion))))
    result = DemoResult(index=folder / _INDEX, files=tuple(files), jobs=tuple(done))
    result.write_report(result.index)
    return result


def sample_files(with_homes: bool = True) -> dict[str, str]:
    """The text of each simulated file, by its name. The homes take most of the time."""
    plain = estate_files() | hourly_files() | design_files() | city_files()
    files = {name: table.write_csv() for name, table in plain.items()}
    files["download.csv"] = supplier_download()
    logs = wall_files() | (home_files() if with_homes else {})
    return files | {name: table.write_csv(datetime_format="%F %R") for name, table in logs.items()}


def write_simulated(report: Document, path: Path) -> None:
    """Write a report that says its data is simulated."""
    write_text(as_page(replace(report, subtitle=f"{SIMULATED} {report.subtitle}")), path)


def _command(job: str, source: str, arguments: Mapping[str, Any]) -> str:
    """A call of the API as it is typed in a shell."""
    repeated = {name: value if isinstance(value, tuple) else (value,) for name, value in arguments.items()}
    flags = (as_flag(Option(name, value)) for name, values in repeated.items() for value in values)
    return " ".join(["heatprint", job, source, *flags])


def _make_room(folder: Path, files: Mapping[str, str]) -> None:
    """Make the folder. Only what an earlier demo left unchanged may be replaced."""
    option = Option("out", str(folder))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        pages = dict.fromkeys((_INDEX, *(page for _, page, *_ in JOBS)), SIMULATED)
        for name, ours in {**files, **pages}.items():
            if (folder / name).exists():
                found = (folder / name).read_text("utf-8", "replace")
                if found != ours and not (name in pages and ours in found):
                    why = f"its {name} is not the demo's, and would be lost. Name another folder."
                    raise bad_option(option, why, code="cannot_write")
    except OSError as error:
        raise bad_option(option, f"{error.strerror}. Name another folder.", code="cannot_write") from None
