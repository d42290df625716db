"""File parameters, in the library."""

import hashlib
from contextlib import closing
from datetime import timedelta

import pytest
from pydantic import BaseModel, field_validator
from sqlalchemy import func, select

from bot import Agent, Answer, File, Runtime, SaysoError, tool
from bot.runs.files import start_of_text
from bot.testing import Call, ScriptedModel
from bot.text.outline import ShownFile, entries, with_files
from storage import retention, schema
from storage.db.database import Database, utc_now
from storage.tables import files

A, B = File("a.txt", b"first"), File("b.txt", b"")
A_AS_ARGUMENT = {"name": "a.txt", "size": 5, "sha256": hashlib.sha256(b"first").hexdigest()}


class Letter(BaseModel):
    body: File

    @field_validator("body")
    @classmethod
    def has_words(cls, body):
        assert body.data, "it is empty"
        return body


@tool
def send(letter: Letter, enclosed: list[File], cover: File | None = None) -> str:
    return repr([(file.name, file.data) for file in (letter.body, *enclosed)] + [cover])


def runtime(url, rules=None, **arguments):
    return Runtime(
        [Agent(name="a", model=ScriptedModel([Call("send", **arguments), "{results}"]), tools=[send])], url, rules
    )


def test_the_model_is_asked_for_a_name():
    assert send.parameters["properties"]["enclosed"]["items"]["type"] == "string"


def test_files_at_any_depth_are_shown_by_their_hash_and_outlive_the_process(database_url):
    arguments = {"letter": {"body": "a.txt"}, "enclosed": ["b.txt", ".._etc_x"]}
    with runtime(database_url, [], **arguments) as first:
        run = first.run("a", "send", files=[A, B, File("../etc/x", b"x")])
    [request] = run.pending
    assert request.data["args"]["letter"] == {"body": A_AS_ARGUMENT}
    with runtime(database_url, [], **arguments) as second:
        run = second.resume(run.id, Answer(id=request.id, ok=True))
    assert run.text == "[('a.txt', b'first'), ('b.txt', b''), ('.._etc_x', b'x'), None]"


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("c.txt", 'Send one of these names: "b.txt"'),
        ("b.txt", "it is empty"),
        (A_AS_ARGUMENT, "no such file"),
        ({"name": "b.txt", "data": "made up"}, "as a string"),
        (None, "as a string"),
    ],
)
def test_only_a_file_of_this_conversation_is_taken(database_url, body, why):
    with runtime(database_url, letter={"body": body}, enclosed=[]) as library:
        library.run("a", "another conversation", files=[A])
        assert why in library.run("a", "send", files=[B]).text


def test_the_library_refuses_what_is_no_file_or_too_large(database_url):
    with runtime(database_url) as library:
        for given, why in [("a.txt", "must be a bot.File"), (File("big", bytes(10_000_001)), "limit is 10 MB")]:
            with pytest.raises(SaysoError, match=why):
                library.run("a", "send", files=[given])


def test_text_is_told_from_other_bytes():
    assert [start_of_text("naïve".encode(each)) for each in ("utf-8", "utf-8-sig", "utf-16")] == ["naïve"] * 3
    assert [start_of_text(each) for each in (b"PK\3\4\0\0", bytes(range(128, 256)))] == [None, None]


@pytest.mark.both_databases
def test_retention_removes_a_runs_files_and_a_keys_unused_ones_go_after_a_day(database_url):
    def left_after(age, kept):
        with closing(Database(database_url, clock=lambda: utc_now() + age)) as later:
            retention.tidy(later, kept)
            with later.transaction() as tx:
                tables = schema.files, schema.file_parts
                return [tx.execute(select(func.count()).select_from(table)).scalar() for table in tables]

    with runtime(database_url) as library:
        library.run("a", "send", files=[A])
    with closing(Database(database_url)) as database, database.transaction() as tx:
        files.add_for_key(tx, "T1", "key", "plan.txt", b"plan")
    assert left_after(timedelta(minutes=110), timedelta(days=3)) == [2, 2]
    assert left_after(timedelta(hours=3), timedelta(days=3)) == [1, 1]
    assert left_after(timedelta(days=4), timedelta(days=3)) == [0, 0]


def test_only_a_stored_file_is_shown_in_one_line_and_no_text_passes_for_one():
    def shown(value):
        return entries("x", with_files(value, [ShownFile(**A_AS_ARGUMENT)]))[0].text

    line = f'[file "a.txt", 5 bytes, sha256 {A_AS_ARGUMENT["sha256"][:12]}]'
    assert (shown(A_AS_ARGUMENT), shown(line)) == (line, f'"{line}"')
    assert shown({"all": [A_AS_ARGUMENT, 1]}) == f"all:\n  - {line}\n  - 1"
    assert A_AS_ARGUMENT["sha256"] in shown(A_AS_ARGUMENT | {"size": 6})


def test_a_csv_in_an_older_encoding_is_text_so_that_it_is_shown_and_masked():
    assert start_of_text("имя;id\r\nИван;7\r\n".encode("cp1251")).endswith("\ufffd;7\r\n")
    assert start_of_text(b"\x89PNG\r\n\x1a\n\xff\xff") is None
