"""A password stays out of everything that is shown or written."""

import socket
from pathlib import Path

import pytest
from buildings import YEAR
from sqlalchemy import make_url
from watching import risen


def test_no_output_holds_the_password(postgres, command):
    risen().write_csv("m.csv")
    wrong = make_url(postgres).set(password="wrong-secret").render_as_string(hide_password=False)
    runs = [
        command("history", postgres),
        command("monitor", "m.csv", "--train", YEAR, "--store", postgres, "--report", "a.html"),
        command("history", "--store", postgres, "--report", "b.html", "--json"),
        command("history", wrong),
    ]
    assert [status for status, *_ in runs] == [2, 0, 0, 2]
    shown = str(runs) + Path("a.html").read_text() + Path("b.html").read_text()
    assert make_url(postgres).password not in shown
    assert "wrong-secret" not in shown


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://team:secret@127.0.0.1:{port}/energy",
        "postgresql://team@127.0.0.1:{port}/energy?password=secret",
        "postgresql://team:my@secret@127.0.0.1:{port}/energy",
        "mysql://team:secret@127.0.0.1:{port}/energy",
    ],
)
@pytest.mark.parametrize(
    "job", [["history"], ["monitor", "m.csv", "--train", YEAR, "--store"], ["history", "a.db"], ["baseline"]]
)
def test_nor_does_an_error(address, job, command):
    risen().write_csv("m.csv")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        status, out, error = command(*job, address.format(port=unheard.getsockname()[1]))
    assert status == 2
    assert "secret" not in out + error
