"""Record what a release stores and offers, as the fixtures in `releases/VERSION`.

Check the release out beside this repository, and run this from the repository's root. It needs PostgreSQL's binaries.

    git worktree add ../sayso-release COMMIT
    PYTHONPATH=../sayso-release:. .venv/bin/python -P -m tests.released.record VERSION

`-P` keeps the current folder off the front of the path, so that `bot` and `storage` are the release's.
"""

import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

import bot
from tests.released import interface
from tests.released.installation import RELEASES, installed, server_url
from tests.support import postgres

MESSAGE_FIELDS = ("user", "channel", "ts", "thread_ts", "only_for", "view", "fallback", "blocks")


def main(version):
    print(f"Recording the code in {Path(bot.__file__).parents[1]} as {version}.")
    release = RELEASES / version
    release.mkdir(parents=True)
    with TemporaryDirectory() as folder:
        (release / "interface.json").write_text(json.dumps(interface.describe(Path(folder)), indent=1) + "\n")
    with TemporaryDirectory() as folder:
        record(Path(folder), f"sqlite:///{folder}/sayso.db", release / "sqlite", dump_sqlite)
    with TemporaryDirectory() as folder, postgres.Cluster() as cluster, postgres.new_database(cluster.url) as url:
        record(Path(folder), url, release / "postgres", dump_postgres)


def record(folder, database_url, target, dump):
    with installed(folder, database_url) as installation:
        with installation.sandbox() as slack:
            notes = use_the_api(installation, slack)
            named = leave_work_open(slack)
            named |= leave_messages_unsent(slack)
        with installation.runtime() as runtime:
            run = runtime.run("archivist", "archive the year")
        verified = sayso(installation, {}, "audit", "verify")

    notes |= {
        "stopped_at": datetime.now(UTC).isoformat(),
        "library_run": run.id,
        "library_request": run.pending[0].id,
        "audit_heads": re.findall(r"\b[0-9a-f]{64}\b", verified),
        "messages": {name: message.ts for name, message in named.items()},
    }
    shown = [*slack.messages(), named["home"]]
    lines = [json.dumps({field: getattr(message, field) for field in MESSAGE_FIELDS}) for message in shown]
    target.mkdir()
    (target / "notes.json").write_text(json.dumps(notes, indent=1) + "\n")
    (target / "slack.jsonl").write_text("\n".join(lines) + "\n")
    (target / "database.sql").write_text(dump(database_url), "utf-8")


def use_the_api(installation, slack):
    """Make a key, and leave a call of its own open."""
    command = ("keys", "create", "ci", "--owner", "UANA", "--channel", "CSUPPORT")
    key = sayso(installation, slack.environment(), *command).strip()
    headers = {"Authorization": f"Bearer {key}", "Idempotency-Key": "first"}
    body = {"tool": "deploy", "args": {"version": "v7"}}
    reply = httpx.post(f"{server_url(slack)}/v1/calls", json=body, headers=headers, trust_env=False)
    return {"key": key, "api_call": reply.raise_for_status().json()["id"]}


def leave_work_open(slack):
    """Returns the messages that the test needs, by name."""
    named = {"api": slack.wait_for("v7", button="Approve")}
    named["home_card"] = ask(slack, "refund the desk")
    named["preview"] = ask(slack, "reset the password")
    named["editable"] = ask(slack, "refund the lamp")
    named["http"] = ask(slack, "ship the order")
    named["question"] = ask(slack, "move the order", button="Decline")
    named["subagent"] = ask(slack, "hand over the chair")
    named["to_decline"] = ask(slack, "refund the rug")
    named["to_escalate"] = ask(slack, "refund the bed")
    named["to_expire"] = ask(slack, "refund the vase")

    named["quorum"] = ask(slack, "refund the piano")
    named["quorum_copy"] = slack.wait_for("piano", button="Approve", channel="UCHO")
    slack.click(named["quorum"], "Approve", user="UBEN")
    slack.wait_for("1 of 2", thread=named["quorum"])

    card = ask(slack, "restart pod one")
    slack.click(card, "Approve for 1 hour", user="UBEN")
    named["grant"] = slack.wait_for(button="Revoke", thread=card)
    slack.wait_for("Finished", thread=card)

    named["conversation"] = slack.say("@Sayso look up the order")
    slack.wait_for("Finished", thread=named["conversation"])

    slack.open_home("UBEN")
    named["home"] = slack.wait_until(lambda: slack.home("UBEN"))
    return named


def leave_messages_unsent(slack):
    """Slack goes down, and stays down until the server stops."""
    finished, voted = ask(slack, "refund the kettle"), ask(slack, "refund the sofa")
    slack.wait_for("sofa", button="Approve", channel="UCHO")
    for method in ("chat.postMessage", "chat.postEphemeral", "chat.update", "views.publish"):
        slack.fail(method, times=None, retry_after=60)

    slack.click(finished, "Approve", user="UBEN")
    slack.click(voted, "Approve", user="UBEN")
    slack.click(voted, "Approve", user="UDEE")  # Dee may not, and is to be told so.
    slack.command("/agent refund the clock")
    slack.open_home("UANA")

    def is_all_waiting():
        waiting = {kind for (kind,) in query(slack._database, "SELECT kind FROM outbox WHERE due IS NOT NULL")}
        working = query(slack._database, "SELECT id FROM runs WHERE state IN ('queued', 'running')")
        return not working and waiting >= {"status", "card", "result", "aside", "whisper", "home"}

    slack.wait_until(is_all_waiting)
    return {"unsent_result": finished, "unsent_vote": voted}


def ask(slack, task, button="Approve"):
    slack.command(f"/agent {task}")
    return slack.wait_for(button=button, thread=slack.wait_for(task, channel="CSUPPORT"))


def sayso(installation, variables, *arguments):
    """Run the release's command, and return what it printed."""
    command = [sys.executable, "-P", "-m", "bot", *arguments, "--config", installation.config]
    variables = {**os.environ, **variables, "DATABASE_URL": installation.database_url}
    return subprocess.check_output(command, env=variables, text=True)


def query(url, statement):
    if url.startswith("postgres"):
        return postgres.execute(url, statement)
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
        return connection.execute(statement).fetchall()


def dump_sqlite(url):
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
        return "\n".join(connection.iterdump()) + "\n"


def dump_postgres(url):
    """Plain SQL, without the comments, psql commands and settings that belong to one version of PostgreSQL."""
    command = [postgres.binaries() / "pg_dump", "--inserts", "--no-owner", "--no-privileges", url]
    dumped = subprocess.check_output(command, encoding="utf-8").split("\n")
    kept = [line for line in dumped if line and not line.startswith(("--", "\\", "SET ", "SELECT pg_catalog.set_c"))]
    return "\n".join(["SET check_function_bodies = false;", *kept]) + "\n"


if __name__ == "__main__":
    main(*sys.argv[1:])
