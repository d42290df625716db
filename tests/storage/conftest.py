from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from storage.db.database import Database
from storage.db.rows import new_key
from storage.tables import runs, transcripts
from storage.tables.runs import RunRow


class Clock:
    def __init__(self):
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        self.databases = []

    def __call__(self):
        return self.now

    def advance(self, **units):
        self.now += timedelta(**units)
        self.databases[0].clock_moved(timedelta(**units))


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def database(database_url, clock):
    with closing(Database(database_url, clock=clock)) as database:
        clock.databases.append(database)
        yield database


@pytest.fixture
def add_run():
    def add(tx, workspace="T1", task="go"):
        setup = transcripts.save_setup(tx, workspace, {"prompt": "You help."})
        row = {"workspace": workspace, "owner": "server", "agent": "a", "setup": setup, "task": task}
        return runs.add(tx, RunRow(id=new_key(), created_at=tx.now, **row))

    return add
