"""A config with one MCP server, `ops`, and the real app around it."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from bot.config import load
from bot.testing import Sandbox, ScriptedModel
from tests.support.sayso import check_messages

ALLOW = [{"tool": "ops_*", "action": "allow"}]
HUNG = 100
"""Seconds, for every limit on real time that a test is not about. Waits end at their event, so only a hang meets it."""

_OTHER_LIMITS = (
    "bot.sandbox.transports.ACK_DEADLINE",
    "bot.sandbox.views.TRIGGER_LIFETIME",
    "mcp.client.session.DISCOVER_TIMEOUT_SECONDS",
)


class PatientSandbox(Sandbox):
    """Waits for as long as a server's process takes on a busy machine."""

    def wait_for(self, text=None, **where):
        return super().wait_for(text, **where, timeout=HUNG)

    def wait_until(self, predicate):
        return super().wait_until(predicate, timeout=HUNG)


class Ops:
    def __init__(self, folder, url, stack):
        self.folder, self._url, self._stack = folder, url, stack

    def own(self, protocol="old", **more):
        script = Path(__file__).with_name("mcp_server.py")
        return {"command": sys.executable, "args": ["-S", str(script), "ledger", protocol], "timeout": HUNG, **more}

    def write(self, server=None, *, rules=ALLOW, mcp=None, **agent):
        model = {"name": "example", "base_url": "http://127.0.0.1:9/v1"}
        config = {"model": model, "agents": {"support": {"prompt": "Help.", **agent}}, "default_approvers": ["UBEN"]}
        config |= {"tools": {"mcp": mcp or {"ops": server or self.own()}}, "rules": list(rules)}
        (path := self.folder / "sayso.yml").write_text(json.dumps(config))
        return path

    def start(self, *script, server=None, **settings):
        self.config = load(self.write(server, **settings))
        slack = PatientSandbox(self.config, model=ScriptedModel([*script, "Got: {results}"]), database=self._url)
        self._stack.callback(check_messages, slack)
        self._stack.enter_context(slack).command("/agent go")
        return slack

    @property
    def ledger(self):
        file = self.folder / "ledger"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


@pytest.fixture
def ops(tmp_path, database_url, monkeypatch):
    for limit in _OTHER_LIMITS:
        monkeypatch.setattr(limit, HUNG)
    with ExitStack() as stack:
        yield Ops(tmp_path, database_url, stack)
