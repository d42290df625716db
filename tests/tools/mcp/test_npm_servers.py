"""Against the protocol's own reference servers."""

from bot.testing import Call
from tests.support.mcp import HUNG
from tests.support.npm import installed

VERSION = "2026.8.31"


def entry(name, *args):
    package = f"@modelcontextprotocol/server-{name}"
    script = installed(f"{package}@{VERSION}") / "node_modules" / package / "dist/index.js"
    return {"command": ["node", str(script), *args], "timeout": HUNG}


def test_an_approved_write_lands_and_a_declined_one_does_not(ops):
    (files := ops.folder / "files").mkdir()
    writes = [Call("ops_write_file", path=str(files / name), content="hello") for name in ("yes.txt", "no.txt")]
    server = entry("filesystem", str(files)) | {"trust_hints": True}
    slack = ops.start(writes, Call("ops_list_directory", path=str(files)), server=server, rules=[])
    card = slack.wait_for("yes.txt", button="Approve")
    assert not list(files.iterdir())
    slack.click(card, "Approve", user="UBEN")
    slack.click(slack.wait_for("no.txt", button="Decline"), "Decline", user="UBEN")
    slack.wait_for("[FILE] yes.txt")
    assert {file.name: file.read_text() for file in files.iterdir()} == {"yes.txt": "hello"}


def test_server_everything_adds_shows_an_image_as_a_note_and_gets_its_form_back(ops):
    calls = [Call("ops_get-sum", a=2, b=3), Call("ops_get-tiny-image"), Call("ops_trigger-elicitation-request")]
    slack = ops.start(calls, server=entry("everything", "stdio"))
    slack.click(slack.wait_for(button="Send"), "Send", user="UANA", values={"String": "Ada"})
    said = slack.wait_for("Got:").text
    assert "is 5" in said and "[image (image/png), not shown]" in said and "Name: Ada" in said
