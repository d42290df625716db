import pytest

from bot.rules.arguments import read_arguments
from bot.rules.policy import Policy
from bot.rules.rules import Rule
from bot.tools.mcp.settings import Settings
from bot.tools.mcp.status import ServerStatus
from bot.tools.mcp.tool import McpTool
from storage.redaction.tokens import MASK

PROPERTIES = {
    "id": {"type": "string", "format": "uuid"},
    "archived": {"default": True},
    "pin": {"default": "1234", "writeOnly": True},
}
TOOL = McpTool(
    name="ops_set", own_name="set", parameters={"properties": PROPERTIES}, server=ServerStatus(Settings(name="ops"))
)
GIVEN = {"id": "0" * 32}


@pytest.mark.parametrize(
    ("rule", "filled"),
    [
        ({}, []),
        ({"when": "args.id == 'archived'"}, []),
        ({"when": "args.archived", "tool": "other"}, []),
        ({"when": "has(args.archived) && args.archived"}, ["archived"]),
        ({"when": "'archived' in args && args['archived']"}, ["archived"]),
        ({"when": "args.all(name, args[name] != true)"}, ["archived", "pin"]),
        ({"when": "size(args) < 3"}, ["archived", "pin"]),
        ({"when": "'arch' + 'ived' in args"}, ["archived", "pin"]),
        ({"secret": ["pin"]}, ["pin"]),
        ({"editable": ["archived"]}, ["archived"]),
        ({"grant": {"for": "1h", "same": ["archived"]}}, ["archived"]),
    ],
)
def test_a_servers_default_is_sent_only_where_a_rule_reads_it(rule, filled):
    policy = Policy((Rule.model_validate({"tool": "ops_*", "action": "ask", **rule}),))
    read = read_arguments(policy, TOOL, GIVEN)
    assert list(read.values) == ["id", *filled]
    assert (TOOL.left_to_server(read.values) or {}) == {
        name: shown for name, shown in [("archived", True), ("pin", MASK)] if name not in filled
    }
    assert TOOL.validate(read.values).values == read.values


def test_a_call_that_was_stored_with_every_default_reads_the_same():
    stored = GIVEN | {"archived": True, "pin": "1234"}
    assert TOOL.validate(stored).values == stored
