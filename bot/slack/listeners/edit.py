"""The Edit button, and saving its modal."""

import time
from typing import Any

from bot.approvals import edits
from bot.approvals.settle import record_refusal, settle
from bot.errors import SaysoError
from bot.forms import Form, Mistakes, Undrawable, form_for
from bot.slack.api import LISTENER_SECONDS
from bot.slack.blocks.text import escape, shorten
from bot.slack.connection import Slack
from bot.slack.listeners.clicks import find_card
from bot.slack.listeners.inputs import form_values
from bot.slack.listeners.modals import NoApprover, check_approver, open_modal
from bot.slack.listeners.payload import UNKNOWN, Click
from bot.slack.views import card_words, edit_modal, forms
from bot.slack.views.card_state import Card
from bot.slack.views.edit_modal import MODAL
from bot.text.literal import visible
from storage.tables import requests, runs


def on_edit(slack: Slack, click: Click) -> None:
    """Open the modal, for someone who could approve the card."""
    by = time.monotonic() + LISTENER_SECONDS
    card = find_card(slack, click.workspace, click.value)
    if card is None or not card.requirement.editable:
        click.reply_and_commit(slack, UNKNOWN)
        return
    editor = check_approver(slack, card, click.user, by)
    if isinstance(editor, NoApprover):
        click.reply_and_commit(slack, editor.why)
        return
    editable = edits.fields(card.requirement, card.call)
    try:
        view = edit_modal.draw(card, _form(slack, card, editable), editable)
    except SaysoError as error:
        click.reply_and_commit(slack, escape(shorten(visible(str(error)), 500)))
        return
    open_modal(slack, click, view, by)


def on_submit(slack: Slack, workspace: str, body: dict[str, Any]) -> dict[str, Any]:
    """Save an edit. Returns what to acknowledge with: nothing closes the modal, and errors keep it open as it is."""
    engine, user, view = slack.engine, body["user"]["id"], body["view"]
    card = find_card(slack, workspace, view["private_metadata"])
    if card is None or not card.requirement.editable:
        return _replace_form(UNKNOWN)
    # Somebody with no say gets no verdict on their values: that would let them probe the rules.
    editor = check_approver(slack, card, user)
    if isinstance(editor, NoApprover):
        return show_error(view, editor.why) if editor.temporary else _replace_form(editor.why)

    editable = edits.fields(card.requirement, card.call)
    try:
        form = _form(slack, card, editable)
        typed = form.read(form_values(form, MODAL, view["state"]["values"]))
        edit = edits.propose(engine, card.run, card.call, editor, typed, [field.name for field in form.fields])
    except Mistakes as error:
        return _field_errors({forms.block_id(form, MODAL, name): advice for name, advice in error.by_field.items()})
    except edits.Denied as error:
        with engine.database.transaction() as tx:
            record_refusal(tx, card.request, user, "edit_denied", args=error.shown)
        return show_error(view, str(error))
    except SaysoError as error:
        return show_error(view, str(error))

    with engine.database.transaction() as tx:
        run = runs.lock(tx, card.run.id) or card.run
        if refusal := settle(tx, engine, run, requests.get(tx, card.request.key), edit):
            latest = Card.load(tx, run, requests.get(tx, card.request.key), card.groups)
            return _replace_form(card_words.refusal(latest, user, refusal))
    return {}


def show_error(view: dict[str, Any], why: str) -> dict[str, Any]:
    """Keep the modal open with an error. It goes under the first field, as Slack has no other place for one."""
    first_input = next(block for block in view["blocks"] if block["type"] == "input")
    return _field_errors({first_input["block_id"]: why})


def _form(slack: Slack, card: Card, editable: list[str]) -> Form:
    """The form for a call's editable arguments that a box can hold, filled in with their values. Raises Undrawable."""
    tool = slack.engine.tool(card.run, card.call)
    if tool is None or not editable:
        raise Undrawable(None, "has nothing that can be edited")
    return edit_modal.without_overlong(form_for(tool.parameters, editable, card.call.args or {}))


def _field_errors(by_block: dict[str, str]) -> dict[str, Any]:
    errors = {block: shorten(visible(why), 500) for block, why in by_block.items()}
    return {"response_action": "errors", "errors": errors}


def _replace_form(mrkdwn: str) -> dict[str, Any]:
    return {"response_action": "update", "view": edit_modal.draw_message(mrkdwn)}
