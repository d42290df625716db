"""The server's side of the loop, without Slack: people answer, and the test runs each job by hand."""

from dataclasses import replace

import pytest

from bot import Answer, AnswerError, Context, tool
from bot.agent import ending, jobs
from bot.agent.call import run_call
from bot.agent.turn import take_turn
from bot.approvals.deadlines import check_deadline
from bot.approvals.settle import Reply, settle
from bot.rules.people import Person
from bot.rules.policy import Policy
from bot.rules.rules import Rule
from bot.runs import progress
from bot.runs.engine import Engine
from bot.runs.start import Source, create_run
from bot.testing import Call
from bot.tools import OutcomeUnknown
from storage.tables import calls, outbox, requests, runs
from tests.support.loop import ASK_REFUND

REFUND = Call("refund", order="A")


class Served:
    """One run that UASKER started. UFIN is in the group that approves."""

    def __init__(self, bench, monkeypatch, *steps, tools=None, **policy):
        self.bench, self.jobs = bench, {}
        monkeypatch.setattr(bench.database.queue, "enqueue", lambda tx: self.jobs.update(tx.jobs))
        policy = Policy(**{"default_approvers": ("@finance",), "groups": {"finance": ["UFIN", "UASKER"]}} | policy)
        self.engine = Engine(bench.database, [bench.agent(*steps, tools=tools)], policy, "server")
        with bench.database.transaction() as tx:
            self.id = create_run(tx, self.engine, self.engine.agents[0], "go", Source(Person("UASKER", "T1"), "C1")).id

    @property
    def run(self):
        return self.bench.read(runs.get, self.id)

    @property
    def request(self):
        rows = self.bench.read(requests.of_run, self.id)
        return next((row for row in rows if row.state == "open"), rows[-1])

    def work(self):
        """Run each job that is due, and each twice, as a queue may."""
        handlers = jobs.handlers(self.engine, jobs.shares_of(64))
        while due := [job for job, at in self.jobs.items() if job.kind in handlers and at <= self.bench.clock.now]:
            del self.jobs[due[0]]
            handlers[due[0].kind].run(due[0].key)
            if again := handlers[due[0].kind].run(due[0].key):
                self.jobs[due[0]] = again
        return self.run

    def click(self, user, output="approved", workspace="T1"):
        row = self.request
        answer = Answer.declined(row.host_id) if output is None else Answer.output(row.host_id, output)
        with self.bench.database.transaction() as tx:
            run = runs.lock(tx, self.id)
            return settle(tx, self.engine, run, row, Reply(answer, Person(user, workspace)))

    def cancel(self):
        with self.bench.database.transaction() as tx:
            ending.cancel(tx, runs.lock(tx, self.id), "UASKER")


@pytest.fixture
def serve(bench, monkeypatch):
    def start(*steps, **options):
        served = Served(bench, monkeypatch, *steps, **options)
        served.work()
        return served

    return start


def test_only_an_approver_of_that_workspace_approves_and_only_once(bench, serve):
    served = serve(REFUND)
    refusals = [served.click("UOTHER"), served.click("UOTHER", None), served.click("UFIN", workspace="T2")]
    assert [*refusals, served.click("UASKER")] == ["not_allowed"] * 3 + ["own_request"]
    assert (served.work().state, bench.ledger) == ("pending", [])
    assert [served.click("UFIN"), served.click("UFIN"), served.click("UFIN", None)] == [None, "settled", "settled"]
    assert served.work().text == "refunded A"
    assert [(ctx.requester, ctx.approvers) for ctx in bench.contexts] == [("UASKER", ("UFIN",))]
    assert [event["event"] for event in bench.events("T1")].count("request.refused") == 6


def test_the_requester_may_always_decline(serve):
    served = serve(REFUND)
    assert served.click("UASKER", None) is None
    assert served.work().text == "declined/expired: Run refund?\nDeclined by UASKER."


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [("approval", "UFIN", "UASKER"), *((kind, "UASKER", "UFIN") for kind in ("input", "authorization", "uncertain"))],
)
def test_a_tools_own_approval_goes_to_the_approvers_and_other_kinds_to_the_requester(serve, kind, right, wrong):
    served = serve(Call("ask", kind=kind))
    assert served.click(wrong) is not None
    assert (served.click(right, "retry"), served.work().text) == (None, "got retry")


@pytest.mark.parametrize(("action", "right", "wrong"), [("ask", "UFIN", "UASKER"), ("allow", "UASKER", "UFIN")])
def test_run_again_needs_the_same_approvals_as_the_first_time(bench, serve, action, right, wrong):
    @tool
    def pay():
        bench.ledger.append("paid")
        raise OutcomeUnknown("the connection dropped")

    served = serve(Call("pay"), tools=[pay], rules=(Rule(tool="pay", action=action),))
    if action == "ask":
        served.click("UFIN")
        served.work()
    assert served.click(wrong, "retry") is not None
    assert (served.click(right, "retry"), served.work().state, len(bench.ledger)) == (None, "pending", 2)


def test_a_request_keeps_its_rule_but_groups_are_read_at_the_click(serve):
    served = serve(REFUND)
    served.engine = replace(served.engine, policy=Policy(default_approvers=("@finance",), groups={"finance": ["UNEW"]}))
    assert [served.click(user) for user in ("UOTHER", "UFIN", "UNEW")] == ["not_allowed", "not_allowed", None]


def test_an_approval_counts_only_for_the_arguments_it_was_asked_about(bench, serve):
    served = serve(REFUND)
    with bench.database.transaction() as tx:
        calls.update(tx, calls.of_run(tx, served.id)[0], args={"order": "A", "amount": 5000.0})
    assert (served.click("UFIN"), served.work().state, bench.ledger) == ("changed", "pending", [])


def test_a_request_that_nobody_could_answer_is_reported_at_once(bench, serve):
    run = serve(REFUND, default_approvers=("UASKER",)).run
    assert (run.state, bench.ledger) == ("done", [])
    assert "Nobody could approve this: default_approvers" in run.text


def test_the_deadline_job_expires_a_request_no_sooner_than_its_time(bench, serve):
    served = serve(REFUND)
    assert check_deadline(served.engine, served.request.key) == served.request.expires_at
    bench.clock.advance(days=3)
    assert served.work().text == "declined/expired: Run refund?\nIt expired without an answer."
    assert (served.click("UFIN"), bench.ledger) == ("settled", [])


def test_a_card_that_is_answered_leaves_no_deadline_in_the_queue(bench, serve, monkeypatch):
    served, dropped = serve([REFUND, REFUND]), []
    monkeypatch.setattr(bench.database.queue, "drop", lambda tx: dropped.extend(tx.dropped_jobs))
    answered = served.request.key
    served.click("UFIN")
    assert dropped == [job for job in served.jobs if (job.kind, job.key) == ("deadline", answered)] != []


def test_cancelling_closes_cards_stops_approved_calls_and_calls_no_model(bench, serve):
    served = serve([REFUND, REFUND])
    served.click("UFIN")
    served.cancel()
    run = served.work()
    assert (run.state, run.turns, bench.ledger, bench.outcomes(run)) == ("cancelled", 1, [], ["refused"] * 2)
    assert (served.request.state, served.request.answer["reason"]) == ("cancelled", "cancelled")


def test_a_tool_that_has_started_finishes_after_a_cancel_and_its_result_is_shown(bench, serve):
    @tool
    def pay():
        served.cancel()
        return "paid"

    served = serve(Call("pay"), tools=[pay])
    served.click("UFIN")
    run = served.work()
    assert (run.state, run.turns, bench.outcomes(run)) == ("cancelled", 1, ["succeeded"])
    assert bench.read(outbox.of_run, run.id)[-1].kind == "call"


def test_retry_picks_up_a_call_whose_job_gave_up(bench, serve):
    @tool
    def pay(ctx: Context):
        bench.contexts.append(ctx)
        raise KeyboardInterrupt

    served = serve(Call("pay"), tools=[pay])
    served.click("UFIN")
    with pytest.raises(KeyboardInterrupt):
        served.work()
    jobs.handlers(served.engine, jobs.shares_of(64))["call"].give_up(bench.contexts[0].idempotency_key, "RuntimeError")
    assert "RuntimeError" in served.run.error
    with bench.database.transaction() as tx:
        ending.retry(tx, runs.lock(tx, served.id), "UASKER")
    assert (served.work().state, served.request.origin, len(bench.contexts)) == ("pending", "uncertain", 1)


def test_the_library_neither_answers_nor_advances_a_servers_run(bench, serve):
    served, runtime = serve(REFUND), bench.open(REFUND)
    with pytest.raises(AnswerError, match="belongs to the Slack app"):
        runtime.resume(served.id, Answer.output(served.request.host_id, "approved"))
    assert served.click("UFIN") is None
    with pytest.raises(AnswerError, match="belongs to the Slack app"):
        runtime.resume(served.id)
    assert bench.ledger == []


def test_the_server_neither_answers_nor_advances_a_librarys_run(bench, serve):
    served, runtime = serve(REFUND, default_approvers=("anyone",)), bench.open(REFUND, rules=ASK_REFUND)
    run = runtime.run("support", "go")
    served.id = run.id
    assert served.click("UFIN", workspace="library") == "not_allowed"
    bench.clock.advance(days=3)
    check_deadline(served.engine, served.request.key)
    assert served.request.state == "open"
    with bench.database.transaction() as tx:
        progress.make_ready(tx, runs.lock(tx, run.id), calls.of_run(tx, run.id)[0])
        queued = create_run(tx, replace(served.engine, owner="library"), served.engine.agents[0], "go")
    (call,) = bench.read(calls.of_run, run.id)
    run_call(served.engine, call.id)
    take_turn(served.engine, queued.id)
    assert (bench.read(calls.get, call.id), bench.read(runs.get, queued.id)) == (call, queued)
    assert {job.workspace for job in served.jobs} == {"T1"}


@pytest.mark.parametrize(("same", "offered"), [("order", True), ("oder", False)])
def test_no_grant_is_offered_for_an_argument_that_the_call_does_not_have(serve, same, offered):
    rule = Rule.model_validate({"tool": "refund", "action": "ask", "grant": {"for": "1h", "same": [same]}})
    assert ("grant" in serve(REFUND, rules=(rule,)).request.terms) == offered
