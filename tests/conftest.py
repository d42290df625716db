import os
import shutil

import pytest

from storage.database import Database
from tests.support import postgres

pytest_plugins = ["tests.support.sayso"]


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


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """A database without any rows. A test that takes this runs once on each kind; `-k sqlite` picks one."""
    if request.param == "sqlite":
        yield f"sqlite:///{shutil.copy(request.getfixturevalue('sqlite_template'), tmp_path / 'sayso.db')}"
    else:
        server, template = map(request.getfixturevalue, ["postgres_server", "postgres_template"])
        with postgres.new_database(server, template) as url:
            yield url
