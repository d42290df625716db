"""Orders that are paid through /mcp, by impatient clients that keep sending the same call to any replica."""

import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from random import Random

import httpx

from benchmarks.chaos.people import REQUESTER
from bot.sandbox.people import TEAM
from storage.db.database import Database
from storage.tables import keys

_HOLD = timedelta(seconds=2)
_SECONDS_OF_PATIENCE = [0.5, 5, 5]
"""Some clients hang up before the hold is over."""
_TRY_AGAIN = ("Pending: ", "Sayso's database is unavailable")


class Clients:
    def __init__(self, database_url, channels):
        with closing(Database(database_url)) as database, database.transaction() as tx:
            self._keys = {
                channel: keys.create(tx, TEAM, channel.lower(), REQUESTER, channel, "chaos", tools=["pay"], hold=_HOLD)
                for channel in channels
            }
        self._http = httpx.Client(trust_env=False, verify=False, limits=httpx.Limits(max_keepalive_connections=0))

    def ask(self, desk, channel):
        """Start the order's client. It needs no acknowledgement, since it never stops asking."""
        threading.Thread(target=self._see_through, args=[desk, self._keys[channel]], daemon=True).start()
        return True

    def _see_through(self, desk, key):
        """Call two replicas at once until there is an outcome, and then once more, which must only replay it."""
        order, dice = desk.order, Random(desk.order.name)
        call = {"name": "pay", "arguments": {"order": order.name, "amount": order.amount, "account": order.account}}
        wait, outcomes = call, []
        with ThreadPoolExecutor(2) as pool:
            while len(outcomes) < 3 and not desk.patience.spent:
                sends = [
                    pool.submit(self._send, url, key, dice.choice([call, wait]), dice.choice(_SECONDS_OF_PATIENCE))
                    for url in desk.replicas.pick(dice, 2)
                ]
                replies = [text for send in sends if (text := send.result())]
                outcomes += [text for text in replies if not text.startswith(_TRY_AGAIN)]
                for id in re.findall(r'"id": "(\w+)"', " ".join(replies)):
                    order.gateway_runs.add(id)
                    wait = {"name": "sayso_wait", "arguments": {"id": id}}
                if outcomes:
                    wait = call
                time.sleep(0.2)
        order.told = outcomes

    def _send(self, events_url, key, params, seconds):
        """The text of the result. None if there was none."""
        url = events_url.replace("/slack/events", "/mcp")
        headers = {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        try:
            response = self._http.post(url, json=body, headers=headers, timeout=seconds)
        except httpx.TransportError:
            return None
        events = re.findall(r"(?m)^data: (.*)", response.text)
        return json.loads(events[-1])["result"]["content"][0]["text"] if events else None
