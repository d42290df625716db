import json

import pytest

from bot.config import ConfigError, load
from bot.sandbox.people import TEAM
from bot.testing import Sandbox
from storage.audit.read import read_events
from storage.tables import keys
from tests.support.sayso import closed, config

CONFIG = """\
model: {name: example, base_url: "http://127.0.0.1:9/v1"}
agents: {Support: {prompt: You help.}}
default_approvers: [UBEN]
"""
PLACE = ("--owner", "UANA", "--channel", "CSUPPORT")


@pytest.fixture
def served(api, cli, tmp_path, database_url):
    served = api()
    (tmp_path / "sayso.yml").write_text(CONFIG)
    cli("--version", DATABASE_URL=database_url, **served.slack.environment("http"))
    return served


@pytest.mark.both_databases
def test_a_key_works_until_it_is_revoked_which_closes_its_cards(served, cli):
    secret = cli("keys", "create", "Deploy", *PLACE).out.strip()
    opened = served.post("/v1/calls", {"tool": "ship"}, key=secret).json()
    card = served.slack.wait_for("deploy", button="Approve")
    for mistake, fix in [
        (("DEPLOY", *PLACE), "sayso keys revoke deploy"),
        (("support", *PLACE), "would get its rules"),
        (("two words", *PLACE), "cannot name a key"),
        (("new", *PLACE, "--owner", "ana"), "Copy member ID"),
        (("new", *PLACE, "--channel", "#support"), "C012AB3CD"),
        (("new", *PLACE, "--workspace", "TOTHER"), TEAM),
        (("new", *PLACE, "--tools", "tools.py"), "a quoted glob"),
        (("new", *PLACE, "--hold", "5m"), "Add --tools"),
        (("new", *PLACE, "--tools", "*", "--hold", "soon"), "such as 30m"),
        (("new", *PLACE, "--tools", "*", "--hold", "2d"), "at most 24h"),
    ]:
        refused = cli("keys", "create", *mistake)
        assert (refused.code, refused.out, fix in refused.err) == (1, "", True), refused.err

    assert "cancelled 1" in cli("keys", "revoke", "deploy").out
    assert served.get(f"/v1/calls/{opened['id']}", key=secret).status_code == 401
    served.slack.restart()
    closed(served.slack, card, "Cancelled")
    listed = json.loads(cli("keys", "list", "--json").out)
    assert [(key["name"], bool(key["revoked_at"])) for key in listed] == [("ci", False), ("deploy", True)]
    assert "CSUPPORT" in cli("keys", "list").out

    successor = cli(
        "keys", "create", "deploy", *PLACE, "--tools", "fs_*", "--tools", "ship", "--hold", "5m"
    ).out.strip()
    assert served.get(f"/v1/calls/{opened['id']}", key=successor).status_code == 404
    with served.database.transaction(write=False) as tx:
        events, stored = list(read_events(tx, TEAM)), keys.every(tx)
    assert [(key.tools, key.hold_seconds) for key in stored[1:]] == [(None, None), (["fs_*", "ship"], 300)]
    assert [each["event"] for each in events if each.get("name") == "deploy"] == [
        "key.created",
        "key.revoked",
        "key.created",
    ]
    assert secret[-20:] not in f"{events}{stored}"


def test_an_uninstall_ends_the_workspaces_keys(cli, tmp_path, database_url):
    (tmp_path / "sayso.yml").write_text(CONFIG)
    with Sandbox(config(), database=database_url, oauth=True) as slack:
        assert "no workspace yet" in cli("keys", "create", "ci", *PLACE, DATABASE_URL=database_url).err
        slack.install()
        assert cli("keys", "create", "ci", *PLACE).code == 0
        slack.uninstall()
        slack.wait_until(lambda: json.loads(cli("keys", "list", "--json").out)[0]["revoked_at"])


def test_rules_may_name_a_key_and_its_tools_but_not_misspell_an_agent(tmp_path):
    path = tmp_path / "sayso.yml"
    rules = """rules:
  - {agent: claude, tool: Bash, when: 'args.command == "ls"', action: ask, editable: [command]}
  - {tool: request, when: 'args.kind == "approval"', action: ask}
"""
    path.write_text(CONFIG + rules)
    assert len(load(path).policy.rules) == 2
    path.write_text(CONFIG + rules.replace("claude", "suport"))
    with pytest.raises(ConfigError, match="Did you mean 'Support'"):
        load(path)
