"""Each person's Home tab and modal, and the triggers that let an app open one. These run with the state locked."""

import secrets
import time

from bot.sandbox import inputs
from bot.sandbox.limits import ApiError, check_view
from bot.sandbox.message import ShownMessage
from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import APP_ID, BOT_ID, BOT_USER, DrawnMessage, ModalTrigger, State

TRIGGER_LIFETIME = 3.0


def trigger(state: State, user: str) -> str:
    id = f"{state.next_ts()}.{secrets.token_hex(8)}"
    state.triggers[id] = ModalTrigger(user, time.monotonic())
    return id


def publish(state: State, args: Json) -> Json:
    user = str(args.get("user_id"))
    if user not in state.users:
        raise ApiError("invalid_arguments", response_metadata={"messages": ["user_id is not a user"]})
    state.homes[user] = _drawn(state, user, "home", args, state.homes.get(user))
    return {"view": on_the_wire(state.homes[user].message, {})}


def open_modal(state: State, args: Json) -> Json:
    opener = state.triggers.get(str(args.get("trigger_id")))
    if opener is None:
        raise ApiError("invalid_trigger_id")
    if opener.used:
        raise ApiError("exchanged_trigger_id")
    if time.monotonic() - opener.created > TRIGGER_LIFETIME:
        raise ApiError("expired_trigger_id")
    state.modals[opener.user] = _drawn(state, opener.user, "modal", args, None)
    opener.used = True
    return {"view": on_the_wire(state.modals[opener.user].message, {})}


def close(state: State, user: str, id: str) -> None:
    if user in state.modals and state.modals[user].message.ts == id:
        del state.modals[user]


def submitted(state: State, user: str, modal: ShownMessage, answer: Json) -> dict[str, str]:
    """Do what the acknowledgement of a view_submission says. Gives its errors, by block id."""
    action, errors = answer.get("response_action"), answer.get("errors", {})
    if action == "errors":
        ids = [block["block_id"] for block in inputs.inputs(modal.blocks)]
        is_mapping = isinstance(errors, dict) and len(errors) > 0
        if not is_mapping or not all(id in ids and isinstance(text, str) for id, text in errors.items()):
            raise ApiError("invalid_arguments", errors=f"errors must give a text for some of the inputs {ids}")
        return dict(errors)
    if action == "update":
        shown = state.modals.get(user)
        if shown is None or shown.message.ts != modal.ts:
            raise ApiError("not_found")
        state.modals[user] = _drawn(state, user, "modal", {"view": answer.get("view")}, shown)
    elif action in (None, "clear"):
        close(state, user, modal.ts)
    else:
        raise ApiError("invalid_arguments", errors="the sandbox takes the response_action errors, update or clear")
    return {}


def on_the_wire(shown: ShownMessage, typed: inputs.Typed) -> Json:
    """A view as Slack's replies and payloads carry it."""
    return (shown.view or {}) | {"blocks": shown.blocks, "state": inputs.state(shown.blocks, typed)}


def _drawn(state: State, user: str, kind: str, args: Json, old: DrawnMessage | None) -> DrawnMessage:
    check_view(args.get("view"), kind)
    if old and old.message.view and args.get("hash") not in (None, old.message.view["hash"]):
        raise ApiError("hash_conflict")
    id = old.message.ts if old else "V" + secrets.token_hex(5).upper()
    view = (
        {"callback_id": "", "private_metadata": "", "external_id": ""}
        | {key: value for key, value in args["view"].items() if key != "blocks"}
        | {"id": id, "root_view_id": id, "hash": state.next_ts(), "app_id": APP_ID, "bot_id": BOT_ID}
        | {"team_id": state.team, "app_installed_team_id": state.team}
    )
    nowhere: Json = {"channel": "", "thread_ts": None, "unfurl_links": False, "unfurl_media": False}
    return state.draw({"blocks": args["view"]["blocks"]}, user=BOT_USER, ts=id, only_for=user, view=view, **nowhere)
