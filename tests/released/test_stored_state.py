"""What a release stored is upgraded and finished by today's code, from the cards that the release posted.

`record.py` made the fixtures. The steps look at what ran and at which buttons are left, never at Sayso's wording.
"""

import json
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import httpx
import pytest
import time_machine

from bot import Answer
from tests.released.command import sayso
from tests.released.installation import PASSWORD, RELEASES, installed, server_url
from tests.support import postgres
from tests.support.sayso import check_messages, closed

DOWNTIME = timedelta(minutes=10)

# PostgreSQL decides what is due by its own clock, so its jobs are moved to stand as they did at the test's time.
MOVE_JOBS = """
    UPDATE procrastinate_jobs SET
        scheduled_at = scheduled_at + (now() - %(then)s), priority = priority - extract(epoch FROM now() - %(then)s)
"""


class Recording:
    """What one release left behind on one kind of database."""

    def __init__(self, folder):
        self._folder = folder
        self.notes = json.loads((folder / "notes.json").read_text())
        self.upgraded_at = datetime.fromisoformat(self.notes["stopped_at"]) + DOWNTIME

    def restore_database(self, url):
        script = (self._folder / "database.sql").read_text("utf-8")
        if url.startswith("postgres"):
            postgres.execute(url, script)
            postgres.execute(url, MOVE_JOBS, {"then": self.upgraded_at})
        else:
            with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
                connection.executescript(script)

    def restore_messages(self, sandbox):
        """Put the release's messages into a sandbox that has not started. Returns the named ones, as they were."""
        state, by_ts = sandbox._state, {}
        for line in (self._folder / "slack.jsonl").read_text().splitlines():
            place = json.loads(line)
            content = {"text": place.pop("fallback"), "blocks": place.pop("blocks")}
            post = state.draw(content, unfurl_links=False, unfurl_media=False, **place)
            by_ts[place["ts"]] = post.message
            if place["view"]:
                state.homes[place["only_for"]] = post
            else:
                state.posts[place["ts"]] = post
        return {name: by_ts[ts] for name, ts in self.notes["messages"].items()}


@pytest.fixture
def database_url(request, tmp_path):
    """A database without even tables, unlike the one that other tests get."""
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/sayso.db"
    else:
        with postgres.new_database(request.getfixturevalue("postgres_server")) as url:
            yield url


@pytest.mark.both_databases
@pytest.mark.parametrize("release", sorted(folder.name for folder in RELEASES.iterdir()))
def test_everything_that_a_release_left_open_is_finished_after_an_upgrade(release, database_url, tmp_path):
    recording = Recording(RELEASES / release / ("postgres" if database_url.startswith("postgres") else "sqlite"))
    recording.restore_database(database_url)
    with time_machine.travel(recording.upgraded_at), installed(tmp_path, database_url) as shop:
        slack = shop.sandbox()
        old = recording.restore_messages(slack)
        with slack:
            unsent_messages_arrive(shop, slack, old)
            the_old_home_answers(shop, slack, old)
            old_cards_are_approved(shop, slack, old)
            an_old_card_is_declined(shop, slack, old["to_decline"])
            an_old_card_is_edited(shop, slack, old["editable"])
            the_first_vote_still_counts_once(shop, slack, old)
            the_grant_is_used_and_revoked(shop, slack, old["grant"])
            the_key_and_its_call_work(slack, old["api"], recording.notes)
            the_conversation_goes_on(shop, slack, old["conversation"])
            the_library_run_resumes(shop, recording.notes)
            old_deadlines_still_come(shop, slack, old)
        check_messages(slack)
        assert not [message for message in slack.messages() if PASSWORD in message.text]
        assert shop.take_executions() == []
        the_audit_chains_hold_old_and_new_events(shop, recording.notes)
        an_old_run_has_a_timeline_and_a_transcript(shop)


def finish(shop, slack, card):
    """Wait for the card to close and its run to end. Returns the executions since the last look."""
    closed(slack, card)
    slack.wait_for("Finished: ", thread=card)
    return shop.take_executions()


def approve(shop, slack, card, user="UBEN"):
    assert slack.click(card, "Approve", user=user).ok
    return finish(shop, slack, card)


def private_messages(slack, user):
    return [message for message in slack.messages() if message.only_for == user]


def unsent_messages_arrive(shop, slack, old):
    slack.wait_for("Finished: did refund kettle", thread=old["unsent_result"])
    closed(slack, old["unsent_result"])
    slack.wait_until(lambda: private_messages(slack, "UDEE"))
    slack.wait_until(lambda: slack.home("UANA"))
    voted = old["unsent_vote"]
    slack.wait_until(lambda: [message for message in slack.messages(thread=voted) if message.ts > voted.ts])
    never_posted = slack.wait_for("clock", button="Approve", channel="CSUPPORT")
    assert shop.take_executions() == []

    assert approve(shop, slack, never_posted) == [["refund", "clock", 60, ["UBEN"]]]
    assert approve(shop, slack, voted, user="UCHO") == [["refund", "sofa", 700, ["UBEN", "UCHO"]]]


def the_old_home_answers(shop, slack, old):
    slack.click(old["home"], "Approve", user="UBEN", nth=1)
    assert finish(shop, slack, old["home_card"]) == [["refund", "desk", 50, ["UBEN"]]]
    answered = old["home_card"].blocks[-1]["block_id"]  # Its row of buttons.
    assert answered in [block.get("block_id") for block in old["home"].blocks]
    slack.wait_until(lambda: answered not in [block.get("block_id") for block in slack.home("UBEN").blocks])


def old_cards_are_approved(shop, slack, old):
    slack.click(old["preview"], "Approve", user="UANA")  # The requester may not.
    slack.wait_until(lambda: private_messages(slack, "UANA"))
    assert shop.take_executions() == []
    assert approve(shop, slack, old["preview"]) == [["set_password", "zoë", PASSWORD]]
    assert approve(shop, slack, old["http"]) == [["POST", "/orders/1042/shipments", {"carrier": "post"}]]
    assert approve(shop, slack, old["subagent"]) == [["refund", "chair", 70, ["UBEN"]]]

    question = old["question"]
    slack.click(question, question.buttons[0], user="UANA", reply="1 Example Street")
    assert finish(shop, slack, question) == [["change_address", "1043", "1 Example Street"]]


def an_old_card_is_declined(shop, slack, card):
    slack.click(card, "Decline", user="UBEN", reply="It was on sale")
    assert finish(shop, slack, card) == []
    assert shop.model.transcripts_with("It was on sale")


def an_old_card_is_edited(shop, slack, card):
    slack.click(card, "Edit", user="UBEN")
    modal = slack.wait_until(lambda: slack.modal("UBEN"))
    assert not slack.submit(modal, user="UBEN", values={"amount": "45"}).errors
    closed(slack, card)
    slack.click(card, "Approve", user="UBEN")  # It showed another amount, so this approves nothing.
    assert approve(shop, slack, slack.wait_for(button="Approve", thread=card)) == [["refund", "lamp", 45, ["UBEN"]]]


def the_first_vote_still_counts_once(shop, slack, old):
    slack.click(old["quorum"], "Approve", user="UBEN")
    slack.click(old["quorum_copy"], "Approve", user="UCHO")
    assert finish(shop, slack, old["quorum"]) == [["refund", "piano", 900, ["UBEN", "UCHO"]]]
    closed(slack, old["quorum_copy"])


def the_grant_is_used_and_revoked(shop, slack, grant):
    slack.wait_for("Finished: ", thread=slack.say("@Sayso restart pod two"))
    assert shop.take_executions() == [["restart", "web", "two"]]

    slack.click(grant, "Revoke", user="UBEN")
    closed(slack, grant)
    card = slack.wait_for(button="Approve", thread=slack.say("@Sayso restart pod three"))
    assert approve(shop, slack, card) == [["restart", "web", "three"]]


def the_key_and_its_call_work(slack, card, notes):
    headers = {"Authorization": f"Bearer {notes['key']}"}
    with httpx.Client(base_url=server_url(slack), headers=headers, trust_env=False, verify=False, timeout=30) as http:
        body = {"tool": "deploy", "args": {"version": "v7"}}
        repeated = http.post("/v1/calls", json=body, headers={"Idempotency-Key": "first"}).json()
        assert (repeated["id"], repeated["state"]) == (notes["api_call"], "open")

        slack.click(card, "Approve", user="UBEN")
        closed(slack, card)
        ended = http.get(f"/v1/calls/{notes['api_call']}", params={"wait": 10}).json()
        assert (ended["answer"]["ok"], ended["args"]) == (True, {"version": "v7"})

        assert http.post("/v1/calls", json={"tool": "deploy", "args": {"version": "v8"}}).json()["state"] == "open"


def the_conversation_goes_on(shop, slack, first_message):
    slack.say("@Sayso what colour was it?", thread=first_message)
    slack.wait_for("Nothing to do.", thread=first_message)
    [transcript] = shop.model.transcripts_with("what colour was it?")
    for earlier in ("look up the order", "get_order", "'Order 1044 is a blue kettle.'", "Finished: Order 1044"):
        assert earlier in transcript


def the_library_run_resumes(shop, notes):
    with shop.runtime() as runtime:
        assert [request.id for request in runtime.resume(notes["library_run"]).pending] == [notes["library_request"]]
        run = runtime.resume(notes["library_run"], Answer(id=notes["library_request"], ok=True))
    assert (run.status, run.text) == ("done", "Finished: did archive 2020")
    assert shop.take_executions() == [["archive", 2020]]


def old_deadlines_still_come(shop, slack, old):
    """Nobody has touched these cards, so only the jobs that the release queued can escalate or end them."""
    slack.advance(timedelta(hours=4))
    slack.wait_until(lambda: any("UDEE" in message.pings for message in slack.messages(thread=old["to_escalate"])))
    assert approve(shop, slack, old["to_escalate"], user="UDEE") == [["refund", "bed", 90, ["UDEE"]]]
    assert "Approve" in slack.latest(old["to_expire"]).buttons

    slack.advance(timedelta(hours=20))
    assert finish(shop, slack, old["to_expire"]) == []


def an_old_run_has_a_timeline_and_a_transcript(shop):
    def runs(*arguments):
        result = sayso("runs", *arguments, "--config", shop.config, DATABASE_URL=shop.database_url)
        assert result.exit_code == 0, result.output
        assert PASSWORD not in result.output
        return result.output

    run_id = next(run["id"] for run in json.loads(runs("list", "--json")) if "bed" in run["task"])
    timeline = json.loads(runs("show", run_id, "--json"))["timeline"]
    timed = [(step["step"], step["seconds"] is not None) for step in timeline]
    assert timed == [("model", False), ("wait", True), ("tool", True), ("model", True)]
    assert "  | Finished: " in runs("show", run_id, "--transcript")


def the_audit_chains_hold_old_and_new_events(shop, notes):
    def audit(*arguments):
        result = sayso("audit", *arguments, "--config", shop.config, DATABASE_URL=shop.database_url)
        assert result.exit_code == 0, result.output
        return result.output

    workspace_head, library_head = notes["audit_heads"]
    verified = audit("verify", "--head", workspace_head, "--head", library_head)
    assert workspace_head not in verified and library_head not in verified, "Both chains should have grown."

    # The release wrote the first of these votes, and today's code the second.
    events = [json.loads(line) for line in audit("export", "--tool", "refund").splitlines()]
    piano = next(event["run"] for event in events if event.get("args", {}).get("order_id") == "piano")
    voters = [event["by"] for event in events if (event["event"], event.get("run")) == ("request.vote", piano)]
    assert voters == ["UBEN", "UCHO"]
