"""POST /v1/files, and the `files` of a call."""

import hashlib
from datetime import timedelta

import pytest

from bot.web.api import uploads

PLAN = b"\x00\xff+ 1 to add\n"
SHOWN = {"name": "plan.txt", "size": len(PLAN), "sha256": hashlib.sha256(PLAN).hexdigest()}


def upload(served, data=PLAN, name="plan.txt", **more):
    return served.send("POST", "/v1/files", params={"name": name}, content=data, **more)


def call(served, files, args=None, **more):
    return served.post("/v1/calls", {"tool": "apply", "args": args or {}, "files": files}, **more)


def refusal(response):
    return f"{response.status_code} {response.json()['error']}"


@pytest.mark.both_databases
def test_a_calls_files_are_uploaded_before_its_card_and_their_hashes_are_approved(api):
    served = api()
    first, second = upload(served).json(), upload(served, b"other").json()
    assert first == {"id": first["id"], **SHOWN}
    ids = [first["id"], second["id"]]
    asked = call(served, ids, once="a").json()
    assert call(served, ids, once="a").json()["id"] == asked["id"]
    assert call(served, ids[:1], once="a").status_code == 409

    card = served.slack.wait_for(f"13 bytes, sha256 {SHOWN['sha256'][:12]}", button="Approve")
    shared = [file for message in served.slack.messages() for file in message.files]
    assert {file.name: file.data for file in shared} == {"plan.txt": PLAN, "plan-2.txt": b"other"}
    assert all(file.link in card.links for file in shared)
    served.slack.click(card, "Approve", user="UBEN")
    approved = served.get(f"/v1/calls/{asked['id']}?wait=30").json()["args"]["files"]
    assert (list(approved), approved["plan.txt"]) == (["plan.txt", "plan-2.txt"], SHOWN)


@pytest.mark.both_databases
def test_an_upload_serves_one_call_of_its_own_key_within_the_limits(api, monkeypatch):
    rule = {"agent": "ci", "tool": "apply", "when": "args.files.plan.size > 0", "action": "allow"}
    served = api(rules=[rule])
    monkeypatch.setattr(uploads, "MOST_UNUSED", 2)
    assert upload(served, key="sayso_unknown").status_code == 401
    assert refusal(upload(served, bytes(10_000_001))).startswith(
        "413 The file is larger than 10 MB (limits.file_bytes)"
    )
    assert refusal(upload(served, name="")).startswith("422 name")
    assert "--data-binary" in refusal(served.send("POST", "/v1/files?name=a", files={"a": PLAN}))

    used, old = upload(served).json()["id"], upload(served, name="../a\nb").json()
    assert old["name"] == ".._a b"
    assert refusal(upload(served)).startswith("429 This key has 2 uploads")
    other = served.new_key("other")
    assert upload(served, key=other).status_code == 200
    unknown = refusal(call(served, [used, "nothing\0"]))
    assert unknown.startswith("422 files: this key has no unused upload")
    assert refusal(call(served, [used], key=other)) == unknown
    for files, cause in ((used, "send the ids"), ([used, used], "twice"), (list("abcdefghijk"), "at most 10")):
        assert cause in refusal(call(served, files))
    assert "another name" in refusal(call(served, [used], {"files": {}}))

    assert call(served, {"plan": used}).json()["args"] == {"files": {"plan": SHOWN}}
    assert refusal(call(served, [used])) == unknown
    served.slack.advance(timedelta(minutes=61))
    assert refusal(call(served, [old["id"]])) == unknown
    assert [upload(served).status_code for _ in range(3)] == [200, 200, 429]
