"""Keys without an owner, and the people for whom keys ask."""

import pytest

from bot import Agent
from bot.sandbox.message import walk
from bot.testing import Call, ScriptedModel
from tests.support.rules import audited
from tests.support.sayso import closed, told

DEPLOY = {"tool": "deploy", "args": {"version": "1.2"}}


def test_whoever_set_a_deploy_off_cannot_approve_it_even_under_self_approve_or_by_a_grant(api, database_url):
    rule = {"tool": "deploy", "action": "ask", "approvers": ["UBEN", "UCHO"], "self_approve": True}
    served = api(rules=[{**rule, "grant": {"for": "1h", "same": []}}])
    slack, key = served.slack, served.slack.create_key("pipeline")
    call = served.post("/v1/calls", {**DEPLOY, "on_behalf_of": " Ben@example.com"}, key=key).json()
    card = slack.wait_for("The service pipeline asked (for <@UBEN>, it says)", button="Approve")
    assert "<@UCHO> may answer" in card.text
    slack.click(card, "Approve", user="UBEN")
    told(slack, "UBEN", "You cannot approve what was asked on your behalf")
    slack.click(card, "Approve for 1 hour", user="UCHO")
    assert served.get(f"/v1/calls/{call['id']}?wait=10", key=key).json()["approved_by"] == ["UCHO"]

    later = [served.post("/v1/calls", {**DEPLOY, "on_behalf_of": who}, key=key).json() for who in ("UBEN", "UCHO")]
    assert [(each["state"], each["approved_by"]) for each in later] == [("answered", ["UCHO"]), ("open", [])]
    started = audited(database_url, "run.started")[0]
    assert (started["by"], started["key_name"]) == ("service:pipeline", "pipeline")
    assert (started["on_behalf_of"], started["on_behalf_of_email"]) == ("UBEN", "ben@example.com")


@pytest.mark.parametrize(
    ("route", "body"),
    [("calls", DEPLOY), ("requests", {"kind": "approval", "prompt": "Go?"}), ("runs", {"task": "go"})],
)
def test_a_person_whom_slack_does_not_know_is_refused(api, route, body):
    served = api()
    unknown = [{"on_behalf_of": who} for who in ("UNOBODY", "nobody@example.com", "octocat", "")]
    for extra in [*unknown, {"onBehalfOf": "UBEN"}]:
        reply = served.post(f"/v1/{route}", body | extra)
        assert reply.status_code == 422
        assert "behalf" in reply.json()["error"].lower()
    assert served.slack.messages() == []


def test_a_service_needs_listing_has_no_requester_and_leaves_questions_to_the_default_approvers(api):
    question = Call("question", questions=[{"question": "Which region?", "options": ["eu", "us"]}])
    agents = [
        Agent(name="open", model=ScriptedModel(["Done."])),
        Agent(name="ops", model=ScriptedModel([question, "Got {results}"]), users=["service:pipeline"]),
    ]
    served = api(agents=agents, rules=[{"tool": "deploy", "action": "ask", "approvers": "requester"}])
    slack, key = served.slack, served.slack.create_key("pipeline")
    refused = served.post("/v1/runs", {"agent": "open", "task": "go", "on_behalf_of": "UANA"}, key=key)
    assert refused.json()["error"].startswith("service:pipeline may not start open")
    assert served.post("/v1/calls", DEPLOY, key=key).json()["answer"]["reason"].startswith("Nobody could approve")

    run = served.post("/v1/runs", {"agent": "ops", "task": "go", "on_behalf_of": "UBEN"}, key=key).json()
    card = slack.wait_for("The service pipeline asked ops", button="Send")
    slack.click(card, "Send", user="UBEN", values={"Which region?": "eu"})
    assert "eu" in served.get(f"/v1/runs/{run['id']}?wait=10", key=key).json()["text"]
    assert not [call for call in slack.calls if "service:" in str(call.args.get("channel"))]


def test_a_services_run_is_cancelled_by_its_key_or_by_an_approver_of_its_card(api):
    served = api(Call("question", questions=[{"question": "Sure?"}]), users=["service:pipeline"], approvers=["@sre"])
    slack, key = served.slack, served.slack.create_key("pipeline")
    slack.add_group("SSRE", "sre", ["UCHO"])
    first = served.post("/v1/runs", {"task": "first"}, key=key).json()
    card = slack.wait_for("first", button="Send")
    assert served.send("DELETE", f"/v1/runs/{first['id']}").status_code == 404
    assert served.send("DELETE", f"/v1/runs/{first['id']}", key=key).json()["status"] == "cancelled"
    closed(slack, card, "Cancelled")

    served.post("/v1/runs", {"task": "second"}, key=key)
    card, status = slack.wait_for("second", button="Send"), slack.wait_for("second", button="Cancel")
    slack.click(status, "Cancel", user="UBEN")
    told(slack, "UBEN", "Only an admin of Sayso, or somebody who may answer")
    slack.click(status, "Cancel", user="UCHO")
    closed(slack, card, "Cancelled")


@pytest.mark.parametrize(
    ("url", "label"),
    [
        ("https://github.com@ci.example/runs/7", "Open the link, at ci.example"),
        ("javascript:alert(1)", None),
        ("https://ci.example/?token=ghp_" + "a1B2c3D4" * 4 + "wxyz", None),
    ],
)
def test_a_requests_url_is_a_link_that_shows_its_host(api, url, label):
    served = api()
    served.post("/v1/requests", {"kind": "approval", "prompt": "Go?", "url": url})
    card = served.slack.wait_for(button="Approve")
    links = [(node["url"], node["text"]) for node in walk(card.blocks) if node["type"] == "link"]
    assert links == ([(url, label)] if label else [])


def test_a_services_sign_in_link_goes_only_to_the_default_approvers(api):
    served = api()
    request = {"kind": "authorization", "prompt": "Sign in", "url": "https://id.example/start"}
    served.post("/v1/requests", request, key=served.slack.create_key("pipeline"))
    assert served.slack.wait_for("Sign in at id.example").channel == "DBEN"
    assert "id.example" not in served.slack.wait_for("The link went to <@UBEN>", channel="CSUPPORT").text
