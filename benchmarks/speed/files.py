"""How much a large attached file adds to a server's memory, at the peak: the worst of text and binary data."""

import random
import re
from pathlib import Path

from benchmarks.speed.figures import POSTGRES, SQLITE, Row
from bot import File
from bot.testing import Call
from tests.support.processes import PATIENCE, Deployment, ServerProcess

_MOST_MEGABYTES = 50
_ROW = "1042,Zoë Müller,zoe@example.com,749.00\n"
_TOOLS = '''
from bot import File, tool

@tool(preview=lambda file: f"{len(file.data)} bytes")
def email(file: File) -> File:
    """Send a file on, and give it back."""
    return file
'''
_CONFIG = """
model: {name: test-model, base_url: "${MODEL_URL}", api_key: "${MODEL_KEY}"}
tools: {python: [ledger_tools.py]}
agents:
  support: {prompt: You help.}
default_approvers: [UBEN]
"""


def measure(setting):
    size = setting.size(10_000_000, small=100_000)
    added = {
        kind: max(_megabytes_added(setting, kind, content, size) for content in (_text, _text_in_utf16, _binary))
        for kind in (SQLITE, POSTGRES)
    }
    title, target = f"Memory that a file of {size / 1e6:g} MB adds", f"at most {_MOST_MEGABYTES} MB"
    return [Row(f"{title}, {kind}", f"{mb:.0f} MB", target, mb <= _MOST_MEGABYTES) for kind, mb in added.items()]


def _text(size):
    return _ROW.encode() * (size // len(_ROW.encode()))


def _text_in_utf16(size):
    return (_ROW * (size // 2 // len(_ROW) - 1)).encode("utf-16")


def _binary(size):
    return random.Random(0).randbytes(size)


def _megabytes_added(setting, kind, content, size):
    with (
        setting.database(kind) as url,
        Deployment(setting.folder(), url, _reply, config=_CONFIG, tools=_TOOLS) as sayso,
        ServerProcess("serve", "--port", 0, cwd=sayso.folder, env=sayso.environment) as server,
    ):
        sayso.slack.connect(server.events_url)
        _send(sayso, content(1000))  # So that what any run imports and caches is there already.
        before = _megabytes(server, "VmRSS")
        _send(sayso, content(size))
        return _megabytes(server, "VmHWM") - before


def _reply(task, results):
    return "Finished." if results else Call("email", file="data.csv")


def _send(sayso, data):
    """Take a file from a message through its preview, its card and its tool, and back into the thread."""
    slack = sayso.slack
    root = slack.say("@Sayso send this on", files=[File("data.csv", data)])
    slack.click(slack.wait_for(button="Approve", thread=root, timeout=PATIENCE), "Approve", user="UBEN")
    assert slack.wait_for(file="data-2.csv", thread=root, timeout=PATIENCE).files[0].data == data
    slack.wait_for("Finished.", thread=root, timeout=PATIENCE)
    sayso.wait_until_idle()


def _megabytes(server, field):
    status = Path(f"/proc/{server._popen.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024 / 1e6
