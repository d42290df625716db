import gc
import os
import shutil

import pytest

from storage.db.database import Database
from tests.support import postgres

pytest_plugins = ["tests.support.sayso", "tests.support.api"]


@pytest.fixture(scope="session")
def postgres_server():
    if postgres.GIVEN:
        yield postgres.GIVEN
    elif postgres.binaries():
        with postgres.Cluster() as cluster:
            yield cluster.url
    else:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(postgres.MISSING)


@pytest.fixture(scope="session")
def postgres_template(postgres_server):
    with postgres.migrated_template(postgres_server) as url:
        yield url


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "sayso.db"
    Database(f"sqlite:///{path}").close()
    return path


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run every test that takes a database on PostgreSQL too")


def pytest_collection_finish():
    """Collect garbage less often, and never look at what has been imported. That saves a tenth of the suite's time."""
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_generate_tests(metafunc):
    if "database_url" in metafunc.fixturenames:
        both = metafunc.config.getoption("--postgres") or metafunc.definition.get_closest_marker("both_databases")
        metafunc.parametrize("database_url", ["sqlite", "postgres"] if both else ["sqlite"], indirect=True)


@pytest.fixture
def database_url(request, tmp_path):
    """A database without any rows: SQLite, and also PostgreSQL for a test that is marked `both_databases`."""
    if request.param == "sqlite":
        yield f"sqlite:///{shutil.copy(request.getfixturevalue('sqlite_template'), tmp_path / 'sayso.db')}"
    else:
        server, template = map(request.getfixturevalue, ["postgres_server", "postgres_template"])
        with postgres.new_database(server, template) as url:
            yield url
