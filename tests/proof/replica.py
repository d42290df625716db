"""A server without its threads: the real listeners, queue and jobs, moved one step at a time."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

from sqlalchemy import make_url, text

from bot import Agent, Context, Request, ToolResult, tool
from bot.agent import jobs
from bot.approvals import review
from bot.models.conversation import AssistantTurn, ResultsTurn
from bot.rules.policy import Policy
from bot.rules.rules import Rule
from bot.runs.engine import Engine
from bot.sandbox.people import TEAM
from bot.sandbox.scripted import Call, ScriptedModel
from bot.slack.connection import Slack
from bot.slack.delivery.gather import gather
from bot.slack.delivery.job import deliver
from bot.slack.directory import SlackDirectory
from bot.slack.installation import Installation
from bot.slack.listeners import batch_clicks, clicks, commands, edit, revoke, run_buttons
from bot.slack.listeners.payload import Click
from bot.slack.views import edit_modal
from bot.tools.definition import Suspension
from bot.web.watch import Watch
from storage import schema
from storage.db.database import Database
from storage.db.heartbeat import Heartbeat
from storage.jobs import Handler, perform
from tests.proof.outside import (
    BATCH_BUTTONS,
    Acknowledged,
    Clicked,
    Dismissed,
    Effect,
    ModelAsked,
    Ordered,
    Started,
    TurnedDown,
    buttons,
    tick_boxes,
)

REQUESTER, APPROVERS, ADMIN = "UANA", ("UBEN", "UDEE"), "UCHO"
TEAMS = (("UBEN", "UGUEST", "UDEE"), ("UDEE", "UCHO"))
"""Dee is in both."""
GRANT_USES = 2
BUDGET = 30
TOOLS = ["pay", "send", "drop", "ask", "ask_and_pay", "put", "wire", "scale", "bulk", "tip", "lend"]
_ASK = {"action": "ask", "expires": "1h"}
_EDITABLE = _ASK | {"editable": "amount"}
_BUDGET = {"sum": "args.amount", "max": BUDGET, "over": "50m"}
RULES = (
    Rule(tool="drop", action="deny"),
    Rule(tool=("wire", "scale"), when="args.amount > 1000", action="deny"),
    Rule(tool=("wire", "scale"), when="args.amount < 5", action="allow", expires="1h"),
    Rule(tool=("send", "ask"), action="allow", expires="1h"),
    Rule(tool="wire", when="args.amount > 100", all_of=TEAMS, **_EDITABLE),
    Rule(tool="wire", quorum=2, **_EDITABLE),
    Rule(tool="scale", quorum=2, grant={"for": "30m", "uses": GRANT_USES, "same": "amount"}, **_EDITABLE),
    Rule(tool="bulk", when="args.amount > 100", quorum=2, together=True, **_ASK),
    Rule(tool="bulk", together=True, **_ASK),
    Rule(id="tip", tool="tip", action="allow", budget=_BUDGET, expires="1h"),
    Rule(id="lend", tool="lend", budget=_BUDGET, **_EDITABLE),
    Rule(tool="*", when="tool != 'lend'", **_ASK),
)
BANNED = ("pay", "send", "put", "tip")
"""What the strict policy denies."""
LAX = Policy(RULES, APPROVERS, admins=(ADMIN,))
STRICT = replace(LAX, rules=(Rule(tool=BANNED, action="deny"), *RULES))
IDEMPOTENT = {"put"}
KEEPER = "ask"
"""It keeps something while it waits, as an MCP tool does."""
KINDS = ("turn", "call", "preview", "verdict", "dismiss", "deliver", "deadline", "review", "batch", "lookup", "page")
_LISTENERS = {"cancel": run_buttons.on_cancel, "retry": run_buttons.on_retry, "revoke": revoke.on_revoke}
_LISTENERS |= dict.fromkeys(BATCH_BUTTONS, batch_clicks.on_answer)

_BEAT = text("""
    INSERT INTO procrastinate_workers (id, last_heartbeat) OVERRIDING SYSTEM VALUE VALUES (:id, now() + '1 day')
    ON CONFLICT (id) DO UPDATE SET last_heartbeat = excluded.last_heartbeat
""")


def plan(task):
    """The task "r1 pay,wire:500 ask" is two turns, with calls labelled r1.0 to r1.2. An amount is 10 unless given."""
    name, *turns = task.split()
    numbers = iter(range(100))

    def call(written):
        tool, _, amount = written.partition(":")
        return Call(tool, label=f"{name}.{next(numbers)}", amount=int(amount or 10))

    return [[call(each) for each in turn.split(",")] for turn in turns]


class Replica:
    def __init__(self, url, outside, clock):
        self.outside, self.url = outside, url
        self.at = lambda point, label=None: None
        """Called at "model", "before effect" and "after effect", where a test may stop the job."""
        self.database = Database(url, clock=clock)
        agent = Agent(name="support", model=_Model(self), tools=[self._tool(name) for name in TOOLS])
        self.engine = engine = Engine(self.database, [agent], LAX, "server")
        installed = {TEAM: Installation("UBOT", "https://example.invalid/")}
        self._slack = Slack(engine, self, SlackDirectory(self, lambda: clock().timestamp()), installed.get)
        self._handlers = jobs.handlers(engine, jobs.shares_of(64)) | {
            "deliver": Handler(partial(deliver, self._slack), 1),
            "batch": Handler(partial(gather, self._slack), 1),
        }
        assert set(self._handlers) == set(KINDS)
        self.restart()

    def call(self, *arguments, **keywords):
        return self.outside.call(*arguments, **keywords)

    def command(self, task):
        body = {"command": "/agent", "text": task, "user_id": REQUESTER, "channel_id": "CSUPPORT", "trigger_id": task}
        assert commands.on_command(self._slack, TEAM, body) is None
        self.outside.note(Acknowledged(task))

    def order(self, word, user):
        self.outside.note(Ordered(word, user))
        body = {"command": "/agent", "text": word, "user_id": user, "channel_id": "CSUPPORT"}
        commands.on_command(self._slack, TEAM, body)

    def click(self, message, action, user, workspace=TEAM, run_was_live=True, amount=None, ticked=()):
        """An Edit is the saving of its modal, which may have been opened at any time since the card was shown."""
        where = message.channel, message.ts, message.thread_ts
        value = buttons(message)[action]
        typed = {f"{value}:reply": {"reply": {"value": f"from {user}"}}}
        typed |= {key: {"tick": {"selected_options": [{"value": "1"}]}} for key in ticked}
        click = Click(workspace, user, action, value, typed, *where, trigger="")
        shown = tuple(tick_boxes(message))
        clicked = Clicked(click, self.database.clock(), self.outside.running(), run_was_live, amount, shown)
        self.outside.note(clicked)
        if action == "edit":
            box = f"{edit_modal.MODAL}:0"
            view = {"private_metadata": value, "blocks": [{"type": "input", "block_id": box}]}
            view["state"] = {"values": {box: {"value": {"value": str(amount)}}}}
            if "budget" in str(edit.on_submit(self._slack, workspace, {"user": {"id": user}, "view": view})):
                self.outside.note(TurnedDown(clicked))
        else:
            _LISTENERS.get(action, clicks.on_answer)(self._slack, click)
        self.outside.note(Acknowledged(click))

    def reload(self, policy):
        """What SIGHUP does once it has read the file."""
        Watch(self.engine, calls=None).change_policy(policy)
        with self.database.transaction() as tx:
            tx.enqueue(review.JOB)

    def take(self, kinds=KINDS, running=()):
        """At most one due job of each kind."""
        return self.database.queue.take(dict.fromkeys(kinds, 1), running)

    def perform(self, taken):
        due, failures = perform(self._handlers[taken.job.kind], taken.job, taken.failures, self.database.clock)
        assert not failures, f"{taken.job} raised an error, which is in the log"
        return due

    def finish(self, taken, due):
        with self.database.transaction() as tx:
            self.database.queue.finish(tx, taken, due, 0)

    def drain(self, running=()):
        for _ in range(200):
            if not (found := self.take(running=running)):
                return
            for taken in found:
                self.finish(taken, self.perform(taken))
        raise AssertionError(f"Jobs keep falling due: {found}")

    # Signs of life are given and withdrawn by the test, so that nothing depends on how fast the machine is.

    def restart(self):
        """Join as a new worker."""
        self.database._worker = None
        with patch.object(Heartbeat, "start"):
            self.name = self.database.worker()
        self.show_life()

    def show_life(self):
        if self.url.startswith("sqlite"):
            self.database.backend._take_lock_file(f"worker-{self.name}")
        else:
            with self.database.transaction() as tx:
                tx.execute(_BEAT, {"id": int(self.name)})

    def take_for_dead(self, name):
        if self.url.startswith("sqlite"):
            Path(f"{make_url(self.url).database}-worker-{name}.lock").unlink(missing_ok=True)
        else:
            with self.database.transaction() as tx:
                tx.execute(text("DELETE FROM procrastinate_workers WHERE id = :id"), {"id": int(name)})
            self.database.queue._next_sweep = 0
            self.take(kinds=())

    def wipe(self):
        """Far quicker than a new database."""
        with self.database.transaction() as tx:
            for table in reversed(schema.metadata.sorted_tables):
                tx.execute(table.delete())
            if tx.on_postgres:
                tx.execute(text("DELETE FROM procrastinate_jobs"))

    def _tool(self, name):
        def function(label: str, amount: int, ctx: Context):
            answer = ctx.answer and ctx.answer.data["output"]
            now, running, banned = self.database.clock(), self.outside.running(), self.outside.banned()
            place = self.outside.note(Started(name, label, amount, now, answer, running, banned))
            self.at("before effect", label)
            if name.startswith("ask") and ctx.answer is None:
                request = Request(id="r1", kind="input", prompt="Which value?")
                if name == KEEPER:
                    return Suspension(metadata={"pending": request}, resume_state={"label": label})
                return ToolResult.pending(request)
            self.outside.note(Effect(label, output := f"execution {place}"))
            self.at("after effect", label)
            return output

        function.__name__ = name
        made = tool(function, idempotent=name in IDEMPOTENT)
        made.dismiss = lambda _, resume_state, declined, may_call: self.outside.note(
            Dismissed(resume_state["label"], declined)
        )
        return made


class _Model(ScriptedModel):
    def __init__(self, replica):
        super().__init__([])
        self._replica = replica

    def complete(self, prompt, turns, tools):
        task = turns[0].text
        ids = [call["id"] for turn in turns if isinstance(turn, AssistantTurn) for call in turn.raw["calls"]]
        results = [(r.call_id, r.output) for turn in turns if isinstance(turn, ResultsTurn) for r in turn.results]
        self._replica.outside.note(ModelAsked(task, ids, results))
        self._replica.at("model")
        return ScriptedModel([*plan(task), f"Finished {task}."]).complete(prompt, turns, tools)
