"""The card of a call that has a file: wherever Approve is offered, Sayso's own upload of the bytes is there."""

import pytest

from bot import File, tool
from bot.testing import Call
from tests.support.sayso import closed

ROWS = File("rows.csv", b"id,name\n1,Zo\xeb\n")
FINISH = "files.completeUploadExternal"


@pytest.fixture
def loading(sayso, ledger):
    """Starts an app under a rule with these keys. Its model loads the attached file into each of `tables`."""

    @tool
    def load(file: File, table: str) -> str:
        """Load a CSV."""
        ledger.append(file.data)
        return "loaded"

    def start(tables=("orders",), **rule):
        calls = [Call("load", file="rows.csv", table=table) for table in tables]
        slack = sayso(calls, "Result: {results}", tools=[load], rules=[{"tool": "load", "action": "ask", **rule}])
        slack.add_user("UZED", channels=[])
        return slack

    return start


def own_uploads(slack, channel=None):
    return [message for message in slack.messages(channel) if message.user == "UBOT" and message.files]


@pytest.mark.both_databases
@pytest.mark.parametrize(("rule", "channel"), [({}, "CSUPPORT"), ({"channel": "CDBA"}, "CDBA")])
def test_the_card_and_each_copy_follow_an_upload_of_their_own(loading, ledger, rule, channel):
    slack = loading(approvers=["UBEN", "UZED"], **rule)
    slack.add_channel("CDBA", members=["UBOT", "UBEN"])
    slack.say("@Sayso load this", files=[ROWS])
    for place in (channel, "UZED"):
        card = slack.wait_for(button="Approve", channel=place)
        [shared] = own_uploads(slack, place)
        [file] = shared.files
        assert (file.name, file.data) == (ROWS.name, ROWS.data)
        assert (shared.ts < card.ts, shared.thread_ts, file.link in card.links) == (True, card.thread_ts, True)

    slack.open_home("UZED")
    home = slack.wait_until(lambda: slack.home("UZED"))
    assert ("Approve" in home.buttons, "answer in its message" in home.text) == (False, True)
    slack.click(card, "Approve", user="UZED")
    slack.wait_for("Result: loaded")
    assert file.link in closed(slack, card).links
    assert (ledger, len(own_uploads(slack))) == ([ROWS.data], 2)


def test_calls_with_files_share_no_card(loading):
    slack = loading(tables=["orders", "archive"], together=True)
    slack.say("@Sayso load this", files=[ROWS])
    cards = [slack.wait_for(f"table: {table}", button="Approve") for table in ("orders", "archive")]
    assert [card.links for card in cards] == [[shared.files[0].link] for shared in own_uploads(slack)]


def test_a_card_whose_file_is_refused_in_the_thread_is_closed_unapproved(loading, ledger):
    slack = loading()
    slack.fail(FINISH, error="file_uploads_disabled", times=None)
    slack.say("@Sayso load this", files=[ROWS])
    assert "could not be uploaded for its approvers to read" in slack.wait_for("Result:").text
    assert "file_uploads_disabled" in slack.wait_for("table: orders").text
    assert not any("'text': 'Approve'" in str(call.args) for call in slack.calls)
    assert ledger == []


def test_a_card_whose_file_is_refused_in_a_rules_channel_goes_by_dm(loading):
    slack = loading(channel="CGENERAL")
    slack.say("@Sayso load this", files=[ROWS])
    slack.wait_for("Slack takes files only in channels that Sayso has been invited to")
    slack.click(slack.wait_for(button="Approve", channel="UBEN"), "Approve", user="UBEN")
    slack.wait_for("Result: loaded")
    assert (slack.messages("CGENERAL"), len(own_uploads(slack, "UBEN"))) == ([], 1)


def test_the_only_approver_gets_no_card_without_its_file_and_nobody_waits_in_vain(loading, ledger):
    slack = loading(approvers=["UZED"])
    slack.fail(FINISH, channel="UZED", error="file_uploads_disabled", times=None)
    slack.say("@Sayso load this", files=[ROWS])
    slack.wait_for("I could not upload the call's file for <@UZED>, so they get no card")
    assert "Nobody who could answer this could be reached" in slack.wait_for("Result:").text
    assert not any(message.buttons for message in slack.messages("UZED"))


def test_a_file_in_a_secret_argument_is_not_uploaded(loading):
    slack = loading(secret=["file"])
    slack.say("@Sayso load this", files=[ROWS])
    slack.wait_for("(secret)", button="Approve")
    assert own_uploads(slack) == []
