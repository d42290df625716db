"""The HTTP API on two server processes that share one PostgreSQL database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx

from bot.sandbox.people import TEAM
from storage.db.database import Database
from storage.tables import keys
from tests.support import postgres
from tests.support.processes import PATIENCE, Deployment

DEPLOY = {"id": "r1", "kind": "approval", "prompt": "Deploy 1.2?"}


def test_a_wait_on_one_replica_ends_with_a_click_on_the_other(tmp_path, postgres_server, postgres_template):
    with (
        postgres.new_database(postgres_server, postgres_template) as url,
        ThreadPoolExecutor(1) as pool,
        Deployment(tmp_path, url, []) as sayso,
    ):
        with closing(Database(url)) as database, database.transaction() as tx:
            key = keys.create(tx, TEAM, "ci", "UANA", "CSUPPORT", "operator")
        one, two = sayso.spawn(), sayso.spawn()

        def post(server, wait=0):
            # It gives up before the wait would run out, so only being woken can end it well.
            headers = {"Authorization": f"Bearer {key}", "Idempotency-Key": "once"}
            address = f"{server.url}/v1/requests?wait={wait}"
            return httpx.post(address, json=DEPLOY, headers=headers, trust_env=False, verify=False, timeout=30).json()

        waiting = pool.submit(post, one, wait=60)
        card = sayso.slack.wait_for("Deploy 1.2?", button="Approve", timeout=PATIENCE)
        repeat = post(two)
        assert (repeat["state"], waiting.done()) == ("open", False)

        assert sayso.slack.click(card, "Approve", user="UBEN", reply="go on", via=two.events_url).status == 200
        answer = {"id": "r1", "ok": True, "data": {"output": "go on"}}
        ended = {"id": repeat["id"], "state": "answered", "answer": answer, "approved_by": ["UBEN"]}
        assert waiting.result() == post(two) == ended
