"""The official MCP clients reach the real filesystem server through two replicas, one of which is killed."""

import asyncio
import json
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from bot.sandbox.people import TEAM
from storage.db.database import Database
from storage.tables import keys
from tests.support import postgres
from tests.support.npm import installed
from tests.support.processes import PATIENCE, Deployment
from tests.tools.mcp.test_npm_servers import entry


class PythonClient:
    name, version = "python", "2026-07-28"

    def __init__(self, key):
        self._key, self.is_held = key, threading.Event()

    def call(self, server, name, args, seconds=PATIENCE):
        try:
            return asyncio.run(self._call(f"{server.url}/mcp", name, args, seconds))
        except Exception as error:
            return {"gave_up": repr(error)}

    async def _call(self, url, name, args, seconds):
        async def on_progress(*_):
            self.is_held.set()

        headers = {"Authorization": f"Bearer {self._key}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=PATIENCE) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            listed = [tool.name for tool in (await client.list_tools()).tools]
            result = await client.call_tool(name, args, seconds, on_progress)
            said = {"text": result.content[0].text, "is_error": result.is_error}
            return {"version": client.protocol_version, "listed": listed, **said}


class TypeScriptClient:
    def __init__(self, stack, key, package, version):
        self.name, self.version, self.is_held = package.partition("@")[0], version, threading.Event()
        modules = installed(f"@modelcontextprotocol/{package}") / "node_modules"
        command = ["node", Path(__file__).with_name("client.cjs"), self.name, key]
        env = {"PATH": os.environ["PATH"], "NODE_PATH": str(modules)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._node = stack.enter_context(subprocess.Popen(command, env=env, **pipes))

    def call(self, server, name, args, seconds=PATIENCE):
        order = {"url": f"{server.url}/mcp", "name": name, "args": args, "seconds": seconds}
        print(json.dumps(order), file=self._node.stdin, flush=True)
        while "progress" in (said := json.loads(self._node.stdout.readline())):
            self.is_held.set()
        return said


def test_a_read_runs_an_approved_write_lands_once_and_a_declined_one_never(
    tmp_path, postgres_server, postgres_template
):
    (files := tmp_path / "files").mkdir()
    config = {
        "model": {"name": "test-model", "base_url": "${MODEL_URL}"},
        "tools": {"mcp": {"fs": entry("filesystem", str(files)) | {"trust_hints": True}}},
        "agents": {"support": {"prompt": "Help.", "tools": []}},
        "default_approvers": ["UBEN"],
    }
    with ExitStack() as stack:
        url = stack.enter_context(postgres.new_database(postgres_server, postgres_template))
        pool = stack.enter_context(ThreadPoolExecutor(3))
        sayso = stack.enter_context(Deployment(tmp_path, url, [], config=json.dumps(config)))
        slack, doomed, survivor = sayso.slack, sayso.spawn(), sayso.spawn()
        with closing(Database(url)) as database, database.transaction() as tx:
            key = keys.create(tx, TEAM, "coder", "UANA", "CSUPPORT", "operator", tools=["fs_*_file"])
        clients = [
            PythonClient(key),
            TypeScriptClient(stack, key, "sdk@1.32.3", "2025-11-25"),
            TypeScriptClient(stack, key, "client@2.6.0", "2026-07-28"),
        ]
        for client in clients:
            (files / f"{client.name}.txt").write_text("tally: ")

        def begin(server, tool, seconds=PATIENCE, **args):
            """Each client calls a tool on its own file."""
            for client in clients:
                client.is_held.clear()
            paths = [{"path": str(files / f"{client.name}.txt"), **args} for client in clients]
            return [
                pool.submit(each.call, server, tool, own, seconds) for each, own in zip(clients, paths, strict=True)
            ]

        def answer(tool, button):
            def cards():
                found = [each for each in slack.messages() if button in each.buttons and tool in each.text]
                return found if len(found) == len(clients) else None

            for card in slack.wait_until(cards, timeout=PATIENCE):
                assert slack.click(card, button, user="UBEN", via=survivor.events_url).ok

        for client, read in zip(clients, begin(doomed, "fs_read_text_file"), strict=True):
            said = read.result()
            assert (said.get("text"), said.get("is_error"), said.get("version")) == ("tally: ", False, client.version)
            assert "fs_edit_file" in said["listed"] and "fs_list_directory" not in said["listed"]
        assert slack.messages() == []

        # Unlike write_file, this edit would show if it ran twice.
        edit = {"edits": [{"oldText": "tally: ", "newText": "tally: I"}], "sayso_why": "To count."}
        for first in begin(doomed, "fs_edit_file", 0.3, **edit):
            assert "timed out" in first.result()["gave_up"].lower()
        again = begin(doomed, "fs_edit_file", 1.5, **edit)
        for client, second in zip(clients, again, strict=True):
            second.add_done_callback(lambda _, client=client: client.is_held.set())  # On a slow machine it times out.
            assert client.is_held.wait(PATIENCE)
        slack.wait_until(lambda: sum("Approve" in each.buttons for each in slack.messages()) == 3, timeout=PATIENCE)
        sayso.wait_until_idle()
        doomed.kill()
        assert all("gave_up" in each.result() for each in again)

        held = begin(survivor, "fs_edit_file", **edit)
        assert all(client.is_held.wait(PATIENCE) for client in clients)
        answer("fs_edit_file", "Approve")
        assert all("+tally: I" in each.result()["text"] and not each.result()["is_error"] for each in held)
        assert all(each.result()["text"].startswith("Replay: ") for each in begin(survivor, "fs_edit_file", **edit))

        declined = begin(survivor, "fs_write_file", content="gone")
        answer("fs_write_file", "Decline")
        assert all(each.result()["is_error"] and "declined" in each.result()["text"] for each in declined)
        assert [file.read_text() for file in files.iterdir()] == ["tally: I"] * 3
        assert sum("Run fs_edit_file?" in each.text and not each.thread_ts for each in slack.messages()) == 3
