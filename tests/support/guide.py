"""Follows a guide as its reader would: with a folder, two terminals and a browser. All comes from the page itself.

| On the page | The reader |
|---|---|
| A block after "Save this as `NAME`:" or "Add this to the end of `NAME`:" | Writes it to that file |
| A `console` block | Types each `$` line, and expects just the lines below it, where `…` stands for anything |
| A row of a table with the columns As, Do and You see | Does that in the browser, and expects what is in quotes |

The last section needs real services, and is not followed.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect

from tests.support.processes import PATIENCE, ROOT, ForkedServer

_STEP = re.compile(
    r"(?:(?P<how>Save\sthis\sas|Add\sthis\sto\sthe\send\sof)\s`(?P<file>[^`]+)`:\n\n)?"
    r"^```(?P<language>\w*)\n(?P<block>(?s:.*?))^```$"
    r"|^\| As \| Do \| You see \|\n.*\n(?P<rows>(?:\|.*\n)+)",
    re.MULTILINE,
)
_COMMAND = re.compile(r"(?m)^\$ ((?:.*\\\n)*.*)\n")
_ENDED = "[the command has ended]\n"


def _pattern(printed):
    return "(?s)" + ".*".join(map(re.escape, printed.split("…")))


class Terminal:
    """A shell in which `sayso` is this checkout's. It inherits none of the developer's settings."""

    def __init__(self, folder, scratch):
        launcher = scratch / "sayso"
        launcher.write_text(f"#!/bin/sh\nexec '{sys.executable}' -P -c 'from bot.cli import main; main()' \"$@\"\n")
        launcher.chmod(0o755)
        env = {"PATH": f"{scratch}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(ROOT), "HOME": str(scratch)}
        self._screen, self._read, self._busy = scratch / "screen", 0, False
        with self._screen.open("wb") as out:
            streams = {"stdin": subprocess.PIPE, "stdout": out, "stderr": out}
            self._shell = subprocess.Popen(["sh"], cwd=folder, env=env, bufsize=0, start_new_session=True, **streams)

    def type(self, command):
        self.finish()
        self._shell.stdin.write(f"{command}\nprintf '{_ENDED}'\n".encode())
        self._busy = True

    def expect(self, printed):
        deadline = time.monotonic() + PATIENCE
        while True:
            unread = self._screen.read_text()[self._read :]
            shown, ended, _ = unread.partition(_ENDED)
            if match := re.match(_pattern(printed), shown):
                self._read += match.end()
                return
            assert not ended and time.monotonic() < deadline, f"The guide shows:\n{printed}\nBut it printed:\n{shown}"
            time.sleep(0.02)

    def finish(self):
        """Wait for the last command, which must have printed no more than the guide shows."""
        deadline = time.monotonic() + PATIENCE
        while self._busy and not (unread := self._screen.read_text()[self._read :]).endswith(_ENDED):
            assert time.monotonic() < deadline, f"The command never ended. It printed:\n{unread}"
            time.sleep(0.02)
        if self._busy:
            assert unread == _ENDED
            self._read, self._busy = self._read + len(unread), False

    def close(self):
        with suppress(ProcessLookupError):
            os.killpg(self._shell.pid, signal.SIGKILL)
        self._shell.stdin.close()
        self._shell.wait()


class Reader:
    def __init__(self, scratch, page):
        self._scratch, self._page = scratch, page
        self._running_demo = ExitStack()

    def follow(self, guide: Path):
        """Raises AssertionError at the first step that does not go as the guide says."""
        followed, _, last = guide.read_text(encoding="utf-8").rpartition("\n## ")
        assert "Take it to real Slack" in last
        with ExitStack() as stack, self._running_demo:
            self._folder = Path(stack.enter_context(TemporaryDirectory(prefix="shop-")))  # Short, for the picture.
            self._guide, self._terminal = guide, Terminal(self._folder, self._scratch)
            stack.callback(self._terminal.close)
            for step in _STEP.finditer(followed):
                if step["rows"]:
                    for row in step["rows"].splitlines():
                        self._in_browser(*row.strip("| ").split(" | "))
                elif step["file"]:
                    with (self._folder / step["file"]).open("x" if step["how"].startswith("Save") else "a") as file:
                        file.write(step["block"])
                else:
                    assert step["language"] == "console", f"Nothing says what to do with:\n{step['block']}"
                    self._in_terminal(step["block"])
            self._terminal.finish()

    def _in_terminal(self, block):
        from_earlier_command, *parts = _COMMAND.split(block)
        self._terminal.expect(from_earlier_command)
        for command, printed in zip(parts[::2], parts[1::2], strict=True):
            if command.startswith("sayso demo"):
                self._start_demo(command, printed)
                continue
            if command.startswith("export"):
                [command] = [line for line in self._demo_said.splitlines() if re.search(_pattern(command), line)]
            self._terminal.type(command)
            self._terminal.expect(printed)

    def _start_demo(self, command, printed):
        self._running_demo.close()
        demo = self._running_demo.enter_context(ForkedServer(*shlex.split(command)[1:], "--port", 0, cwd=self._folder))
        url = demo.wait_for(r"(?s)is at (\S+)\n.*Ctrl-C")[1]
        self._running_demo.callback(demo.terminate)
        self._running_demo.callback(self._page.goto, "about:blank")
        self._demo_said = demo.output
        assert re.match(_pattern(printed), demo.output)
        self._page.goto(url)

    def _in_browser(self, who, action, seen):
        page = self._page
        person = page.get_by_role("group", name="You are").get_by_role("button", name=re.compile(rf"^{who}\b"))
        if person.get_attribute("aria-pressed") != "true":
            person.click()
            expect(person).to_have_attribute("aria-pressed", "true")
        if typed := re.fullmatch(r"Type `(.*)`", action):
            page.get_by_role("textbox", name="Message or command").fill(typed[1])
            page.keyboard.press("Enter")
        elif clicked := re.fullmatch(r"(?:Write `(.*)` and c|C)lick \*\*(.*)\*\*", action):
            if clicked[1]:
                page.get_by_role("textbox", name="Note or reason").fill(clicked[1])
            page.get_by_role("button", name=clicked[2], exact=True).click()
        elif opened := re.fullmatch(r"Open \*\*(.*)\*\*", action):
            page.get_by_role("navigation").get_by_role("button", name=opened[1]).click()
        else:
            assert action == "Look"
        quoted = re.findall(r'"(.*?)"', seen)
        assert quoted, f"Nothing is expected after: {action}"
        for words in quoted:
            expect(page.locator(".panes")).to_contain_text(words, use_inner_text=True, timeout=15_000)
        if "in the picture" in seen:
            page.screenshot(path=self._scratch / self._guide.with_suffix(".png").name)
