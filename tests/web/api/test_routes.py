"""Outside agents, from the HTTP request to the card and back."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from bot import Agent, tool
from bot.testing import Call, ScriptedModel
from bot.web.api.long_poll import LongPolls
from storage import retention
from storage.errors import Unavailable
from storage.tables import requests, runs
from tests.support.sayso import closed, config, told

DEPLOY = {"id": "r1", "kind": "approval", "prompt": "Deploy 1.2?"}


def ended(served, kind, opened):
    return served.get(f"/v1/{kind}/{opened['id']}?wait=20").json()


def test_a_request_goes_to_the_approvers_and_its_answer_echoes_the_callers_id(api):
    served = api(rules=[{"tool": "*", "action": "allow"}])
    slack = served.slack
    with ThreadPoolExecutor() as pool:
        data = {"path": ["support", "<!channel>"]}
        waiting = pool.submit(served.post, "/v1/requests?wait=20", {**DEPLOY, "data": data})
        card = slack.wait_for("Deploy 1.2?", button="Approve", channel="CSUPPORT")
        slack.click(card, "Approve", user="UANA")
        told(slack, "UANA", "cannot approve your own")
        slack.click(card, "Approve", user="UBEN", reply="go on")
        first = waiting.result().json()
    assert first == {
        "id": first["id"],
        "state": "answered",
        "answer": {"id": "r1", "ok": True, "data": {"output": "go on"}},
        "approved_by": ["UBEN"],
    }
    closed(slack, card, "Approved")

    again = served.post("/v1/requests", DEPLOY).json()
    assert (again["state"], again["answer"]) == ("open", None)
    cancelled = served.send("DELETE", f"/v1/requests/{again['id']}").json()
    assert (cancelled["state"], cancelled["answer"]) == ("cancelled", {"id": "r1", "ok": False, "reason": "cancelled"})
    assert served.send("DELETE", f"/v1/requests/{first['id']}").json() == first


def test_a_call_is_allowed_refused_or_edited_by_the_rules_for_its_key(api):
    served = api(
        rules=[
            {"tool": "ls", "agent": "ci", "when": "requester == 'UANA' && channel == 'CSUPPORT'", "action": "allow"},
            {"tool": ["drop", "request"], "action": "deny"},
            {"tool": "refund", "action": "ask", "editable": ["amount"], "secret": ["pin"]},
        ]
    )
    slack = served.slack
    allowed = served.post("/v1/calls", {"id": "c", "tool": "ls", "args": {"path": "a\0"}}).json()
    assert (allowed["state"], allowed["answer"]["ok"], allowed["args"]) == ("answered", True, {"path": "a\0"})
    denied = served.post("/v1/calls", {"id": "c", "tool": "drop"}).json()
    assert (denied["state"], denied["args"]) == ("declined", None)
    assert denied["answer"] == {"id": "c", "ok": False, "reason": "Not run: rule 2 does not allow drop."}
    assert served.post("/v1/requests", DEPLOY).json()["state"] == "declined"

    opened = served.post("/v1/calls", {"tool": "refund", "args": {"amount": 90, "pin": "hunter22"}}).json()
    card = slack.wait_for(button="Edit")
    assert len(slack.messages("CSUPPORT")) == 2, "what the rules alone decide posts nothing"
    slack.click(card, "Edit", user="UBEN")
    assert not slack.submit(slack.modal("UBEN"), user="UBEN", values={"amount": "15"}).errors
    card = slack.wait_for("Only approvals of this card count", button="Approve")
    assert served.get(f"/v1/calls/{opened['id']}").json() == opened
    slack.click(card, "Approve", user="UBEN")
    approved = ended(served, "calls", opened)
    assert (approved["answer"]["id"], approved["args"]) == ("", {"amount": 15, "pin": "hunter22"})
    assert not any("hunter22" in message.text for message in slack.messages())


def test_a_question_goes_to_the_owner_and_its_thread_starts_no_run(api):
    served = api()
    slack = served.slack
    form = {"schema": {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}}
    opened = served.post("/v1/requests", {"kind": "input", "prompt": "How many?", "data": form}).json()
    card = slack.wait_for("an outside agent of", button="Send")
    slack.click(card, "Send", user="UBEN", values={"count": "9"})
    slack.click(card, "Send", user="UANA", values={"count": "3"})
    assert ended(served, "requests", opened)["answer"] == {"id": "", "ok": True, "data": {"count": 3}}
    slack.wait_for("Settled")
    slack.say("@Sayso and now?", thread=card)
    told(slack, "UANA", "cannot read this thread")
    closed(slack, card, "Answered")
    assert len([message for message in slack.messages() if message.user == "UBOT" and not message.only_for]) == 2


def test_a_decline_a_deadline_a_freeze_and_retention_each_end_it(api):
    served = api()
    slack = served.slack
    no, late, frozen = (served.post("/v1/requests", {**DEPLOY, "prompt": p}).json() for p in ("one", "two?", "three"))
    call = served.post("/v1/calls", {"tool": "rm"}).json()
    slack.click(slack.wait_for("\none", button="Decline"), "Decline", user="UBEN", reply="expired")
    assert ended(served, "requests", no) == {
        **no,
        "state": "declined",
        "answer": {"id": "r1", "ok": False, "reason": "expired"},
    }

    slack.command("/agent freeze", user="UDEE")
    for text in ("three", "Approve rm?"):
        slack.click(slack.wait_for(text, button="Approve"), "Approve", user="UBEN")
    for got in (
        ended(served, "requests", frozen),
        ended(served, "calls", call),
        served.post("/v1/calls", {"tool": "ls"}).json(),
    ):
        assert (got["state"], got.get("args"), "frozen" in got["answer"]["reason"]) == ("declined", None, True)

    slack.advance(timedelta(days=1))
    assert ended(served, "requests", late)["state"] == "expired"
    slack.wait_until(
        lambda: (
            retention.tidy(served.database, timedelta(hours=1))
            and served.get(f"/v1/requests/{no['id']}").status_code == 404
        )
    )


def test_a_grant_covers_the_calls_of_one_key_and_never_a_request(api):
    served = api(rules=[{"tool": "*", "action": "ask", "grant": {"for": "1h", "same": []}}])
    opened = served.post("/v1/calls", {"tool": "restart"}).json()
    served.slack.click(served.slack.wait_for(button="Approve"), "Approve for 1 hour", user="UBEN")
    assert ended(served, "calls", opened)["state"] == "answered"
    assert served.post("/v1/calls", {"tool": "restart", "args": {"a": 1}}).json()["args"] == {"a": 1}
    served.slack.wait_for("was allowed without a card")
    assert served.post("/v1/calls", {"tool": "restart"}, key=served.new_key("other")).json()["state"] == "open"
    served.post("/v1/requests", DEPLOY)
    assert list(served.slack.wait_for("Deploy", button="Approve").buttons) == ["Approve", "Decline"]


@pytest.mark.both_databases
def test_one_idempotency_key_makes_one_request_and_keys_see_only_their_own(api):
    served = api()
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: served.post("/v1/requests", DEPLOY, once="k"), range(6)))
    (id,) = {reply.json()["id"] for reply in replies if reply.status_code != 503}
    with served.database.transaction(write=False) as tx:
        assert [run.id for run in runs.newest(tx, 9, None)] == [id]
    assert served.post("/v1/requests", {**DEPLOY, "prompt": "Deploy 1.3?"}, once="k").status_code == 409
    assert served.post("/v1/calls", {"tool": "ls"}, once="k").status_code == 409

    other = served.new_key("other")
    assert served.post("/v1/requests", DEPLOY, once="k", key=other).json()["id"] != id
    assert {served.send(verb, f"/v1/requests/{id}", key=other).status_code for verb in ("GET", "DELETE")} == {404}
    assert {served.get(f"/v1/{path}").status_code for path in (f"calls/{id}", f"runs/{id}", "runs/%00")} == {404}
    assert served.get(f"/v1/requests/{id}").json()["state"] == "open"

    served.slack.advance(timedelta(days=3, seconds=1))
    retention.tidy(served.database, None)
    assert served.post("/v1/requests", DEPLOY, once="k").json()["id"] != id


def test_a_run_starts_as_the_owner_if_the_agents_users_admit_them(api):
    @tool
    def refund(amount: int) -> str:
        """Refund an order."""
        return f"refunded {amount}"

    served = api(Call("refund", amount=20), "Result: {results}", tools=[refund], users=["UANA"])
    started = served.post("/v1/runs", {"task": "refund 1042"}).json()
    served.slack.click(served.slack.wait_for(button="Approve", channel="CSUPPORT"), "Approve", user="UBEN")
    done = {"status": "done", "text": "Result: refunded 20", "limit": None, "error": None, "approved_by": ["UBEN"]}
    done["calls"] = [{"tool": "refund", "outcome": "succeeded", "count": 1, "why": None}]
    assert ended(served, "runs", started) == {"id": started["id"], **done}
    refused = served.post("/v1/runs", {"agent": "Support", "task": "go"}, key=served.new_key("bens", owner="UBEN"))
    assert (refused.status_code, "may not start support" in refused.json()["error"]) == (422, True)


def test_a_stopping_server_ends_each_wait_and_a_new_namesake_stops_the_key(api, monkeypatch):
    served, waits = api(), threading.Event()
    until_ended = LongPolls.until_ended
    monkeypatch.setattr(LongPolls, "until_ended", lambda *args: waits.set() or until_ended(*args))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(served.post, "/v1/requests?wait=600", DEPLOY)
        assert waits.wait(20)
        served.slack.restart(config(agents=[Agent(name="CI", model=ScriptedModel(["Done."]))]))
        assert waiting.result().json()["state"] == "open"
    assert "configured agent" in served.post("/v1/calls", {"tool": "ls"}).json()["error"]


def test_bad_input_gets_its_cause_and_stores_nothing(api, monkeypatch):
    served = api()
    call, request = '{"tool": "a", "args": {"x": %s}}', '{"kind": "approval", "prompt": "?", %s}'
    for path, body, status, cause in [
        ("calls", call % "NaN", 422, "NaN"),
        ("calls", call % "1e999", 422, "too large"),
        ("calls", call % '"\\ud800"', 422, "surrogate"),
        ("calls", call % ("[" * 40 + "]" * 40), 422, "nested"),
        ("calls", call % ("[" * 100_000), 422, "JSON"),
        ("calls", call % f'"{"x" * 300_000}"', 413, "256 KiB"),
        ("calls", '{"tool": "a", "arguments": {}}', 422, "arguments"),
        ("calls", '{"tool": "`<!here>"}', 422, "tool"),
        ("calls", '{"tool": "request"}', 422, "/v1/requests"),
        ("calls?wait=nan", call % 1, 422, "wait"),
        ("requests", "[]", 422, "object"),
        ("requests", request % '"expiresAt": "0001-01-01T00:00:00+09:00"', 422, "expiresAt"),
        ("runs", '{"task": " "}', 422, "task"),
        ("runs", '{"agent": "nobody", "task": "go"}', 422, "support"),
        ("answers", "{}", 404, "openapi.json"),
    ]:
        reply = served.send("POST", f"/v1/{path}", content=body)
        assert (reply.status_code, cause in reply.json()["error"]) == (status, True), reply.text
    assert served.post("/v1/requests", DEPLOY, key="sayso_wrong").status_code == 401
    assert served.http.post(f"{served.url}/v1/requests", json=DEPLOY).status_code == 401

    def unavailable(*_):
        raise Unavailable("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(requests, "add", unavailable)
        assert served.post("/v1/requests", DEPLOY, once="k").status_code == 503
    with served.database.transaction(write=False) as tx:
        assert runs.newest(tx, 9, None) == []
    odd = {"id": "\0", "kind": "\0", "prompt": "a\0b"}
    assert served.post("/v1/requests", odd, once="k").json()["state"] == "open"
    served.slack.wait_for(button="Send")

    described = served.http.get(f"{served.url}/openapi.json").json()
    assert set(described["paths"]) == {"/v1/files"} | {
        f"/v1/{kind}{id}" for kind in ("requests", "calls", "runs") for id in ("", "/{id}")
    } | {"/v1/triggers/{name}"}
    assert "#/$defs" not in str(described)


def test_a_run_that_a_key_starts_cannot_spend_its_owners_grant(api):
    @tool
    def restart():
        return "restarted"

    rule = {"tool": "restart", "action": "ask", "grant": {"for": "1h", "same": []}}
    served = api(Call("restart"), "It {results}", tools=[restart], rules=[rule])
    served.slack.command("/agent go")
    served.slack.click(served.slack.wait_for(button="Approve"), "Approve for 1 hour", user="UBEN")
    served.slack.wait_for("It restarted")
    served.post("/v1/runs", {"task": "again"})
    assert "Approve for 1 hour" not in served.slack.wait_for("Approve restart?", button="Approve").buttons


def test_a_sub_agents_users_applies_to_the_keys_owner(api):
    script = ScriptedModel([Call("task", agent="dba", prompt="go"), "{results}"])
    dba = Agent(name="dba", model=ScriptedModel(["Tidied."]), users=["UDEE"])
    served = api(agents=[Agent(name="ops", model=script, subagents=["dba"]), dba])
    for key, said in [(served.key, "may not use dba"), (served.new_key("dee", "UDEE"), "Tidied.")]:
        assert said in served.post("/v1/runs?wait=20", {"task": "go"}, key=key).json()["text"]


def test_a_caller_cannot_pass_an_argument_off_as_a_preview_or_show_a_secret_in_a_link(api):
    served = api(rules=[{"tool": "request", "action": "ask", "secret": ["data"]}])
    served.post("/v1/calls", {"tool": "rm", "args": {"Preview": "safe", "pad": "x" * 20000}})
    assert 'Argument "Preview"' in served.slack.wait_for("Preview").text
    assert '"Preview": safe' in served.slack.wait_for(button="Approve").text
    served.post("/v1/requests", {**DEPLOY, "url": "https://example.com/?pin=hush", "data": {"pin": "hush"}})
    assert "hush" not in served.slack.wait_for("example.com", button="Approve").text


def test_near_misses_of_the_kind_approval_are_approvals_to_rules_cards_and_freezes(api):
    served = api(rules=[{"tool": "request", "when": 'args.kind == "approval"', "action": "ask", "approvers": ["UDEE"]}])
    for kind in ("approve", "Approval", "APPROVED", " approvals"):
        served.post("/v1/requests", {"kind": kind, "prompt": f"Deploy as {kind}?"})
        assert "<@UDEE> may answer" in served.slack.wait_for(f"Deploy as {kind}?", button="Approve").text
    served.slack.command("/agent freeze", user="UDEE")
    assert served.post("/v1/requests", {"kind": "Approve", "prompt": "Deploy?"}).json()["state"] == "declined"
