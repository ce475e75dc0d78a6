"""The demo's jobs as filled-in forms. The browser fetches their files and sends them back, as it would a user's."""

from functools import cache
from typing import Any

from heatprint.api.demo import JOBS, sample_files
from heatprint.web.fields import fields_of

files = cache(sample_files)


def samples_of(question: str) -> dict[int, str]:
    """The title of each, by its number."""
    return {number: title for number, (title, _, job, *_) in enumerate(JOBS) if job.__name__ == question}


def filled_in(number: int) -> dict[str, Any]:
    _, _, job, source, options = JOBS[number]
    fields = fields_of(job.__name__)
    in_folder = {name: f"{source}/{name}.csv" for name in fields if f"{source}/{name}.csv" in files()}
    given = (in_folder or {next(iter(fields)): source}) | dict(options)
    return {
        "files": {name: value for name, value in given.items() if fields[name].is_upload},
        "values": {name: value for name, value in given.items() if not fields[name].is_upload},
    }
