"""Long replies, long values and tools' files, as uploads and where Slack refuses those."""

import pytest

from bot import File, tool
from bot.slack.manifest import SCOPES
from bot.testing import Call, Sandbox
from tests.support.sayso import closed, config, hurry

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
SQL = "".join(f"update orders set note = '<!channel> *{n}*' where id = {n};\n" for n in range(700))
REPLY = "".join(f"Paragraph {n} of the report says what was found there.\n\n" for n in range(700))
ROWS = "id,name\n" + "".join(f"{n},Zoë {n}\n" for n in range(500))
BEGIN, FINISH = "files.getUploadURLExternal", "files.completeUploadExternal"


@tool
def migrate(sql: str, database: str = "orders", password: str = "") -> str:
    """Run a script."""
    return "migrated"


@tool(read_only=True)
def export(kind: str = "rows", password: str = "") -> File | list[File | str]:
    """Export a table."""
    return {
        "rows": File("rows.csv", ROWS.encode()),
        "dump": File("dump.bin", b"\0\xff" * 100),
        "env": File("env.txt", f"PASSWORD={password}\nTOKEN={TOKEN}\n".encode()),
        "several": ["Three tables.", File("a.csv", b"1"), File("a.csv", b""), File("big.csv", b"x" * 10_000_001)],
    }[kind]


def uploads(slack, channel=None):
    return [file for message in slack.messages(channel) for file in message.files]


def test_a_very_long_reply_is_its_beginning_and_a_file_of_the_whole(sayso):
    slack = sayso(f"{REPLY}The key is {TOKEN}")
    asked = slack.say("@Sayso report")
    slack.wait_for("That was only the beginning")
    beginning, shared, last = slack.messages(thread=asked)
    [file] = shared.files
    assert beginning.text.startswith("Paragraph 0 ")
    assert file.data.decode().startswith(f"{REPLY}The key is ghp_")
    assert TOKEN.encode() not in file.data
    assert last.links == [file.link]


def test_an_app_without_the_scope_posts_all_of_a_long_reply_and_a_tools_text_file(database_url):
    app = config(Call("export"), REPLY, tools=[export])
    with Sandbox(app, database=database_url, scopes=set(SCOPES) - {"files:write"}) as slack:
        asked = slack.say("@Sayso report")
        slack.wait_for("Paragraph 699 ")
        said = "\n".join(message.text for message in slack.messages(thread=asked))
    assert "I could not upload a file from export. Sayso's Slack app lacks the scope files:write" in said
    assert ROWS.strip() in said
    assert all(said.count(f"Paragraph {n} ") == 1 for n in range(700))


@pytest.mark.both_databases
def test_a_very_long_argument_goes_up_before_the_card_and_before_each_copy(sayso):
    script = f"-- {TOKEN}\n{SQL}"
    rule = {"tool": "migrate", "action": "ask", "secret": ["password"], "approvers": ["UBEN", "UZED"]}
    slack = sayso(Call("migrate", sql=script, password="hunter2-" * 5000), "{results}", tools=[migrate], rules=[rule])
    slack.add_user("UZED", channels=[])
    slack.command("/agent go")
    for channel in ("CSUPPORT", "UZED"):
        card = slack.wait_for(button="Approve", channel=channel)
        [shared] = [message for message in slack.messages(channel) if message.files]
        [file] = shared.files
        assert (shared.ts < card.ts, shared.thread_ts) == (True, card.thread_ts)
        first_line, _, rest = file.data.decode().partition("\n")
        assert (rest, TOKEN in first_line) == (SQL.removesuffix("\n"), False)
        assert file.link in card.links
        assert "database: orders" in card.text
        assert "characters in 701 lines" in card.text
    assert not any("part 1 of" in message.text for message in slack.messages())

    slack.open_home("UBEN")
    assert "Approve" not in slack.wait_until(lambda: slack.home("UBEN")).buttons
    slack.restart()
    slack.click(card, "Approve", user="UZED", reply="looks fine")
    assert file.link in closed(slack, card, "looks fine").links
    slack.wait_for("migrated")
    assert len(uploads(slack)) == 2


@pytest.mark.parametrize("trouble", ["escapes", "disabled", "no member", "host is down"])
def test_a_very_long_argument_that_is_not_uploaded_is_whole_in_numbered_messages(sayso, trouble):
    slack = sayso(Call("migrate", sql=SQL + ("-- \u202e" if trouble == "escapes" else "")), tools=[migrate])
    if trouble == "disabled":
        slack.fail(FINISH, error="file_uploads_disabled", times=None)
    if trouble == "host is down":
        slack.fail("upload_url", drop="before", times=None)
    channel = "CGENERAL" if trouble == "no member" else "CSUPPORT"
    slack.command("/agent go", channel=channel)
    card = hurry(slack, button="Approve", channel=channel)
    ahead = "\n".join(message.text for message in slack.messages(thread=card) if ", part " in message.text)
    assert all(line in ahead for line in SQL.splitlines())
    assert "in the messages marked" in card.text
    assert uploads(slack, channel) == []


def test_an_upload_is_tried_again_after_a_rate_limit_and_an_outage(sayso):
    slack = sayso(Call("export"), "Done.", tools=[export])
    slack.fail(BEGIN, retry_after=5)
    slack.fail("upload_url", status=503)
    slack.fail(FINISH, times=3)
    slack.say("@Sayso export")
    assert [file.data.decode() for file in hurry(slack, "From export").files] == [ROWS]


@pytest.mark.both_databases
def test_a_tools_file_goes_to_the_thread_and_the_model_gets_its_size_and_start(sayso):
    slack = sayso(Call("export"), "Result: {results}", tools=[export])
    asked = slack.say("@Sayso export")
    told = slack.wait_for("Result:").text
    shared, _ = slack.messages(thread=asked)
    assert [(file.name, file.data) for file in shared.files] == [("rows.csv", ROWS.encode())]
    assert f"{len(ROWS.encode()):,} bytes" in told
    assert ("1,Zoë 1" in told, "499,Zoë" in told) == (True, False)


def test_secrets_in_a_tools_text_file_are_masked(sayso):
    rule = {"tool": "export", "action": "allow", "secret": ["password"]}
    slack = sayso(Call("export", kind="env", password="hunter2"), "Done.", tools=[export], rules=[rule])
    slack.say("@Sayso export")
    [file] = slack.wait_for("Secrets in it are masked", file="env.txt").files
    assert file.data.startswith("PASSWORD=•••••• (secret)\nTOKEN=ghp_".encode())
    assert TOKEN.encode() not in file.data


def test_a_file_that_cannot_be_delivered_is_said_so(sayso):
    slack = sayso([Call("export", kind="dump"), Call("export", kind="several")], "Result: {results}", tools=[export])
    slack.fail(BEGIN, error="file_type_not_allowed", when=lambda args: args["filename"] == "dump.bin")
    slack.say("@Sayso export")
    told = slack.wait_for("Result:").text
    assert "dump.bin, 200 bytes" in slack.wait_for("Slack did not take it (file_type_not_allowed)").text
    slack.wait_for("A file from export is larger than 10 MB (limits.file_bytes), so it is not uploaded")
    assert all(words in told for words in ("Three tables.", "'a-2.csv' is empty", "nobody gets it", "is not text"))
    assert [file.name for file in uploads(slack)] == ["a.csv"]
