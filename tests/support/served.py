"""A real server in this process, for tests that look at it as an operator would: probes, metrics, settings."""

import threading
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from bot import tool
from bot.config import Environment
from bot.sandbox.harness import SCOPES
from bot.sandbox.people import TEAM
from bot.sandbox.workspace import Workspace
from bot.web.server import Server
from storage.tables import keys
from tests.support.sayso import check_messages


class Refunds:
    """A tool that notes each effect, and then returns only once `release` is set."""

    def __init__(self, *, held=False):
        self.paid, self.release = [], threading.Event()
        if not held:
            self.release.set()

        @tool
        def refund(amount: int) -> str:
            """Pay money back."""
            self.paid.append(amount)
            self.release.wait(60)
            return f"paid {amount}"

        self.tools = [refund]


@contextmanager
def workspace():
    with Workspace(scopes=SCOPES) as slack:
        yield slack
    check_messages(slack)


@contextmanager
def serving(slack, database_url, config, *, metrics=("127.0.0.1", 0), **settings):
    """`settings` are top-level keys of the config, such as `concurrency`."""
    environment = Environment.of({**slack.environment(), "DATABASE_URL": database_url}, Path.cwd())
    with Server(replace(config, **settings), environment, metrics=metrics) as server:
        slack.connect(f"{server.url}/slack/events")
        yield server


def open_cards(slack, count):
    def found():
        return [message for message in slack.messages("CSUPPORT") if "Approve" in message.buttons]

    slack.wait_until(lambda: len(found()) == count)
    return found()


def get(url):
    return httpx.get(url, trust_env=False, verify=False, timeout=30)


def outside_agent(server):
    """A client of the HTTP API, with a new key of Ana's."""
    key = server.database.retry_transaction(
        lambda tx: keys.create(tx, TEAM, "ci", "UANA", "CSUPPORT", "operator"), seconds=10
    )
    return httpx.Client(base_url=server.url, headers={"Authorization": f"Bearer {key}"}, trust_env=False, timeout=30)


def scrape(server):
    """Each sample by its name and its labels' values, such as "sayso_calls_total succeeded"."""
    families = text_string_to_metric_families(get(f"{server.metrics_url}/metrics").text)
    return {" ".join([each.name, *each.labels.values()]): each.value for family in families for each in family.samples}
