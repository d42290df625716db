import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.slack.blocks.reading import as_typed
from bot.slack.blocks.text import escape
from bot.slack.listeners.parsing import AgentTask, Subcommand, parse_command

AGENTS = ["support", "Ops"]


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ("<https://example.com/?a=1&amp;b=2>", "https://example.com/?a=1&b=2"),
        ("<http://example.com|example.com>", "example.com"),
        ("<https://example.com/x|the docs>", "the docs (https://example.com/x)"),
        ("<mailto:dee@example.com|dee@example.com>", "dee@example.com"),
        ("<mailto:dee@example.com|Dee>", "Dee (dee@example.com)"),
        ("<tel:5550100|555-0100> <tel:5550100>", "555-0100 5550100"),
        ("<#C1|ops> <#C2|> <#C3>", "#ops (C1) #C2 #C3"),
        ("<@U1|dee> <@W2>", "@dee (U1) @W2"),
        ("<!subteam^S1|@oncall> <!subteam^S2>", "@oncall (S1) @S2"),
        ("<!here> <!channel|@channel>", "@here @channel"),
        ("<!date^1^{date}|1 January>", "1 January"),
        ("&lt;@U1&gt; &amp;lt; &copy;", "<@U1> &lt; &copy;"),
        ("a < b > c <div>", "a < b > c <div>"),
        ("say\u00a0“it’s\n🎉” :tada:", 'say "it\'s\n🎉" :tada:'),
    ],
)
def test_slacks_encoding_is_undone(sent, meant):
    assert as_typed(sent) == meant


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["<", ">", "&", "amp;", "lt;", "@U1", "|", "https://x", "\n", "é"])).map("".join))
def test_what_slack_escaped_comes_back_exactly(text):
    assert as_typed(escape(text)) == text


@pytest.mark.parametrize("text", ["", " \u00a0\n", "help", " HELP ", "Help?", "help:", "--help"])
def test_nothing_or_help_alone_asks_for_help(text):
    assert parse_command(text, AGENTS) == Subcommand("help")


@pytest.mark.parametrize(
    ("text", "agent", "task"),
    [
        ("refund order 1042", "support", "refund order 1042"),
        ("help me refund 1042", "support", "help me refund 1042"),
        ("ops restart web", "Ops", "restart web"),
        ("OPS:\u00a0restart\n  web ", "Ops", "restart\n  web"),
        ("Support, refund 1042", "support", "refund 1042"),
        ("ops\nrestart", "Ops", "restart"),
        ("opsgenie is down", "support", "opsgenie is down"),
        ("ops", "Ops", ""),
        ("ops mail <@U1> &amp;lt;", "Ops", "mail @U1 &lt;"),
    ],
)
def test_a_task_goes_to_the_agent_named_or_else_the_first(text, agent, task):
    assert parse_command(text, AGENTS) == AgentTask(agent, task)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("*Cancel* this run, please.", Subcommand("cancel")),
        ("abort", Subcommand("cancel")),
        ("no wait, cancel this one, thanks", Subcommand("cancel")),
        ("oops stop pls", Subcommand("cancel")),
        ("cancel all my runs", Subcommand("cancel", every_run=True)),
        ("cancel 4c23af7f…", Subcommand("cancel", "4c23af7f")),
        ("status of run #1042", Subcommand("status", "1042")),
        ("status face", Subcommand("status", "face", or_task=AgentTask("support", "status face"))),
        ("stop all", Subcommand("cancel", every_run=True)),
        ("cancel all of my runs", Subcommand("cancel", every_run=True)),
        ("abort the run 4c23af7f", Subcommand("cancel", "4c23af7f")),
        ("stop 4c23af7f", Subcommand("cancel", "4c23af7f", or_task=AgentTask("support", "stop 4c23af7f"))),
        ("status for 4c23af7f", Subcommand("status", "4c23af7f")),
        ("freeze now!", Subcommand("freeze")),
        ("stop the web server", AgentTask("support", "stop the web server")),
        ("cancel all orders", AgentTask("support", "cancel all orders")),
        ("ops cancel 4c23af7f", AgentTask("Ops", "cancel 4c23af7f")),
    ],
)
def test_a_command_is_known_as_people_write_it_and_a_task_stays_a_task(text, meant):
    assert parse_command(text, AGENTS) == meant
