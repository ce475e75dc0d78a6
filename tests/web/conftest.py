import tempfile
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import requests

from heatprint.web.server import running


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    """One server for all tests, with a store that does not exist at first."""
    folder = tmp_path_factory.mktemp("web")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(folder))
        with running(folder / "history.db", None) as address, requests.Session() as http:
            patch.undo()
            http.trust_env = False
            (files,) = folder.glob("heatprint-*")
            yield SimpleNamespace(address=address, store=folder / "history.db", files=Path(files), http=http)


@pytest.fixture
def tab(browser, app):
    """A tab that fails the test if a page logs an error, opens a dialog or asks another host for anything."""
    context, problems = browser.new_context(viewport={"width": 1200, "height": 900}), []
    context.set_default_timeout(180_000)  # The first run of a job may compile.
    tab, own = context.new_page(), urlsplit(app.address).netloc
    tab.on("console", lambda message: message.type == "error" and problems.append(message.text))
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda request: urlsplit(request.url).netloc in ("", own) or problems.append(request.url))
    yield tab
    context.close()
    assert not problems
