"""The `api` fixture: a running sandbox, its URL, and a key "ci" that Ana owns, for #support. Ben approves.

served = api(rules=[{"tool": "ls", "action": "allow"}])     # takes what `sayso` takes
served.url, served.key, served.slack
served.post("/v1/calls", {"tool": "rm", "args": {"path": "x"}}).json()
"""

from dataclasses import dataclass

import httpx
import pytest

from bot.sandbox.people import TEAM
from bot.testing import Sandbox
from storage.tables import keys


@dataclass
class Api:
    slack: Sandbox
    http: httpx.Client
    key: str = ""

    @property
    def url(self):
        """It changes with `slack.restart()`."""
        return self.slack.sayso_url

    @property
    def database(self):
        return self.slack._sayso.database

    def new_key(self, name, owner="UANA", channel="CSUPPORT", workspace=TEAM):
        return self.database.retry_transaction(
            lambda tx: keys.create(tx, workspace, name, owner, channel, "operator"), seconds=10
        )

    def send(self, method, path, *, key=None, once=None, **more):
        headers = {"Authorization": f"Bearer {key or self.key}", **({"Idempotency-Key": once} if once else {})}
        return self.http.request(method, self.url + path, headers=headers, **more)

    def post(self, path, body, **more):
        return self.send("POST", path, json=body, **more)

    def get(self, path, **more):
        return self.send("GET", path, **more)


@pytest.fixture
def api(sayso):
    with httpx.Client(trust_env=False, verify=False, timeout=30) as http:

        def start(*script, **settings):
            served = Api(sayso(*script, **settings), http)
            served.key = served.new_key("ci")
            return served

        yield start
