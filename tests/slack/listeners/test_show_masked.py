from pydantic import SecretStr

from bot import tool
from bot.testing import Call
from tests.support.rules import asks, audited
from tests.support.sayso import told

TOKEN = "ghp_" + "Fake0" * 7
DECLARED = ["ghp_" + "Hush1" * 7, "correct horse"]


@tool
def deploy(script: str, key: SecretStr, pin: str) -> str:
    """Deploy."""
    return "deployed"


def test_show_masked_is_for_approvers_is_audited_and_never_shows_a_declared_secret(sayso, database_url):
    calls = [
        Call("deploy", script=f"login {TOKEN} {DECLARED[0]}", key=DECLARED[0], pin=DECLARED[1]),
        Call("deploy", script="nothing to hide", key=DECLARED[0], pin=DECLARED[1]),
    ]
    slack = sayso(calls, "Done", tools=[deploy], rules=[asks()[0] | {"tool": "deploy", "secret": ["pin"]}])
    slack.command("/agent go")
    card = slack.wait_for("login ghp_••••••", button="Show masked")
    assert "Show masked" not in slack.wait_for("nothing to hide", button="Approve").buttons

    for user, why in {"UANA": "cannot approve your own", "UGUEST": "You may not answer"}.items():
        slack.click(card, "Show masked", user=user)
        told(slack, user, why)
        assert slack.modal(user) is None
    slack.click(card, "Show masked", user="UBEN")
    shown = slack.modal("UBEN").text
    assert f"login {TOKEN} •••••• (secret)" in shown
    assert not any(secret in shown for secret in DECLARED)
    (event,) = audited(database_url, "request.masked_shown")
    assert (event["by"], event["arguments"], TOKEN in str(event)) == ("UBEN", ["script"], False)

    slack.click(card, "Decline", user="UBEN")
    slack.click(card, "Show masked", user="UBEN")
    told(slack, "UBEN", "already settled")
