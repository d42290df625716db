"""The example shop's tools. They really change shop.db, beside this file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from bot import Context, Refuse, Request, ToolResult, tool

EXAMPLE_ORDERS = [
    ("1041", "Linen apron", 3200, "4 Example Lane, Leeds"),
    ("1042", "Cast-iron kettle", 8900, "12 Sample Street, Bath"),
    ("1043", "Walnut chopping board", 5450, "7 Placeholder Road, York"),
    ("1044", "Espresso machine", 74900, "90 Demo Close, Derby"),
]


@tool(read_only=True)
def list_orders() -> list[dict[str, Any]]:
    """List every order."""
    with _shop() as shop:
        return [_described(row) for row in shop.execute("SELECT * FROM orders ORDER BY id")]


@tool(read_only=True)
def look_up_order(order_id: str) -> dict[str, Any]:
    """Look up one order."""
    with _shop() as shop:
        return _described(_order(shop, order_id))


def preview_refund(order_id: str, amount: float) -> str:
    """Shown on the card. If it reads differently by the time of the refund, people are asked again."""
    with _shop() as shop:
        order = _order(shop, order_id)
    left = (order["paid"] - order["refunded"]) / 100
    if round(amount, 2) > left:
        raise Refuse(f"Only ${left:.2f} of order {order_id} is left to refund.")  # Nobody is asked in vain.
    return f"{order['item']}: ${amount:.2f} back, of ${left:.2f} refundable"


@tool(preview=preview_refund)
def refund(order_id: str, amount: Annotated[float, Field(ge=0.01)]) -> str:
    """Refund an order, wholly or in part. The amount is in dollars."""
    cents = round(amount * 100)
    with _shop() as shop:
        order = _order(shop, order_id)
        left = order["paid"] - order["refunded"]
        if cents > left:
            raise ValueError(f"only ${left / 100:.2f} of order {order_id} is left to refund")
        shop.execute("UPDATE orders SET refunded = refunded + ? WHERE id = ?", (cents, order_id))
    return f"Refunded ${cents / 100:.2f} on order {order_id}. ${(left - cents) / 100:.2f} is left."


@tool
def change_address(order_id: str, ctx: Context) -> str | ToolResult:
    """Change where an order is sent. It asks the person for the new address."""
    with _shop() as shop:
        order = _order(shop, order_id)
        if ctx.answer is None or ctx.answer.data is None:
            prompt = f"Order {order_id} is going to {order['address']}. Where should it go instead?"
            return ToolResult.pending(Request(id="address", kind="input", prompt=prompt))
        address = ctx.answer.data["output"].strip()
        shop.execute("UPDATE orders SET address = ? WHERE id = ?", (address, order_id))
    return f"Order {order_id} now goes to {address}."


class Return(BaseModel):
    reason: Literal["Damaged", "Wrong item", "No longer wanted"] = Field(title="Why it is coming back")
    collect_on: date = Field(title="Collection day")
    parcels: int = Field(default=1, ge=1, le=9)


@tool
def book_return(order_id: str, ctx: Context) -> str | ToolResult:
    """Have an order collected. It asks the person for the details."""
    with _shop() as shop:
        order = _order(shop, order_id)
        if ctx.answer is None:
            prompt = f"How should order {order_id} ({order['item']}) come back?"
            return ToolResult.pending(Request(kind="input", prompt=prompt, data={"schema": Return.model_json_schema()}))
        form = Return.model_validate(ctx.answer.data)
        shop.execute("CREATE TABLE IF NOT EXISTS returns (order_id PRIMARY KEY, details)")
        shop.execute("REPLACE INTO returns VALUES (?, ?)", (order_id, form.model_dump_json()))
    return f"Order {order_id} will be collected on {form.collect_on}. Parcels: {form.parcels}. Reason: {form.reason}."


@tool(read_only=True)
def who_is_on_call() -> list[str]:
    """List the emails of those who are on call. A real shop would ask its paging service."""
    return ["ben@example.com"]


@tool
def restart_service(service: str) -> str:
    """Restart one of the shop's services. They are made up, so this only keeps count."""
    with _shop() as shop:
        shop.execute("CREATE TABLE IF NOT EXISTS restarts (service)")
        shop.execute("INSERT INTO restarts VALUES (?)", (service,))
        [count] = shop.execute("SELECT count(*) FROM restarts WHERE service = ?", (service,)).fetchone()
    return f"Restarted {service}. Restarts so far: {count}."


@contextmanager
def _shop() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(Path(__file__).with_name("shop.db"))) as shop, shop:
        shop.row_factory = sqlite3.Row
        shop.execute("BEGIN IMMEDIATE")
        shop.execute("CREATE TABLE IF NOT EXISTS orders (id PRIMARY KEY, item, paid, address, refunded DEFAULT 0)")
        shop.executemany("INSERT OR IGNORE INTO orders (id, item, paid, address) VALUES (?, ?, ?, ?)", EXAMPLE_ORDERS)
        yield shop


def _order(shop: sqlite3.Connection, order_id: str) -> sqlite3.Row:
    order: sqlite3.Row | None = shop.execute("SELECT * FROM orders WHERE id = ?", (order_id,)).fetchone()
    if order is None:
        raise LookupError(f"there is no order {order_id}")
    return order


def _described(order: sqlite3.Row) -> dict[str, Any]:
    return {**dict(order), "paid": order["paid"] / 100, "refunded": order["refunded"] / 100}
