import re
from dataclasses import replace

from cryptography.fernet import Fernet

from bot.sandbox.workspace import Workspace
from bot.slack.manifest import SCOPES
from bot.testing import Sandbox
from tests.support.model_server import API_KEY
from tests.support.sayso import config


def findings(result):
    return {subject: (level, text) for level, subject, text in re.findall(r"(?m)^(\w+) +(.*?): (.*)", result.out)}


def failures(result):
    return {subject: text for subject, (level, text) in findings(result).items() if level == "FAIL"}


def test_a_healthy_setup_passes_and_nothing_is_posted_or_created(cli, model, tmp_path):
    model.script = ["OK"]
    with Workspace(scopes=SCOPES) as slack:
        for number in range(12):
            slack.add_channel(f"C{number}", f"team-{number}")
        result = cli("doctor", **slack.environment("socket"))
        assert (result.code, slack.messages(), list(tmp_path.glob("*.db"))) == (0, [], []), result.out
    found = findings(result)
    assert list(found) == ["config", "database", "app token", "bot token", "scopes", "channels", "model of assistant"]
    assert re.match(r"In #support, .* and 3 more", found["channels"][1])
    assert len(model.requests) == 1


def test_every_problem_is_named_with_its_fix_and_no_secret_is_shown(cli, model, tmp_path):
    (tmp_path / "sayso.db").write_text("This is not a database. " * 10)
    with Workspace(scopes=set(SCOPES) - {"im:history", "groups:read"}) as slack:
        env = slack.environment("socket") | {"SLACK_APP_TOKEN": "xapp-wrong", "OPENAI_API_KEY": "sk-wrong-key"}
        result = cli("doctor", **env)
        failed = failures(result)
        assert (result.code, list(failed)) == (1, ["database", "app token", "scopes", "channels", "model of assistant"])
        assert "connections:write" in failed["app token"] and "api_key" in failed["model of assistant"]
        assert re.match(r"Missing: im:history, groups:read\. .*Reinstall", failed["scopes"])
        assert not re.search("xoxb-|xapp-|sk-wrong", result.out + result.err)

        (tmp_path / "sayso.yml").write_text("agents: {}")
        failed = failures(cli("doctor", SLACK_BOT_TOKEN="xoxb-wrong"))
        assert "sayso.yml:1" in failed["config"] and "copy SLACK_BOT_TOKEN again" in failed["bot token"]
    assert "Cannot reach Slack" in failures(cli("doctor"))["bot token"]


def test_each_installation_is_checked(cli, model, tmp_path, database_url):
    model.script = ["OK"]
    with (tmp_path / "sayso.yml").open("a") as file:
        file.write("slack: {workspaces: [TSANDBOX, TGONE, TLATER]}\n")
    with Sandbox(replace(config(), workspaces=("any",)), database=database_url, oauth=True) as slack:
        for workspace in (slack, slack.sibling("TGONE"), slack.sibling("TUNLISTED")):
            workspace.install(rotating=True)
        slack.siblings[0].uninstall(events=[])
        env = slack.environment(oauth=True) | {"DATABASE_URL": database_url, "SAYSO_SECRET_KEY": slack._key}
        result = cli("doctor", **env)
        found = findings(result)
        assert (result.code, list(failures(result))) == (1, ["TGONE bot token"])
        assert "/slack/install" in found["TGONE bot token"][1] and "Not installed yet" in found["TLATER bot token"][1]
        assert found["TSANDBOX scopes"][0] == "ok" and "not in `slack.workspaces`" in found["TUNLISTED bot token"][1]
        secrets = [*slack._api.oauth.issued, slack._key, env["SLACK_CLIENT_SECRET"], API_KEY]
        assert [secret for secret in secrets if secret in result.out + result.err] == []

        failed = failures(cli("doctor", SAYSO_SECRET_KEY=Fernet.generate_key().decode(), SLACK_CLIENT_SECRET="wrong"))
        assert "bad_client_secret" in failed["client"] and "No key" in failed["TSANDBOX bot token"]


def test_the_channels_emails_and_user_groups_of_rules_are_looked_up(cli, model, set_rules, tmp_path):
    model.script = ["OK"]
    set_rules("")
    with (tmp_path / "sayso.yml").open("a") as file:
        file.write(
            "admins: [nobody@example.com, @absent]\nrules:\n"
            "- {tool: add_note, action: ask, approvers: [Ben@example.com, @sre], quorum: 3, channel: support}\n"
            "- {tool: ask, action: ask, approvers: @sre, quorum: 2, channel: CPRIVATE}\n"
            "- {tool: read_notes, action: ask, channel: CGENERAL}\n"
            "- {tool: question, action: ask, channel: leads}\n"
        )
    with Workspace(scopes=SCOPES) as slack:
        slack.add_group("S1", "sre", ["UBEN", "UCHO"])
        result = cli("doctor", **slack.environment("socket"))
    assert list(failures(result)) == ["nobody@example.com", "@absent", "rule 1", "CPRIVATE"], result.out
    found = findings(result)
    assert (found["Ben@example.com"], found["@sre"]) == (("ok", "UBEN."), ("ok", "2 people."))
    assert [found[channel][0] for channel in ("#support", "CGENERAL", "#leads")] == ["ok", "ok", "note"]


def test_an_unconfirmed_email_and_an_organisations_token_are_named_as_causes(cli, model, tmp_path):
    model.script = ["OK"]
    starter = (tmp_path / "sayso.yml").read_text() + "admins: [ben@example.com]\n"
    (tmp_path / "sayso.yml").write_text(starter)
    with Workspace(scopes=SCOPES) as slack:
        slack.add_user("UBEN", "Ben", email_confirmed=False)
        assert "slack.trust_emails: true" in failures(cli("doctor", **slack.environment("socket")))["ben@example.com"]
        (tmp_path / "sayso.yml").write_text(starter + "slack: {trust_emails: true}\n")
        assert findings(cli("doctor"))["ben@example.com"] == ("ok", "UBEN.")
        assert "one workspace" in failures(cli("doctor", SLACK_BOT_TOKEN=slack.org_wide_token()))["bot token"]


def test_missing_scopes_for_files_are_noted_and_those_for_threads_fail_if_an_agent_reads_them(cli, model, tmp_path):
    model.script = ["OK"]
    settings = tmp_path / "sayso.yml"
    with Workspace(scopes=set(SCOPES) - {"files:read", "files:write"}) as slack:
        result = cli("doctor", **slack.environment("socket"))
        level, text = findings(result)["scopes"]
        assert (result.code, level) == (0, "note") and "files:read" in text and "files:write" in text
        settings.write_text(settings.read_text().replace("  assistant:\n", "  assistant:\n    read_threads: true\n"))
        assert "channels:history, groups:history, mpim:history" in failures(cli("doctor"))["scopes"]


def test_looked_up_groups_are_read_and_their_emails_looked_up(cli, model, set_rules, tmp_path):
    model.script = ["OK"]
    with (tmp_path / "tools.py").open("a") as file:
        file.write(
            "\n@tool(read_only=True)\ndef rota(team: str):\n"
            "    return {'sre': ['ben@example.com', 'gone@example.com'], 'empty': []}[team]\n"
        )
    teams = {"oncall": "sre", "empty": "empty", "broken": "other", "owners": "{args.text}"}
    groups = "".join(
        f"  {name}: {{tool: rota, args: {{team: '{team}'}}, pick: result}}\n" for name, team in teams.items()
    )
    set_rules(f"groups:\n{groups}rules:\n- {{tool: add_note, action: ask, approvers: ['@oncall', '@owners']}}\n")
    with Workspace(scopes=SCOPES) as slack:
        result = cli("doctor", **slack.environment("socket"))
    assert list(failures(result)) == ["@empty", "@broken", "gone@example.com"], result.out
    found = findings(result)
    assert found["@oncall"] == ("ok", "rota names ben@example.com, gone@example.com.")
    assert found["@owners"] == ("note", "Not tried, since it depends on a call's args.text.")
