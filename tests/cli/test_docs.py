"""What a newcomer copies from the README and the docs works."""

import re
import subprocess
import sys
import tomllib

from bot.config import write_starter
from tests.support.processes import ROOT


def examples(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


def test_the_testing_example_passes_beside_the_starter(tmp_path):
    write_starter(tmp_path)
    (tmp_path / "test_agent.py").write_text(examples("docs/testing.md", "python")[0])
    env = {"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "2 passed" in result.stdout, result.stdout + result.stderr


def test_check_prints_what_the_docs_show(cli, model):
    assert f"$ sayso check\n{cli('check').out}" in examples("docs/cli.md", "console")


def test_the_readmes_tool_and_rule_can_be_added_to_the_starter(cli, model, tmp_path):
    for name, language in (("tools.py", "python"), ("sayso.yml", "yaml")):
        with (tmp_path / name).open("a") as file:
            file.write(examples("README.md", language)[0])
    assert re.search(r"refund +waits for @finance", cli("check").out)


def test_the_readme_links_to_every_page_and_to_nothing_missing():
    linked = {ROOT / link for link in re.findall(r"\]\((?!http)([^)#]+)", (ROOT / "README.md").read_text())}
    assert [file for file in linked if not file.exists()] == []
    assert set(ROOT.glob("docs/*.md")) <= linked


def test_every_declared_package_is_pinned():
    def name(requirement):
        return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0].lower())

    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project = settings["project"]
    lists = [settings["build-system"]["requires"], project["dependencies"], *project["optional-dependencies"].values()]
    pins = re.findall(r"(?m)^[\w.-]+==[\w.]+(?= *(?:;|$))", (ROOT / "constraints.txt").read_text())
    assert {name(each) for requirements in lists for each in requirements} - set(map(name, pins)) == {"sayso"}
