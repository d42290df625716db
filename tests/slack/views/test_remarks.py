from tests.support.rules import ask, asks, refunding
from tests.support.sayso import closed

NOTE = "I rang the customer, who confirmed all of it. " * 6 + "Check the <!here> address."


def test_notes_and_reasons_are_shown_whole_with_their_author_under_every_copy(sayso, refund):
    slack = sayso(model=refunding(), tools=[refund], rules=asks(approvers=["UBEN", "UCHO"], quorum=2))
    card, copy = ask(slack, 20), slack.wait_for(button="Approve", channel="UCHO")
    slack.click(card, "Approve", user="UBEN", reply=NOTE)
    for place in (card, copy):
        assert "<@UBEN> approved" in slack.wait_for(NOTE, thread=place).text
    updated = [call.args["ts"] for call in slack.calls if call.method == "chat.update"]
    assert not {card.ts, copy.ts} & set(updated)

    slack.click(copy, "Decline", user="UCHO", reply=NOTE.upper())
    for place in (card, copy):
        closed(slack, place, f"<@UBEN> added a note:\n{NOTE}\n<@UCHO> gave a reason:\n{NOTE.upper()}")


def test_a_reason_too_long_for_the_card_is_whole_in_its_thread(sayso, refund):
    slack = sayso(model=refunding(), tools=[refund], rules=asks(approvers=["UBEN", "UCHO"]))
    card, copy = ask(slack, 20), slack.wait_for(button="Approve", channel="UCHO")
    slack.click(card, "Decline", user="UBEN", reply="否" * 2990 + "end")
    closed(slack, copy, "All of it is in the thread")
    slack.wait_for("否end", thread=copy)
    assert sum(each.text.count("否") for each in slack.messages(thread=copy)) == 2990
