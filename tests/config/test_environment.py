import os
import subprocess
import sys

import pytest
from sqlalchemy import make_url

from bot.config import ConfigError, Environment, load_environment
from tests.support.processes import ROOT


def test_empty_means_unset(tmp_path):
    environment = Environment.of({"SLACK_BOT_TOKEN": " ", "SLACK_API_URL": "", "DATABASE_URL": ""}, tmp_path)
    assert environment == Environment(database_url=f"sqlite:///{tmp_path.resolve()}/sayso.db")
    assert environment.slack_api_url == "https://slack.com/api/"


def test_the_env_file_fills_in_what_the_environment_lacks(tmp_path):
    os.environ.update(SLACK_BOT_TOKEN="xoxb-real", SLACK_APP_TOKEN="")
    (tmp_path / ".env").write_text(
        'SLACK_BOT_TOKEN=xoxb-file\nSLACK_APP_TOKEN = "xapp-file"\nSLACK_API_URL=http://127.0.0.1:9/api\n'
    )
    environment = load_environment(tmp_path)
    assert (environment.slack_bot_token, environment.slack_app_token) == ("xoxb-real", "xapp-file")
    assert environment.slack_api_url == "http://127.0.0.1:9/api/"


def test_secrets_stay_out_of_repr(tmp_path):
    secrets = {"SLACK_BOT_TOKEN": "xoxb-", "SLACK_APP_TOKEN": "xapp-", "SLACK_SIGNING_SECRET": ""}
    given = {name: f"{prefix}hunter2" for name, prefix in secrets.items()}
    assert "hunter2" not in repr(Environment.of(given | {"DATABASE_URL": "postgres://u:hunter2@db/x"}, tmp_path))


@pytest.mark.parametrize("url", ["sqlite:////var/a.db", "sqlite:///:memory:", "sqlite://", "postgresql:///sayso"])
def test_other_database_urls_are_left_alone(tmp_path, url):
    assert Environment.of({"DATABASE_URL": url}, tmp_path).database_url == url


@pytest.mark.parametrize("folder", ["my bot", "what?", "100%25", "é#1"])
def test_a_relative_sqlite_path_is_beside_the_config(tmp_path, folder):
    url = Environment.of({"DATABASE_URL": "sqlite:///./data/a.db"}, tmp_path / folder).database_url
    assert make_url(url).database == str(tmp_path.resolve() / folder / "data/a.db")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("SLACK_BOT_TOKEN=xapp-hunter2", "belongs in SLACK_APP_TOKEN"),
        ("SLACK_APP_TOKEN=xoxb-hunter2", "belongs in SLACK_BOT_TOKEN"),
        ("SLACK_BOT_TOKEN=xoxp-hunter2", "a user token"),
        ("SLACK_BOT_TOKEN=xoxb-hunter2 x", "does not look right"),
        ("SLACK_SIGNING_SECRET=xoxb-hunter2", "Copy the Signing Secret"),
        ("SLACK_API_URL=slack.com/api", "not a web address"),
        ("SLACK_API_URL=http://localhost:99999/api", "not a web address"),
        ("DATABASE_URL=mysql://u:hunter2@db/x", "not a SQLite or PostgreSQL URL"),
        ("DATABASE_URL=sqlite://a.db", "sqlite:///sayso.db"),
        ("KEY: hunter2", "Write NAME=value"),
        ("DATABASE_URL:postgres://u:hunter2@db/x", "Write NAME=value"),
        ("DATABASE_URL:postgres://u:hunter2@db/x?sslmode=require", "Write NAME=value"),
        ("hunter2", "Write NAME=value"),
        ('$env:KEY="hunter2"', "Write NAME=value"),
        ("DATABSE_URL=postgres://u:hunter2@db/x", "Did you mean DATABASE_URL?"),
        ("database_url=postgres://u:hunter2@db/x", "Did you mean DATABASE_URL?"),
        ("SLACK_API_ULR=http://127.0.0.1:9/api", "Did you mean SLACK_API_URL?"),
        ('KEY="hunter2', "close any quotes"),
        ("KEY=“hunter2”", "curly quotes"),
    ],
)
def test_a_wrong_setting_is_named_with_its_line_but_not_quoted(tmp_path, line, message):
    (tmp_path / ".env").write_text(f"# Slack\n\n{line}\n", encoding="utf-8")
    with pytest.raises(ConfigError, match=rf"\.env:3: .*{message}") as caught:
        load_environment(tmp_path)
    assert "hunter2" not in str(caught.value)


def test_a_virtual_environment_named_env_is_not_read(tmp_path):
    (tmp_path / ".env").mkdir()
    assert load_environment(tmp_path) == Environment.of({}, tmp_path)


def test_the_tools_own_variables_are_not_taken_for_mistakes(tmp_path):
    (tmp_path / ".env").write_text("TEST_DATABASE_URL=a\nSLACK_USER_TOKEN=b\nshop.api-key=c\nPASSED_THROUGH\n")
    assert load_environment(tmp_path) == Environment.of({}, tmp_path)


def test_a_value_reaches_the_tools_as_written_whatever_the_locale(tmp_path):
    (tmp_path / ".env").write_text("WORD=crêpe\n", encoding="utf-8")
    code = (
        "from bot.config.reading.variables import *; read_variables(Path()).export(); os.write(1, os.environb[b'WORD'])"
    )
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONPATH": str(ROOT)}
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env) == "crêpe".encode()
