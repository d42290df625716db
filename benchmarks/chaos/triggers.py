"""The monitoring that sends webhooks, and what the schedule has posted. Both are in shop/sayso.yml."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from benchmarks.chaos.orders import Patience

ALERTS, CLOCK = "CALERTS", "CCLOCK"
_HEADERS = {"Authorization": "Bearer example-secret-of-the-trial"}


def send_webhook(desk, *, resolved=False):
    """Send an order's webhook to two replicas at once. True if either acknowledged it.

    It waits for a frozen replica too: a copy that arrived after the run's end would rightly start another.
    """

    def send(events_url):
        url = events_url.replace("/slack/events", "/v1/triggers/alerts")
        body = {"order": desk.order.name, "resolved": resolved}
        try:
            reply = httpx.post(url, json=body, headers=_HEADERS, timeout=Patience.EACH, trust_env=False)
        except httpx.TransportError:
            return False
        if reply.is_success and reply.json()["run"]:
            desk.order.triggered_runs.add(reply.json()["run"])
        return reply.is_success

    with ThreadPoolExecutor(2) as pool:
        return any(list(pool.map(send, desk.replicas.pick(desk.order.dice, 2))))


def runs_by_minute(slack):
    """How many runs the schedule has started for each of its times."""
    found = (re.search(r"(?s)tick (\S+).* run (\w+)", message.text) for message in slack.messages(CLOCK))
    return Counter(minute for minute, _ in {each.groups() for each in found if each})
