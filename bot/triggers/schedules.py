"""The job "schedules": each minute, starting the runs whose time has come.

Each schedule has a mark, the instant up to which its times are dealt with. The mark moves in the transaction that
starts the run, so a time fires once, whichever replicas look and whenever they are killed.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from itertools import takewhile

from bot.rules.cel import expressions
from bot.rules.cel.conditions import ConditionError
from bot.runs.start import TooMany
from bot.triggers.cron import times_after
from bot.triggers.definition import Schedule
from bot.triggers.firing import AlreadyLive, Triggers
from bot.triggers.webhooks import WantsRun
from storage.db.transaction import Job, Tx
from storage.jobs import Handler
from storage.log import log
from storage.tables import calls, marks, runs

JOB = Job("schedules", "all", "*")
CATCH_UP = timedelta(hours=1)
"""How late a time may still fire."""

_SAME = "schedule"
"""All of a schedule's runs have this `same`, so that only one is live."""


def handlers(triggers: Triggers, serves: Callable[[str], bool]) -> dict[str, Handler]:
    """A replica without schedules leaves the job to those that have some."""
    schedules = [each for each in triggers.every if isinstance(each, Schedule)]
    return {JOB.kind: Handler(partial(_fire_all, triggers, schedules, serves), 1)} if schedules else {}


def _fire_all(triggers: Triggers, schedules: list[Schedule], serves: Callable[[str], bool], _key: str) -> datetime:
    database = triggers.engine.database
    next_minute = database.clock().replace(second=0, microsecond=0) + timedelta(minutes=1)
    if serves(triggers.workspace):  # Otherwise it counts as downtime.
        for schedule in schedules:
            with database.transaction() as tx:
                fire_if_due(tx, triggers, schedule)
    return next_minute


def fire_if_due(tx: Tx, triggers: Triggers, schedule: Schedule) -> None:
    """Start one run for the latest of the times since the last look, if that was within the last hour."""
    name = f"schedule/{schedule.name}"
    tx.lock(name)
    now, mark = tx.now, marks.get(tx, name)
    since = datetime.fromisoformat(mark) if mark else now  # A new schedule has missed nothing.
    marks.put(tx, name, max(since, now).isoformat())

    times = partial(times_after, schedule.cron, triggers.engine.timezone)
    first = next(times(since), None)
    if first is None or first > now:
        return
    recent = list(takewhile(lambda time: time <= now, times(max(since, now - CATCH_UP))))
    why_not = _start(tx, triggers, schedule, recent[-1]) if recent else "missed by over an hour"
    if why_not:
        due = (recent[-1] if recent else first).isoformat()
        tx.audit(triggers.workspace, "trigger.skipped", trigger=schedule.name, due=due, why=why_not)
        log.warning("trigger.skipped", trigger=schedule.name, due=due, why=why_not)


def _start(tx: Tx, triggers: Triggers, schedule: Schedule, due: datetime) -> str | None:
    """Start the run, or say why not."""
    try:
        task = expressions.as_text(expressions.fill(schedule.task, {"now": due}, "task"))
    except ConditionError as error:
        return str(error)
    # A tool that has started goes on after its run is cancelled.
    latest = runs.of_requester(tx, triggers.workspace, schedule.requester, 1)
    is_at_work = any(call.state == "executing" for run in latest for call in calls.unfinished(tx, run.id))
    outcome = None if is_at_work else triggers.start(tx, schedule, WantsRun(task, same=_SAME))
    if is_at_work or isinstance(outcome, AlreadyLive):
        return "the previous run has not ended"
    return f"over limits.{outcome.limit}" if isinstance(outcome, TooMany) else None
