import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import SecretStr

from bot import Request, tool
from bot.sandbox.message import walk
from bot.testing import Call
from tests.support.sayso import closed, hurry, told

SQL = "".join(f"UPDATE t SET n = {n} WHERE a < b;\n" for n in range(400))[:11_983] + "\nDROP TABLE users"


@tool
def run_sql(sql: str) -> str:
    """Run SQL."""
    return "ok"


def literal(messages):
    blocks = [node for each in messages for node in walk(each.blocks) if node["type"] == "rich_text_preformatted"]
    return "".join(block["elements"][0]["text"] for block in blocks)


def test_a_card_says_who_asks_what_will_run_who_may_answer_and_until_when(shop):
    slack = shop(rules=[{"tool": "refund", "action": "ask", "expires": "4h"}])
    slack.command("/agent refund 1042")
    card = slack.wait_for(button="Approve")
    for part in ("<@UANA> asked support", "Approve refund?", "amount: 20", "note: none", "<@UBEN> may answer, until"):
        assert part in card.text
    deadline = datetime.fromtimestamp(int(re.search(r"<!date\^(\d+)", json.dumps(card.blocks))[1]), UTC)
    assert round((deadline - datetime.now(UTC)) / timedelta(hours=1)) == 4
    assert (card.buttons, card.has_reply_box) == (["Details", "Approve", "Decline"], True)
    assert [node["text"]["text"] for node in walk(card.blocks) if node.get("style") == "primary"] == ["Approve"]
    assert card.thread_ts == slack.wait_for(button="Cancel").ts
    assert "UBEN" in card.pings


@pytest.mark.both_databases
def test_markup_and_invisible_characters_are_shown_literally_and_ping_nobody(sayso):
    sql = "``` <!channel> <@UDEE> @here <https://example.com|ok> a*b*c &amp; \u202e"
    slack = sayso(Call("run_sql", sql=sql), "Done.", tools=[run_sql])
    slack.command("/agent go")
    card = slack.wait_for(button="Approve")
    assert literal([card]) == '"' + sql.replace("\u202e", "\\u202e") + '"'
    assert card.pings == {"UANA", "UBEN"}
    slack.click(card, "Decline", user="UBEN", reply="<!everyone> *no*")
    assert closed(slack, card, "<!everyone> *no*").pings == {"UANA", "UBEN"}


@pytest.mark.both_databases
def test_a_card_holds_no_address_that_could_act_when_fetched(sayso):
    slack = sayso(Call("run_sql", sql="COPY t FROM 'https://example.com/x'"), "Done.", tools=[run_sql])
    slack.command("/agent load https://example.com/x")
    slack.wait_for(button="Approve")
    assert {(*each.links, each.unfurl_links, each.unfurl_media) for each in slack.messages()} == {(False, False)}


@pytest.mark.parametrize("reader", ["CSUPPORT", "UCHO"])
@pytest.mark.both_databases
def test_long_arguments_are_delivered_whole_before_approve_is_offered(sayso, reader):
    slack = sayso(Call("run_sql", sql=SQL), "Done.", tools=[run_sql], approvers=["UBEN", "UCHO"])
    slack.fail("chat.postMessage", channel=reader, when=lambda args: "DROP TABLE" in str(args), retry_after=30)
    slack.command("/agent migrate")
    slack.wait_until(lambda: any(call.error for call in slack.calls))
    assert not any("Approve" in each.buttons for each in slack.messages(reader))
    card = hurry(slack, button="Approve", channel=reader)
    assert len(SQL) == 12_000
    assert literal(each for each in slack.messages(reader) if each.ts < card.ts) == SQL
    assert "Read all of it above" in card.text
    slack.click(card, "Approve", user="UCHO")
    closed(slack, card, "run_sql ran")


def test_the_fullest_card_is_still_one_that_slack_takes(sayso):
    crowd = [f"U{n:010}" for n in range(60)]
    sizes = range(700, 1000, 40)
    slack = sayso([Call("run_sql", sql="é" * n) for n in sizes], "Done.", tools=[run_sql], approvers=["UCHO", *crowd])
    for user in crowd:
        slack.add_user(user)
    slack.command("/agent " + "😀" * 2000)
    slack.wait_until(lambda: sum("Approve" in each.buttons for each in slack.messages("UCHO")) == len(sizes))
    for card in (each for each in slack.messages("UCHO") if each.buttons):
        assert "21 more may answer" in card.text
        slack.click(card, "Decline", user="UCHO", reply="\u202e" * 3000)
        closed(slack, card, "Declined")
    assert [call for call in slack.calls if call.error] == []


def test_a_secret_argument_reaches_the_tool_and_never_slack(sayso):
    seen = []

    @tool
    def sign_in(user: str, password: SecretStr) -> str:
        """Sign in."""
        seen.append(password.get_secret_value())
        raise ValueError(f"{seen[0]} is wrong")

    slack = sayso(Call("sign_in", user="ana", password="hunter2-hunter2"), "Result: {results}", tools=[sign_in])
    slack.command("/agent go")
    card = slack.wait_for(button="Approve")
    assert "password: •••••• (secret)" in card.text
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Result:")
    closed(slack, card, "reported an error")
    assert seen == ["hunter2-hunter2"]
    assert "hunter2" not in repr(slack.calls)


@pytest.mark.parametrize("kind", ["question", "anything", "uncertain"])
def test_any_other_kind_is_a_question_for_the_requester(asking, kind):
    slack = asking(Request(kind=kind, prompt="Which <!here>?", data={"options": ["a"]}))
    card = slack.wait_for("Which <!here>?", button="Send")
    assert (card.buttons, card.pings) == (["Send", "Decline"], {"UANA"})
    assert 'options: ["a"]' in card.text


@pytest.mark.both_databases
def test_only_the_requester_sees_a_sign_in_link(asking):
    url = "https://login.example.com/?state=s3cret"
    slack = asking(Request(kind="authorization", prompt=f"Open {url}", url=url))
    card = slack.wait_for(button="Done", channel="UANA")
    thread, sign_in = card.links
    assert ("/archives/CSUPPORT/" in thread, sign_in, card.has_reply_box) == (True, url, False)
    notice = slack.wait_for("in a direct message", channel="CSUPPORT")
    slack.click(card, "Done", user="UBEN")
    slack.wait_for("You may not answer", user="UBEN")
    slack.click(card, "Done", user="UANA")
    slack.wait_for("Result: got [authorized]")
    closed(slack, notice, "Signed in by <@UANA>")
    assert not any("s3cret" in repr(call.args) for call in slack.calls if call.args.get("channel") == "CSUPPORT")


@pytest.mark.parametrize("url", ["javascript:alert(1)", "https://example.org\\@example.com/"])
def test_a_sign_in_link_that_could_mislead_is_not_shown(asking, url):
    card = asking(Request(kind="authorization", prompt="Sign in", url=url)).wait_for(button="Done")
    (thread,) = card.links
    assert "/archives/CSUPPORT/" in thread
    assert "link is not shown" in card.text


def test_an_open_card_is_never_redrawn_under_somebodys_typing(sayso, refund):
    slack = sayso([Call("refund", amount=101), Call("refund", amount=102)], "Finished", tools=[refund])
    slack.command("/agent go")
    first, second = (slack.wait_for(f"amount: {amount}", button="Approve") for amount in (101, 102))
    slack.click(first, "Approve", user="UDEE")
    told(slack, "UDEE", "may not")
    slack.restart(down_for=timedelta(hours=1))
    slack.click(second, "Approve", user="UBEN")
    closed(slack, second, "refund ran")
    slack.click(first, "Decline", user="UBEN")
    slack.wait_for("Finished")
    closed(slack, first)
    updates = [call.args for call in slack.calls if call.method == "chat.update" and call.args["ts"] == first.ts]
    assert updates
    assert all("Declined" in update["text"] for update in updates)
