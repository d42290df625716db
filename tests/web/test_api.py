"""Outside agents, from the HTTP request to the card and back."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.sayso import closed, told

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
    card = slack.wait_for("Earlier approvals have lapsed", button="Approve")
    assert served.get(f"/v1/calls/{opened['id']}").json() == opened
    slack.click(card, "Approve", user="UBEN")
    approved = ended(served, "calls", opened)
    assert (approved["answer"]["id"], approved["args"]) == ("", {"amount": 15, "pin": "hunter22"})
    assert not any("hunter22" in message.text for message in slack.messages())
