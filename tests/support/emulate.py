"""Vercel Labs' Slack emulator, on loopback: somebody else's reading of Slack's OAuth."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from filelock import FileLock

VERSION = "0.12.2"  # From 1.0 on, the name belongs to an unrelated package.
_SERVE = """
import {createEmulator} from "emulate";
await createEmulator(JSON.parse(process.argv[1]));
console.log("ready");
process.stdin.on("end", () => process.exit()).resume();
"""


@contextmanager
def emulator(seed):
    """Yields its address."""
    folder = _installed()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    options = {"service": "slack", "port": port, "hostname": "127.0.0.1", "baseUrl": url, "seed": {"slack": seed}}
    command = ["node", "--input-type=module", "-e", _SERVE, json.dumps(options)]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:
        try:
            assert "ready\n" in iter(node.stdout.readline, "")
            yield url
        finally:
            node.kill()


def _installed():
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    if not (shutil.which("node") and shutil.which("npm")):
        give_up("This test needs node and npm on PATH.")
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "sayso", f"emulate-{VERSION}")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "complete").exists():
            flags = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--fetch-retries=1"]
            command = ["npm", "install", "--prefix", folder, *flags, f"emulate@{VERSION}"]
            npm = subprocess.run(command, capture_output=True, text=True)
            if npm.returncode:
                give_up(f"npm could not install emulate@{VERSION}: {npm.stderr}")
            (folder / "complete").touch()
    return folder
