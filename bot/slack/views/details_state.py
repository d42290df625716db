"""What led up to a call, as plain data with secrets masked: the task and the earlier steps. And who may read it."""

from dataclasses import dataclass
from typing import Any, Self

from bot.agent import history
from bot.rules import voting
from bot.rules.people import Groups, Person, includes, is_user_id
from bot.rules.requirement import Requirement
from storage import redaction
from storage.db.transaction import Tx
from storage.tables.calls import CallRow, Outcome
from storage.tables.runs import RunRow


@dataclass(frozen=True)
class Step:
    """An earlier call of the run."""

    tool: str
    args: dict[str, Any]
    outcome: Outcome | None
    result: str


@dataclass(frozen=True)
class Summary:
    """The part that a card shows."""

    task: str = ""
    """Whole. Empty for an outside agent's Request or call, which has none."""
    steps: tuple[tuple[str, Outcome | None], ...] = ()
    """Each earlier call's tool and outcome."""
    thread_messages: int = 0
    """How many messages the agent was given of the thread where it was asked."""

    @classmethod
    def load(cls, tx: Tx, run: RunRow, call: CallRow) -> Self:
        if not run.has_model:
            return cls()
        made = history.calls_so_far(tx, run)
        steps = tuple((each.tool, each.outcome) for each in _before(call, made))
        task = redaction.conceal(run.task, history.secrets_of(made))
        return cls(task, steps, history.thread_messages_read(tx, run))


@dataclass(frozen=True)
class Details:
    """All that the Details modal shows."""

    task: str
    steps: list[Step]

    @classmethod
    def load(cls, tx: Tx, run: RunRow, call: CallRow) -> Self:
        if not run.has_model:
            return cls("", [])
        made = history.calls_so_far(tx, run)
        secrets = history.secrets_of(made)
        steps = []
        for each in _before(call, made):
            args, result = redaction.conceal([each.shown, each.output or ""], secrets)
            steps.append(Step(each.tool, args, each.outcome, result))
        return cls(redaction.conceal(run.task, secrets), steps)


def may_read(person: Person, run: RunRow, requirement: Requirement, groups: Groups) -> bool:
    """Whether someone may open Details: the requester may, and so may those whom the Request names."""
    if person.workspace != run.workspace:
        return False
    return person.id == run.requester or includes(voting.names(requirement, run), person, groups)


def may_show_task(run: RunRow, destination: str, *, asked_in_public: bool) -> bool:
    """Whether a card may quote the task. What was asked in private does not go to another channel."""
    return asked_in_public or is_user_id(destination) or destination in (run.channel, run.asked_in)


def _before(call: CallRow, made: list[CallRow]) -> list[CallRow]:
    """The run's finished calls, but for those that the same agent made along with this one, or after it."""
    finished = (each for each in made if each.run_id == call.run_id and each.state == "done")
    return [each for each in finished if each.made_by != call.made_by or each.message < call.message]
