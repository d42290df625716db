"""Who counts as a person, and how long Slack's word on that is remembered."""

from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.rules import ask, asks, refunding
from tests.support.sayso import closed, config, told


@pytest.fixture
def desk(sayso, refund):
    return lambda **rule: sayso(model=refunding(), tools=[refund], rules=asks(**rule))


def calls_of(slack, method):
    return [call for call in slack.calls if call.method == method]


def test_slacks_own_accounts_start_nothing_even_by_name_and_are_never_members(sayso, refund, ledger):
    rules = asks(approvers=["anyone", "@all"])
    slack = sayso(model=refunding(), tools=[refund], rules=rules, users=["anyone", "USLACK"])
    own = ("USLACKBOT", "USLACK")
    for account in own:
        slack.add_user(account)
        slack.say("@Sayso 900", user=account)
        assert "no runs" in slack.command("/agent status", user=account).text
    slack.add_group("SALL", "all", own)
    card = ask(slack, 20)
    for account in own:
        slack.click(card, "Approve", user=account)
        told(slack, account, "You may not answer this")
    assert ledger == []


def test_a_named_colleague_from_a_sibling_workspace_counts_but_is_not_anyone(sayso, refund, ledger):
    rules = asks(when="args.amount == 1", approvers=["@finance", "eve@example.com"], quorum=2)
    slack = sayso(model=refunding(), tools=[refund], rules=rules + asks(approvers=["anyone"]))
    for user, name in (("USIB", "Sib"), ("UEVE", "Eve")):
        slack.add_user(user, name, team="TSIBLING", organisation="ESANDBOX")
    slack.add_user("UTEMP", team="TSIBLING", organisation="ESANDBOX", guest=True)
    slack.add_user("URIVAL", team="TRIVAL", organisation="ERIVAL")
    slack.add_group("SFIN", "finance", ["USIB", "UTEMP", "URIVAL", "UOUTSIDE"])
    named, open_to_members = ask(slack, 1), ask(slack, 2)
    for card, user in ((named, "UTEMP"), (named, "URIVAL"), (named, "UOUTSIDE"), (open_to_members, "USIB")):
        slack.click(card, "Approve", user=user)
        told(slack, user, "You may not answer this")
    for user in ("USIB", "UEVE"):
        slack.click(named, "Approve", user=user)
    slack.wait_for("Result: refunded 1")
    assert ledger == [1]


def test_an_unconfirmed_email_is_named_as_the_cause_and_counts_once_emails_are_trusted(sayso, refund):
    rules = asks(when="args.amount == 2", approvers=["ben@example.com", "UDEE"]) + asks(approvers=["ben@example.com"])
    settings = {"model": refunding(), "tools": [refund], "rules": rules}
    slack = sayso(**settings)
    slack.add_user("UBEN", "Ben", email_confirmed=False)
    slack.command("/agent 1")
    assert "slack.trust_emails" in slack.wait_for("Run refund?\nNobody could approve this. Slack has not conf").text
    card = ask(slack, 2)
    slack.wait_for("Slack has not confirmed ben@example.com", thread=card)
    slack.click(card, "Approve", user="UBEN")
    told(slack, "UBEN", "You may not answer this")

    slack.restart(replace(config(**settings), trust_emails=True))
    slack.click(card, "Approve", user="UBEN")
    closed(slack, card, "Approved by <@UBEN>")


def test_a_group_is_forgotten_after_a_minute_though_the_clock_has_stepped_back(desk, ledger):
    slack = desk(approvers=["@finance"])
    slack.add_group("SFIN", "finance", ["UBEN", "UCHO"])
    card = ask(slack, 20)
    slack.wait_for(button="Approve", channel="UCHO")
    slack.add_group("SFIN", "finance", ["UCHO"])
    slack.advance(timedelta(hours=-1))
    slack.advance(timedelta(seconds=61))
    slack.click(card, "Approve", user="UBEN")
    told(slack, "UBEN", "You may not answer this")
    assert ledger == []


def test_one_group_is_read_and_kept_warm_so_a_click_does_not_wait_for_slack(desk, monkeypatch):
    monkeypatch.setattr("bot.slack.warm_groups._EVERY_SECONDS", 0.02)
    slack = desk(approvers=["@finance"])
    slack.add_group("SFIN", "finance", ["UBEN", "UCHO"])
    slack.add_group("SOTHER", "other", ["UDEE"])
    card = ask(slack, 20)
    slack.wait_for(button="Approve", channel="UCHO")
    for wake in (lambda: slack.advance(timedelta(seconds=40)), slack.restart):
        before = len(calls_of(slack, "usergroups.users.list"))
        wake()
        slack.wait_until(lambda before=before: len(calls_of(slack, "usergroups.users.list")) > before)
    with slack.hold("usergroups.list"):
        slack.advance(timedelta(seconds=40))
        slack.click(card, "Approve", user="UBEN")
        closed(slack, card, "Approved by <@UBEN>")
    assert {call.args["usergroup"] for call in calls_of(slack, "usergroups.users.list")} == {"SFIN"}
    assert not any(call.args.get("include_users") for call in calls_of(slack, "usergroups.list"))


def test_a_group_that_came_too_late_serves_the_next_try_and_a_rate_limit_loses_none(sayso, monkeypatch):
    slack = sayso(users=["@desk"])
    slack.add_group("SDESK", "desk", ["UANA"])
    assert "may not start" in slack.command("/agent go", user="UBEN").text
    slack.advance(timedelta(minutes=1))
    slack.fail("usergroups.users.list", retry_after=60, times=None)
    with slack.hold("usergroups.list"), monkeypatch.context() as impatient:
        impatient.setattr("bot.slack.directory.LISTENER_SECONDS", 0.3)
        assert "try again" in slack.command("/agent go").text
    slack.wait_until(lambda: any(call.args.get("include_users") for call in calls_of(slack, "usergroups.list")))
    with slack.hold("usergroups.list"):
        assert slack.command("/agent go").text == ""
    slack.wait_for("Done.")
