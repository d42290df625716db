"""The recipes of docs/rules.md, as printed, permit and refuse what the page says."""

import json
import re
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from bot.testing import Call, Sandbox, ScriptedModel

PAGE = Path(__file__).parents[1] / "docs" / "rules.md"
AGENTS = "tools: {python: [recipe_tools.py]}\nagents: {releases: {}, helper: {}}\n"
TOOLS = """
from bot import tool

@tool
def refund(order_id: str, amount: float):
    return f"refunded {amount:g}"

@tool
def deploy(environment: str, version: str, token: str):
    return f"deployed {version} with {token[::-1]}"

@tool
def restart_pod(namespace: str, pod: str):
    return f"restarted {pod}"

@tool
def delete_pod(pod: str):
    return f"deleted {pod}"
"""


def obey(task, results):
    tool, arguments = task.split(" ", 1)
    return f"Result: {results[0]}" if results else Call(tool, **json.loads(arguments))


@contextmanager
def recipe(name, folder):
    yaml = re.search(rf"(?ms)^### {name}\n.*?^```yaml\n(.*?)^```", PAGE.read_text(encoding="utf-8"))[1]
    (folder / "recipe_tools.py").write_text(TOOLS)
    (folder / "sayso.yml").write_text(AGENTS + yaml)
    with Sandbox(folder / "sayso.yml", model=ScriptedModel(obey)) as slack:
        yield slack


def start(slack, tool, *, agent="releases", user="UANA", channel="CSUPPORT", **arguments):
    """Returns the message that the run's thread hangs from."""
    before = {message.ts for message in slack.messages(channel)}
    assert slack.command(f"/agent {agent} {tool} {json.dumps(arguments)}", user=user, channel=channel).ok
    return slack.wait_until(
        lambda: next(
            (m for m in slack.messages(channel) if m.ts not in before and not m.thread_ts and not m.only_for), None
        )
    )


def result(slack, run):
    return slack.wait_for("Result: ", thread=run).text


def refused(slack, card, user, why):
    def times_told():
        return sum(message.only_for == user and why in message.text for message in slack.messages())

    before = times_told()
    slack.click(card, "Approve", user=user)
    slack.wait_until(lambda: times_told() > before)


def edit(slack, card, amount):
    if not slack.modal("UBEN"):
        slack.click(card, "Edit", user="UBEN")
    modal = slack.wait_until(lambda: slack.modal("UBEN"))
    return slack.submit(modal, user="UBEN", values={"amount": amount}).errors


def test_a_refund_needs_more_people_as_it_grows_even_by_an_edit(tmp_path):
    with recipe("Refunds", tmp_path) as slack:
        runs = {amount: start(slack, "refund", order_id="1", amount=amount) for amount in (-5, 50, 51, 200, 1000, 1001)}
        assert "refunded 50" in result(slack, runs[50])
        assert "rule 1 does not allow" in result(slack, runs[-5])
        assert "rule 1 does not allow" in result(slack, runs[1001])

        card = slack.wait_for(button="Approve", thread=runs[200])
        refused(slack, card, "UANA", "cannot approve your own")
        slack.click(card, "Approve", user="UBEN")
        assert "refunded 200" in result(slack, runs[200])

        card = slack.wait_for(button="Approve", thread=runs[51])
        assert "Rule 1 does not allow" in edit(slack, card, "1001")["amount"]
        assert not edit(slack, card, "201")
        card = slack.wait_for("edited", button="Approve", thread=runs[51])
        slack.click(card, "Approve", user="UBEN")
        refused(slack, card, "UBEN", "one person counts once")  # so it is still open
        slack.click(card, "Approve", user="UCHO")
        assert "refunded 201" in result(slack, runs[51])

        card = slack.wait_for(button="Approve", thread=runs[1000])
        slack.click(card, "Approve", user="UBEN")
        slack.wait_for("1 of 2", thread=card)
        refused(slack, card, "UDEE", "may not answer")
        slack.advance(timedelta(hours=2))
        assert slack.wait_for("Reminder", thread=card).pings == {"UCHO"}
        slack.advance(timedelta(hours=2))
        slack.wait_for("may now answer too", thread=card)
        slack.click(card, "Approve", user="UDEE")
        assert "refunded 1000" in result(slack, runs[1000])


def test_a_deploy_beyond_staging_needs_both_groups_in_their_channel_within_the_hour(tmp_path):
    with recipe("Deploys", tmp_path) as slack:
        slack.add_group("SSRE", "sre", ["UBEN", "UDEE"])
        slack.add_group("SSECURITY", "security", ["UCHO"])
        slack.add_channel("C045EF6GH", name="deploys", members=["UBEN", "UCHO", "UDEE", "UBOT"])

        def deploy(environment, version, **how):
            return start(slack, "deploy", environment=environment, version=version, token="hunter22", **how)

        assert "deployed v1.1" in result(slack, deploy("staging", "v1.1"))
        assert "rule 3 does not allow" in result(slack, deploy("staging", "v1.2", agent="helper"))

        run = deploy("production", "v1.3")
        card = slack.wait_for(button="Approve", channel="C045EF6GH")
        assert "token: •••••• (secret)" in card.text
        slack.click(card, "Approve", user="UBEN")
        refused(slack, card, "UDEE", "Your group has approved")
        slack.click(card, "Approve", user="UCHO")
        assert "deployed v1.3 with 22retnuh" in result(slack, run)

        run = deploy("Staging", "v1.4")
        slack.click(slack.wait_for("v1.4", button="Approve", channel="C045EF6GH"), "Approve", user="UCHO")
        slack.advance(timedelta(hours=1))
        assert "expired without an answer" in result(slack, run)


def test_on_call_grants_restarts_in_one_namespace_of_the_incident_channel_until_a_freeze(tmp_path):
    with recipe("Incidents", tmp_path) as slack:
        slack.add_group("SONCALL", "oncall", ["UBEN", "UCHO"])
        slack.add_channel("C012AB3CD", name="incident", members=["UANA", "UBEN", "UCHO", "UBOT"])

        def restart(namespace, pod, user="UBEN", channel="C012AB3CD"):
            return start(slack, "restart_pod", namespace=namespace, pod=pod, user=user, channel=channel)

        assert "rule 1 does not allow" in result(slack, start(slack, "delete_pod", pod="a", user="UBEN"))
        run = restart("shop", "a")
        slack.click(slack.wait_for(button="Approve", thread=run), "Approve for 1 hour", user="UBEN")
        assert "restarted a" in result(slack, run)
        run = restart("shop", "b")
        assert "restarted b" in result(slack, run)
        slack.wait_for("use 1 of 10", button="Revoke", thread=run)

        elsewhere = slack.wait_for(button="Approve", thread=restart("shop", "c", channel="CSUPPORT"))
        refused(slack, elsewhere, "UBEN", "cannot approve your own")
        not_on_call = slack.wait_for(button="Approve", thread=restart("shop", "d", user="UANA"))
        refused(slack, not_on_call, "UANA", "cannot approve")
        other_namespace = slack.wait_for(button="Approve", thread=restart("billing", "e"))

        assert "Only an admin" in slack.command("/agent freeze", user="UBEN").text
        assert "Frozen" in slack.command("/agent freeze", user="UDEE").text
        slack.click(other_namespace, "Approve", user="UBEN")
        assert "has frozen this workspace" in result(slack, other_namespace)
        slack.command("/agent unfreeze", user="UDEE")
        slack.wait_for(button="Approve", thread=restart("shop", "f"))
