"""The card of a Request: who asks, what will run, who may answer and until when. Then, who decided what."""

from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from bot.approvals.people import ANYONE, Groups, is_user_id
from bot.approvals.rules import Terms
from bot.forms import Undrawable
from bot.literal import show, visible
from bot.slack import controls, text
from bot.slack.controls import KINDS, kind_of
from bot.slack.post import Post
from bot.slack.text import Block, context, date, escape, mention, section
from bot.tools.question import QUESTION
from storage.calls import CallRow
from storage.requests import RequestRow
from storage.runs import RunRow

_MOST_MENTIONS = 40
# Stands for the rest of the card, open or settled, so that what is posted ahead of it never depends on its state.
_RESERVE = [section("x" * 1500), section("x" * 1500), *[context("x" * 100)] * 6]


@dataclass(frozen=True)
class Card:
    run: RunRow
    call: CallRow
    row: RequestRow
    groups: Groups


_DECIDED = {"approval": "Approved", "authorization": "Signed in", "input": "Answered"}
_OUTCOMES = {
    "succeeded": "ran",
    "failed": "ran and reported an error",
    "refused": "did not run",
    "unknown": "may have run",
}


def draw(card: Card, *, reader: str, copy: bool) -> list[Post]:
    """The card comes last. Whatever is too long for it is in the messages before it. `reader` is the lane.

    Raises Undrawable for an open Request whose form Slack cannot show.
    """
    run, call, row = card.run, card.call, card.row
    is_open, head = row.state == "open", _head(card, copy)
    if kind_of(row) == "authorization" and reader != run.requester:
        where = f"The link went to {mention(run.requester or '')} in a direct message."
        needs = text.prose(f"{call.tool} asked for a sign-in.")
        foot = [context(where)] if is_open else _aftermath(call, row)
        return [Post(f"{_title(row)}. {where}" if is_open else _summary(call, row), [*head, needs, *foot])]

    ahead, body = _content(call, row)
    if not is_open:
        return [*ahead, Post(_summary(call, row), [*head, *body, *_aftermath(call, row)], _mark(call, row))]
    who = answerers(run, row, card.groups)
    foot = [*_link(row), section(f"{who} may answer, until {date(row.expires_at)}."), *controls.draw(row)]
    notice = f"{KINDS[kind_of(row)].title}: {text.fallback(_prompt(row))} {who}"
    return [*ahead, Post(notice, [*head, *body, *foot], _mark(call, row))]


def in_home(card: Card, user: str, link: str | None, *, brief: bool) -> list[Block]:
    """The same card, where it fits whole. Otherwise it points to the message, and offers no way to say yes."""
    with suppress(Undrawable):
        *ahead, whole = draw(card, reader=user, copy=True)
        if not ahead and not brief:
            return [*whole.blocks, *([context(f"<{link}|Open the message>")] if link else [])]
    where = f"<{link}|its message>" if link else "its message, which is on its way"
    pointer = section(f"`{card.call.tool}` cannot be shown whole here. Read it and answer in {where}.")
    return [_head(card, True)[0], pointer, *controls.draw(card.row, only_decline=True)]


def _title(row: RequestRow) -> str:
    return f"*{KINDS[kind_of(row)].title}*" if row.state == "open" else verdict(row)


def _head(card: Card, copy: bool) -> list[Block]:
    """A copy is read away from the run's thread, so it also says where the run is and what it is for."""
    run = card.run
    asked = f"{mention(run.requester or '')} asked *{escape(run.agent)}*"
    if copy and run.asked_in and not (run.asked_in.startswith("D") or is_user_id(run.asked_in)):
        asked += f" in <#{escape(run.asked_in)}>"
    return [section(f"{_title(card.row)}\n{asked}"), *([text.quote(text.shorten(run.task, 150))] if copy else [])]


def verdict(row: RequestRow) -> str:
    """Who decided what, as mrkdwn."""
    if row.state == "expired":
        return "*Expired* without an answer"
    if row.state == "cancelled":
        return "*Closed*" if row.problem else "*Cancelled* with its run"
    if row.state == "declined":
        what = "Declined"
    elif row.origin == "uncertain":
        what = "Run again: approved" if _typed(row) == "retry" else "It ran: confirmed"
    else:
        what = _DECIDED[kind_of(row)]
    return f"*{what}* by {mention(row.decided_by or '')}"


def answerers(run: RunRow, row: RequestRow, groups: Groups) -> str:
    terms = Terms.model_validate(row.terms)
    named = terms.named(run, groups)
    names = [mention(user) for user in named[:_MOST_MENTIONS]]
    if len(named) > _MOST_MENTIONS:
        names.append(f"{len(named) - _MOST_MENTIONS} more")
    if ANYONE in terms.approvers:
        names.append(
            "any full member"
            + ("" if terms.admits_requester else " but those who asked" if run.voices else " but the one who asked")
        )
    listed = " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]])) or "nobody"
    return listed[0].upper() + listed[1:]


def _summary(call: CallRow, row: RequestRow) -> str:
    """A closed card's top-level text, which is all that is left of it if Slack refuses its blocks."""
    return f"{verdict(row)}: {call.tool}" + (f". {escape(row.problem)}" if row.problem else "")


def _mark(call: CallRow, row: RequestRow) -> str:
    return f"`{call.tool}` ({row.key[:6]})"


def _prompt(row: RequestRow) -> str:
    return str(row.body["prompt"])


def _content(call: CallRow, row: RequestRow) -> tuple[list[Post], list[Block]]:
    """The prompt, whatever else the tool sent with it, and every argument."""
    inputs, data = [], row.body.get("data") or {}
    with suppress(Undrawable):
        inputs = controls.fields(row)
    if inputs and call.tool == QUESTION.name and "questions" in data:
        # The form asks them in the same words. Closed, the card keeps them in a line.
        return [], [] if row.state == "open" else [text.prose(text.shorten(_prompt(row), 300))]
    sent = {
        "url": row.body.get("url") if kind_of(row) != "authorization" else None,
        "data": {name: value for name, value in data.items() if not (inputs and name in ("schema", "questions"))},
    }
    extras = {f"Sent by the tool: {name}": value for name, value in sent.items() if value}
    heading = context(f"Arguments of `{call.tool}`" if call.shown else f"`{call.tool}` takes no arguments")
    whole = [text.prose(_prompt(row)), *text.arguments(extras), heading, *text.arguments(call.shown)]
    if text.fits([*whole, *inputs, *_RESERVE]):
        return [], whole

    prompt = text.shorten(_prompt(row), 300)
    items = [("Prompt", visible(_prompt(row)))] if prompt != _prompt(row) else []
    parts = text.literal_parts([*items, *((name, show(v)) for name, v in [*extras.items(), *call.shown.items()])])
    name = _mark(call, row)
    labels = [f"{name}, part {number} of {len(parts)}" for number in range(1, len(parts) + 1)]
    pointer = f"Too long for one card. Read all of it above, in the messages marked {name}."
    ahead = [Post(label, [context(label), *part]) for label, part in zip(labels, parts, strict=True)]
    return ahead, [text.prose(prompt), section(pointer)]


def _link(row: RequestRow) -> list[Block]:
    url = row.body.get("url")
    if kind_of(row) != "authorization" or not url:
        return []
    try:
        address = urlsplit(url)
        host = (address.hostname or "").encode("idna").decode()
    except ValueError:
        host = ""
    # A browser reads a backslash as a slash, so it would go to another host than the one shown.
    if (
        not host
        or address.scheme not in ("http", "https")
        or visible(url) != url
        or "\\" in url
        or url.split() != [url]
        or len(url) > 3000
    ):
        return [section("The tool's link is not shown, because it is not a plain http or https address.")]
    link = {"type": "link", "url": url, "text": f"Sign in at {host}"}
    return [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [link]}]}]


def _typed(row: RequestRow) -> str:
    answer = row.answer or {}
    return str(answer.get("data", {}).get("output", "") if answer.get("ok") else answer.get("reason", ""))


def _aftermath(call: CallRow, row: RequestRow) -> list[Block]:
    blocks = [section(escape(row.problem))] if row.problem else []
    typed, kind = _typed(row), kind_of(row)
    if row.state == "answered" and (form := controls.form(row)):
        given = form.describe((row.answer or {}).get("data", {}))
        typed = "\n".join(f"{label}: {value}" for label, value in given)
    if row.state == "declined":
        shown = typed != "declined"
    else:
        shown = row.state == "answered" and (kind == "input" or (kind == "approval" and typed != "approved"))
    if shown:
        blocks.append(text.quote(text.shorten(typed, 200)))
    # Only the gate knows that the tool had not started. After a tool's own Request, it may have done anything.
    told = call.outcome and (row.origin == "gate" or call.outcome != "refused")
    outcome = f" · `{call.tool}` {_OUTCOMES[call.outcome]}" if told and call.outcome else ""
    return [*blocks, context(date(row.decided_at or row.expires_at) + outcome)]
