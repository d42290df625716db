"""The job "question": put an approver's question to the model, and tell them what it said.

It reads the run and writes nothing to it, so no question reaches the transcript, the budget or the votes.
"""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from bot.agent import history
from bot.models import Model
from bot.models.conversation import ModelError, ModelReply, QuestionTurn
from bot.runs.engine import Engine
from bot.slack.blocks.post import Post
from bot.slack.delivery import ephemeral
from bot.slack.questions import prompt
from bot.slack.views import answers
from bot.slack.views.batch_state import Batch
from bot.slack.views.card_state import Card
from bot.slack.views.details_state import Details
from bot.telemetry.metrics import TOKENS
from storage import redaction
from storage.db.transaction import Tx
from storage.jobs import Handler
from storage.log import log
from storage.redaction.tokens import mask_tokens
from storage.tables import questions, requests, runs, transcripts
from storage.tables.questions import QuestionRow

_SLOTS = 8
_MOST_ATTEMPTS = 3
"""An attempt is repeated after a restart or a fault. The model's own errors are retried within one."""
_ABOUT_TOOLS = ("tool_choice", "parallel_tool_calls", "mcp_servers", "web_search_options")
"""Keys of `extra_body` that a provider refuses in a request without tools, or that bring tools of their own."""


@dataclass(frozen=True)
class _Prepared:
    question: QuestionRow
    agent: str
    model: Model
    turn: QuestionTurn


def handler(engine: Engine) -> Handler:
    return Handler(partial(answer_next, engine), _SLOTS, partial(_give_up, engine), finish_on_stop=False)


def answer_next(engine: Engine, run_id: str) -> datetime | None:
    """Answer a run's oldest waiting question. Returns when to come back, if another waits."""
    with engine.database.transaction() as tx:
        runs.lock(tx, run_id)
        waiting = questions.waiting(tx, run_id)
        question = _count_attempt(tx, waiting[0]) if waiting else None
    if question and (prepared := _read(engine, question)):
        _ask(engine, prepared)
    return engine.database.clock() if len(waiting) > 1 else None


def _count_attempt(tx: Tx, question: QuestionRow) -> QuestionRow | None:
    """Count an attempt before it is made, or end a question that has had them all."""
    if question.attempts >= _MOST_ATTEMPTS:
        _fail(tx, question, f"Sayso was interrupted {_MOST_ATTEMPTS} times while it asked. Ask again.")
        return None
    return questions.update(tx, question, attempts=question.attempts + 1)


def _read(engine: Engine, question: QuestionRow) -> _Prepared | None:
    """Read what the model is given. If no card is open any longer, end the question instead."""
    with engine.database.transaction(write=False) as tx:
        batches = _batches(tx, engine, question)
        cards = [card for card in _asked_about(batches, question) if card.is_open]
        shown = [(card, Details.load(tx, card.run, card.call)) for card in cards]
        if cards:
            maker = runs.get(tx, cards[0].call.made_by)
            model = engine.model(maker, transcripts.setup_of(tx, maker).model)
    if not cards:
        engine.retry_transaction(lambda tx: _fail(tx, question, "The card closed before the agent was asked."))
        return None
    return _Prepared(question, maker.agent, without_tools(model), prompt.turn(question, shown, batches))


def _ask(engine: Engine, prepared: _Prepared) -> None:
    question = prepared.question
    try:
        reply = prepared.model.complete(prompt.INSTRUCTIONS, [prepared.turn], [])
    except ModelError as error:
        cause = str(error)
        log.warning("question.failed", run=question.run_id, cause=cause)
        engine.retry_transaction(lambda tx: _fail(tx, question, cause))
        return
    TOKENS.labels(prepared.agent, "input").inc(reply.input_tokens)
    TOKENS.labels(prepared.agent, "output").inc(reply.output_tokens)
    engine.retry_transaction(lambda tx: _record_reply(tx, engine, question, reply))


def _record_reply(tx: Tx, engine: Engine, question: QuestionRow, reply: ModelReply) -> None:
    """Pass on the reply's text. Any calls in it are ignored."""
    if not _lock_if_waiting(tx, question):
        return
    tokens = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    if not reply.text.strip():
        _fail(tx, question, "The model's reply had no text. Ask again in other words.", **tokens)
        return
    batches = _batches(tx, engine, question)
    cards = _asked_about(batches, question)
    masked = mask_tokens(redaction.scrub(reply.text.strip(), history.secrets(tx, cards[0].run)))
    words = answers.what_fits(masked + ("…" if reply.ending == "truncated" else ""))
    questions.end(tx, question, "question.answered", **tokens)
    _tell(tx, question, answers.answer(cards, batches, words))


def _fail(tx: Tx, question: QuestionRow, cause: str, **tokens: int) -> None:
    """Tell the asker why there is no answer. Unless the model used tokens, the question does not count."""
    if not _lock_if_waiting(tx, question):
        return
    questions.end(tx, question, "question.failed", error=cause, **tokens)
    if not tokens:
        questions.remove(tx, question)
    _tell(tx, question, answers.failure(cause))


def _give_up(engine: Engine, run_id: str, fault: str) -> None:
    with engine.database.transaction() as tx:
        for question in questions.waiting(tx, run_id):
            _fail(tx, question, f"Sayso kept failing with {fault}. The server's log has the details, under {run_id}.")


def _lock_if_waiting(tx: Tx, question: QuestionRow) -> bool:
    """Lock the run. False if another replica has ended the question, or `retention` has removed it."""
    runs.lock(tx, question.run_id)
    return any(row.id == question.id for row in questions.waiting(tx, question.run_id))


def _batches(tx: Tx, engine: Engine, question: QuestionRow) -> list[Batch]:
    """The messages that a question is about, each with all its calls. An ordinary card is a batch of one."""
    run = runs.get(tx, question.run_id)
    asked_about = [request for request in requests.of_run(tx, run.id) if request.key in question.request_keys]
    one_of_each = {request.card_key: request for request in asked_about}.values()
    return [Batch.load(tx, run, requests.on_card(tx, request), engine.policy.groups) for request in one_of_each]


def _asked_about(batches: list[Batch], question: QuestionRow) -> list[Card]:
    return [card for batch in batches for card in batch.cards if card.request.key in question.request_keys]


def without_tools(model: Model) -> Model:
    kept = {key: value for key, value in model.extra_body.items() if key not in _ABOUT_TOOLS}
    return model.model_copy(update={"extra_body": kept})


def _tell(tx: Tx, question: QuestionRow, post: Post) -> None:
    ephemeral.tell(tx, question.workspace, question.asker, post, question.channel, question.thread)
