"""The `triggers` section: its keys, and the mistakes that lie between them."""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from bot.config.checks.references import agent_names
from bot.config.definition import ANY_WORKSPACE
from bot.config.document import Document, Place, label
from bot.rules.cel import expressions
from bot.rules.channels import is_channel_id
from bot.rules.people import SERVICE_NAME
from bot.text.sentences import as_sentence
from bot.text.spelling import closest, suggest
from bot.triggers.cron import check_cron
from bot.triggers.definition import SCHEDULE_VARIABLES, WEBHOOK_VARIABLES, Schedule, Trigger, Webhook

_SHORTEST_SECRET = 16
_ONLY_FOR_WEBHOOKS = ("secret", "when", "same", "cancel_when")


def _channel(written: str) -> str:
    if not is_channel_id(written.strip()):
        raise ValueError(f"{written!r} is not a channel's id such as C012AB3CD. It is at the foot of its About tab")
    return written.strip()


def _secret(written: str) -> str:
    secret = written.strip()
    if len(secret) < _SHORTEST_SECRET or not (secret.isascii() and secret.isprintable()):
        raise ValueError(f"this needs {_SHORTEST_SECRET} or more ASCII characters. Make one: `openssl rand -hex 24`")
    return secret


def _not_blank(written: str) -> str:
    if not written.strip():
        raise ValueError("this is empty. Say what the agent should do")
    return written.strip()


_Condition = Annotated[str, AfterValidator(lambda source: expressions.check(source, WEBHOOK_VARIABLES))]


class TriggerSection(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    agent: str
    channel: Annotated[str, AfterValidator(_channel)]
    task: Annotated[str, AfterValidator(_not_blank)]
    cron: Annotated[str, AfterValidator(check_cron)] | None = None
    secret: Annotated[str, AfterValidator(_secret)] | None = Field(default=None, repr=False)
    when: _Condition | None = None
    same: Annotated[str, Field(min_length=1)] | None = None
    cancel_when: _Condition | None = None

    def build(self, name: str) -> Trigger:
        shared = {"name": name, "agent": unicodedata.normalize("NFC", self.agent), "channel": self.channel}
        if self.cron:
            return Schedule(**shared, task=self.task, cron=self.cron)
        assert self.secret, "check_triggers reports a webhook without a secret"
        return Webhook(
            **shared, task=self.task, secret=self.secret, when=self.when, same=self.same, cancel_when=self.cancel_when
        )


def check_triggers(document: Document) -> None:
    """Report bad names, unknown agents, unreadable texts, and keys that do not go together."""
    agents = agent_names(document)
    admits_any = any(name.strip().lower() == ANY_WORKSPACE for _, name in document.strings("slack", "workspaces"))
    for place, written in document.find("triggers", "*"):
        line = document.lines[place]
        if not re.fullmatch(SERVICE_NAME, str(place[-1])):
            document.note(line, f"{label(place)} cannot name a trigger. Use up to 64 of a-z, 0-9, _ and -.")
        if admits_any:
            fix = "List team ids there, with the one for triggers first."
            document.note(line, f"A trigger runs in the first of `slack.workspaces`, and `any` names none. {fix}")
        if isinstance(written, dict):
            _check_kind(document, place, written)
            _check_texts(document, place, written)
    for place, agent in document.strings("triggers", "*", "agent"):
        if unicodedata.normalize("NFC", agent) not in agents:
            document.report(place, f"{agent!r} is not an agent. {suggest(agent, agents)}")


def _check_kind(document: Document, place: Place, written: dict[str, Any]) -> None:
    def has(key: str) -> bool:
        """Whether the key is given. A misspelt one counts, since it is reported as that."""
        unknown = [str(each) for each in written if each not in TriggerSection.model_fields]
        return written.get(key) is not None or closest(key, unknown) is not None

    if written.get("cron") is not None:
        for key in _ONLY_FOR_WEBHOOKS:
            if key in written:
                problem = f"{key!r} is for a webhook, and `cron` makes this a schedule. Remove one."
                document.report((*place, key), problem)
    elif not (has("secret") or has("cron")):
        fix = 'Add `secret: ${NAME}` for a webhook, or `cron: "0 2 * * *"` for a schedule.'
        document.note(document.lines[place], f"Nothing fires the trigger {label(place)}. {fix}")
    elif "cancel_when" in written and not has("same"):
        fix = 'Add one, such as `same: "{body.groupKey}"`.'
        document.report((*place, "cancel_when"), f"'cancel_when' finds the run to cancel by `same`. {fix}")


def _check_texts(document: Document, place: Place, written: dict[str, Any]) -> None:
    variables = WEBHOOK_VARIABLES if written.get("cron") is None else SCHEDULE_VARIABLES
    for key in ("task", "same"):
        text = written.get(key)
        if isinstance(text, dict):
            document.report((*place, key), f'{key!r} begins with a brace, so it needs quotes: "{{body.name}}".')
        elif isinstance(text, str):
            try:
                found = expressions.check_template(text, variables, key)
            except ValueError as error:
                said = as_sentence(str(error))
                document.report((*place, key), said[0].upper() + said[1:])
                continue
            if key == "same" and not found and re.search(r"\bbody\b", text):
                document.report((*place, key), f"'same' is this very text for every body. Write \"{{{text}}}\".")
