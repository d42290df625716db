"""An example installation, which a release runs to record its state and today's code runs to finish it.

It uses only what 0.1.0 has, since the recorder imports it beside that release.
"""

import json
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from bot import Agent, Runtime, tool
from bot.testing import Call, Sandbox, ScriptedModel

HERE = Path(__file__).parent
RELEASES = HERE / "releases"
PASSWORD = "example-password"

# What the model calls for each task. Its next turn is its last, and quotes the result.
TASKS = {
    "reset the password": Call("set_password", user="zoë", password=PASSWORD),
    "refund the kettle": Call("refund", order_id="kettle", amount=20),
    "refund the lamp": Call("refund", order_id="lamp", amount=80),
    "refund the piano": Call("refund", order_id="piano", amount=900),
    "refund the sofa": Call("refund", order_id="sofa", amount=700),
    "refund the rug": Call("refund", order_id="rug", amount=30),
    "refund the vase": Call("refund", order_id="vase", amount=40),
    "refund the bed": Call("refund", order_id="bed", amount=90),
    "refund the desk": Call("refund", order_id="desk", amount=50),
    "refund the clock": Call("refund", order_id="clock", amount=60),
    "refund the chair": Call("refund", order_id="chair", amount=70),
    "hand over the chair": Call("task", agent="billing", prompt="refund the chair"),
    "ship the order": Call("ship", order_id="1042"),
    "move the order": Call("change_address", order_id="1043"),
    "look up the order": Call("get_order", order_id="1044"),
    "restart pod one": Call("restart", service="web", pod="one"),
    "restart pod two": Call("restart", service="web", pod="two"),
    "restart pod three": Call("restart", service="web", pod="three"),
    "archive the year": Call("archive", year=2020),
}


def next_turn(task, results):
    if results:
        return f"Finished: {results[-1]}"
    return next((call for words, call in TASKS.items() if words in task), "Nothing to do.")


class ListeningModel(ScriptedModel):
    """Keeps each transcript that it is sent, as text."""

    _transcripts: list[str]

    def __init__(self):
        super().__init__(next_turn)
        self._transcripts = []

    def complete(self, prompt, turns, tools):
        self._transcripts.append(repr(turns))
        return super().complete(prompt, turns, tools)

    def transcripts_with(self, words):
        return [transcript for transcript in self._transcripts if words in transcript]


class Installation:
    def __init__(self, folder, database_url):
        self.config = folder / "sayso.yml"
        self.database_url = database_url
        self.model = ListeningModel()
        self._ran = folder / "ran.jsonl"

    def sandbox(self):
        return Sandbox(self.config, model=self.model, database=self.database_url)

    def runtime(self):
        """A program that uses Sayso as a library, on the same database."""

        @tool
        def archive(year: int) -> str:
            """Archive a year's orders."""
            self.note("archive", year)
            return f"did archive {year}"

        agent = Agent(name="archivist", model=self.model, tools=[archive])
        return Runtime([agent], self.database_url, rules=[{"tool": "archive", "action": "ask"}])

    def note(self, *what):
        with self._ran.open("a") as file:
            file.write(json.dumps(what) + "\n")

    def take_executions(self):
        """Every execution of a tool that changes something, since this was last asked."""
        lines = self._ran.read_text().splitlines() if self._ran.exists() else []
        self._ran.unlink(missing_ok=True)
        return [json.loads(line) for line in lines]


@contextmanager
def installed(folder, database_url):
    """Put the shop's files in `folder`, and serve its HTTP tool on loopback."""
    installation = Installation(folder, database_url)

    class Shop(BaseHTTPRequestHandler):
        def do_POST(self):
            installation.note("POST", self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        shutil.copy(HERE / "shop/released_tools.py", folder)
        config = (HERE / "shop/sayso.yml").read_text()
        installation.config.write_text(config.replace("SHOP_PORT", str(server.server_port)))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield installation
        finally:
            server.shutdown()


def server_url(sandbox):
    return sandbox.install_url.removesuffix("/slack/install")
