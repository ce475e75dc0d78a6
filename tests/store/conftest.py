import os
from uuid import uuid4

import psycopg
import pytest


@pytest.fixture
def postgres():
    """The address of an empty database, on the throwaway server that the PG variables name."""
    if not os.environ.get("HEATPRINT_TEST_POSTGRES"):
        pytest.skip("no PostgreSQL was started for the tests: see .ci/run")
    name, (user, password, port) = (
        f"test_{uuid4().hex}",
        (os.environ[f"PG{part}"] for part in ("USER", "PASSWORD", "PORT")),
    )
    with psycopg.connect(autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        yield f"postgresql://{user}:{password}@127.0.0.1:{port}/{name}"
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    return tmp_path / "store.db" if request.param == "sqlite" else request.getfixturevalue("postgres")
