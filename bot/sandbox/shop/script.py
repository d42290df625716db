"""What stands in for a model in the demo: it picks the shop's tools from keywords, and reports their real results."""

import json
import re
from collections.abc import Sequence
from typing import Any

from bot.models.conversation import ModelReply, ResultsTurn, ToolSpec, Turn, UserTurn
from bot.sandbox.scripted import Call, ScriptedModel, ScriptTurn

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:[.,]\d\d?)?(?!\d)|\.\d\d?"
_MONEY = re.compile(rf"-?[$£€] ?-?(?:{_NUMBER})|(?:{_NUMBER}) ?(?:[$£€](?!\d)|dollars?|usd|bucks)")
_BARE_AMOUNT = re.compile(r"(?<![\w.])-?(?:\d+[.,]\d\d?|\d{1,3})\b(?! ?(?:item|day|week|month)s?\b)")
_SHARE = re.compile(r"(\d+(?:\.\d+)?) ?(?:%|percent)|\bhalf\b")
_ORDER = re.compile(r"(?:\border |#)(\d+)|(?<!\d)(?<!\d\.)(\d{4,})(?!\.?\d)")
_ONLY_ASKING = re.compile(r"^\W*(?:what|where|when|why|how|is|was|has|did|show|look|check)\b|\b(?:don.?t|do not)\b")
_ACTS = {
    "refund": r"\b(refund|reimburse|money back)\b",
    "book_return": r"\b(return|collect)\b|\bsend\b.* back\b",
    "change_address": r"address|ship|deliver|send|redirect",
}
_ANSWERED = '{"answers"'
_WHAT_I_KNOW = (
    "I am a script, not a language model. I understand **refund order 1042**, **refund $20 of order 1043**, "
    "**refund orders 1041 and 1043**, **refund an order**, **change the address of order 1041**, "
    "**book a return for order 1044**, **show order 1044** and **list orders**."
)
_FOLLOW_UP = "To follow up, reply in this thread with **@Sayso refund $5 of it**. I will know which order you mean."


class ShopModel(ScriptedModel):
    """A script sees only the latest message. This one is also told what came before, as a real model is."""

    def __init__(self) -> None:
        super().__init__(_script)

    def complete(self, prompt: str, turns: Sequence[Turn], tools: Sequence[ToolSpec]) -> ModelReply:
        if any(tool.name == "restart_service" for tool in tools):
            return ScriptedModel(_triage).complete(prompt, turns, tools)
        earlier: list[str] = []
        ids: list[str] = []
        unreported: list[str] = []
        results: list[str] = []
        for turn in turns:
            if isinstance(turn, UserTurn):
                earlier, unreported = ids, results
            elif isinstance(turn, ResultsTurn):
                results = [result.output for result in turn.results]
            else:
                results = []
                arguments = [call["arguments"] for call in turn.raw["calls"]]
                ids = [each["order_id"] for each in arguments if "order_id" in each] or ids

        def script(task: str, results: list[str]) -> ScriptTurn:
            turn = _script(task, results, earlier)
            # A message that was written while a card was open must not hide how that card ended.
            return f"{_report(unreported)}\n\n{turn}" if unreported and isinstance(turn, str) else turn

        return ScriptedModel(script).complete(prompt, turns, tools)


def _triage(task: str, results: list[str]) -> ScriptTurn:
    """Ask to restart the service that an alert names."""
    labels = dict(re.findall(r'"(alertname|service)": "([\w-]+)"', task))
    if results:
        return _report(results)
    if "service" not in labels:
        return "I am a script, and only understand alerts with a service. Click **Fire an alert**."
    why = f"{labels.get('alertname', 'An alert')} is firing for {labels['service']}, and a restart is the first remedy."
    return Call("restart_service", service=labels["service"], sayso_why=why)


def _script(task: str, results: list[str], earlier: Sequence[str] = ()) -> ScriptTurn:
    """`earlier` are the orders that the conversation was last about."""
    words = task.lower()
    tool = _tool_asked_for(words)
    if tool == "change_address":
        words = re.sub(r"(\d.*?) to .*", r"\1", words, flags=re.DOTALL)  # a house number is no order
    ids = _ids(words)
    if not ids and (tool or re.search(r"\b(it|that|them)\b", words)) and not re.search(r"\ban(other)? order", words):
        ids = list(earlier)

    if not ids:
        if not (tool or re.search(r"\b(list|orders?)\b", words)):
            return _WHAT_I_KNOW
        if not results:
            return Call("list_orders")
        if not tool:
            return _report(results)
        if len(results) == 1:
            options = [f"{order['id']} {order['item']}" for order in _orders(results[0])]
            return Call("question", questions=[{"question": "Which order?", "options": options}])
        if not (ids := _chosen(results[1], _orders(results[0]))):
            return _report(results[1:])
        results = results[2:]
    if not results:
        return [Call(tool if tool and tool != "refund" else "look_up_order", order_id=id) for id in ids]
    if tool != "refund":
        invite = not (tool or earlier) and _orders(results[0])
        return f"{_report(results)}\n\n{_FOLLOW_UP}" if invite else _report(results)
    if len(results) > len(ids):
        return _report([result for result in results if not _orders(result)])

    amounts = [(order, _amount(words, order)) for result in results for order in _orders(result)]
    refunds = [
        Call("refund", order_id=order["id"], amount=amount, sayso_why=_reason(order))
        for order, amount in amounts
        if amount > 0
    ]
    return refunds or f"There is nothing to refund.\n\n{_report(results)}"


def _tool_asked_for(words: str) -> str | None:
    """The tool that would do what these words ask. None if they only want to know something."""
    if _ONLY_ASKING.search(words):
        return None
    return next((tool for tool, keywords in _ACTS.items() if re.search(keywords, words)), None)


def _reason(order: dict[str, Any]) -> str:
    so_far = f"${order['refunded']:.2f} has been refunded so far" if order["refunded"] else "nothing is refunded yet"
    return f"The customer paid ${order['paid']:.2f} for the {order['item'].lower()}, and {so_far}."


def _ids(words: str) -> list[str]:
    return list(dict.fromkeys(named or bare for named, bare in _ORDER.findall(_MONEY.sub(" ", words))))


def _chosen(result: str, orders: list[dict[str, Any]]) -> list[str]:
    """An option, or what was typed in its place: a number, or a part of an item's name."""
    if not result.startswith(_ANSWERED):
        return []
    answer = json.loads(result)["answers"][0].lower().strip().removeprefix("the ")
    return _ids(answer) or [order["id"] for order in orders if answer in order["item"].lower()][:1]


def _amount(words: str, order: dict[str, Any]) -> float:
    """What was typed, or else all that is left."""
    if share := _SHARE.search(words):
        return round(float(order["paid"]) * float(share[1] or 50) / 100, 2)
    if typed := _MONEY.search(words) or _BARE_AMOUNT.search(_ORDER.sub(" ", words)):
        digits = re.sub(r"[^\d.,]|,(?=\d{3})", "", typed[0]).replace(",", ".")
        return -float(digits) if "-" in typed[0] else float(digits)
    return round(float(order["paid"] - order["refunded"]), 2)


def _orders(result: str) -> list[dict[str, Any]]:
    if not result.startswith(("{", "[")) or result.startswith(_ANSWERED):
        return []
    parsed = json.loads(result)
    return parsed if isinstance(parsed, list) else [parsed]


def _report(results: list[str]) -> str:
    return "\n\n".join("\n".join(map(_line, _orders(result))) or _sentence(result) for result in results)


def _line(order: dict[str, Any]) -> str:
    refunded = f", ${order['refunded']:.2f} refunded" if order["refunded"] else ""
    return f"- **{order['id']}** {order['item']}: ${order['paid']:.2f} paid{refunded}. Goes to {order['address']}."


def _sentence(result: str) -> str:
    if result.startswith(_ANSWERED):
        return f"Nothing was changed. Your answer was: {json.loads(result)['answers'][0]}. Try an order's number."
    if result.startswith("declined/expired:"):
        return "Nothing was changed. " + result.partition("\n")[2]
    result = re.sub(r'Before it was decided, .*"from": ?([\d.]+).*"to": ?([\d.]+).*', _edited, result)
    return re.sub(r"^\w+Error: (.*)", r"That did not work: \1.", result)


def _edited(amounts: re.Match[str]) -> str:
    return f"An approver changed the amount from ${float(amounts[1]):.2f} to ${float(amounts[2]):.2f}."
