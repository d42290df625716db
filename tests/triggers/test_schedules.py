"""Schedules, on a clock that the test moves."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from bot.agent import ending
from bot.runs.engine import Engine
from bot.sandbox.people import TEAM
from bot.slack.directory import SlackDirectory
from bot.testing import Sandbox
from bot.triggers.definition import Schedule
from bot.triggers.firing import Triggers
from bot.triggers.schedules import fire_if_due
from storage.db.database import Database
from storage.tables import runs
from tests.support.rules import audited
from tests.support.sayso import config

NIGHTLY = Schedule(name="nightly", agent="support", channel="CSUPPORT", task="{now}", cron="30 2 * * *")


class Berlin:
    """A server in Berlin without workers: it looks at its schedule when told to, and its runs stay queued."""

    def __init__(self, url):
        self.now, settings = datetime(2030, 1, 1, tzinfo=UTC), config()
        self.database = Database(url, clock=lambda: self.now)
        self.engine = Engine(self.database, settings.agents, settings.policy, "server", timezone="Europe/Berlin")
        directory = SlackDirectory(None, self.database.monotonic, profiles=self.database.profiles)
        self.triggers = Triggers((NIGHTLY,), TEAM, self.engine, directory)

    def close(self):
        self.engine.close()

    def look(self, at, cron=NIGHTLY.cron):
        self.now = at if isinstance(at, datetime) else datetime.fromisoformat(f"{at}Z")
        with self.database.transaction() as tx:
            fire_if_due(tx, self.triggers, replace(NIGHTLY, cron=cron))

    def end_runs(self):
        """Gives the times that the live runs were started for."""
        with self.database.transaction() as tx:
            live = runs.newest(tx, 10, "queued")
            for run in live:
                ending.cancel(tx, run, "test")
        return [run.task[:16] for run in live]


@pytest.fixture
def berlin(database_url):
    with closing(Berlin(database_url)) as server:
        yield server


@pytest.mark.parametrize(
    ("night", "cron", "fired"),
    [
        ("2030-03-31", "30 2 * * *", ["01:00"]),
        ("2030-03-31", "0 2,3 * * *", ["01:00"]),
        ("2030-10-27", "30 2 * * *", ["00:30"]),
        ("2030-10-27", "30 * * * *", ["00:30", "01:30", "02:30"]),
    ],
)
def test_a_time_fires_once_in_a_night_when_the_clocks_change(berlin, night, cron, fired):
    seen = []
    for minutes in range(0, 180, 10):
        berlin.look(datetime.fromisoformat(f"{night}T00:00:00.2Z") + timedelta(minutes=minutes), cron)
        seen += berlin.end_runs()
    assert seen == [f"{night}T{time}" for time in fired]


@pytest.mark.both_databases
def test_it_fires_once_for_all_who_look_catches_up_for_an_hour_and_never_overlaps(berlin, database_url):
    berlin.look("2030-01-01T01:40")
    assert berlin.end_runs() == [], "a new schedule has missed nothing"
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(berlin.look, ["2030-01-02T01:30"] * 3))
    berlin.look("2030-01-03T01:30")
    assert berlin.end_runs() == ["2030-01-02T01:30"]
    for behind_or_later in ("2030-01-03T01:29", "2030-01-03T01:31", "2030-01-04T02:31"):
        berlin.look(behind_or_later)
    assert berlin.end_runs() == []
    berlin.look("2030-01-09T02:29")
    assert berlin.end_runs() == ["2030-01-09T01:30"]
    berlin.look("2030-01-09T09:07", "*/5 * * * *")
    assert berlin.end_runs() == ["2030-01-09T09:05"]
    assert [(each["due"][:16], each["why"]) for each in audited(database_url, "trigger.skipped")] == [
        ("2030-01-03T01:30", "the previous run has not ended"),
        ("2030-01-04T01:30", "missed by over an hour"),
    ]


def test_a_server_fires_its_schedule_into_the_channel(database_url):
    often = replace(NIGHTLY, cron="* * * * *", task="Remove stale previews.")
    with Sandbox(replace(config("All tidy."), triggers=(often,)), database=database_url) as slack:
        slack.wait_until(lambda: slack.messages("CSUPPORT") or slack.advance(timedelta(minutes=1)))
        slack.wait_for("The service nightly asked support", channel="CSUPPORT")
        slack.wait_for("All tidy.")
