"""Real `sayso` processes, which can be killed.

    with Deployment(tmp_path, database_url, [Call("refund", amount=50), "{results}"]) as sayso:
        server = sayso.start()
        sayso.slack.command("/agent refund")
        server.kill()
        sayso.start()

A `Deployment` is what outlives its servers: the config, the database, the workspace, the model and the tools' ledger.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from sqlalchemy import exists, select

from bot.sandbox.harness import SCOPES
from bot.sandbox.workspace import Workspace
from storage import schema
from storage.db.database import Database
from tests.support.forked import Fork
from tests.support.model_server import API_KEY, ModelServer
from tests.support.postgres import forget_dead_workers
from tests.support.sayso import check_messages

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 60

# The `sayso` command, except that it also ends when pytest is killed and cannot end it.
_LAUNCH = """
import os, signal, sys, threading, time
def watch(parent=int(sys.argv.pop(1))):
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # one taken here would not wake the main thread
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(70)
threading.Thread(target=watch, daemon=True).start()
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits "ignore"
from bot.cli import main
main()
"""

CONFIG = """
model: {name: test-model, base_url: "${MODEL_URL}", api_key: "${MODEL_KEY}"}
tools: {python: [ledger_tools.py]}
agents:
  support: {prompt: You help.}
default_approvers: [UBEN]
rules:
  - {tool: email, action: allow}
"""

TOOLS = '''
import json, time
from pathlib import Path
from bot import Context, Request, ToolResult, tool

HERE = Path(__file__).parent

def record(entry):
    with (HERE / "ledger").open("a") as ledger:
        ledger.write(entry + "\\n")
    while (HERE / "hold").exists():
        time.sleep(0.01)
    return f"did {entry}"

@tool
def create(name: str) -> str:
    """Create something."""
    return record(f"create {name}")

@tool
def refund(amount: int) -> str:
    """Pay money back."""
    return record(f"refund {amount}")

@tool
def email() -> str:
    """Send an email."""
    return record("email")

@tool(read_only=True)
def ask(ctx: Context) -> str | ToolResult:
    """Ask a person."""
    if ctx.answer is None:
        return ToolResult.pending(Request(id="r1", kind="input", prompt="Which value?"))
    return record(f"answer {ctx.answer.id} {json.dumps(ctx.answer.data)}")
'''


class Process:
    """One `sayso` command. It inherits none of the developer's settings, and Slack's address is never the real one."""

    def __init__(self, *args, cwd, env=None):
        inherited = {name: os.environ[name] for name in ("PATH", "HOME", "LANG", "TMPDIR") if name in os.environ}
        # Files, since a pipe that nobody reads would block the process.
        self._folder = tempfile.TemporaryDirectory()
        self._out, self._err = Path(self._folder.name, "out"), Path(self._folder.name, "err")
        self._out.touch()
        self._err.touch()
        self._args, self._closing = list(map(str, args)), ExitStack()
        ours = {"PYTHONPATH": str(ROOT), "SLACK_API_URL": "http://127.0.0.1:0/api/"}
        self._popen = self._start(cwd, inherited | ours | (env or {}))

    def _command(self):
        return [sys.executable, "-P", "-c", _LAUNCH, str(os.getpid())]

    def _start(self, cwd, env):
        with self._out.open("wb") as out, self._err.open("wb") as err:
            command = [*self._command(), *self._args]
            popen = subprocess.Popen(
                command, cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=out, stderr=err, bufsize=0
            )
        self._closing.enter_context(popen.stdin)
        return popen

    def __enter__(self):
        return self

    def __exit__(self, *_):
        code = self.kill()
        self._closing.close()
        # pytest shows this only when the test has failed.
        print(f"--- sayso {' '.join(self._args)}: exit {code}\n{self.output}")
        with self._folder:
            assert "Traceback" not in self.output

    @property
    def output(self):
        """Standard error, then standard output, so far."""
        return self._err.read_text() + self._out.read_text()

    @property
    def running(self):
        return self._popen.poll() is None

    def wait_for(self, pattern):
        """The match, as soon as the process has written it."""
        deadline = time.monotonic() + PATIENCE
        while True:
            hopeful = self.running and time.monotonic() < deadline
            if match := re.search(pattern, self.output):
                return match
            assert hopeful, f"sayso never wrote {pattern!r}:\n{self.output}"
            time.sleep(0.02)

    def type(self, line):
        self._popen.stdin.write(f"{line}\n".encode())

    def send(self, number):
        self._popen.send_signal(number)

    def wait(self):
        """The exit code, which is minus the signal's number if one ended it."""
        return self._popen.wait(PATIENCE)

    def kill(self):
        self.send(signal.SIGKILL)
        return self.wait()

    def terminate(self):
        self.send(signal.SIGTERM)
        return self.wait()


class ServerProcess(Process):
    @property
    def url(self):
        """Waits until it serves."""
        line = self.wait_for(r'(?m)^.*"event": "serving".*\n')[0]
        return json.loads(line)["url"]

    @property
    def events_url(self):
        """For `via`, to send a command or a click to this server."""
        return f"{self.url}/slack/events"


class ForkedServer(ServerProcess):
    def _start(self, cwd, env):
        return Fork(self._args, cwd, env, self._out, self._err)


class Deployment:
    def __init__(self, folder, database_url, script, *, transport="http", config=CONFIG, tools=TOOLS):
        self.folder, self.transport = folder, transport
        self.slack, self.model = Workspace(scopes=SCOPES), ModelServer(script)
        self.servers = []
        self._database_url = database_url
        (folder / "sayso.yml").write_text(config)
        (folder / "ledger_tools.py").write_text(tools)
        (folder / "ledger").touch()

    def __enter__(self):
        with ExitStack() as stack:
            stack.enter_context(self.slack)
            stack.enter_context(self.model)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, failed, *_):
        self._stack.close()
        if not failed:
            check_messages(self.slack)
            assert self.model.rejections == []

    @property
    def environment(self):
        ours = {"DATABASE_URL": self._database_url, "MODEL_URL": self.model.base_url, "MODEL_KEY": API_KEY}
        return self.slack.environment(self.transport) | ours

    def spawn(self, **env):
        """Start a server, and do not wait for it."""
        if self.servers and not any(server.running for server in self.servers):
            forget_dead_workers(self._database_url)
        server = ForkedServer("serve", "--port", 0, cwd=self.folder, env=self.environment | env)
        self.servers.append(self._stack.enter_context(server))
        return server

    def start(self, **env):
        """Start a server, beside any that are running, and wait until Slack can reach it."""
        server = self.spawn(**env)
        self.connect(server)
        return server

    def restart(self):
        """SIGKILL every server, and start one."""
        for server in self.servers:
            server.kill()
        return self.start()

    def connect(self, *expected):
        """Share commands and clicks among the servers that are running, which must include the `expected` ones."""
        urls = [server.events_url for server in self.servers if server.running or server in expected]
        if self.transport == "http":
            self.slack.connect(*urls)
        else:
            self.slack.wait_until(lambda: self.slack.connections == len(urls))

    def wait_until_idle(self):
        """Until no tool is running and every message is recorded as posted. A kill before that may repeat one."""
        calls, outbox = schema.calls.c, schema.outbox.c
        busy = select(exists().where(calls.state.in_(["ready", "executing"])) | exists().where(outbox.due.is_not(None)))

        def idle():
            with database.transaction(write=False) as tx:
                return not tx.execute(busy, {}).scalar()

        with closing(Database(self._database_url)) as database:
            self.slack.wait_until(idle)

    @property
    def ledger(self):
        """One entry for each time that a tool had its effect, such as "refund 50"."""
        return (self.folder / "ledger").read_text().splitlines()

    @contextmanager
    def holding_tools(self):
        """Until the block ends, a tool has its effect and then does not return."""
        (self.folder / "hold").touch()
        try:
            yield
        finally:
            (self.folder / "hold").unlink()
