import pytest

from bot.config import ConfigError, load
from bot.limits import Limits

CONFIG = "model: {name: m, base_url: 'http://127.0.0.1:9'}\nagents: {a: {prompt: p}}\ndefault_approvers: [UBEN]\n"
MCP = "tools: {mcp: mcp.json}\n"


@pytest.fixture
def loaded(tmp_path):
    def read(start, files=None, encoding="utf-8"):
        for name, text in {"sayso.yml": start + CONFIG, **(files or {})}.items():
            (tmp_path / name).write_text(text, encoding)
        return load(tmp_path / "sayso.yml")

    return read


@pytest.mark.parametrize(
    ("written", "encoding"),
    [("limits: {config_bytes: 3 MB}\n", "utf-8"), ("limits:\r\n# big\r\n  config_bytes: '3_000_000'\r\n", "utf-16")],
)
def test_a_config_raises_its_own_size(loaded, written, encoding):
    files = {"mcp.json": "{}" + " " * 2**20}
    assert loaded(written + MCP, files, encoding).limits.config_bytes == 3_000_000


def test_a_raised_size_is_found_in_a_config_that_the_default_would_cut_short(loaded, monkeypatch):
    monkeypatch.setattr("bot.config.reading.text.DEFAULTS", Limits(config_bytes=101))
    start = f"limits: {{config_bytes: 2 KiB}}\ngroups: {{'{'é' * 200}': [UBEN]}}\n"
    assert loaded(start, encoding="utf-16").limits.config_bytes == 2048


@pytest.mark.parametrize(
    ("start", "files", "said"),
    [
        ("limits: {config_bytes: 100}\n", {}, "larger than 100 bytes"),
        ("limits: {config_values: 5}\n", {}, "raise limits.config_values"),
        ("limits:\n  runs_per_persons: 5\n", {}, ":2: Unknown key .* Did you mean 'runs_per_person'"),
        ("limits:\n  config_bytes: 1,000\n", {}, ":2: '1,000' is not a size"),
        ("limits: {calls_per_turn: 0}\n", {}, "Write 1 or more"),
        ("limits: {json_depth: 500}\n", {}, "The most is 100"),
        (MCP, {"mcp.json": "\n"}, "mcp.json:1: The file is empty"),
        (MCP, {"mcp.json": "```json\n{}\n```"}, "Remove the ``` lines"),
        (
            MCP,
            {"mcp.json": '{"a": {"trust_hints": false, "env": {"trust_hints": "}"},\n"trust_hints": true}}'},
            "mcp.json:2: 'trust_hints' is already set on line 1",
        ),
        ("", {".env": "A=\nA=1\nA=1\nA=2\n"}, ".env:4: A is already set on line 3"),
    ],
)
def test_a_refusal_names_its_cause(loaded, start, files, said):
    with pytest.raises(ConfigError, match=said):
        loaded(start, files)
