import shutil
import signal
import sqlite3
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from bot import Runtime
from bot.config import load, write_starter
from bot.contract import Answer
from bot.sandbox.demo import SUGGESTIONS
from bot.sandbox.shop.script import ShopModel
from bot.sandbox.stand_ins import StandIns
from bot.sandbox.typed_calls import TypedCallsModel
from bot.testing import Call, Sandbox
from tests.support.browser import browser_page
from tests.support.gateway import GatewayClient
from tests.support.model_server import API_KEY, ModelServer
from tests.support.processes import Process


@contextmanager
def demo(folder, *args, env=None):
    with Process("demo", "--port", 0, *args, cwd=folder, env=env) as process:
        yield process, process.wait_for(r"(?s)is at (\S+)\n.*Ctrl-C")[1]
        process.send(signal.SIGINT)
        assert process.wait() == 0


def type_command(page, text):
    page.get_by_role("textbox", name="Command").fill(text)
    page.keyboard.press("Enter")


def become(page, name):
    page.get_by_role("group", name="You are").get_by_role("button", name=name).click()
    expect(page.get_by_role("button", name=name, pressed=True)).to_be_visible()


def test_cards_answered_in_the_browser_change_the_shop_and_declined_ones_do_not(tmp_path):
    with demo(tmp_path) as (process, url), browser_page(url) as page:
        shop = Path(process.wait_for(r"orders are in (.*) until")[1])
        thread = page.get_by_role("complementary", name="Thread")

        def orders():
            with closing(sqlite3.connect(shop)) as connection:
                return {id: rest for id, *rest in connection.execute("SELECT id, refunded, address FROM orders")}

        expected = orders()
        expect(page.locator("#notice")).to_contain_text("Scripted model")
        expect(thread).to_contain_text("Approve refund?")
        assert expected["1042"][0] == 0
        thread.get_by_role("button", name="Edit").click()
        amount = page.get_by_role("dialog").get_by_role("textbox", name="amount")
        amount.fill("40")
        amount.press("Enter")
        edited = thread.get_by_role("article").filter(has_text="kettle: $40.00 back")
        edited.get_by_role("button", name="Approve").click()
        expect(thread).to_contain_text("changed the amount from $89.00 to $40.00")
        expected["1042"][0] = 4000
        assert orders() == expected

        page.get_by_role("button", name="takes two people").click()
        page.keyboard.press("Enter")
        large = page.get_by_role("article").filter(has_text="Espresso machine: $749.00 back")
        large.get_by_role("button", name="Approve").click()
        expect(thread).to_contain_text("1 of 2")
        assert orders() == expected
        become(page, "Cho Finance")
        large.get_by_role("button", name="Approve").click()
        expect(large).to_contain_text("Approved by @Ben and @Cho")
        become(page, "Ana Support")
        page.get_by_role("button", name="replies").last.click()
        expect(thread).to_contain_text("Refunded $749.00 on order 1044")
        expected["1044"][0] = 74900
        assert orders() == expected

        type_command(page, "/agent change the address of order 1041")
        thread.get_by_role("textbox", name="Your reply").fill("1 O'Neil <b>Row</b>")
        thread.get_by_role("button", name="Send").click()
        expect(thread).to_contain_text("Order 1041 now goes to 1 O'Neil <b>Row</b>")
        expected["1041"][1] = "1 O'Neil <b>Row</b>"
        assert orders() == expected

        type_command(page, "/agent refund $20 of order 1043")
        thread.get_by_role("button", name="Approve").click()
        expect(page.get_by_text("Only visible to you")).to_be_visible()
        become(page, "Ben Finance")
        thread.get_by_role("textbox", name="Note or reason").fill("Past 30 days")
        thread.get_by_role("button", name="Decline").click()
        expect(thread).to_contain_text("Declined by @Ben")
        expect(thread.get_by_role("article").filter(has_text="Nothing was changed")).to_contain_text("Past 30 days")
        assert orders() == expected

        page.get_by_role("button", name="Fire an alert").click()
        expect(thread).to_contain_text("HighErrorRate is firing for checkout")
        page.get_by_role("button", name="Resolve the alert").click()
        expect(thread).to_contain_text("Cancelled with its run")
        page.get_by_role("button", name="Fire an alert").click()
        thread.get_by_role("button", name="Approve").click()
        expect(thread).to_contain_text("Restarted checkout. Restarts so far: 1.")
    assert not shop.parent.exists()
    assert list(tmp_path.iterdir()) == []


def test_the_starter_runs_in_the_demo_with_its_own_model_and_real_slack_ids(tmp_path):
    write_starter(tmp_path)
    config = tmp_path / "sayso.yml"
    with ModelServer([Call("add_note", text="Ship on Friday"), "Noted: {results}"]) as model:
        config.write_text(
            config.read_text()
            .replace("# base_url: http://localhost:11434/v1", f"base_url: {model.base_url}")
            .replace("    description:", "    users: [U045EF6GH]\n    description:")
            .replace("default_approvers: [requester]", "default_approvers: ['@leads']\ngroups: {leads: [U012AB3CD]}")
        )
        # The settings for `serve` must be left alone.
        (tmp_path / ".env").write_text(f"OPENAI_API_KEY={API_KEY}\nSLACK_BOT_TOKEN=xoxb-1\nSLACK_APP_TOKEN=xapp-1\n")
        with demo(tmp_path, "--config", config) as (_, url), browser_page(url) as page:
            thread = page.get_by_role("complementary", name="Thread")
            expect(page.locator("#notice")).to_contain_text("gpt-4o-mini")
            type_command(page, "/agent note the date")
            expect(thread).to_contain_text("@U012AB3CD may answer")
            assert not (tmp_path / "notes.txt").exists()
            become(page, "U012AB3CD")
            thread.get_by_role("button", name="Approve").click()
            expect(thread).to_contain_text("Noted: Added.")
    assert (tmp_path / "notes.txt").read_text() == "Ship on Friday\n"
    assert not (tmp_path / "sayso.db").exists()


def test_an_own_config_gets_stand_ins_for_its_people_and_channels_and_a_notice_if_it_has_no_model(tmp_path):
    (tmp_path / "own.yml").write_text(
        "agents: {helper: {users: ['@sre']}}\ndefault_approvers: [kim@corp.example]\n"
        "rules: [{tool: '*', action: ask, channel: C012AB3CD}, {tool: '*', action: ask, channel: '#ops'}]\n"
    )
    with demo(tmp_path, "--config", "own.yml") as (process, url):
        address, key = process.wait_for(r'mcp add .* (\S+)/mcp --header "Authorization: Bearer (\w+)"').groups()
        assert "sayso_wait" in GatewayClient(SimpleNamespace(sayso_url=address), key).tools()
        view = httpx.get(f"{url}/page/view", trust_env=False).json()
    assert "own.yml has no model" in view["notice"]
    assert view["viewer"] == "UBEN"
    assert "kim@corp.example" in [person["name"] for person in view["people"]]
    assert "C012AB3CD" in view["channel_names"]
    assert "ops" in view["channel_names"].values()


def test_whoever_a_look_up_names_joins_the_sandbox_and_may_approve(tmp_path):
    (tmp_path / "rota.json").write_text('["Kim@corp.example", "U012AB3CD"]')
    (tmp_path / "own.yml").write_text(
        "tools: {commands: {rota: {run: [cat, rota.json], read_only: true}, greet: {run: [echo, hello]}}}\n"
        "agents: {helper: {}}\ngroups: {oncall: {tool: rota, pick: result}}\ndefault_approvers: ['@oncall']\n"
        "rules: [{tool: greet, action: ask, quorum: 2}]\n"
    )
    people = StandIns(load(tmp_path / "own.yml", model=TypedCallsModel()))
    with Sandbox(people.config) as slack:
        people.add_to(slack)
        slack.command("/agent greet()")
        card = slack.wait_for(button="Approve")
        everyone = httpx.get(f"{slack.url}/page/view", trust_env=False).json()["people"]
        joined = {each["name"]: each["id"] for each in everyone if each["title"] == "From your config"}
        assert set(joined) == {"kim@corp.example", "U012AB3CD"}
        for user in joined.values():
            slack.click(card, "Approve", user=user)
        slack.wait_for("Exit status 0", thread=card)


@pytest.fixture(scope="module")
def shop_agents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    for name in ("sayso.yml", "shop_tools.py"):
        shutil.copy(files("bot.sandbox.shop") / name, folder)
    return folder, load(folder / "sayso.yml", model=ShopModel()).agents


@pytest.fixture
def ask_shop(shop_agents):
    """Runs a task in a new shop and says yes to everything. Gives what was asked, and the last words."""
    folder, agents = shop_agents
    (folder / "shop.db").unlink(missing_ok=True)
    rules = [{"tool": "change_address", "action": "allow"}]

    def ask(task):
        asked = []

        def agree(request):
            asked.append(tuple(request.data["args"].values()) if request.kind == "approval" else request.prompt[:10])
            if request.kind == "question":
                return Answer(id=request.id, ok=True, data={"answers": [task.removeprefix("refund ")]})
            return Answer.output(request.id, "2 New Road")

        run = runtime.run("support", task, wait_for=agree)
        assert run.status == "done", run.error
        return asked, run.text

    with Runtime(agents, "sqlite://", rules) as runtime:
        yield ask


@pytest.mark.parametrize(
    ("task", "asked", "said"),
    [
        ("Please REFUND order #1042.", [("1042", 89)], "Refunded $89.00"),
        ("can you refund 1042?", [("1042", 89)], "Refunded $89.00"),
        ("refund $20 of order 1043", [("1043", 20)], "$34.50 is left"),
        ("refund 1043 20", [("1043", 20)], "Refunded $20.00"),
        ("refund order 1043 $20", [("1043", 20)], "Refunded $20.00"),
        ("refund 12.50 on 1043", [("1043", 12.5)], "Refunded $12.50"),
        ("refund 12,50€ on 1043", [("1043", 12.5)], "Refunded $12.50"),
        ("refund half of 1042", [("1042", 44.5)], "Refunded $44.50"),
        ("refund 10% of order 1044", [("1044", 74.9)], "Refunded $74.90"),
        ("refund order 1042, it is 3 weeks late", [("1042", 89)], "Refunded $89.00"),
        ("refund 1041,1042", [("1041", 32), ("1042", 89)], "Refunded $32.00"),
        ("refund $1,000 of 1044", [], "Only $749.00"),
        ("refund 1000 dollars of 1044", [], "Only $749.00"),
        ("refund -$5 of 1044", [], "nothing to refund"),
        ("refund order 99", [], "there is no order 99"),
        ("refund the kettle", ["Which orde", ("1042", 89)], "Refunded $89.00"),
        ("refund a piano", ["Which orde"], "Nothing was changed"),
        ("has order 1042 been refunded?", [], "$89.00 paid."),
        ("don't refund 1042", [], "$89.00 paid."),
        ("what is the address of order 1041", [], "4 Example Lane"),
        ("change the address of order 1041", ["Order 1041"], "now goes to 2 New Road"),
        ("ship 1041 to 1600 Main Street", ["Order 1041"], "now goes to 2 New Road"),
        ("show order 1044", [], "Espresso machine"),
        ("list orders", [], "Linen apron"),
        ("hello", [], "I am a script"),
    ],
)
def test_the_shops_script_understands_what_people_type(ask_shop, task, asked, said):
    questions, text = ask_shop(task)
    assert sorted(questions, key=str) == sorted(asked, key=str)
    assert said in text


def test_an_order_is_not_refunded_twice(ask_shop):
    ask_shop("refund order 1042")
    questions, text = ask_shop("refund order 1042")
    assert questions == []
    assert "$89.00 paid, $89.00 refunded" in text


def test_the_shop_asks_which_order_and_its_follow_ups_remember_the_answer(shop_agents):
    folder, _ = shop_agents
    (folder / "shop.db").unlink(missing_ok=True)
    with Sandbox(folder / "sayso.yml", model=ShopModel()) as slack:
        root = slack.say("@Sayso book a return")
        slack.click(slack.wait_for(button="Send"), "Send", user="UANA", values={"Which order?": "1041 Linen apron"})
        form = slack.wait_for("come back?", button="Send")
        filled = {"Why it is coming back": "Damaged"}
        slack.click(form, "Send", user="UANA", values=filled)
        assert slack.wait_for("Nothing was sent yet").text.endswith("\nCollection day: Choose a date.")
        slack.click(form, "Send", user="UANA", values=filled | {"Collection day": "2030-01-02"})
        slack.wait_for("Order 1041 will be collected on 2030-01-02")
        slack.say("@Sayso refund $5 of it", thread=root)
        card = slack.wait_for(button="Approve")
        slack.say("@Sayso why?", thread=root)
        slack.click(card, "Approve", user="UBEN")
        slack.wait_for("Refunded $5.00 on order 1041")


def test_the_demos_suggestions_show_a_reason_a_refusal_by_dry_run_and_a_batch(shop_agents):
    folder, _ = shop_agents
    (folder / "shop.db").unlink(missing_ok=True)
    batch, too_much = (next(each for each in SUGGESTIONS if word in each) for word in ("one card", "dry run"))
    with Sandbox(folder / "sayso.yml", model=ShopModel()) as slack:
        slack.command(too_much)
        slack.wait_for("Only $54.50 of order 1043 is left to refund")
        assert not any("Decline" in message.buttons for message in slack.messages())
        slack.command(batch)
        card = slack.wait_for("$32.00 for the linen apron", button="Approve all")
        slack.click(card, "Approve all", user="UBEN")
        assert "Refunded $54.50" in slack.wait_for("Refunded $32.00").text


def test_on_a_phone_the_first_screen_shows_the_whole_card(tmp_path):
    with demo(tmp_path) as (_, url), browser_page(url, width=390, height=740) as page:
        thread = page.get_by_role("complementary", name="Thread")
        expect(thread.get_by_role("button", name="Approve")).to_be_in_viewport(ratio=1)
        expect(thread.get_by_text("Approve refund?")).to_be_in_viewport(ratio=1)
