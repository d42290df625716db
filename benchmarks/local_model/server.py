"""Finds llama-server and a model, and runs them on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from bot.errors import SaysoError

HERE = Path(__file__).parent
CACHE = HERE.parent.parent / ".local_model_cache"

_SECONDS_TO_LOAD = 300


@contextmanager
def llama_server() -> Iterator[str]:
    """Yields the base URL."""
    wanted = os.environ.get("LLAMA_SERVER") or "llama-server"
    if not (program := shutil.which(os.path.expanduser(wanted))):
        raise SaysoError(
            f"{wanted} was not found. Install llama.cpp (it is in conda-forge and Homebrew), "
            "then put llama-server on PATH or set LLAMA_SERVER to its path."
        )
    CACHE.mkdir(exist_ok=True)
    model = _model()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--host", "127.0.0.1", "--port", str(port), "--threads", "1", "--ctx-size", "4096", "--parallel", "1"]
    log = CACHE / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen([program, "--jinja", *model, *options], stdout=output, stderr=output)
    try:
        if not _comes_up(process, f"http://127.0.0.1:{port}/health"):
            raise SaysoError(f"llama-server did not start. Its output is in {log}.")
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


def _comes_up(process: subprocess.Popen[bytes], health: str) -> bool:
    deadline = time.monotonic() + _SECONDS_TO_LOAD
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(health, trust_env=False).is_success:
                return True
        time.sleep(0.2)
    return False


def _model() -> list[str]:
    """A model of one's own keeps its own chat template."""
    if own := os.environ.get("LLAMA_MODEL"):
        if not Path(own).expanduser().is_file():
            raise SaysoError(f"{own} is not a file. Set LLAMA_MODEL to a GGUF file, or unset it to use the default.")
        return ["--model", os.path.expanduser(own)]
    default = CACHE / "smollm2-135m-instruct-q8_0.gguf"
    if not default.exists():
        print(f"Fetching and converting the default model (270 MB) into {CACHE}. This happens once.", flush=True)
        # In an environment of its own, since Sayso needs none of these packages.
        python = CACHE / "venv/bin/python"
        for command in (
            [sys.executable, "-m", "venv", CACHE / "venv"],
            [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", HERE / "requirements.txt"],
            [python, HERE / "convert.py", default],
        ):
            if subprocess.run(command).returncode:
                raise SaysoError("The default model is missing, for the reason above. Set LLAMA_MODEL to a GGUF file.")
    return ["--model", str(default), "--chat-template-file", str(HERE / "tools.jinja")]
