"""The recipe of docs/reference/command-tools.md, as printed, restarts a real process."""

import os
import re
import signal
import subprocess
from pathlib import Path

from bot.testing import Call, Sandbox, ScriptedModel
from tests.support.sayso import check_messages

RECIPE = (
    (Path(__file__).parents[3] / "docs/reference/command-tools.md")
    .read_text(encoding="utf-8")
    .partition("## Recipe")[2]
)
SERVICE = '#!/bin/sh\necho "up as $$"\nexec sleep 120\n'


def printed(language):
    return re.search(rf"(?ms)^```{language}\n(.*?)^```", RECIPE)[1]


def on_call(task, results):
    """Only the alert's attachment names the service."""
    return (
        f"Result: {results[0]}" if results else Call("restart_service", service=re.search(r"service: (\w+)", task)[1])
    )


def test_an_agent_mentioned_under_an_alert_restarts_the_process_that_it_names(tmp_path):
    (tmp_path / "sayso.yml").write_text(printed("yaml"))
    for name, script in (("restart.sh", printed("sh")), ("checkout", SERVICE)):
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
    pid_file = tmp_path / "checkout.pid"
    old = subprocess.Popen([tmp_path / "checkout"], stdout=subprocess.DEVNULL)
    pid_file.write_text(str(old.pid))
    try:
        with Sandbox(tmp_path / "sayso.yml", model=ScriptedModel(on_call)) as slack:
            firing = {"title": "[FIRING] No answer", "fields": [{"title": "service", "value": "checkout"}]}
            alert = slack.alert(attachments=[firing])
            slack.say("It hangs again. A restart helped last time.", user="UBEN", thread=alert)
            slack.say("@Sayso restart it", user="UANA", thread=alert)

            card = slack.wait_for(button="Approve", thread=alert)
            assert "./restart.sh checkout" in card.text and str(tmp_path) in card.text
            assert "The agent read the thread where it was asked (2 messages)" in card.text
            assert old.poll() is None
            slack.click(card, "Approve", user="UBEN")

            result = slack.wait_for("Result: ", thread=alert).text
            new = int(pid_file.read_text())
            assert "Exit status 0" in result and f"checkout is now process {new}" in result
            assert old.wait(20) == -signal.SIGTERM
            slack.wait_until(lambda: f"up as {new}" in (tmp_path / "checkout.log").read_text())
            os.kill(new, 0)  # It has outlived the command.
            check_messages(slack)
    finally:
        old.kill()
        old.wait()
        if (latest := int(pid_file.read_text())) != old.pid:
            os.kill(latest, signal.SIGKILL)
