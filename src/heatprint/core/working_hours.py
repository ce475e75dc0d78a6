"""When a building is meant to be in use."""

import re
from dataclasses import dataclass
from typing import Self

from heatprint.core.errors import InputError

USUAL = "Mon-Fri 08-18"
_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAY = f"({'|'.join(_DAYS)})[a-z]*"


@dataclass(frozen=True)
class WorkingHours:
    weekdays: tuple[int, ...]
    """0 is Monday."""
    first: int
    stop: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `Mon-Fri 08-18`, `Sun-Thu 7:00-16:00`, or hours alone for Monday to Friday."""
        found = re.fullmatch(rf"(?:{_DAY} ?- ?{_DAY},? +)?(\d\d?)(?::00)? ?- ?(\d\d?)(?::00)?", text.strip().lower())
        if not found or not int(found[3]) < int(found[4]) <= 24:
            raise InputError(f'--working-hours: "{text}" is not days and whole hours within a day, as in "{USUAL}".')
        first, last = _DAYS.index(found[1] or "mon"), _DAYS.index(found[2] or "fri")
        return cls(tuple((first + k) % 7 for k in range((last - first) % 7 + 1)), int(found[3]), int(found[4]))

    def __str__(self) -> str:
        first, last = (_DAYS[self.weekdays[end]].title() for end in (0, -1))
        return f"{first} to {last}, {self.first:02}:00 to {self.stop:02}:00"
