import io
import os
import sys
from types import SimpleNamespace

import pytest

from bot.cli import main
from bot.config import write_starter
from bot.telemetry import logs
from tests.support.mcp_oauth import tracker  # noqa: F401
from tests.support.model_server import API_KEY, ModelServer


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """The command, in this process and in an empty folder. What needs a signal runs as a `Process` instead."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"SLACK_API_URL": "http://127.0.0.1:0/api/"})
    monkeypatch.setattr(logs, "configure", lambda *_: None)  # it would take over pytest's logging

    def run(*args, typed=b"", **env):
        os.environ.update(env)
        monkeypatch.setattr(sys, "argv", ["sayso", *map(str, args)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed), "utf-8"))
        with pytest.raises(SystemExit) as exited:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=exited.value.code, out=out, err=err)

    return run


@pytest.fixture
def set_rules(model, tmp_path):
    """Puts some YAML in place of the starter's rules, which are its last section."""
    config = tmp_path / "sayso.yml"
    return lambda text: config.write_text(config.read_text().partition("\nrules:")[0] + f"\n{text}")


@pytest.fixture
def model(tmp_path):
    """The model server behind the starter's files, which are written to the test's folder."""
    write_starter(tmp_path)
    config = tmp_path / "sayso.yml"
    with ModelServer() as server:
        address = f"base_url: {server.base_url}"
        config.write_text(config.read_text().replace("# base_url: http://localhost:11434/v1", address))
        (tmp_path / ".env").write_text(f"OPENAI_API_KEY={API_KEY}\n")
        yield server
