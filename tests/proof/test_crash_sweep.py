"""A real process is killed just before, and just after, each commit from a command to its result.

Dying just before a commit leaves what dying just after the one before it does, unless Slack, a model or a tool was
reached in between. Unless SAYSO_TEST_EXAMPLES is set, those twins are left out, for speed, and on PostgreSQL so are all
but the commits on either side of the tool.
"""

import os
import signal
import subprocess
import sys
from collections import Counter
from contextlib import closing
from datetime import timedelta
from multiprocessing import Pipe
from pathlib import Path

import pytest

from tests.proof.oracle import Oracle
from tests.proof.outside import Clock, Effect, Outside
from tests.proof.replica import ADMIN, APPROVERS, Replica
from tests.proof.victim import main_path

pytestmark = pytest.mark.both_databases

EVERY_POINT = os.environ.get("SAYSO_TEST_EXAMPLES")
WRONG_THEN_RIGHT = (ADMIN, APPROVERS[0])


@pytest.fixture(scope="module")
def forker():
    ours, theirs = Pipe()
    command = [sys.executable, "-m", "tests.proof.victim", str(theirs.fileno())]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], pass_fds=[theirs.fileno()]), ours:
        theirs.close()
        yield ours
        ours.send(None)


@pytest.fixture
def survivor(forker, database_url):
    replica = Replica(database_url, None, Clock(ahead=timedelta(minutes=1)))  # Later than any victim gets.
    with closing(replica.database):
        yield replica
        if replica.outside and replica.outside.exit_code is None:
            replica.outside.kill()


class Victim(Outside):
    """The test's end of one victim, which starts on an empty database."""

    def __init__(self, forker, survivor):
        super().__init__()
        self._forker, self.passed, self.exit_code = forker, Counter(), None
        self.follows_outside = set()
        """The numbers of the commits that come straight after something outside the database."""
        survivor.outside = self
        survivor.wipe()
        forker.send(survivor.url)

    def joined(self, name):
        self.name = name

    def run(self, to=None, number=1):
        """Until it ends, or stands still at this point for the `number`th time."""
        while True:
            name, arguments, keywords = self._forker.recv()
            if name == "exit":
                self.exit_code = arguments
                return
            if name != "reached":
                self.follows_outside.add(self.passed["after commit"] + 1)
            else:
                self.passed.update(arguments)
                if arguments[0] == "before effect":
                    self.commits_before_tool = self.passed["after commit"]
                if (arguments[0], self.passed[to]) == (to, number):
                    return
            self._forker.send(None if name == "reached" else getattr(self, name)(*arguments, **keywords))

    def go_on(self, to):
        self._forker.send(None)
        self.run(to, self.passed[to] + 1)

    def kill(self):
        assert self.exit_code is None, "The victim ended before it came to the point"
        self._forker.send("die")
        self.run()
        assert self.exit_code == -signal.SIGKILL


def recovered(survivor):
    """Gives how many effects there were, and whether a person was asked about the outcome."""
    oracle = Oracle(survivor.database, survivor.outside)
    oracle.check()
    oracle.check_at_rest()
    assert [run.state for run in oracle.runs.values()] == ["done"]
    return len(survivor.outside.entries(Effect)), any(row.origin == "uncertain" for row in oracle.requests.values())


@pytest.mark.timeout(400)
def test_a_kill_at_any_commit_loses_nothing_acknowledged_and_repeats_no_effect(forker, survivor):
    unharmed = Victim(forker, survivor)
    unharmed.run()
    assert (unharmed.exit_code, recovered(survivor)) == (0, (1, False))

    endings, numbers = Counter(), range(1, unharmed.passed["after commit"] + 1)
    if not (EVERY_POINT or survivor.url.startswith("sqlite")):
        numbers = [unharmed.commits_before_tool, unharmed.commits_before_tool + 1]
    for number in numbers:
        distinct = number in unharmed.follows_outside or EVERY_POINT
        for point in ("before commit", "after commit") if distinct else ("after commit",):
            print("Killed", point, number)
            victim = Victim(forker, survivor)
            victim.run(point, number)
            victim.kill()
            if not survivor.url.startswith("sqlite"):  # There, the system has released the victim's lock file.
                survivor.take_for_dead(victim.name)
            main_path(survivor, if_uncertain="ran" if victim.entries(Effect) else "again", clickers=WRONG_THEN_RIGHT)
            endings[recovered(survivor)] += 1

    # A person is needed only just after `executing` is committed, and just before the result is.
    assert endings == {(1, True): 2, (1, False): endings.total() - 2}


def test_a_process_that_was_only_frozen_cannot_store_its_result_for_the_attempt_that_replaced_it(forker, survivor):
    victim = Victim(forker, survivor)
    victim.run("after effect")
    survivor.take_for_dead(victim.name)

    def wake_the_victim(point, label=None):
        if point == "before effect":
            victim.go_on("after commit")
            victim.kill()

    survivor.at = wake_the_victim
    main_path(survivor, if_uncertain="again")
    assert recovered(survivor) == (2, True)
