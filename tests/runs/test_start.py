from tests.support.rules import audited
from tests.support.sayso import config


def test_a_refused_start_is_audited_and_leaves_its_idempotency_key_unspent(api, database_url):
    served = api(users=["UBEN"])
    assert served.post("/v1/runs", {"task": "go"}, once="a").status_code == 422
    assert [event["by"] for event in audited(database_url, "run.refused")] == ["UANA"]

    served.slack.restart(config())
    first = served.post("/v1/runs", {"task": "go"}, once="a").json()

    # A repeat starts nothing, so it needs no leave to start.
    served.slack.restart(config(users=["UBEN"]))
    assert served.post("/v1/runs", {"task": "go"}, once="a").json()["id"] == first["id"]
    assert served.post("/v1/runs", {"task": "go"}, once="b").status_code == 422
