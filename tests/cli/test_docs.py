"""What a newcomer copies from the README and the docs works."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import requires
from textwrap import dedent

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bot.config import load, write_starter
from tests.support.processes import ROOT


def examples(page, language):
    return [dedent(each) for each in re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", (ROOT / page).read_text())]


PAGES = ["README.md", *sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md"))]
CONFIGS = [(page, number) for page in PAGES for number in range(len(examples(page, "yaml")))]
SETTINGS = [
    "model: {name: example, base_url: 'http://127.0.0.1:1/v1'}",
    "tools: {python: [tools.py]}",
    "agents: {support: {}, releases: {}, triage: {}}",
    "default_approvers: [U012AB3CD]",
]
TOOLS = """
from bot import tool
@tool
def refund(order_id: str, amount: float): "Refund an order."
@tool
def deploy(environment: str, version: str, token: str): "Deploy a version."
@tool
def restart_pod(namespace: str, pod: str): "Restart a pod."
@tool
def delete_rows(table: str, where: str): "Delete rows."
@tool(read_only=True)
def count_rows(table: str, where: str): "Count rows."
@tool
def k8s_apply(manifest: str, dry_run: bool = False): "Apply a manifest."
@tool
def roll_back(service: str): "Roll a service back."
@tool
def page(summary: str): "Page somebody."
@tool(read_only=True)
def service_owners(service: str): "List a service's owners."
@tool(read_only=True)
def pagerduty_oncalls(schedule: str): "List who is on call."
"""


def test_the_testing_example_passes_beside_the_starter(tmp_path):
    write_starter(tmp_path)
    (tmp_path / "test_agent.py").write_text(examples("docs/guides/testing.md", "python")[0])
    env = {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "2 passed" in result.stdout, result.stdout + result.stderr


def test_check_prints_what_the_docs_show(cli, model):
    assert f"$ sayso check\n{cli('check').out}" in examples("docs/reference/cli.md", "console")


def test_the_guide_to_changing_a_rule_prints_what_it_shows(cli, set_rules, tmp_path):
    page = "docs/guides/changing-rules.md"
    (tmp_path / "tools.py").write_text(TOOLS)
    set_rules(examples(page, "yaml")[0])
    (tmp_path / "cases.yml").write_text(examples(page, "yml")[0])
    assert examples(page, "console") == [f"$ sayso rules test cases.yml\n{cli('rules', 'test', 'cases.yml').out}"]


def test_the_readmes_tool_and_rule_can_be_added_to_the_starter(cli, set_rules, tmp_path):
    with (tmp_path / "tools.py").open("a") as file:
        file.write(examples("README.md", "python")[0])
    set_rules(examples("README.md", "yaml")[0])
    assert re.search(r"refund +waits for @finance", cli("check").out)


@pytest.mark.parametrize(("page", "number"), CONFIGS)
def test_each_config_example_is_valid_beside_what_it_takes_for_granted(cli, tmp_path, page, number):
    example = examples(page, "yaml")[number].replace("tools:\n  http:", "tools:\n  python: [tools.py]\n  http:")
    rest = [line for line in SETTINGS if not re.search(rf"(?m)^{line.partition(':')[0]}:", example)]
    (tmp_path / "sayso.yml").write_text("\n".join([*rest, example]))
    code = TOOLS
    for own in re.findall(r"(?m)^    (\w+):$", example):  # An HTTP tool of the example takes the Python one's place.
        code = re.sub(rf"@tool.*\ndef {own}\(.*\n", "", code)
    for name in {"tools.py", *re.findall(r"python: \[(\w+\.py)\]", example)}:
        (tmp_path / name).write_text(code)
    (tmp_path / ".env").write_text(
        "".join(f"{name}=example-of-a-value\n" for name in re.findall(r"\$\{(\w+)\}", example))
    )
    assert load(tmp_path / "sayso.yml").agents


def test_every_package_that_make_installs_is_pinned():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project = settings["project"]
    extras = project["optional-dependencies"]
    wanted = [Requirement(each) for each in [*project["dependencies"], *extras["dev"], *extras["postgres"]]]
    found = set()
    while wanted:
        requirement = wanted.pop()
        name = canonicalize_name(requirement.name)
        for extra in {"", *requirement.extras}:
            if name != "sayso" and (name, extra) not in found:
                found.add((name, extra))
                needs = map(Requirement, requires(name) or ())
                wanted += [each for each in needs if not each.marker or each.marker.evaluate({"extra": extra})]
    declared = [each for listed in (settings["build-system"]["requires"], *extras.values()) for each in listed]
    names = {name for name, _ in found} | {canonicalize_name(Requirement(each).name) for each in declared}
    pins = re.findall(r"(?m)^([\w.-]+)==", (ROOT / "constraints.txt").read_text())
    assert names - set(map(canonicalize_name, pins)) == {"sayso"}
