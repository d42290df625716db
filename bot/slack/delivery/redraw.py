"""Bringing up to date the messages of many runs at once: after a freeze, a grant's end or a new install.

Each run is locked in a transaction of its own, so that none of this holds up a click.
"""

from datetime import datetime

from bot.slack.connection import Slack
from storage.db.database import Database
from storage.tables import grants, installations, outbox, requests, runs
from storage.tables.outbox import OutboxRow


def show_freeze(database: Database, workspace: str) -> None:
    """The job "show_freeze": put the warning on the workspace's open cards, or take it off."""
    with database.transaction(write=False) as tx:
        run_ids = installations.live_runs(tx, workspace)
    for run_id in run_ids:
        with database.transaction() as tx:
            if run := runs.lock(tx, run_id):
                for request in requests.still_open(tx, run_id):
                    outbox.redraw(tx, run, "card", request.key)


def show_grant_end(database: Database, grant_id: str) -> datetime | None:
    """The job "show_grant_end": take Revoke off a grant that is over. Returns when it ends, if it is live."""
    with database.transaction(write=False) as tx:
        grant = grants.find(tx, grant_id)
        if grant is None or grant.ended:
            return None  # Whatever ended it early has redrawn it.
        if grant.is_live(tx.now):
            return grant.expires_at
        rows = outbox.of_grant(tx, grant.workspace, grant.id)
    _touch(database, rows)
    return None


def show_missed(slack: Slack) -> None:
    """Update the messages that fell behind while their workspace was not served, wherever it is served again."""
    with slack.engine.database.transaction(write=False) as tx:
        rows = outbox.outdated(tx)
    served = {workspace for workspace in {row.workspace for row in rows} if slack.installation(workspace)}
    _touch(slack.engine.database, [row for row in rows if row.workspace in served])


def _touch(database: Database, rows: list[OutboxRow]) -> None:
    for row in rows:
        with database.transaction() as tx:
            if runs.lock(tx, row.run_id or ""):
                outbox.touch(tx, row)
