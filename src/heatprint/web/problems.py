"""From one of the command line's sentences to the field at fault, and to the drop-downs that can settle it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from heatprint.readers.parsing.unit_names import symbols
from heatprint.readers.parsing.vocabulary import BY_NAME
from heatprint.web.fields import fields_of

_COLUMN = re.compile(r'--column (?:(\w+)=NAME|"(\w+)=([^"]*)"(?! --unit))')


def problem(
    question: str, sentence: str, uploads: Mapping[str, Sequence[str]], titles: Sequence[str] = ()
) -> dict[str, Any]:
    """`titles` are the columns of the file that the sentence is about."""
    named = (name.replace("-", "_") for name in re.findall(r"--([a-z][a-z-]*)", sentence))
    option = next((name for name in named if name in fields_of(question)), None)
    file, asks = file_named(sentence, uploads), asks_in(question, sentence, titles)
    is_of_file = file and (asks or option in (None, "column", "unit")) and not sentence.startswith("--")
    return {"sentence": sentence, "field": file[0] if file and is_of_file else option, "asks": asks}


def file_named(sentence: str, uploads: Mapping[str, Sequence[str]]) -> tuple[str, str] | None:
    """The field and the path of the first upload that a sentence names."""
    found = [
        (place, -len(path), field, path)
        for field, paths in uploads.items()
        for path in paths
        for name in (path, path.rpartition("/")[2])
        if (place := sentence.find(name)) >= 0
    ]
    return min(found)[2:] if found else None


def asks_in(question: str, sentence: str, titles: Sequence[str]) -> list[dict[str, Any]]:
    """Each has a label, the field that takes its answer, and pairs of a value and its label."""
    fields, asks = fields_of(question), []

    def ask(field: str, label: str, choices: Mapping[str, str]) -> None:
        if field in fields and choices:
            asks.append({"field": field, "label": label, "choices": list(choices.items())})

    if "--date-order" in sentence and "date_order" in fields:
        ask("date_order", "How are the dates written?", fields["date_order"].choices)
    roles = dict.fromkeys(re.findall(r"--unit (\w+)=", sentence))
    if "decimal" in roles:
        marks = {"decimal=point": "A point (1,234.5)", "decimal=comma": "A comma (1.234,5)"}
        ask("unit", "Which mark do the decimals have?", marks)
    for role in roles:
        if role in BY_NAME and not (role == "power" and "energy" in roles):
            units = {
                f"{'power' if quantity == 'power' and role == 'energy' else role}={symbol}": symbol
                for quantity in BY_NAME[role].quantities
                for symbol in symbols([quantity]).split(", ")
            }
            ask("unit", f"What is the unit of {_in_words(role)}?", units)
    if meant := re.search(r'--column "(\w+)=([^"]*)" --unit', sentence):  # The column's own title is overruled.
        ask("column", f"Which column holds {_in_words(meant[1])}?", {f"{meant[1]}={meant[2]}": meant[2]})
    columns = {open_role or role: title for open_role, role, title in _COLUMN.findall(sentence)}
    if len(columns) > 1 and len(same := set(columns.values())) == 1 and (title := same.pop()):
        ask("column", f'What does "{title}" hold?', {f"{role}={title}": _in_words(role) for role in columns})
    else:
        for role in columns:
            ask("column", f"Which column holds {_in_words(role)}?", {f"{role}={title}": title for title in titles})
    return asks


def _in_words(role: str) -> str:
    return {"timestamp": "the dates", "register": "the dial's readings"}.get(role, f"the {role.replace('_', ' ')}")
