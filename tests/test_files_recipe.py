"""The recipe of docs/reference/files.md, as printed, against a real PostgreSQL."""

import re
from pathlib import Path

from bot import File
from bot.testing import Call, Sandbox, ScriptedModel
from tests.support import postgres
from tests.support.sayso import check_messages, told

RECIPE = (Path(__file__).parents[1] / "docs/reference/files.md").read_text(encoding="utf-8").partition("## Recipe")[2]
CSV = "id,email\n" + "".join(f"{n},zoë{n}@example.com\n" for n in range(1, 501))


def obey(task, results):
    if results:
        return f"Result: {results[0][:200]}"
    return Call("load_customers", csv=task.split()[1]) if task.startswith("load") else Call("export_customers")


def test_a_csv_is_loaded_after_a_dry_run_and_an_approval_and_comes_back_as_a_file(
    postgres_server, database_url, tmp_path, monkeypatch
):
    for name, language in [("customers.py", "python"), ("sayso.yml", "yaml")]:
        (tmp_path / name).write_text(re.search(rf"(?ms)^```{language}\n(.*?)^```", RECIPE)[1])
    with (
        postgres.new_database(postgres_server) as url,
        Sandbox(tmp_path / "sayso.yml", model=ScriptedModel(obey), database=database_url) as slack,
    ):
        monkeypatch.setenv("CUSTOMERS_URL", url)
        postgres.execute(url, "CREATE TABLE customers (id integer PRIMARY KEY, email text)")

        root = slack.say("@Sayso load new.csv", files=[File("new.csv", f"{CSV}7,twice@example.com\n".encode())])
        assert "duplicate key" in slack.wait_for("Result: ").text
        assert not any("Approve" in message.buttons for message in slack.messages())

        slack.say("@Sayso load new-2.csv", thread=root, files=[File("new.csv", CSV.encode())])
        card = slack.wait_for("500 rows would be added", button="Approve")
        slack.click(card, "Approve", user="UANA")
        told(slack, "UANA", "<@UBEN>")
        assert postgres.execute(url, "SELECT count(*) FROM customers") == [(0,)]
        slack.click(card, "Approve", user="UBEN")
        slack.wait_for("Result: Added 500 rows.")
        assert postgres.execute(url, "SELECT count(*) FROM customers") == [(500,)]
        slack.say("@Sayso export", thread=root)
        assert slack.wait_for(file="export.csv", thread=root).files[0].data.decode() == CSV

        slack.say("@Sayso export", thread=root)
        assert slack.wait_for(file="export.csv", thread=root).files[0].data.decode() == CSV
        check_messages(slack)
