"""Whether a turn of a long run is stored in as few bytes as a turn of a short one."""

from benchmarks.speed.figures import SQLITE, Row, stored_bytes
from bot import Agent, Runtime, tool
from bot.testing import Call, ScriptedModel

_SHORT, _LONG = 20, 200


@tool(read_only=True)
def look_up(order: int) -> str:
    """Look up an order."""
    return f"Order {order} has shipped."


def measure(setting):
    short, long = (_bytes_for_a_run(setting, turns) for turns in (_SHORT, _LONG))
    figure = f"{long:,.0f} against {short:,.0f} bytes: {long / short:.1f} times"
    return [Row(f"A run of {_LONG} turns against {_SHORT}", figure, "linear: at most 11 times", long <= 11 * short)]


def _bytes_for_a_run(setting, turns):
    """Over the same number of turns in all, since a database grows by whole pages."""
    runs = setting.size(600, small=200) // turns
    model = ScriptedModel([*(Call("look_up", order=1000 + n) for n in range(turns - 1)), "{results}"])
    agent = Agent(name="support", model=model, tools=[look_up], max_turns=turns, max_tool_calls=turns)
    with setting.database(SQLITE) as url, Runtime([agent], url) as runtime:
        before = stored_bytes(url)
        for _ in range(runs):
            run = runtime.run("support", "Look up the orders.")
            assert run.status == "done" and run.text.count("has shipped") == turns - 1, run
        return (stored_bytes(url) - before) / runs
