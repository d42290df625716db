"""What `sayso check` and `sayso keys` say of triggers."""

from datetime import UTC, datetime

import pytest
import time_machine

from bot.sandbox.workspace import Workspace

START = """\
model: {name: example, base_url: 'http://127.0.0.1:1/v1'}
agents: {triage: {}}
default_approvers: [UBEN]
timezone: Europe/Berlin
triggers:
"""
SECRET = "a-secret-for-these-tests"
WHERE = "agent: triage, channel: C012AB3CD"
HOOK = f"{WHERE}, secret: {SECRET}"


def test_check_prints_each_schedules_next_times_and_no_key_takes_a_triggers_name(cli, tmp_path):
    triggers = f"  alerts: {{{HOOK}, task: Go}}\n  nightly: {{{WHERE}, task: Go, cron: '30 2 * * *'}}\n"
    (tmp_path / "sayso.yml").write_text(f"{START}{triggers}slack: {{workspaces: [TONE, TTWO]}}")
    with time_machine.travel(datetime(2030, 3, 29, 12, tzinfo=UTC)):
        assert cli("check").out.splitlines()[1:] == [
            "trigger alerts: POST /v1/triggers/alerts starts triage in C012AB3CD",
            "trigger nightly: 30 2 * * * (Europe/Berlin) starts triage in C012AB3CD",
            "  Sat 2030-03-30 02:30 CET",
            "  Sun 2030-03-31 03:00 CEST",
            "  Mon 2030-04-01 02:30 CEST",
            "Triggers run in TONE, the first of slack.workspaces.",
            "sayso.yml is valid.",
        ]
    assert "alerts is a trigger" in cli("keys", "create", "alerts", "--service", "--channel", "C012AB3CD").err


def test_check_and_doctor_say_what_would_stop_a_triggers_run(cli, model, set_rules, tmp_path):
    model.script = ["OK"]
    set_rules(f"triggers: {{alerts: {{agent: assistant, channel: CGONE, secret: {SECRET}, task: Go}}}}")
    config = tmp_path / "sayso.yml"
    config.write_text(
        config.read_text().replace("  assistant:\n", "  helper: {}\n  assistant:\n    subagents: [helper]\n")
    )
    warned = cli("check").err
    assert "alerts has no person as its requester, so nobody could approve add_note" in warned
    assert "alerts cannot use the sub-agent helper. Add service:alerts" in warned
    with Workspace() as slack:
        assert "CGONE: No such channel" in cli("doctor", **slack.environment("socket")).out


@pytest.mark.parametrize(
    ("trigger", "words"),
    [
        (f"Alerts: {{{HOOK}, task: Go}}", "cannot name a trigger"),
        (f"a: {{{HOOK.replace('triage', 'traige')}, task: Go}}", "Did you mean 'triage'?"),
        (f"a: {{{HOOK.replace('C012AB3CD', 'ops')}, task: Go}}", "not a channel's id"),
        (f"a: {{{HOOK}}}", "'task' is missing. Say what"),
        (f"a: {{{WHERE}, task: Go}}", "Nothing fires the trigger 'a'"),
        (f"a: {{{WHERE}, task: Go, secert: {SECRET}}}", "Did you mean 'secret'?"),
        (f"a: {{{WHERE}, task: Go, secret: short}}", "16 or more"),
        (f"a: {{{WHERE}, task: Go, secret: $THE_SECRET_OF_ALERTS}}", "without braces"),
        (f"a: {{{HOOK}, task: Go, cron: '0 2 * * *'}}", "'secret' is for a webhook"),
        (f"a: {{{WHERE}, task: Go, cron: '@daily'}}", "five fields"),
        (f"a: {{{WHERE}, task: Go, cron: '0 25 * * *'}}", "bad hour"),
        (f"a: {{{WHERE}, task: Go, cron: '0 0 30 2 *'}}", "bad day-of-month"),
        (f"a: {{{WHERE}, task: '{{body}}', cron: '0 2 * * *'}}", "no variable 'body'"),
        (f"a: {{{HOOK}, task: 'See {{bdoy.x}}'}}", "Did you mean 'body'?"),
        (f"a: {{{HOOK}, task: Go, when: body.a = 1}}", "Write == instead of ="),
        (f"a: {{{HOOK}, task: Go, same: body.id}}", 'Write "{body.id}"'),
        (f"a: {{{HOOK}, task: Go, same: {{body.id: x}}}}", "needs quotes"),
        (f"a: {{{HOOK}, task: Go, cancel_when: body.over}}", "by `same`"),
        (f"a: {{{HOOK}, task: Go}}\nslack: {{workspaces: any}}", "`any` names none"),
    ],
)
def test_a_mistake_gets_its_line_and_a_fix(cli, tmp_path, trigger, words):
    (tmp_path / "sayso.yml").write_text(f"{START}  {trigger}\n")
    checked = cli("check")
    [problem] = checked.err.splitlines()
    assert checked.code != 0
    assert "sayso.yml:6: " in problem
    assert words in problem
    assert SECRET not in problem
