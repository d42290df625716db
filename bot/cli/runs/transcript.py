"""`sayso runs show --transcript`: what a run's model was told and what it said, masked."""

from collections.abc import Iterator
from typing import Any

from bot.agent import history
from bot.models import pinned
from bot.models.conversation import AssistantTurn
from bot.sandbox import scripted
from bot.text.literal import one_line_json, visible
from storage.db.transaction import Tx
from storage.redaction.secrets import conceal
from storage.tables import calls, runs, transcripts
from storage.tables.calls import CallRow
from storage.tables.runs import RunRow

Entry = dict[str, Any]


def entries(tx: Tx, run: RunRow) -> list[Entry]:
    """The transcript as `--json` gives it. A sub-agent's stands between its `task` call and that call's result."""
    if run.removed_at or not run.has_model:
        return []
    secrets = history.secrets(tx, run)
    found = _of_agent(tx, run, calls.of_run(tx, run.id))
    return [{name: conceal(value, secrets) for name, value in entry.items()} for entry in found]


def _of_agent(tx: Tx, run: RunRow, made: list[CallRow]) -> Iterator[Entry]:
    setup = transcripts.setup_of(tx, run)
    text_of = scripted.stored_text if setup.model["style"] == scripted.STYLE else pinned(setup.model, []).text_of
    opening = history.opening_turn(run, setup)
    for role, text in (("prompt", setup.prompt), ("context", opening.context), ("user", opening.text)):
        if text:
            yield {"agent": run.agent, "role": role, "text": text}
    for message in transcripts.messages_of(tx, run.id):
        if message.role == "user":
            yield {"agent": run.agent, "role": "user", "text": message.body}
        elif said := text_of(AssistantTurn(message.body)):
            yield {"agent": run.agent, "role": "model", "text": said}
        for call in made:
            if (call.made_by, call.message) == (run.id, message.seq):
                yield from _of_call(tx, run, call, made)


def _of_call(tx: Tx, run: RunRow, call: CallRow, made: list[CallRow]) -> Iterator[Entry]:
    # Arguments that did not validate are left out, since nothing says which of them are secret.
    args = None if call.args is None else call.shown
    yield {"agent": run.agent, "role": "call", "tool": call.tool, "args": args, "text": call.reason or ""}
    if call.child:
        yield from _of_agent(tx, runs.get(tx, call.child), made)
    if call.output is not None:
        yield {"agent": run.agent, "role": "result", "tool": call.tool, "text": call.output}


def as_text(run: RunRow, transcript: list[Entry]) -> str:
    """Every line that somebody wrote stands behind a bar, so that none can pass for a heading."""
    if run.removed_at:
        return "The transcript was removed, as `retention` asks."
    if not run.has_model:
        return "There is no transcript: an outside agent asked for this, and Sayso called no model."
    return "\n".join(visible(line) for entry in transcript for line in _lines(entry))


def _lines(entry: Entry) -> Iterator[str]:
    tool = f" {one_line_json(entry['tool'])}" if "tool" in entry else ""
    yield f"[{entry['agent']}] {entry['role']}{tool}:"
    text = entry["text"]
    if entry["role"] == "call":
        args = "(arguments that did not validate)" if entry["args"] is None else one_line_json(entry["args"])
        text = f"{args}\nReason: {text}" if text else args
    yield from (f"  | {line}" for line in text.split("\n"))
