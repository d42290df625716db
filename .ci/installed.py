"""Builds the wheel, installs it in an empty environment outside the checkout, and uses it as a newcomer would.

.venv/bin/python .ci/installed.py [REQUIREMENT]     a requirement, such as git+file://..., takes the wheel's place
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from bot.sandbox.workspace import Workspace
from bot.slack.manifest import SCOPES
from bot.testing import Call
from tests.support.model_server import API_KEY, ModelServer
from tests.support.processes import ROOT, ServerProcess

# Many modules are imported only when configured, so a missing dependency would not show in the commands below.
# The one that sends traces needs the extra `otel`, which is left out so that the rest is seen to work without it.
IMPORT_ALL = """
import importlib, pkgutil, bot
for module in pkgutil.walk_packages(bot.__path__, "bot."):
    if module.name not in ("bot.__main__", "bot.telemetry.otlp"):
        importlib.import_module(module.name)
"""


class Installed(ServerProcess):
    def __init__(self, folder, *args, **env):
        self._script = folder / "venv/bin/sayso"
        super().__init__(*args, cwd=folder / "project", env=env | {"PYTHONPATH": ""})

    def _command(self):
        return [self._script]


def install(folder, requirement):
    pins = dict.fromkeys(("PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT"), "constraints.txt")

    def python(*args):
        env = os.environ | pins | {"PIP_QUIET": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        subprocess.run([sys.executable, *args], cwd=ROOT, env=env, check=True)

    if not requirement:
        python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ".")
        (requirement,) = folder.glob("*.whl")
    python("-m", "venv", "--without-pip", folder / "venv")
    python("-m", "pip", "--python", folder / "venv/bin/python", "install", "--no-compile", requirement)
    subprocess.run([folder / "venv/bin/python", "-I", "-c", IMPORT_ALL], check=True)


def the_demo_reaches_its_card_and_serves_its_page(folder):
    with Installed(folder, "demo", "--port", 0, "--no-browser") as demo:
        url = demo.wait_for(r"(?s)is at (\S+)\n.*Ctrl-C")[1]
        with httpx.Client(base_url=url, trust_env=False, timeout=60) as browser:
            linked = re.findall(r'(?:src|href)="([^"#]+)"', browser.get("/").raise_for_status().text)
            assert linked
            for path in linked:
                browser.get(path).raise_for_status()
        assert demo.terminate() == 0


def the_starter_checks_and_serves_an_approval(folder):
    script = [Call("add_note", text="Ship on Friday"), "Noted: {results}"]
    with Workspace(scopes=SCOPES) as slack, ModelServer(script) as model:
        with Installed(folder, "init") as init:
            assert init.wait() == 0
        config = folder / "project/sayso.yml"
        text, changes = re.subn(r"# base_url: \S+", f"base_url: {model.base_url}", config.read_text())
        assert changes == 1
        config.write_text(text)
        env = slack.environment("socket") | {"OPENAI_API_KEY": API_KEY}
        with Installed(folder, "check", **env) as check:
            assert check.wait() == 0
        with Installed(folder, "serve", "--port", 0, **env) as server:
            server.wait_for('"event": "serving"')
            slack.wait_until(lambda: slack.connections)
            slack.command("/agent note the date")
            slack.click(slack.wait_for(button="Approve", timeout=60), "Approve", user="UANA")
            slack.wait_for("Noted: Added.", timeout=60)
            assert server.terminate() == 0
    assert (folder / "project/notes.txt").read_text() == "Ship on Friday\n"


if __name__ == "__main__":
    with TemporaryDirectory(prefix="sayso-wheel-") as name:
        folder = Path(name)
        (folder / "project").mkdir()
        install(folder, sys.argv[1] if sys.argv[1:] else None)
        the_demo_reaches_its_card_and_serves_its_page(folder)
        the_starter_checks_and_serves_an_approval(folder)
    print("The installed package works.")
