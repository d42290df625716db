"""Vercel Labs' Slack emulator, on loopback: somebody else's reading of Slack's OAuth."""

import json
import socket
import subprocess
from contextlib import contextmanager

from tests.support.npm import installed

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
    folder = installed(f"emulate@{VERSION}")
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
