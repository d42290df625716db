"""What stands in for a model in the demo: it picks the shop's tools from keywords, and reports their real results."""

import json
import re
from typing import Any

from bot.sandbox.scripted import Call, ScriptTurn

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:[.,]\d\d?)?(?!\d)|\.\d\d?"
_MONEY = re.compile(rf"-?[$£€] ?-?(?:{_NUMBER})|(?:{_NUMBER}) ?(?:[$£€](?!\d)|dollars?|usd|bucks)")
_BARE_AMOUNT = re.compile(r"(?<![\w.])-?(?:\d+[.,]\d\d?|\d{1,3})\b(?! ?(?:item|day|week|month)s?\b)")
_SHARE = re.compile(r"(\d+(?:\.\d+)?) ?(?:%|percent)|\bhalf\b")
_ORDER = re.compile(r"(?:\border |#)(\d+)|(?<!\d)(?<!\d\.)(\d{4,})(?!\.?\d)")
_ONLY_ASKING = re.compile(r"^\W*(?:what|where|when|why|how|is|was|has|did|show|look|check)\b|\b(?:don.?t|do not)\b")
_WHAT_I_KNOW = (
    "I am a script, not a language model. I understand **refund order 1042**, **refund $20 of order 1043**, "
    "**change the address of order 1041**, **show order 1044** and **list orders**."
)


def shop_script(task: str, results: list[str]) -> ScriptTurn:
    words = task.lower()
    acting = not _ONLY_ASKING.search(words)
    refunding = acting and re.search(r"\b(refund|reimburse|money back)\b", words)
    moving = acting and not refunding and re.search(r"address|ship|deliver|send|redirect", words)
    if moving:
        words = re.sub(r"(\d.*?) to .*", r"\1", words, flags=re.DOTALL)  # a house number is no order
    ids = list(dict.fromkeys(named or bare for named, bare in _ORDER.findall(_MONEY.sub(" ", words))))

    if not ids:
        if not (refunding or moving or re.search(r"\b(list|orders?)\b", words)):
            return _WHAT_I_KNOW
        which = "Which order? Start again with its number.\n\n" if refunding or moving else ""
        return which + _report(results) if results else Call("list_orders")
    if not results:
        return [Call("change_address" if moving else "look_up_order", order_id=id) for id in ids]
    if not refunding:
        return _report(results)
    if len(results) > len(ids):
        return _report([result for result in results if not _orders(result)])

    amounts = {order["id"]: _amount(words, order) for result in results for order in _orders(result)}
    refunds = [Call("refund", order_id=id, amount=amount) for id, amount in amounts.items() if amount > 0]
    return refunds or f"There is nothing to refund.\n\n{_report(results)}"


def _amount(words: str, order: dict[str, Any]) -> float:
    """What was typed, or else all that is left."""
    if share := _SHARE.search(words):
        return round(float(order["paid"]) * float(share[1] or 50) / 100, 2)
    if typed := _MONEY.search(words) or _BARE_AMOUNT.search(_ORDER.sub(" ", words)):
        digits = re.sub(r"[^\d.,]|,(?=\d{3})", "", typed[0]).replace(",", ".")
        return -float(digits) if "-" in typed[0] else float(digits)
    return round(float(order["paid"] - order["refunded"]), 2)


def _orders(result: str) -> list[dict[str, Any]]:
    if not result.startswith(("{", "[")):
        return []
    parsed = json.loads(result)
    return parsed if isinstance(parsed, list) else [parsed]


def _report(results: list[str]) -> str:
    return "\n\n".join("\n".join(map(_line, _orders(result))) or _sentence(result) for result in results)


def _line(order: dict[str, Any]) -> str:
    refunded = f", ${order['refunded']:.2f} refunded" if order["refunded"] else ""
    return f"- **{order['id']}** {order['item']}: ${order['paid']:.2f} paid{refunded}. Goes to {order['address']}."


def _sentence(result: str) -> str:
    if result.startswith("declined/expired:"):
        return "Nothing was changed. " + result.partition("\n")[2]
    result = re.sub(r'Before it was decided, .*"from": ?([\d.]+).*"to": ?([\d.]+).*', _edited, result)
    return re.sub(r"^\w+Error: (.*)", r"That did not work: \1.", result)


def _edited(amounts: re.Match[str]) -> str:
    return f"An approver changed the amount from ${float(amounts[1]):.2f} to ${float(amounts[2]):.2f}."
