"""For tests of rules through the sandbox, where each run asks for one refund of the amount that is its task."""

from contextlib import closing

from bot.sandbox.people import TEAM
from bot.testing import Call, ScriptedModel
from storage.audit.read import read_events
from storage.db.database import Database


def refunding(tool="refund", **fixed):
    """The task is an amount, and perhaps a note after it."""

    def script(task, results):
        if results:
            return f"Result: {results[0]}"
        amount, _, note = task.partition(" ")
        return Call(tool, amount=int(amount), **({"note": note} if note else {}), **fixed)

    return ScriptedModel(script)


def asks(**keys):
    return [{"tool": "refund", "action": "ask", **keys}]


def ask(slack, amount, note="", **who):
    slack.command(f"/agent {amount} {note}", **who)
    return card_for(slack, amount)


def card_for(slack, amount):
    return slack.wait_for(f"amount: {amount}\n", button="Approve", channel="CSUPPORT")


def cards_in(slack, channel):
    """Open or closed, and the reports of a grant's uses."""
    return [each for each in slack.messages(channel) if "\namount: " in each.text]


def audited(database_url, *names):
    """The events with these names, or all of them."""
    with closing(Database(database_url)) as database, database.transaction(write=False) as tx:
        return [event for event in read_events(tx, TEAM) if not names or event["event"] in names]
