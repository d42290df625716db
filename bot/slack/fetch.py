"""The job "fetch": store the files that came with a run's messages, one at a time. Its turn waits for the last."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from bot.limits import spell_size
from bot.runs import files
from bot.runs.engine import Engine
from bot.slack.api import BAD_TOKEN, SlackError
from bot.slack.blocks.post import Post
from bot.slack.blocks.text import prose
from bot.slack.connection import Slack
from bot.slack.delivery import ephemeral
from bot.slack.download import NotDownloaded
from bot.slack.manifest import lacks_scope
from storage.db.transaction import Tx
from storage.jobs import Handler
from storage.records import Attachment
from storage.tables import runs
from storage.tables.runs import RunRow

JOB = "fetch"

_AT_ONCE = 4
"""Each holds one file in memory."""
_PAUSES = (timedelta(seconds=2), timedelta(seconds=10))
_LASTING = {"file_not_found", "file_deleted", "not_visible", "access_denied", "no_permission", *BAD_TOKEN}


@dataclass(frozen=True)
class _Fetched:
    name: str
    data: bytes
    is_image: bool


@dataclass(frozen=True)
class _LeftOut:
    why: str
    try_again: bool = False
    not_before: datetime | None = None


def handler(slack: Slack) -> Handler:
    return Handler(partial(fetch_next, slack), _AT_ONCE, partial(_give_up, slack.engine), finish_on_stop=False)


def expect(tx: Tx, run: RunRow, attachments: Sequence[Attachment]) -> None:
    """Have these files fetched before the run's next turn. Hold the run's lock."""
    if attachments:
        runs.update(tx, run, attachments=[*(run.attachments or ()), *attachments])
        runs.schedule(tx, run, JOB, run.id)


def fetch_next(slack: Slack, run_id: str) -> datetime | None:
    """Fetch the first file that a run waits for. Returns when to come back, if at all."""
    with slack.engine.database.transaction(write=False) as tx:
        run = runs.get(tx, run_id)
    if not run.attachments:
        return None
    wanted = run.attachments[0]
    outcome = _fetch(slack, run.workspace, wanted)
    return slack.engine.retry_transaction(lambda tx: _record(tx, run_id, wanted, outcome))


def _fetch(slack: Slack, workspace: str, wanted: Attachment) -> _Fetched | _LeftOut:
    """Ask Slack about a file, and download it. In Slack Connect, an event has nothing but its id."""
    most = slack.engine.limits.file_bytes
    try:
        about = slack.api.call(workspace, "files.info", file=wanted.id)["file"]
        size, address, mimetype = about.get("size"), about.get("url_private"), about.get("mimetype") or ""
        if about.get("is_external"):
            return _LeftOut("It is kept outside Slack. Attach a copy of it.")
        if not (isinstance(size, int) and address):
            return _LeftOut("Slack does not offer its content.")
        if size > most:
            return _LeftOut(f"It has {size:,} bytes, and the limit is {spell_size(most)} (limits.file_bytes).")
        data = slack.api.download(workspace, address, size, mimetype)
    except NotDownloaded as error:
        return _LeftOut(str(error), error.try_again)
    except SlackError as error:
        if error.code == "missing_scope":
            return _LeftOut(lacks_scope("files:read"))
        return _LeftOut(f"Slack did not send it ({error.code}).", error.code not in _LASTING, error.until)
    return _Fetched(about.get("name") or wanted.name, data, is_image=mimetype.startswith("image/"))


def _record(tx: Tx, run_id: str, wanted: Attachment, outcome: _Fetched | _LeftOut) -> datetime | None:
    run = runs.lock(tx, run_id)
    if run is None or not run.attachments:
        return None
    first, *rest = run.attachments
    if first != wanted:
        return tx.now  # It was recorded already, by a commit that only seemed to fail.
    if isinstance(outcome, _Fetched):
        run = files.attach(tx, run, outcome.name, outcome.data, is_image=outcome.is_image)
        if outcome.is_image:
            _tell(tx, run, wanted, "is an image. The agent cannot see it, but can pass it to a tool that takes a file.")
    elif outcome.try_again and wanted.failures < len(_PAUSES):
        runs.update(tx, run, attachments=[replace(wanted, failures=wanted.failures + 1), *rest])
        return outcome.not_before or tx.now + _PAUSES[wanted.failures]
    else:
        run = _leave_out(tx, run, wanted, outcome.why)
    _wait_only_for(tx, run, rest)
    return tx.now if rest else None


def _give_up(engine: Engine, run_id: str, cause: str) -> None:
    with engine.database.transaction() as tx:
        if run := runs.lock(tx, run_id):
            for wanted in run.attachments or ():
                run = _leave_out(tx, run, wanted, f"Sayso kept failing with {cause}. The server's log has the details.")
            _wait_only_for(tx, run, [])


def _wait_only_for(tx: Tx, run: RunRow, rest: list[Attachment]) -> None:
    runs.update(tx, run, attachments=rest or None)
    if run.live and not rest:
        runs.schedule(tx, run, "turn", run.id)


def _leave_out(tx: Tx, run: RunRow, wanted: Attachment, why: str) -> RunRow:
    tx.audit(run.workspace, "file.left_out", run=run.id, name=wanted.name, why=why)
    _tell(tx, run, wanted, f"was left out, so the agent has only its name. {why}")
    return files.leave_out(tx, run, wanted.name, why)


def _tell(tx: Tx, run: RunRow, wanted: Attachment, about_it: str) -> None:
    if wanted.author:
        words = prose(f"{json.dumps(wanted.name, ensure_ascii=False)} {about_it}")
        post = Post("The agent cannot read one of your files.", [words])
        ephemeral.tell(tx, run.workspace, wanted.author, post, wanted.channel, wanted.thread)
