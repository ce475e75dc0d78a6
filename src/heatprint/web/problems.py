"""Errors and advice in a page's own terms: options as its labels, the field at fault, and drop-downs that settle it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from heatprint.core.errors import InputError, Question
from heatprint.core.wording import Advice, Option, Text, Words
from heatprint.meters.screening.keep import ALL, NOT
from heatprint.meters.zeros import REAL
from heatprint.readers.parsing.answers import DATES, DAYTIME, DECIMAL, NEGATIVE, OTHER_UNITS, SKIP, VALUES, split_scope
from heatprint.reports.result import Result
from heatprint.web.fields import fields_of

Uploads = Mapping[str, Sequence[str]]
"""The paths of each field's files."""

_MOST_ADVICE = 12
_MEANINGS = {
    VALUES: {"use": "Each row's use", "count": "A meter's count, which runs on", "power": "Each row's mean power"},
    DAYTIME: {"generation": "Generation", "export": "Export to the grid", "use": "The building's use"},
    NEGATIVE: {"use": "The building's use", "export": "Export to the grid"},
    OTHER_UNITS: {SKIP: "Leave it out"},
    DECIMAL: {"point": "A point (1,234.5)", "comma": "A comma (1.234,5)"},
}
_ROLES = {
    "ignore": "nothing that is needed",
    "tariffs": "one of a meter's price blocks",
    "heating": "the heating's run time",
    "cooling": "the cooling's run time",
    "multiplier": "the meter's multiplier",
    "timestamp": "the dates",
    "register": "the dial's readings",
    "intervals": "the intervals of each day",
    "meters": "a meter in each such column",
}


@dataclass(frozen=True)
class Labels:
    """What a page calls the options that it has. It is a `Wording`."""

    of_options: Mapping[str, str] = field(default_factory=dict)
    of_choices: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @classmethod
    def of_form(cls, question: str) -> Self:
        fields = fields_of(question).values()
        return cls({each.name: each.label for each in fields}, {each.name: each.choices for each in fields})

    def __call__(self, option: Option) -> str:
        if option.name not in self.of_options:
            return option.name.replace("_", " ")
        entry = _entry(option) if option.key or not (option.blank or option.value is True) else ""
        return f"“{self.of_options[option.name]}{f': {self.choice(option.name, entry)}' if entry else ''}”"

    def choice(self, option: str, entry: str) -> str:
        return self.of_choices.get(option, {}).get(entry, entry)

    def offered(self, words: Words) -> list[str]:
        """The options that some words name and the page has, in order."""
        return [option.name for option in Text(words).options() if option.name in self.of_options]

    def useful(self, words: Words) -> Text:
        """Without the advice that cannot be followed on this page."""
        return Text(*(part for part in Text(words).parts if not isinstance(part, Advice) or self.offered(part)))

    def sentence(self, words: Words) -> str:
        return self.useful(words).worded(self)


OF_MONITORING = Labels(
    {"acknowledge": "Acknowledge", "accept": "Normal from", "forget": "Take back", "undo": "Undo"}
    | {"remove": "Remove readings", "rename": "Rename", "merge": "Merge into that"}
)
"""The controls of the pages of alerts."""


def _entry(option: Option) -> str:
    """What is typed into its field, or chosen there."""
    return "=".join(str(each) for each in (option.key, option.blank or option.value) if each is not None)


def problem(question: str, error: InputError, uploads: Uploads, titles: Sequence[str] = ()) -> dict[str, Any]:
    """The sentence, the field to show it by, and its drop-downs. `titles` are the columns of the error's file."""
    labels = Labels.of_form(question)
    option = next(iter(labels.offered(error.text)), None)
    asked = asks(question, error.questions or _open_roles(error, titles))
    upload, _ = upload_of(error, uploads) or (next(iter(uploads), None) if asked else None, None)
    opens_with_option = any(isinstance(part, Option) for part in error.text.parts[:1])
    is_of_file = upload and not opens_with_option and (asked or option in (None, "column", "unit"))
    return {"sentence": labels.sentence(error.text), "field": upload if is_of_file else option, "asks": asked}


def upload_of(error: InputError, uploads: Uploads) -> tuple[str, str] | None:
    """The field and the path of the error's file. Readers name a file without its folder, unless two have one name."""
    every = [(name, path) for name, paths in uploads.items() for path in paths]
    by_path = [(name, path) for name, path in every if path == error.file]
    return next(iter(by_path or [(name, path) for name, path in every if path.rpartition("/")[2] == error.file]), None)


def _open_roles(error: InputError, titles: Sequence[str]) -> list[Question]:
    """For an error that leaves a column's name to fill in, and does not say which there are."""
    keys = (option.key for option in error.text.options() if option.name == "column" and option.blank)
    return [
        Question("column", tuple(Option("column", title, key) for title in titles), split_scope(key)[1])
        for key in keys
        if key
    ]


def asks(question: str, questions: Iterable[Question]) -> list[dict[str, Any]]:
    """The drop-downs. Each has a label, the field that takes its answer, and pairs of an entry and its label."""
    labels = Labels.of_form(question)
    return [
        {
            "field": each.option,
            "label": _asking(each) or labels.of_options[each.option],
            "choices": [(_entry(choice), _answer(each, choice, labels)) for choice in each.choices],
        }
        for each in questions
        if each.option in labels.of_options and each.choices
    ]


def _asking(question: Question) -> str | None:
    match question.option, question.key:
        case "date_order" | "unit", None if any(each.value in ("dmy", "mdy") for each in question.choices):
            return "How are the dates written?"
        case "unit", None:
            return f'Which fuel is "{question.column}"?'
        case "unit", "fiscal_year":
            return "When does a fiscal year start or end, in the year that it is named for?"
        case "unit", "negative":
            return "What do the negative numbers stand for?"
        case "unit", "values":
            return f'What are the values of "{question.column}"?'
        case "unit", "daytime":
            return "What are the series that follow the sun?"
        case "unit", "other_units" if not str(question.choices[0].key).endswith(OTHER_UNITS):
            return f'What is "{question.column}" measured in?'
        case "unit", "other_units":
            return f'What is the unit of the rest of "{question.column}"?'
        case "unit", str(role):
            return "Which mark do the decimals have?" if role == DECIMAL else f"What is the unit of {_in_words(role)}?"
        case "keep", None if any(NOT in str(each.value) for each in question.choices):
            return "Was this use real?"
        case "keep", None:
            return "Which readings are at the right scale?"
        case "zeros", None:
            return "What happened on those days?"
        case "price" | "carbon", None:
            return "Which unit is that for?"
        case "column", str(role):
            return f"Which column holds {_in_words(role)}?"
        case "column", None if question.column:
            return f'What does "{question.column}" hold?'
    return None


def _answer(question: Question, choice: Option, labels: Labels) -> str:
    value = str(choice.value)
    if question.option == "keep":
        return _keeping(value)
    if question.option == "zeros":
        return "Real: nothing was used" if value.endswith(REAL) else "Missing: the meter was out"
    role = split_scope(choice.key or "")[1]
    if question.key == "other_units" and role != question.key:
        return f"{value} of {role.replace('_', ' ')}"
    if question.key is None and choice.key:
        if choice.name == "column" and len({each.value for each in question.choices}) > 1:
            return f"{value}: {_in_words(role)}"
        return labels.choice("date_order", value) if role == DATES else _in_words(role)
    return _MEANINGS.get(question.key or "", {}).get(value) or labels.choice(choice.name, value)


def _keeping(value: str) -> str:
    periods = value.rpartition("@")[2]
    dates = periods.removeprefix(NOT).replace("..", " to ").replace(",", ", ")
    return "All are real" if periods == ALL else f"{'Wrong' if periods.startswith(NOT) else 'Real'}: {dates}"


def _in_words(role: str) -> str:
    return _ROLES.get(role, f"the {role.replace('_', ' ')}")


def advice(question: str, result: Result) -> list[dict[str, str]]:
    """What a report leaves out, being fit to forward: each remark with advice for this form, and its first field."""
    labels = Labels.of_form(question)
    texts = (*result._summary().conclusion, *(finding.text for finding in result.findings))
    advised = [text for text in dict.fromkeys(texts) if labels.offered(text)][:_MOST_ADVICE]
    return [{"sentence": labels.sentence(text), "field": labels.offered(text)[0]} for text in advised]
