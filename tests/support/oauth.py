"""What the tests of OAuth installs share."""

from contextlib import contextmanager
from dataclasses import replace

from bot.testing import Call, Sandbox
from storage.tables import installations
from tests.support.processes import PATIENCE
from tests.support.sayso import check_messages, config


def shop_config(refund, workspaces=("TSANDBOX", "TOTHER")):
    return replace(config(Call("refund", amount=20), "Result: {results}", tools=[refund]), workspaces=workspaces)


@contextmanager
def taking_installs(refund, database_url, **options):
    with Sandbox(shop_config(refund), database=database_url, oauth=True, **options) as slack:
        yield slack
        for workspace in (slack, *slack.siblings):
            check_messages(workspace)


def card_for(workspace, task="refund"):
    assert workspace.command(f"/agent {task}").ok
    status = workspace.wait_for(task, button="Cancel", timeout=PATIENCE)
    return workspace.wait_for(button="Approve", thread=status, timeout=PATIENCE)


def stored(database):
    with database.transaction(write=False) as tx:
        return {row.workspace: row for row in installations.every(tx)}


def errors_of(workspace, method):
    """One entry for each call: None if it worked."""
    return [call.error for call in workspace.calls if call.method == method]
