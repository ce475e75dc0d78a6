"""A question's form, from the signature and docstring of its function, as the command line is."""

import re
from dataclasses import dataclass
from functools import cache
from inspect import Parameter, getdoc, signature
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin
from zoneinfo import available_timezones

from heatprint.core.options import Amounts, File, Names, Pairs, Source, Sources, Store
from heatprint.jobs.options import ARGUMENT
from heatprint.web.questions import LABELS, QUESTIONS

Kind = Literal[
    "files", "file", "output", "store", "flag", "choice", "lines", "period", "date", "whole", "number", "text"
]

# An argument of any other type is not offered, so a new one cannot let a request name a path.
_BY_TYPE: dict[Any, Kind] = {
    Sources: "files",
    Source: "file",
    File: "output",
    Store: "store",
    bool: "flag",
    Names: "lines",
    Pairs: "lines",
    Amounts: "lines",
    int: "whole",
    float: "number",
    float | str: "text",
    str: "text",
}
_BY_NAME: dict[str, Kind] = {
    "family": "lines",
    "load": "file",
    "assumptions": "file",
    "train": "period",
    "reporting": "period",
    "start": "date",
    "today": "date",
    "timezone": "choice",
}
_NOT_OFFERED = ("folder", "report", "scheduler", "jobs", "resume", "fail_on_alert")
_OF_READING = ("column", "unit", "timezone", "date_order", "heat_content")
_OF_COLUMNS = ("target", "features", "ignore", "group", "input", "category", "vary", "effect", "driver", "channel")
# What a docstring says of the command line alone.
_NOT_FOR_A_FORM = re.compile(
    r" Repeat it for [^.]*\.| \(\.csv, \.parquet or \.xlsx\)|, or a folder,|, as (\d{4} or )?\d{4}-[\d-]+\.\.[\d-]+"
)
_CHOICES = {
    "dmy": "Day first (31/01/2024)",
    "mdy": "Month first (01/31/2024)",
    "si": "SI (kWh, °C)",
    "us": "US (therms, kBtu, °F)",
}


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    label: str
    help: str
    default: Any
    required: bool
    choices: dict[str, str]
    """The label of each value."""

    @property
    def is_upload(self) -> bool:
        return self.kind in ("file", "files")

    @property
    def names_columns(self) -> bool:
        return self.name in _OF_COLUMNS

    @property
    def fold(self) -> str:
        """Where it is put away, unless it is one of the main fields."""
        if self.kind == "output":
            return "More to download"
        if self.is_upload:
            return "More files"
        return "How to read the files" if self.name in _OF_READING else "More options"


@cache
def fields_of(name: str) -> dict[str, Field]:
    """The main fields, then the rest in the order of the signature."""
    question, fields = QUESTIONS[name], {}
    entries = re.findall(r"^(\w+)\n((?: {4}.*\n?)+)", getdoc(question.function) or "", re.MULTILINE)
    helps = {key: _NOT_FOR_A_FORM.sub("", " ".join(text.split())) for key, text in entries}
    parameters = signature(question.function).parameters
    offered = parameters.keys() - _NOT_OFFERED

    def label(key: str) -> str:
        return question.labels.get(key) or LABELS.get(key) or key.replace("_", " ").capitalize()

    def in_labels(help: str) -> str:
        """The arguments that it names become labels, or go with their sentence."""
        kept = (
            ARGUMENT.sub(lambda named: f"“{label(named[1])}”", sentence)
            for sentence in re.split(r"(?<=\.) ", help)
            if offered.issuperset(ARGUMENT.findall(sentence))
        )
        return " ".join(kept)

    for key, parameter in parameters.items():
        choices = sorted(available_timezones()) if key == "timezone" else _literals(parameter.annotation)
        typed = (kind for each, kind in _BY_TYPE.items() if parameter.annotation in (each, each | None))
        kind = _BY_NAME.get(key) or ("choice" if choices else next(typed, None))
        if kind and key in offered:
            required = parameter.default is Parameter.empty
            fields[key] = Field(
                key,
                kind,
                label(key),
                in_labels(helps.get(key, "")),
                None if required else parameter.default or None,
                required,
                {choice: _CHOICES.get(choice, choice) for choice in choices},
            )
    return {key: fields[key] for key in (*question.main, *fields)}


def _literals(annotation: Any) -> list[str]:
    """The choices in a type, which may be a union of them and of what only Python can give."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for each in get_args(annotation) for choice in _literals(each)] if _is_union(annotation) else []


def _is_union(annotation: Any) -> bool:
    return get_origin(annotation) in (Union, UnionType)
