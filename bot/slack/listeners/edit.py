"""The Edit button and its modal."""

import time
from contextlib import suppress
from typing import Any

from bot.approvals import edits
from bot.approvals.settle import Refusal, objection, record_refusal, settle
from bot.errors import SaysoError
from bot.forms import Form, Mistakes, Undrawable, form_for
from bot.rules.people import Person
from bot.slack.api import LISTENER_SECONDS, SlackError, within
from bot.slack.blocks.post import plain_text
from bot.slack.blocks.text import Block, arguments, context, escape, fits, section, shorten
from bot.slack.connection import Slack
from bot.slack.delivery import ephemeral
from bot.slack.listeners.inputs import form_values
from bot.slack.listeners.payload import UNKNOWN, Click
from bot.slack.views import card_words, forms
from bot.slack.views.card_state import Card
from bot.text.literal import visible
from storage.tables import requests, runs

MODAL = "edit"
_ROOM = 100_000


def on_edit(slack: Slack, click: Click) -> None:
    by = time.monotonic() + LISTENER_SECONDS
    card = _find(slack, click.workspace, click.value)
    if card is None:
        return click.reply_and_commit(slack, UNKNOWN)
    editor = _editor(slack, card, click.user, by)
    if isinstance(editor, str):
        return click.reply_and_commit(slack, editor)
    try:
        inputs = forms.blocks(_form(slack, card), MODAL, room=_ROOM)
    except SaysoError as error:
        return click.reply_and_commit(slack, escape(shorten(visible(str(error)), 500)))
    about = context(
        f"Saving is not an approval. It posts a new card for `{card.call.tool}`, and earlier approvals lapse."
    )
    editable = edits.fields(card.request, card.call)
    fixed = arguments({name: value for name, value in card.args.items() if name not in editable})
    view = _view([about, *(fixed if fits(fixed) else []), *inputs]) | {
        "submit": plain_text("Save"),
        "private_metadata": card.request.key,
    }
    slack.api.call(click.workspace, "views.open", timeout=within(by), trigger_id=click.trigger, view=view)
    return None


def on_submit(slack: Slack, workspace: str, body: dict[str, Any]) -> dict[str, Any]:
    """Returns what to acknowledge with: nothing closes the modal, and errors keep it open as it is."""
    engine, user, view = slack.engine, body["user"]["id"], body["view"]
    card = _find(slack, workspace, view["private_metadata"])
    if card is None:
        return _ends_with(UNKNOWN)
    # Somebody with no say gets no verdict on their values: that would let them probe the rules.
    person = _editor(slack, card, user)
    if isinstance(person, str):
        return refuse(view, person) if person == ephemeral.TRY_AGAIN else _ends_with(person)
    try:
        form = _form(slack, card)
        typed = form.read(form_values(form, MODAL, view["state"]["values"]))
        edit = edits.propose(engine, card.run, card.call, person, typed, edits.fields(card.request, card.call))
    except Mistakes as error:
        return _errors({forms.block_id(form, MODAL, name): advice for name, advice in error.by_field.items()})
    except edits.Denied as error:
        with engine.database.transaction() as tx:
            record_refusal(tx, card.request, user, "edit_denied", args=error.shown)
        return refuse(view, str(error))
    except SaysoError as error:
        return refuse(view, str(error))

    with engine.database.transaction() as tx:
        run = runs.lock(tx, card.run.id) or card.run
        refusal = settle(tx, engine.policy, run, requests.get(tx, card.request.key), edit)
        now = Card.load(tx, run, requests.get(tx, card.request.key), card.groups)
    return _ends_with(card_words.refusal(now, user, refusal)) if refusal else {}


def refuse(view: dict[str, Any], why: str) -> dict[str, Any]:
    """A modal can show an error only under a field."""
    return _errors({next(block["block_id"] for block in view["blocks"] if block["type"] == "input"): why})


def _find(slack: Slack, workspace: str, key: str) -> Card | None:
    with slack.engine.database.transaction(write=False) as tx:
        row = requests.find(tx, key)
        if row is None or row.workspace != workspace or not row.terms.get("editable"):
            return None
        return Card.load(tx, runs.get(tx, row.run_id), row, slack.engine.policy.groups)


def _editor(slack: Slack, card: Card, user: str, by: float | None = None) -> Person | str:
    """The person, if they may edit. Otherwise what to tell them, and the refusal is in the audit log."""
    run, row = card.run, card.request
    seats = card.requirement.seats(run).values() if row.state == "open" else ()
    why: Refusal | None = None
    with suppress(SlackError):
        person = slack.directory.identify(run.workspace, user, seats, card.groups, by)
        why = (
            objection(slack.engine.policy, run, card.requirement, person, yes=True)
            if row.state == "open"
            else "settled"
        )
        if why is None:
            return person
    with slack.engine.database.transaction() as tx:
        record_refusal(tx, row, user, why or "identity_unknown")
    return card_words.refusal(card, user, why) if why else ephemeral.TRY_AGAIN


def _form(slack: Slack, card: Card) -> Form:
    tool, fields = slack.engine.tool(card.run, card.call), edits.fields(card.request, card.call)
    if tool is None or not fields:
        raise Undrawable(None, "has nothing that can be edited")
    return form_for(tool.parameters, fields, card.call.args or {})


def _view(blocks: list[Block]) -> dict[str, Any]:
    return {
        "type": "modal",
        "callback_id": MODAL,
        "title": plain_text("Edit arguments"),
        "close": plain_text("Close"),
        "blocks": blocks,
    }


def _errors(by_block: dict[str, str]) -> dict[str, Any]:
    return {
        "response_action": "errors",
        "errors": {block: shorten(visible(why), 500) for block, why in by_block.items()},
    }


def _ends_with(mrkdwn: str) -> dict[str, Any]:
    return {"response_action": "update", "view": _view([section(mrkdwn)])}
