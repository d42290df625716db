"""What stands in for a model in the demo: it picks the shop's tools from keywords, and reports their real results."""

import json
import re
from typing import Any

from bot.sandbox.scripted import Call, ScriptTurn

_AMOUNT = r"\$\s?(\d[\d,]*(?:\.\d+)?)|\b(\d[\d,]*\.\d+|\d[\d,]*(?= ?(?:dollars|usd))|\d{1,3}\b)"
_WHAT_I_KNOW = (
    "I am a script, not a language model. I understand **refund order 1042**, **refund $20 of order 1043**, "
    "**change the address of order 1041**, **show order 1044** and **list orders**."
)


def shop_script(task: str, results: list[str]) -> ScriptTurn:
    words = task.lower()
    ids = list(dict.fromkeys(re.findall(r"(?<![$\d.,])\d{4,}\b(?![.,]\d| ?(?:dollars|usd))", words)))
    if not ids:
        if not re.search(r"\b(list|orders)\b", words):
            return _WHAT_I_KNOW
        return _report(results) if results else Call("list_orders")
    if re.search(r"address|ship|deliver|send|redirect", words) and "refund" not in words:
        return _report(results) if results else [Call("change_address", order_id=id) for id in ids]
    if not results:
        return [Call("look_up_order", order_id=id) for id in ids]
    if "refund" not in words:
        return _report(results)
    if len(results) > len(ids):
        return _report([result for result in results if not _orders(result)])

    typed = re.search(_AMOUNT, words)
    refunds = []
    for order in (order for result in results for order in _orders(result)):
        left = round(order["paid"] - order["refunded"], 2)
        if typed or left:
            amount = float((typed[1] or typed[2]).replace(",", "")) if typed else left
            refunds.append(Call("refund", order_id=order["id"], amount=amount))
    return refunds or f"There is nothing to refund.\n\n{_report(results)}"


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
    return result
