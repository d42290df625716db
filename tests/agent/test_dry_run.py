"""The rule keys `preview` and `recheck`, with each kind of tool and each kind of run."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bot import Context, Model, Refuse, ToolResult, tool
from bot.config import load
from bot.errors import SaysoError
from bot.testing import Call, Sandbox, ScriptedModel
from storage.redaction.tokens import MASK
from tests.support.loop import answer
from tests.support.sayso import check_messages, closed

DRIFT = "after.rows <= before.rows * 1.1"
FAILED = "[The preview failed, so what this call would do is not known.]\n"


def purge_tools(ledger, *answers):
    """Each call of `count` gives, or raises, the next of `answers`."""
    answers = list(answers)

    @tool(read_only=True)
    def count(table: str, ctx: Context, limit: int = 0):
        ledger.append((table, limit, ctx.idempotency_key))
        if isinstance(found := answers.pop(0), Exception):
            raise found
        return found

    @tool
    def purge(table: str, ctx: Context, days: int = 30, pin: str = "hunter22"):
        ledger.append(("purged", ctx.idempotency_key))

    return [count, purge]


def purging(bench, *answers, recheck=True, **preview):
    rule = {"tool": "purge", "action": "ask", "secret": ["pin"], "recheck": recheck}
    rules = [{**rule, "preview": {"tool": "count", **preview}}]
    runtime = bench.open(Call("purge", table="logs"), tools=purge_tools(bench.ledger, *answers), rules=rules)
    return runtime, runtime.run("support", "go")


def test_a_preview_gets_the_arguments_that_it_takes_and_a_key_of_its_own(bench):
    runtime, run = purging(bench, {"a": 1, "b": "hunter22"}, {"b": "hunter22", "a": 1}, args={"limit": "{args.days*2}"})
    assert json.loads(run.pending[0].data["preview"]) == {"a": 1, "b": MASK}
    assert answer(runtime, run).status == "done"
    key = bench.ledger[-1][1]
    assert bench.ledger == [("logs", 60, f"{key}-preview")] * 2 + [("purged", key)]


@pytest.mark.parametrize(
    ("on_error", "error"),
    [
        ("ask", Refuse("No table hunter22.")),
        ("refuse", ValueError("No table hunter22.")),
        ("refuse", ToolResult(output="No table hunter22.", is_error=True)),
    ],
)
def test_a_dry_run_refuses_before_anyone_is_asked(bench, on_error, error):
    _, run = purging(bench, error, on_error=on_error)
    assert (run.status, bench.outcomes(run), len(bench.ledger)) == ("done", ["refused"], 1)
    assert "a dry run refused this call" in run.text
    assert f"No table {MASK}." in run.text
    assert "request.open" not in [event["event"] for event in bench.events()]


@pytest.mark.parametrize(
    ("preview", "answers", "said"),
    [
        ({}, [ValueError("no table")], "ValueError: no table"),
        ({"on_error": "refuse"}, [TimeoutError("slow")], "TimeoutError: slow"),
        ({"on_error": "refuse"}, [ConnectionError("first"), ConnectionError("second")], "ConnectionError: second"),
        ({"on_error": "refuse", "args": {"limit": "{args.table}"}}, [], "count could not be called"),
        ({"on_error": "refuse", "args": {"limit": "{1 / (args.days - 30)}"}}, [], "in `args.limit`"),
    ],
)
def test_any_other_failure_is_shown_on_the_card(bench, preview, answers, said):
    _, run = purging(bench, *answers, **preview)
    assert run.pending[0].data["preview"].startswith(FAILED)
    assert said in run.pending[0].data["preview"]
    assert len(bench.ledger) == len(answers)


@pytest.mark.parametrize(
    ("recheck", "answers", "outcome"),
    [
        (True, [{"rows": 100}, {"rows": 101}], "has changed"),
        (True, [TimeoutError("request 1"), TimeoutError("request 2")], "succeeded"),
        (True, [{"rows": 100}, Refuse("It is gone.")], "refused"),
        (False, [{"rows": 100}], "succeeded"),
        (DRIFT, [{"rows": 100}, {"rows": 110}], "succeeded"),
        (DRIFT, [{"rows": 100, "ids": "x" * 11_000}, {"rows": 110}], "succeeded"),
        (DRIFT, [{"rows": 100}, {"rows": 111}], "has changed"),
        (DRIFT, [{"rows": 100}, {"count": 1}], "could not be evaluated: there is no key 'rows'"),
        ("size(after) > 0", [{"rows": 100}, TimeoutError()], "has changed"),
        ("size(after) > 0", [TimeoutError(), {"rows": 100}], "has changed"),
    ],
)
def test_recheck_says_whether_an_approval_still_holds(bench, recheck, answers, outcome):
    runtime, first = purging(bench, *answers, recheck=recheck)
    run = answer(runtime, first)
    if outcome in ("succeeded", "refused"):
        assert bench.outcomes(run) == [outcome]
    else:
        assert outcome in run.pending[0].prompt
        assert run.pending[0].data["preview_before"] == first.pending[0].data["preview"]
    assert len(bench.ledger) == len(answers) + (outcome == "succeeded")


def test_a_tools_own_preview_may_refuse_and_drift(bench):
    counts = iter([100, 105])

    def count(table):
        if table != "logs":
            raise Refuse(f"There is no table {table}.")
        return {"rows": next(counts)}

    @tool(preview=count)
    def purge(table: str):
        bench.ledger.append(table)

    rules = [{"tool": "purge", "action": "ask", "recheck": DRIFT}]
    runtime = bench.open(Call("purge", table="log"), Call("purge", table="logs"), tools=[purge], rules=rules)
    run = answer(runtime, runtime.run("support", "go"))
    assert (bench.outcomes(run), bench.ledger) == (["refused", "succeeded"], ["logs"])
    assert "There is no table log." in run.text


def test_a_runtime_checks_a_preview_as_the_config_does(bench):
    with pytest.raises(SaysoError, match=r"preview\.tool: 'cuont' is not a tool\. Did you mean 'count'\?$"):
        purging(bench, tool="cuont")


class Shop(BaseHTTPRequestHandler):
    """Answers with the status that the order names."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append(body)
        self.send_response(body["order"])
        self.end_headers()
        self.wfile.write(json.dumps({"sent": len(self.server.seen), "by": body.get("by")}).encode())

    def log_message(self, *_):
        pass


HTTP_CONFIG = """\
tools:
  http:
    refund:
      method: post
      url: ${SHOP}/refunds
      body: {order: {order}, dry: {dry}, by: {by}}
      parameters:
        required: [order]
        properties: {order: {type: integer}, dry: {type: boolean, default: false}, by: {type: string}}
agents: {support: {tools: [refund]}}
default_approvers: [UBEN]
rules:
  - tool: refund
    action: ask
    preview: {tool: refund, args: {dry: true, by: "${SHOP_TOKEN}"}, safe: true, on_error: refuse}
    recheck: after.sent < before.sent
"""


def test_an_http_dry_run_refuses_on_4xx_asks_in_an_outage_and_shows_a_change(tmp_path, database_url, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as shop:
        shop.seen = []
        threading.Thread(target=shop.serve_forever, args=[0.005], daemon=True).start()
        monkeypatch.setenv("SHOP", f"http://127.0.0.1:{shop.server_port}")
        monkeypatch.setenv("SHOP_TOKEN", "t0p{secret}")
        (tmp_path / "sayso.yml").write_text(HTTP_CONFIG)
        config = load(tmp_path / "sayso.yml", model=Model(name="m", base_url=f"http://127.0.0.1:{shop.server_port}"))
        model = ScriptedModel(lambda task, results: results[0] if results else Call("refund", order=int(task)))
        with Sandbox(config, model=model, database=database_url) as slack:
            slack.command("/agent 200")
            slack.click(slack.wait_for('"sent": 1', button="Approve", channel="CSUPPORT"), "Approve", user="UBEN")
            changed = slack.wait_for("Preview when it was approved", button="Approve", channel="CSUPPORT").text
            assert changed.index('"sent": 1') < changed.index("Preview now") < changed.index('"sent": 2')

            slack.command("/agent 404")
            slack.wait_for("a dry run refused this call. HTTP 404")
            slack.wait_for("refund did not go ahead: it failed a check or a dry run.")
            for status in (503, 429):
                slack.command(f"/agent {status}")
                slack.wait_for(f"HTTP {status}", button="Approve", channel="CSUPPORT")
            assert not [each for each in slack.messages() if "HTTP 404" in each.text and "Approve" in each.buttons]
            assert not [each for each in slack.messages() if "t0p" in each.text]
            check_messages(slack)
        shop.shutdown()
    assert shop.seen == [{"order": order, "dry": True, "by": "t0p{secret}"} for order in (200, 200, 404, 503, 429)]


def test_an_outside_agents_call_has_a_dry_run_only_under_a_rule_that_names_its_key(api):
    ledger, preview = [], {"tool": "count"}
    served = api(
        tools=purge_tools(ledger, Refuse("No such table."), "3 rows", "4 rows", "4 rows"),
        rules=[
            {"tool": "purge", "agent": "ci", "action": "ask", "preview": preview},
            {"tool": "purge", "action": "ask", "preview": preview},
        ],
    )
    slack, call = served.slack, {"id": "c", "tool": "purge", "args": {"table": "logs"}}
    refused = served.post("/v1/calls?wait=20", call).json()
    assert (refused["state"], slack.messages()) == ("declined", [])
    assert refused["answer"]["reason"] == "Not run: a dry run refused this call. No such table."

    opened = served.post("/v1/calls", call).json()
    slack.click(slack.wait_for("3 rows", button="Approve", channel="CSUPPORT"), "Approve", user="UBEN")
    slack.click(card := slack.wait_for("4 rows", button="Approve", channel="CSUPPORT"), "Approve", user="UBEN")
    assert served.get(f"/v1/calls/{opened['id']}?wait=20").json()["answer"]["ok"]
    closed(slack, card)

    served.post("/v1/calls", {**call, "args": {"table": "users"}}, key=served.new_key("other"))
    assert "Preview" not in slack.wait_for("users", button="Approve", channel="CSUPPORT").text
    assert [entry[0] for entry in ledger] == ["logs"] * 4


def test_an_edit_gets_its_own_dry_run_even_if_the_new_values_would_be_allowed(sayso):
    ledger = []
    rules = [
        {"tool": "purge", "when": "args.table == 'tmp'", "action": "allow"},
        {"tool": "purge", "action": "ask", "editable": ["table"], "preview": {"tool": "count"}},
    ]
    slack = sayso(Call("purge", table="logs"), tools=purge_tools(ledger, "900 rows", "7 rows"), rules=rules)
    slack.command("/agent go")
    slack.click(slack.wait_for("900 rows", button="Edit", channel="CSUPPORT"), "Edit", user="UBEN")
    slack.submit(slack.modal("UBEN"), user="UBEN", values={"table": "tmp"})
    slack.wait_for("7 rows", button="Approve", channel="CSUPPORT")
    assert [entry[0] for entry in ledger] == ["logs", "tmp"]
