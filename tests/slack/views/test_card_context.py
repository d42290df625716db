"""What a person has to decide from: the task, the reason, the steps, Details and the arguments, also on a phone."""

import pytest
from playwright.sync_api import expect

from bot import tool
from bot.testing import Call
from tests.support.browser import browser_page
from tests.support.rules import asks
from tests.support.sayso import told

TASK = "order 1044 arrived broken, refund it"
WHY = "The photos show a cracked case, and nothing has been refunded yet."
MESSAGE = "Large refunds need two people."
TOKEN = "ghp_" + "a1B2c3D4" * 4 + "wxyz"


@tool(read_only=True)
def get_order(order_id: str) -> dict:
    """Look up an order."""
    return {"item": "Espresso machine", "by": TOKEN}


@tool(preview=lambda order_id, amount, currency, method: "Espresso machine: $749.00 back, of $749.00 refundable")
def refund(order_id: str, amount: float, currency: str, method: str) -> str:
    """Refund an order."""
    return "refunded"


@pytest.fixture
def broken_order(sayso):
    def start(**rule):
        call = Call("refund", order_id="1044", amount=749.0, currency="USD", method="original card", sayso_why=WHY)
        rules = asks(approvers=["UBEN", "UCHO"], quorum=2, message=MESSAGE, editable=["amount"], **rule)
        return sayso(Call("get_order", order_id="1044"), call, "Done.", tools=[get_order, refund], rules=rules)

    return start


def test_a_card_its_copy_and_its_home_entry_say_why_and_details_has_the_evidence(broken_order):
    slack = broken_order()
    slack.command(f"/agent {TASK}")
    card, copy = (slack.wait_for(button="Approve", channel=place) for place in ("CSUPPORT", "UCHO"))
    assert [link.rpartition("/p")[2] for link in copy.links] == [card.thread_ts.replace(".", "")]
    assert all(said in card.fallback for said in (TASK, WHY, MESSAGE, "amount: 749.0", "$749.00 back"))

    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("1 of 2", thread=copy)
    slack.open_home("UCHO")
    home = slack.wait_until(lambda: slack.home("UCHO"))
    assert "Approved so far by <@UBEN>" in home.text
    for shown, reader in ((card, "UANA"), (copy, "UCHO"), (home, "UCHO")):
        assert all(said in shown.text for said in (TASK, f"reason: {WHY}", MESSAGE, "Before this: get_order"))
        slack.click(shown, "Details", user=reader)
        details = slack.modal(reader).text
        assert TASK in details
        assert '1. get_order\norder_id: "1044"\nResult\nitem: "Espresso machine"\nby: "ghp_••••••wxyz"' in details

    slack.click(card, "Details", user="UDEE")
    told(slack, "UDEE", "Details are only for")
    assert slack.modal("UDEE") is None


@pytest.mark.parametrize(("asked_in", "is_quoted"), [("CSUPPORT", True), ("CPRIVATE", False), ("UANA", False)])
def test_a_task_given_in_private_reaches_another_channel_only_through_details(broken_order, asked_in, is_quoted):
    slack = broken_order(channel="CGENERAL")
    slack.command(f"/agent {TASK}", channel=asked_in)
    card = slack.wait_for(button="Approve", channel="CGENERAL")
    assert (TASK in card.text, TASK in card.fallback) == (is_quoted, is_quoted)
    slack.click(card, "Details", user="UBEN")
    assert TASK in slack.modal("UBEN").text


@pytest.mark.parametrize(("asked_in", "links"), [("CSUPPORT", 1), ("UANA", 0)])
@pytest.mark.parametrize(("rule", "read_in"), [({"channel": "CGENERAL"}, "CGENERAL"), ({}, "UCHO")])
def test_a_card_links_to_no_thread_in_somebody_elses_dm(broken_order, rule, read_in, asked_in, links):
    slack = broken_order(**rule)
    slack.command(f"/agent {TASK}", channel=asked_in)
    status = slack.wait_for("Waiting for an answer", channel=asked_in)
    slack.click(slack.wait_for(button="Approve", channel=read_in), "Decline", user="UCHO")
    closed = slack.wait_for("Declined", channel=read_in)
    assert [link.rpartition("/p")[2] for link in closed.links] == [status.ts.replace(".", "")] * links


def test_a_call_with_four_short_arguments_fits_a_phone_with_its_buttons(broken_order):
    slack = broken_order()
    slack.command(f"/agent {TASK}")
    card = slack.wait_for(button="Approve", channel="CSUPPORT")
    link = f"{slack.url}/archives/CSUPPORT/p{card.ts.replace('.', '')}?thread_ts={card.thread_ts}"
    with browser_page(link, width=390, height=720) as page:
        shown = page.locator(f'#replies [data-ts="{card.ts}"] .body')
        expect(shown.get_by_role("button")).to_have_text(["Details", "Approve", "Edit", "Decline"])
        shown.scroll_into_view_if_needed()
        expect(shown).to_be_in_viewport(ratio=0.99)


def test_a_long_script_leaves_the_other_arguments_on_the_card_and_editable(sayso):
    script, got = "".join(f"rotate worker-{n}.log --keep 7\n" for n in range(200)), []

    @tool
    def run(host: str, script: str, after: str) -> str:
        """Run a script."""
        got.append((host, script, after))
        return "ran"

    rules = [{"tool": "run", "action": "ask", "editable": ["script", "after"]}]
    call = Call("run", host="web-1", script=script, after="sync\r\ndf\r\n")
    slack = sayso(call, "Finished", tools=[run], rules=rules)
    slack.command("/agent rotate")
    card = slack.wait_for(button="Approve")
    for said in ("host: web-1", "worker-0.log", "characters in 200 lines", "sync\ndf\n2 lines · CRLF line ends"):
        assert said in card.text
    assert script.strip() in slack.wait_for("part 1 of", thread=card).text

    slack.click(card, "Edit", user="UBEN")
    modal = slack.modal("UBEN")
    assert [block["element"]["initial_value"] for block in modal.blocks if block["type"] == "input"] == ["sync\ndf"]
    assert "script cannot be edited: it is over the 3,000 characters" in modal.text
    assert not slack.submit(modal, user="UBEN", values={"after": "sync\ndf -h"}).errors
    slack.click(slack.wait_for("df -h", button="Approve"), "Approve", user="UBEN")
    slack.wait_for("Finished")
    assert got == [("web-1", script, "sync\r\ndf -h\r\n")]
