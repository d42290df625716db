import json
from urllib.parse import parse_qs, urlsplit

import pytest
from ruamel.yaml import YAML

from tests.support.processes import ROOT


def test_manifest_yml_is_the_output_for_socket_mode(cli):
    assert cli("manifest").out == (ROOT / "manifest.yml").read_text(), "Run `sayso manifest > manifest.yml`."


@pytest.mark.parametrize("url", ["https://example.com/bot/", "example.com/bot", "https://example.com/bot/slack/events"])
def test_a_url_gives_http_mode_with_oauth_and_the_link_holds_the_same_manifest(cli, url):
    result = cli("manifest", "--url", url, "--command", "Ask")
    app = YAML(typ="safe").load(result.out)
    (command,), settings = app["features"]["slash_commands"], app["settings"]
    urls = {command["url"], settings["interactivity"]["request_url"], settings["event_subscriptions"]["request_url"]}
    assert urls == {"https://example.com/bot/slack/events"}
    assert app["oauth_config"]["redirect_urls"] == ["https://example.com/bot/slack/oauth_redirect"]
    assert (command["command"], settings["socket_mode_enabled"]) == ("/ask", False)
    assert json.loads(parse_qs(urlsplit(result.err.split()[-1]).query)["manifest_json"][0]) == app


@pytest.mark.parametrize(
    "args", [("--url", "http://example.com"), ("--url", ""), ("--command", "/two words"), ("--command", "x" * 32)]
)
def test_what_slack_would_refuse_is_refused_here(cli, args):
    result = cli("manifest", *args)
    assert (result.code, result.out) == (1, "") and result.err.startswith(args[0])


def test_history_is_asked_for_only_if_an_agent_reads_threads_though_no_variable_is_set_yet(cli, tmp_path):
    def scopes(config, *args):
        (tmp_path / "sayso.yml").write_text(config)
        result = cli("manifest", *args)
        return set(YAML(typ="safe").load(result.out)["oauth_config"]["scopes"]["bot"]), result.err

    agents = "model: {api_key: '${NOT_SET_YET}'}\nagents: {one: {}, two: {read_threads: %s}}"
    usual, _ = scopes(agents % "false")
    assert {"files:read", "files:write"} <= usual
    assert scopes(agents % "true")[0] - usual == {"channels:history", "groups:history", "mpim:history"}
    unreadable, warning = scopes(agents % "maybe")
    assert unreadable == usual and "sayso.yml:2: 'read_threads' is neither" in warning
    assert "no such file" in cli("manifest", "--config", "other.yml").err
