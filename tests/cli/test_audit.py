import csv
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from bot.cli.dates import period
from bot.errors import SaysoError
from storage.db.database import Database

PATH = os.environ["PATH"]
START = datetime(2030, 1, 1, 18, tzinfo=UTC)
FORMULA = '=HYPERLINK("x");=1+1\n\u202e'
# Six hours apart.
STORY = [
    ("run.started", {"run": "r1", "by": "UANA"}),
    ("call.waiting", {"run": "r1", "call": "c1", "tool": "refund", "args": {"note": 'é\\n,"hash":"x"}', "hash": 1}}),
    ("request.open", {"run": "r1", "call": "c1", "request": "q1", "approvers": ["UBEN", "UDEE"]}),
    ("call.done", {"run": "r1", "call": "c2", "tool": FORMULA, "outcome": "refused"}),
    ("call.edited", {"run": "r1", "call": "c1", "tool": "refund", "by": "UCHO"}),
    ("request.vote", {"run": "r1", "request": "q1", "by": "UBEN"}),
    ("grant.made", {"run": "r1", "request": "q1", "grant": "g1", "tool": "refund", "approvers": ["UBEN"]}),
    ("call.done", {"run": "r1", "call": "c1", "tool": "refund", "outcome": "succeeded"}),
    ("run.done", {"run": "r1"}),
    ("request.refused", {"run": "r1", "request": "q1", "by": "UEVE", "why": "settled"}),
    ("grant.ended", {"grant": "g1", "tool": "refund", "why": "rule_changed"}),
    ("run.started", {"run": "r2", "by": "UDEE"}),
]


@pytest.fixture
def sql(tmp_path, sqlite_template):
    """Writes the story to the folder's database, and gives a way to tamper with it."""
    path = shutil.copy(sqlite_template, tmp_path / "sayso.db")
    with closing(Database(f"sqlite:///{path}")) as database, database.transaction() as tx:
        for number, (event, details) in enumerate(STORY):
            tx.clock = lambda number=number: START + number * timedelta(hours=6)
            tx.audit("T1", event, **details)
        tx.audit("T2", "workspace.frozen", by="UZOE")
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        yield connection.execute


def test_a_kept_head_shows_a_cut_tail_and_a_lost_log_but_allows_growth(cli, sql):
    first, second = re.findall("head (.*)", cli("audit", "verify").out)
    (earlier,) = sql("SELECT hash FROM audit WHERE seq = 3").fetchone()
    assert cli("audit", "verify", "--head", earlier.upper(), "--head", second).code == 0
    assert cli("audit", "verify", "--head", second, "--workspace", "t1").code == 1
    sql("DELETE FROM audit WHERE seq = 12")
    cut = cli("audit", "verify", "--head", first, "--head", second)
    assert (cut.code, first in cut.err, second in cut.err) == (1, True, False)
    sql("DELETE FROM audit")
    assert (cli("audit", "verify").code, cli("audit", "verify", "--head", second).code) == (0, 1)
    assert "not a head" in cli("audit", "verify", "--head", "").err


def test_a_damaged_chain_gets_no_head_and_is_still_exported_whole(cli, sql):
    sql("UPDATE audit SET event = 'oops' WHERE seq = 4")
    verified, exported = cli("audit", "verify"), cli("audit", "export", "--tool", "other")
    assert (verified.code, verified.out[:3], verified.err.splitlines()[0]) == (1, "T2:", "T1: event 4 cannot be read.")
    assert (exported.code, json.loads(exported.out)["text"]) == (1, "oops")
    assert len(cli("audit", "export").out.splitlines()) == 13


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
def test_the_script_in_the_docs_verifies_an_export(cli, sql):
    def check(lines):
        return subprocess.run(["sh", "-c", script], input=lines, capture_output=True, text=True, env={"PATH": PATH})

    script = re.search(r"(?s)```sh\n(.*?)```", (Path(__file__).parents[2] / "docs/reference/audit.md").read_text())[1]
    lines = cli("audit", "export", "--workspace", "T1").out
    assert f"T1: intact up to event 12, head {check(lines).stdout}" in cli("audit", "verify").out
    assert check(lines.replace("UANA", "UEVE")).returncode == 1


def test_filters_find_events_that_do_not_name_the_tool_or_person_themselves(cli, sql):
    def found(*options):
        return [json.loads(line)["seq"] for line in cli("audit", "export", *options).out.splitlines()]

    assert found("--tool", "ref*") == [2, 3, 5, 6, 7, 8, 10, 11]
    assert found("--person", "uana") == list(range(1, 12))
    assert found("--person", "<@UBEN>") == [6, 7, 11]
    assert found("--person", "UCHO", "--person", "UDEE") == [5, 12]
    assert found("--since", "2030-01-02", "--until", "2 Jan 2030") == [2, 3, 4, 5]
    assert found("--since", "2030-01-04", "--tool", "refund", "--person", "UANA") == [10, 11]
    assert "member id" in cli("audit", "export", "--person", "ana@example.com").err
    assert "was read as the id WILL" in cli("audit", "export", "--person", "Will").err


def test_csv_names_the_tool_and_requester_on_each_row_and_holds_no_formula(cli, sql):
    rows = list(csv.DictReader(cli("audit", "export", "--format", "csv").out.splitlines()))
    assert [rows[5][name] for name in ("event", "tool", "requester", "by")] == [
        "request.vote",
        "refund",
        "UANA",
        "UBEN",
    ]
    assert json.loads(rows[1]["details"]) == {"args": STORY[1][1]["args"]}
    assert rows[3]["tool"] == r"'=HYPERLINK(\"x\")\u003b=1+1\n\u202e"


@pytest.mark.parametrize(("command", "code"), [("export", 0), ("verify", 1)])
def test_a_closed_pipe_is_no_error_and_hides_none(cli, sql, monkeypatch, command, code):
    sql("DELETE FROM audit WHERE seq = 11")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w", buffering=1) as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        result = cli("audit", command)
    assert (result.code, "event 11 is missing" in result.err) == (code, bool(code))


def test_dates_are_read_as_people_type_them():
    def read(typed):
        return " to ".join(f"{each.astimezone(UTC):%m-%d %H:%M}" for each in period(typed, START + timedelta(days=31)))

    for typed in ("2030-01-31", "2030/1/31", "20300131", "Jan 31st, 2030", "31 january 2030", " Yesterday"):
        assert read(typed) == "01-31 00:00 to 02-01 00:00"
    for typed in ("2030-01-31 9:00", "2030-01-31T09:00Z", "2030-01-31 10:00+01:00", "2030-01-31 09:00 UTC", "33h ago"):
        assert read(typed) == "01-31 09:00 to 01-31 09:00"
    assert read("2030-02") == "02-01 00:00 to 03-01 00:00"
    for typed in ("01/02/2030", "2030-02-30", "3M", "", "9999-12-31T23:59-10:00"):
        with pytest.raises(SaysoError, match="Write it like"):
            read(typed)
