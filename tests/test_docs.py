"""The docs' links lead somewhere, and the Python examples of a page run from top to bottom, as one program."""

import re
from pathlib import Path
from threading import Thread

import pytest

DOCS = Path(__file__).parents[1] / "docs"
README = DOCS.parent / "README.md"


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page.resolve(), anchor) for path, anchor in found]


def anchors(page):
    return [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in re.findall(r"(?m)^#+ (.*)", prose(page))]


def test_every_link_leads_to_a_file_and_a_heading_that_exist():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in [README, *DOCS.rglob("*.md")]
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_index_links_to_every_page():
    assert set(DOCS.resolve().glob("*/*.md")) <= {file for file, _ in links(DOCS / "README.md")}


def test_the_pages_that_the_code_names_exist():
    root = DOCS.parent
    sources = [root / "compose.yml", *root.glob("examples/*/*.py"), *root.glob("benchmarks/*/*.py")]
    sources += [*root.glob("bot/**/*.py"), *root.glob("storage/**/*.py")]
    named = {page for source in sources for page in re.findall(r"docs/[\w/-]+\.md", source.read_text(encoding="utf-8"))}
    assert named
    assert [page for page in named if not (root / page).exists()] == []


def test_the_architecture_page_names_only_paths_that_exist():
    paths = re.findall(r"`((?:bot|storage)/[\w/.]*)`", prose(DOCS / "background/architecture.md"))
    assert paths
    assert [path for path in paths if not (DOCS.parent / path).exists()] == []


@pytest.mark.parametrize("page", ["contract", "files", "forms", "previews", "tools"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = DOCS / "reference" / f"{page}.md"
    text = file.read_text(encoding="utf-8").partition("## Recipe")[0]  # A recipe has a test of its own.
    examples = list(re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert examples
    names = {"__name__": "example"}
    for example in examples:
        # Padded, so that a traceback points at the page's own line.
        source = "\n" * text.count("\n", 0, example.start(1)) + example[1]
        exec(compile(source, file, "exec"), names)


def test_the_clients_example_asks_and_then_refunds(api, capsys):
    served, refunds = api(), []
    source = re.search(r"(?ms)^```python\n(.*?)^```", (DOCS / "guides/outside-agents.md").read_text(encoding="utf-8"))[
        1
    ]
    source = re.sub(r'Client\("[^"]+"', "Client(url", source)
    assert "Client(url" in source
    names = {"url": served.url, "key": served.key, "refund": lambda **args: refunds.append(args)}
    program = Thread(target=exec, args=(source, names), daemon=True)
    program.start()
    slack = served.slack
    slack.click(slack.wait_for(button="Send"), "Send", user="UANA", reply="eu-west")
    slack.click(slack.wait_for(button="Approve"), "Approve", user="UBEN")
    program.join(60)
    assert "eu-west" in capsys.readouterr().out.splitlines()
    assert refunds == [{"order_id": "1042", "amount": 80}]
