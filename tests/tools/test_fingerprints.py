import json
import os
from unittest.mock import patch

import pytest

from bot.config import load

HTTP = {
    "method": "POST",
    "url": "https://dee:${LOGIN}@${AUTH_HOST}/bot${BOT_TOKEN}/{id}?api_key=${IN_URL}&v=1",
    "headers": {"Authorization": "Bearer ${SHOP}", "X-Tenant": "${TENANT}"},
    "query": {"key": "${MAPS_KEY}", "dry": True},
    "body": {"project_key": "${PROJECT_KEY}", "token": "${IN_BODY}", "notify": True},
    "parameters": {"properties": {"id": {"type": "string"}}, "required": ["id"]},
}
SERVERS = {
    "local": {
        "command": ["db", "--token", "${IN_BODY}", "--api-key=${IN_URL}", "postgres://dee:${LOGIN}@${AUTH_HOST}/x"],
        "env": {"API_KEY": "${SHOP}", "TENANT": "${TENANT}", "PROJECT_KEY": "${PROJECT_KEY}"},
    },
    "remote": {
        "url": "https://${AUTH_HOST}/${BOT_TOKEN}/${PROJECT_KEY}?key=${MAPS_KEY}",
        "headers": {"Authorization": "Bearer ${SHOP}", "X-Tenant": "${TENANT}"},
    },
}
CREDENTIALS = ["LOGIN", "BOT_TOKEN", "IN_URL", "SHOP", "MAPS_KEY", "IN_BODY"]
SETTINGS = ["AUTH_HOST", "TENANT", "PROJECT_KEY"]


def fingerprints(folder, changed=(), **http):
    model = {"name": "example", "base_url": "http://127.0.0.1:9/v1"}
    tools = {"http": {"act": HTTP | http}, "mcp": SERVERS}
    folder.mkdir(exist_ok=True)
    (folder / "sayso.yml").write_text(
        json.dumps(
            {"model": model, "agents": {"a": {"prompt": "Help."}}, "tools": tools, "default_approvers": ["UBEN"]}
        )
    )
    names = [*CREDENTIALS, *SETTINGS]
    values = {name: f"{'second' if name in changed else 'first'}-value-{at}" for at, name in enumerate(names)}
    with patch.dict(os.environ, values):
        config = load(folder / "sayso.yml")
    return [config.agents[0].tool("act").fingerprint, *(server.settings.fingerprint for server in config.servers)]


def test_rotating_credentials_or_moving_the_config_changes_no_fingerprint(tmp_path):
    assert fingerprints(tmp_path) == fingerprints(tmp_path / "moved", CREDENTIALS, description="Reworded.")


@pytest.mark.parametrize("setting", SETTINGS)
def test_any_other_variable_changes_every_fingerprint(tmp_path, setting):
    assert not set(fingerprints(tmp_path)) & set(fingerprints(tmp_path, [setting]))


def test_each_part_of_a_request_counts(tmp_path):
    changes = [
        {},
        {"method": "PUT"},
        {"url": HTTP["url"].replace("v=1", "v=2")},
        {"query": HTTP["query"] | {"dry": False}},
        {"body": HTTP["body"] | {"notify": 1}},
        {"headers": HTTP["headers"] | {"X-Force": "yes"}},
    ]
    assert len({fingerprints(tmp_path, **change)[0] for change in changes}) == len(changes)


@pytest.mark.parametrize(
    "part",
    [
        lambda value: {"url": f"https://shop.example/{{id}}?repo_key={value}"},
        lambda value: {"query": {"environmentKey": value}},
        lambda value: {"headers": {"X-Tenant-Key": value}},
        lambda value: {"body": {"query": f"turnOff(environmentKey: {value})"}},
    ],
    ids=["url", "query", "header", "body"],
)
def test_a_key_that_is_written_out_counts(tmp_path, part):
    assert fingerprints(tmp_path, **part("staging"))[0] != fingerprints(tmp_path, **part("production"))[0]
