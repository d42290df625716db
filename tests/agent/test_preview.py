import threading
from contextlib import suppress
from datetime import date

import pytest
from pydantic import SecretStr

from bot import Context, tool
from bot.cli.terminal import asking, task
from bot.errors import SaysoError
from bot.testing import Call
from storage.tables import runs
from tests.support.loop import answer

PURGE = Call("purge", before="2030-01-01")


def purging(bench, *previews, rules=()):
    """Each run of the preview gives, or raises, the next of `previews`."""
    previews = list(previews)

    async def count(before):
        bench.ledger.append(before)
        if isinstance(found := previews.pop(0), Exception):
            raise found
        return found

    @tool(preview=count)
    def purge(before: date, table: str = "logs"):
        bench.ledger.append("purged")

    return bench.open(PURGE, tools=[purge], rules=rules)


def shown(run):
    (request,) = run.pending
    return request.data["preview"]


def test_a_preview_is_shown_and_made_again_just_before_the_tool_runs(bench):
    runtime = purging(bench, {"rows": 3}, {"rows": 3})
    run = runtime.run("support", "go")
    assert (shown(run), bench.ledger) == ('{\n  "rows": 3\n}', [date(2030, 1, 1)])
    assert (answer(runtime, run).status, bench.ledger[1:]) == ("done", [date(2030, 1, 1), "purged"])


def test_people_are_asked_again_when_it_differs_or_fails(bench):
    runtime = purging(bench, "3 rows", "900 rows", OSError("no route"), OSError("no route"))
    run = answer(runtime, runtime.run("support", "go"))
    assert (shown(run), "preview has changed" in run.pending[0].prompt) == ("900 rows", True)
    run = answer(runtime, run)
    assert shown(run) == "[The preview failed, so what this call would do is not known.]\nOSError: no route"
    assert "purged" not in bench.ledger
    assert (answer(runtime, run).status, bench.ledger[-1]) == ("done", "purged")


@pytest.mark.parametrize(
    ("text", "ending"),
    [("x" * 10_000 + "{}", "1 more characters of the preview are not shown.]"), ("ghp_{}" + "fake" * 9, "••••••fake")],
    ids=["cut", "masked"],
)
def test_a_change_that_nobody_could_see_still_asks_again(bench, text, ending):
    runtime = purging(bench, text.format(1), text.format(2))
    first = runtime.run("support", "go")
    assert shown(first).endswith(ending)
    assert shown(answer(runtime, first)) == shown(first)
    assert "purged" not in bench.ledger


def test_a_preview_that_kills_the_process_is_tried_three_times_and_has_then_failed(bench):
    """To the rows, an interrupt that Sayso lets through is the same as the death of its process."""

    @tool(preview=lambda: "never seen")
    def purge(before: date):
        bench.ledger.append("purged")

    def die(*_):
        bench.ledger.append("died")
        raise KeyboardInterrupt

    purge.preview = die
    runtime = bench.open(PURGE, tools=[purge], rules=())
    with pytest.raises(KeyboardInterrupt):
        runtime.run("support", "go")
    (row,) = bench.read(runs.newest, 1, None)
    for _ in range(3):
        with suppress(KeyboardInterrupt):
            run = runtime.resume(row.id)
    assert bench.ledger == ["died"] * 3
    assert shown(run).endswith("not known.]\nSayso stopped 3 times while it was being made.")
    assert (answer(runtime, run).status, bench.ledger[3:]) == ("done", ["purged"])


def test_a_call_that_needs_no_card_is_not_previewed(bench):
    purging(bench, rules=None).run("support", "go")
    assert bench.ledger == ["purged"]


def test_the_terminal_shows_it_with_each_line_marked(bench, monkeypatch, capsys):
    runtime = purging(bench, "3 rows\n  table: other\x1b[2J")
    monkeypatch.setattr(asking, "_read", lambda _: "no")
    task._drive_and_answer(runtime._engine, runtime.run("support", "go").id)
    assert "Preview:\n    | 3 rows\n    |   table: other\\u001b[2J\n" in capsys.readouterr().err


def test_a_preview_that_hangs_has_failed():
    release = threading.Event()

    @tool(preview=lambda: release.wait(60), timeout=0.01)
    def purge(): ...

    text = purge.preview({}).text
    release.set()
    assert text.endswith("not known.]\nIt had not finished after 0.01 s.")


def test_the_digest_of_a_masked_secret_differs_from_call_to_call():
    @tool(preview=lambda pin: f"Sets {pin.get_secret_value()}")
    def set_pin(pin: SecretStr): ...

    one, same, other = (set_pin.preview({"pin": "4711"}, Context(idempotency_key=key)) for key in "aab")
    assert (one, one.text, other.text) == (same, "Sets •••••• (secret)", "Sets •••••• (secret)")
    assert one.digest != other.digest


def test_a_method_can_preview_a_method():
    class Shop:
        rows = 3

        def count(self, table):
            return f"{self.rows} {table}"

        @tool(preview=count)
        def purge(self, table: str): ...

    assert Shop().purge.preview({"table": "logs"}).text == "3 logs"


@pytest.mark.parametrize("preview", [lambda tabel: 1, lambda tabel="logs": 1, lambda *table: 1, "count"])
def test_a_preview_that_could_not_be_called_is_refused_at_once(preview):
    def purge(table: str): ...

    with pytest.raises(SaysoError, match=r"Tool 'purge': .*preview"):
        tool(purge, preview=preview)
