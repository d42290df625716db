import pytest

from bot.testing import Call
from tests.support.sayso import closed, hurry


def copies(slack):
    return [each for each in slack.messages() if each.channel.startswith("D") and "Approve" in each.buttons]


@pytest.mark.both_databases
def test_from_a_private_channel_without_the_bot_the_run_moves_to_a_dm_and_approvers_get_the_card(shop, ledger):
    slack = shop()
    assert slack.command("/agent refund 1042", channel="CPRIVATE").ok
    status = slack.wait_for("type /invite <@UBOT>", channel="UANA")
    copy = slack.wait_for(button="Approve", channel="UBEN")
    assert "<@UANA> asked support in <#CPRIVATE>\nrefund 1042" in copy.text
    slack.click(copy, "Approve", user="UBEN")
    slack.wait_for("Result: refunded 20", thread=status)
    assert (slack.messages("CPRIVATE"), ledger) == ([], [20])


def test_a_public_channel_needs_no_invitation(shop):
    slack = shop()
    slack.command("/agent refund", channel="CGENERAL")
    slack.click(slack.wait_for(button="Approve", channel="CGENERAL"), "Approve", user="UBEN")
    slack.wait_for("Result: refunded 20", channel="CGENERAL")
    assert {each.channel for each in slack.messages()} == {"CGENERAL"}


def test_a_run_in_the_apps_own_dm_stays_there(shop):
    slack = shop()
    slack.command("/agent refund", channel="UANA")
    slack.click(slack.wait_for(button="Approve", channel="UBEN"), "Approve", user="UBEN")
    slack.wait_for("Result: refunded 20", channel="UANA")
    assert "can't post" not in slack.wait_for("Done · run").text


def test_in_a_dm_a_card_for_anyone_is_closed_since_nobody_can_see_it(shop, ledger):
    slack = shop(approvers=["anyone"])
    slack.command("/agent refund", channel="CPRIVATE")
    assert "Too few who could approve this can see" in slack.wait_for("Result: declined", channel="UANA").text
    assert ledger == []


@pytest.mark.parametrize("trouble", ["kick", "archive"])
def test_a_run_that_loses_its_channel_goes_on_in_a_dm_with_its_open_cards(sayso, refund, ledger, trouble):
    slack = sayso([Call("refund", amount=101), Call("refund", amount=102)], "Finished", tools=[refund])
    slack.invite("CPRIVATE")
    slack.command("/agent go", channel="CPRIVATE")
    first = slack.wait_for("amount: 101", button="Approve")
    slack.wait_for("amount: 102", button="Approve")
    slack.wait_for("Waiting for an answer")
    getattr(slack, trouble)("CPRIVATE")
    slack.click(first, "Approve", user="UBEN")
    slack.click(slack.wait_for("amount: 102", button="Approve", channel="UBEN"), "Approve", user="UBEN")
    slack.wait_for("Finished", thread=slack.wait_for("I can't post in <#CPRIVATE>", channel="UANA"))
    slack.click(first, "Approve", user="UBEN")
    slack.wait_for("already settled", channel="UBEN")
    assert sorted(ledger) == [101, 102]


def test_a_run_that_can_be_shown_nowhere_does_not_wait_unseen(shop, ledger, caplog):
    slack = shop()
    slack.fail("chat.postMessage", channel="UANA", error="messages_tab_disabled", times=None)
    slack.command("/agent refund", channel="CPRIVATE")
    slack.wait_until(lambda: "run.unreachable" in caplog.text)
    slack.restart()
    assert (slack.messages(), ledger) == ([], [])


def test_only_approvers_outside_the_channel_get_a_copy_and_all_close_together(shop):
    slack = shop(approvers=["UBEN", "UCHO", "UEVE", "UFAY"])
    slack.add_user("UEVE", channels=[])
    slack.add_user("UFAY")  # on the second page of members
    slack.command("/agent refund")
    cards = [slack.wait_for(button="Approve", channel=where) for where in ("CSUPPORT", "UCHO", "UEVE")]
    slack.click(cards[1], "Approve", user="UCHO")
    for card in cards:
        assert "Approved by <@UCHO>" in closed(slack, card, "refund ran").text
    assert slack.messages("UBEN") == slack.messages("UFAY") == []


def test_at_most_twenty_get_a_copy_and_the_thread_says_so(shop):
    crowd = [f"UX{n}" for n in range(23)]
    slack = shop(approvers=crowd)
    for user in crowd:
        slack.add_user(user, channels=[])
    slack.command("/agent refund")
    slack.wait_for("20 approvers got this card by DM. The other 3 did not.", channel="CSUPPORT")
    slack.wait_until(lambda: len(copies(slack)) >= 20)
    slack.click(slack.wait_for(button="Cancel"), "Cancel", user="UANA")
    slack.wait_until(lambda: not copies(slack))
    assert sum(bool(slack.messages(user)) for user in crowd) == 20


def test_an_undeliverable_copy_is_reported_and_the_others_can_still_answer(shop):
    slack = shop(approvers=["UNOBODY", "UCHO"])
    slack.command("/agent refund")
    slack.wait_for("could not send <@UNOBODY> a copy", channel="CSUPPORT")
    slack.click(slack.wait_for(button="Approve", channel="UCHO"), "Approve", user="UCHO")
    slack.wait_for("Result: refunded 20")


def test_when_no_approver_can_be_reached_the_request_is_closed_at_once(shop, ledger):
    slack = shop(approvers=["UNOBODY", "UCHO"])
    slack.fail("chat.postMessage", channel="UCHO", error="user_disabled", times=None)
    slack.command("/agent refund")
    assert "could be reached" in slack.wait_for("Result: declined").text
    assert ledger == []


@pytest.mark.parametrize("error", ["missing_scope", "fetch_members_failed"])
def test_approvers_get_a_copy_when_slack_will_not_say_who_is_in_the_channel(shop, error):
    slack = shop(approvers=["UCHO"])
    slack.fail("conversations.members", error=error, times=None)
    slack.command("/agent refund")
    assert hurry(slack, button="Approve", channel="UCHO").thread_ts is None


def test_a_deleted_copy_is_not_sent_again(shop):
    slack = shop(approvers=["UBEN", "UCHO"])
    slack.command("/agent refund")
    slack.delete(slack.wait_for(button="Approve", channel="UCHO"))
    slack.click(slack.wait_for(button="Approve"), "Approve", user="UBEN")
    slack.wait_for("Result: refunded 20")
    slack.wait_until(lambda: any(call.error == "message_not_found" for call in slack.calls))
    slack.restart()
    assert slack.messages("UCHO") == []
