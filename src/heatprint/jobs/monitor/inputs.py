"""Where a digest of alerts goes. The addresses hold secrets, so they come from the environment and are never shown."""

import datetime as dt
import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Self

lazy from apprise import Apprise, NotifyFormat, NotifyType

from heatprint.core.columns import METER
from heatprint.core.errors import bad_option
from heatprint.core.periods import EPOCH
from heatprint.jobs.monitor.report.digest import Digest
from heatprint.meters.history.record import Record
from heatprint.meters.history.report.coverage import long_untested
from heatprint.meters.watch.settings import DUE
from heatprint.reports.display import Display
from heatprint.store.history import open_history, schema

_VARIABLE = "HEATPRINT_NOTIFY"
_TOLD_UNTESTED = "told_untested"  # The setting that lists the meters whose untested spell has been told.


@dataclass(frozen=True, repr=False)
class Recipients:
    addresses: tuple[str, ...]

    @classmethod
    def from_environment(cls) -> Self:
        if find_spec("apprise") is None:
            raise bad_option("notify", 'it needs Apprise. Install that with: pip install "heatprint[notify]"')
        if not (addresses := tuple(os.environ.get(_VARIABLE, "").split())):
            why = (
                f"set the environment variable {_VARIABLE} to Apprise addresses, such as mailtos://USER:PASSWORD@HOST."
            )
            raise bad_option("notify", why, code="missing_input")
        for place, address in enumerate(addresses, 1):
            if not Apprise().add(address):
                raise bad_option("notify", f"address {place} of {_VARIABLE} is none that Apprise knows.")
        return cls(addresses)

    def tell(self, store: Path | str | None, display: Display) -> None:
        """Send a store's untold alerts. Its lock keeps two runs from sending the same ones."""
        with open_history(store, write=True) as history:
            numbers = history.read(schema.numbers)
            record, stored = Record.of(history), history.settings()
            due = EPOCH + dt.timedelta(stored[DUE][0])
            unwatched = long_untested(record, dt.date.fromisoformat(stored["start"]), due)
            is_known = unwatched[METER].is_in(stored.get(_TOLD_UNTESTED) or [])
            # A meter that is tested again is forgotten, so that its next spell is told too.
            history.set_settings({_TOLD_UNTESTED: unwatched.filter(is_known)[METER].to_list()})
            if (digest := Digest.of(record, numbers, unwatched.filter(~is_known), display)) is None:
                return
            missed = [str(place) for place, address in enumerate(self.addresses, 1) if not _sent(digest, address)]
            if is_told := len(missed) < len(self.addresses):
                history.put(schema.numbers, digest.numbers)
                history.set_settings({_TOLD_UNTESTED: unwatched[METER].to_list()})
        if missed:
            then = "The others have it, so it is not sent again." if is_told else "The next run tries again."
            why = f"the store is up to date, but the digest did not reach address {', '.join(missed)} of {_VARIABLE}."
            raise bad_option("notify", f"{why} {then}", code="cannot_write")


def _sent(digest: Digest, address: str) -> bool:
    return bool(Apprise(address).notify(digest.body, digest.title, NotifyType.WARNING, body_format=NotifyFormat.TEXT))
