"""Makes a command from an API function, so that the two share one signature and one docstring."""

import sys
from collections.abc import Callable
from inspect import Parameter, signature
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, get_args

import cyclopts

from heatprint.core.options import Amounts, Day, File, Names, Pairs, Source, Sources, Store, When
from heatprint.core.regressors import Families, Regressor
from heatprint.core.wording import Option, as_flag
from heatprint.jobs.options import ARGUMENT
from heatprint.reports.result import Result, exit_status_of, json_of, only_shown, summary_of
lazy from heatprint.core.threads import limit_process
lazy from heatprint.reports.terminal import show

# Where Python also takes frames and mappings, a command line has only paths and words.
_TYPES: dict[object, object] = {
    File: Path,
    File | None: Path | None,
    When: str,
    When | None: str | None,
    Day | None: str | None,
    Store: str,
    Store | None: str | None,
    Source: Path,
    Source | None: Path | None,
    Sources: list[Path],
    Sources | None: list[Path] | None,
    Pairs: Annotated[tuple[str, ...], cyclopts.Parameter(show_default=False)],
    Amounts: Annotated[tuple[str, ...], cyclopts.Parameter(show_default=False)],
    Amounts | None: Annotated[tuple[str, ...] | None, cyclopts.Parameter(show_default=False)],
    Families: Annotated[tuple[str, ...], cyclopts.Parameter(show_default=False)],
    Names: Annotated[tuple[str, ...], cyclopts.Parameter(show_default=False)],
}
_LOCATION = Annotated[str | None, cyclopts.Parameter(allow_leading_hyphen=True)]  # South of the equator.
_JSON = Parameter(
    "json",
    Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, cyclopts.Parameter(help="Print the result as JSON, and nothing else.")],
)


def as_command(function: Callable[..., Result | None]) -> Callable[..., int]:
    """The function with command-line types and `--json`, printing what it returns."""

    def command(*positional: Any, json: bool = False, **named: Any) -> int:
        if jobs := named.get("jobs"):
            limit_process(jobs)
        with only_shown():
            result = function(*positional, **named)
        if result is None:
            return 0
        _print(result, json)
        return exit_status_of(result)

    parameters = [
        parameter.replace(
            annotation=_LOCATION if parameter.name == "location" else _typed(parameter.annotation),
            kind=Parameter.POSITIONAL_ONLY if _is_subject(parameter) else parameter.kind,
        )
        for parameter in signature(function).parameters.values()
    ] + [_JSON] * (signature(function).return_annotation is not None)
    command.__name__ = function.__name__
    command.__doc__ = ARGUMENT.sub(lambda name: as_flag(Option(name[1])), function.__doc__ or "")
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__signature__ = signature(function).replace(parameters=parameters, return_annotation=None)  # type: ignore[attr-defined]
    return command


def _typed(annotation: Any) -> Any:
    if annotation in _TYPES:
        return _TYPES[annotation]
    if Regressor not in (kinds := get_args(annotation)):
        return annotation
    return kinds[0] | None if NoneType in kinds else kinds[0]  # A model's name.


def _is_subject(parameter: Parameter) -> bool:
    return parameter.default is Parameter.empty and parameter.kind != Parameter.KEYWORD_ONLY


def _print(result: Result, as_json: bool) -> None:
    if as_json:
        sys.stdout.writelines(json_of(result, as_flag))
    else:
        show(summary_of(result, as_flag))
