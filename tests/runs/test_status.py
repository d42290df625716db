import threading
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import text

from benchmarks.speed.conversation import POSTS_AND_EDITS, SET_STATUS, SIX_MESSAGES, converse, shop
from bot import tool
from bot.testing import Call, Sandbox, ScriptedModel
from storage.db.database import Database
from storage.tables import runs
from tests.support.rules import audited
from tests.support.sayso import closed


@pytest.fixture
def gate():
    """For the tool `slow`, and for the model when it is told to "ponder"."""
    return threading.Event()


@pytest.fixture
def slack(sayso, gate):
    @tool(read_only=True)
    def slow():
        gate.wait(30)
        return "at last"

    @tool
    def wipe():
        return "wiped"

    @tool
    def refund():
        return "refunded"

    def reply(task, results):
        name = task.split()[0]
        if name == "ponder":
            gate.wait(30)
        elif name != "hello" and not results:
            return Call(name)
        return 1 / 0 if task.endswith("and fail") else f"Answered: {task}"

    rules = [{"tool": "wipe", "action": "deny"}]
    yield sayso(model=ScriptedModel(reply), tools=[slow, wipe, refund], rules=rules)
    gate.set()


def replies(slack, thread):
    return [message for message in slack.messages(thread=thread) if message.user == "UBOT" and not message.only_for]


def conversations(database_url):
    started = audited(database_url)
    with closing(Database(database_url)) as database, database.transaction(write=False) as tx:
        return [runs.get(tx, run).conversation for run in {event["run"] for event in started if event.get("run")}]


def test_six_messages_of_which_one_needs_a_card_cost_eight_posts_and_at_most_four_edits():
    with Sandbox(shop()) as slack:
        made = converse(slack, SIX_MESSAGES)
    assert made["chat.postMessage"] == 8
    assert sum(made[method] for method in POSTS_AND_EDITS) <= 12


def test_a_slow_run_thinks_and_then_gets_a_status_that_names_its_tool_and_a_card_brings_one_at_once(slack, gate):
    asked = slack.say("@Sayso slow")
    assert slack.wait_until(lambda: slack.thinking(asked)) == "is thinking..."
    assert replies(slack, asked) == []
    status = slack.wait_until(
        lambda: slack.advance(timedelta(seconds=15)) or [m for m in replies(slack, asked) if "running slow" in m.text]
    )[0]
    assert (status.buttons, slack.thinking(asked)) == (["Cancel"], None)
    gate.set()
    closed(slack, status, "Done")

    asked = slack.say("@Sayso refund")
    card = slack.wait_for(button="Approve", thread=asked)
    status, second = replies(slack, asked)
    assert (second.ts, "Asked: Ben" in status.text, status.pings) == (card.ts, True, {"UANA"})


@pytest.mark.both_databases
def test_a_run_that_waits_or_is_over_leaves_no_job_to_show_its_progress(slack, gate, database_url):
    def jobs():
        with closing(Database(database_url)) as database, database.transaction(write=False) as tx:
            kinds = "kind FROM jobs" if database_url.startswith("sqlite") else "queue_name FROM procrastinate_jobs"
            return tx.execute(text(f"SELECT {kinds}")).scalars().all().count("show_progress")

    slack.command("/agent ponder")
    assert jobs() == 1
    gate.set()
    slack.wait_for("Answered: ponder")
    assert jobs() == 0
    slack.command("/agent refund")
    slack.wait_for(button="Approve")
    assert jobs() == 0


def test_a_card_in_another_channel_links_to_the_thread_before_the_status_is_posted(sayso):
    @tool
    def refund():
        return "refunded"

    slack = sayso(Call("refund"), tools=[refund], rules=[{"tool": "refund", "action": "ask", "channel": "COPS"}])
    slack.add_channel("COPS")
    with slack.hold("chat.postMessage", channel="CSUPPORT"):
        asked = slack.say("@Sayso refund")
        card = slack.wait_for(button="Approve", channel="COPS")
    assert f"CSUPPORT/p{asked.ts.replace('.', '')}" in str(card.blocks)


def test_without_a_status_the_answer_or_the_failure_says_what_did_not_go_ahead(slack):
    for task, last_word in (("wipe", "Answered"), ("wipe and fail", "The run failed")):
        asked = slack.say(f"@Sayso {task}")
        said = slack.wait_for(last_word, thread=asked)
        assert "wipe did not go ahead: the rules do not allow it" in said.text and "did not go ahead" in said.fallback
        assert replies(slack, asked) == [said]
    slack.click(said, "Retry", user="UANA")
    assert "did not go ahead" in slack.wait_until(lambda: replies(slack, asked)[1:])[0].text


def test_thinking_is_taken_down_where_no_reply_does_it_and_its_failure_costs_nothing(slack, gate):
    def words_sent(thread):
        return [c.args.get("status") for c in slack.calls if c.method == SET_STATUS and thread.ts in c.args.values()]

    own, others = slack.say("@Sayso ponder"), slack.say("@Sayso ponder")
    slack.wait_until(lambda: slack.thinking(own) and slack.thinking(others))
    slack.say("@Sayso cancel", thread=own)
    slack.say("@Sayso cancel", thread=others, user="UDEE")
    slack.wait_for("Cancelled by <@UDEE>", thread=others)
    slack.wait_until(lambda: not slack.thinking(own) and not slack.thinking(others))
    assert replies(slack, own) == []

    fault = slack.fail(SET_STATUS, error="feature_disabled", when=lambda args: args.get("status"))
    refused = slack.say("@Sayso ponder")
    slack.wait_until(lambda: fault.hits)

    with slack.hold(SET_STATUS) as hold:
        overtaken = slack.say("@Sayso ponder")
        slack.wait_until(lambda: hold.hits)
        gate.set()
        slack.wait_for("Answered", thread=overtaken)
    slack.wait_until(lambda: len(words_sent(overtaken)) == 2)
    slack.wait_for("Answered", thread=refused)
    assert (slack.thinking(overtaken), words_sent(refused)) == (None, ["is thinking..."])


def test_a_quick_answer_whose_mention_is_deleted_or_whose_channel_refuses_it_arrives_once(slack, database_url):
    with slack.hold("chat.postMessage"):
        slack.delete(slack.say("@Sayso hello gone"))
    answer = slack.wait_for("Answered: hello gone")
    slack.wait_until(lambda: conversations(database_url) == [f"CSUPPORT/{answer.ts}"])
    slack.say("@Sayso hello again", thread=answer)
    slack.wait_for("Answered: hello again", thread=answer)

    slack.fail("chat.postMessage", channel="CSUPPORT", error="restricted_action", times=None)
    asked = slack.say("@Sayso hello moved")
    slack.wait_for("Answered: hello moved", thread=slack.wait_for("I can't post in", channel="UANA"))
    slack.wait_until(lambda: not slack.thinking(asked))
    assert sum("Answered" in message.text for message in slack.messages()) == 3
