import httpx
import pytest
from playwright.sync_api import expect

from bot.sandbox.workspace import Workspace
from tests.sandbox.tiny_app import card, client, entered, home, over_http, rich, section, tiny_app
from tests.support.browser import browser_page

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>"


@pytest.mark.filterwarnings("ignore:assistant.threads.setStatus is deprecated")
def test_a_person_uses_commands_cards_messages_home_and_a_modal_in_the_browser():
    with (
        Workspace(notice=HOSTILE, suggestions=["/ask refund 1042"], viewer="UBEN") as workspace,
        over_http(app := tiny_app(workspace)) as url,
        browser_page(workspace.url) as page,
    ):
        workspace.connect(url)
        slack = client(workspace)
        page.get_by_role("button", name="/ask refund 1042").click()
        page.keyboard.press("Enter")
        thread = page.get_by_role("complementary", name="Thread")
        thread.get_by_role("textbox", name="Reply").press_sequentially("half")

        # The card is redrawn, and another arrives, while the reply is half typed.
        asked = workspace.wait_for(button="Approve")
        link = {"type": "link", "url": "javascript:alert(3)", "text": "script link"}
        blocks = [
            section(f"{HOSTILE} <javascript:alert(4)|x> <https://example.com|web link>"),
            rich(link),
            *card(HOSTILE),
        ]
        slack.chat_update(channel="CSUPPORT", ts=asked.ts, text="?", blocks=blocks)
        workspace.command("/ask something else")
        expect(page.get_by_role("button", name="1 reply")).to_have_count(2)
        expect(thread.locator("pre")).to_have_text(HOSTILE)
        expect(page.locator("#notice")).to_have_text(HOSTILE)
        expect(page.locator("body script, img:not(.avatar)")).to_have_count(0)
        expect(page.locator("a")).to_have_text(["web link"])
        page.keyboard.type(" typed")

        thread.get_by_role("button", name="Decline").click()
        expect(page.get_by_text("Only visible to you")).to_be_visible()
        thread.get_by_role("button", name="Approve").click()
        expect(thread).to_contain_text("Approved by @Ben")
        assert workspace.latest(asked).text == "Approved by <@UBEN>\nhalf typed"

        page.get_by_role("button", name="Ana Support").click()
        expect(page.get_by_text("Only visible to you")).to_have_count(0)
        page.get_by_role("button", name="Cho Finance").click()
        expect(page.get_by_role("article")).to_have_count(0)
        page.reload()
        expect(page.get_by_role("button", name="Cho Finance")).to_have_attribute("aria-pressed", "true")

        post_an_alert(page, workspace)
        talk_in_a_direct_message(page, workspace)
        attach_a_file(page, workspace)
        fill_in_home_and_a_modal(page, workspace, app)

        # A link opens its message as somebody who can see it, in the workspace that it belongs to.
        other = workspace.sibling("TOTHER")
        first = other.say("first", user="UDEE", channel="UDEE")
        reply = other.say("the linked reply", user="UDEE", thread=first)
        page.goto(f"{other.url}/archives/DDEE/p{reply.ts.replace('.', '')}?thread_ts={first.ts}")
        expect(thread).to_contain_text("the linked reply")
        install = page.get_by_role("link", name="Add to Slack")
        expect(install).to_have_attribute("href", url.replace("/events", "/install"))
        other.environment()
        expect(install).to_have_count(0)


def post_an_alert(page, workspace):
    page.get_by_role("button", name="Post an alert as a bot").click()
    expect(page.get_by_role("status")).to_contain_text("starts no run")
    page.get_by_role("log", name="Messages").get_by_text("checkout is not answering").wait_for()
    assert [each.user for each in workspace.messages() if "[FIRING]" in each.text] == ["UROBOT"]


def talk_in_a_direct_message(page, workspace):
    thread = page.get_by_role("complementary", name="Thread")
    page.get_by_role("button", name="Messages").click()
    page.get_by_role("textbox", name="Message or command").fill("1 < 2")
    page.keyboard.press("Enter")
    expect(thread).to_contain_text("Heard 1 < 2")
    thread.get_by_role("textbox", name="Message in thread").fill("@Sayso more")
    page.keyboard.press("Enter")
    expect(thread).to_contain_text("Heard @Sayso more")
    assert [each.user for each in workspace.messages("UCHO")] == ["UCHO", "UBOT", "UCHO", "UBOT"]
    asked = workspace.messages("UCHO")[0]
    client(workspace).assistant_threads_setStatus(channel_id=asked.channel, thread_ts=asked.ts, status="is thinking...")
    expect(thread).to_contain_text("Sayso is thinking...")
    client(workspace).chat_postMessage(channel=asked.channel, thread_ts=asked.ts, text="An answer")
    expect(thread).not_to_contain_text("is thinking")


def attach_a_file(page, workspace):
    composer, data = page.locator("#composer"), bytes(range(256))
    with page.expect_file_chooser() as chooser:
        composer.get_by_role("button", name="Attach files").click()
    chooser.value.set_files([{"name": name, "mimeType": "", "buffer": data} for name in ("a.bin", "b.bin")])
    composer.get_by_role("button", name="Remove b.bin").click()
    composer.get_by_role("button", name="Post").click()
    assert [file.data for file in workspace.wait_for(file="a.bin").files] == [data]
    expect(page.get_by_role("log", name="Messages").get_by_role("link", name="a.bin 256 bytes")).to_be_visible()


def fill_in_home_and_a_modal(page, workspace, app):
    page.get_by_role("button", name="Home").click()
    page.get_by_role("textbox", name="Reply").last.fill("half")
    client(workspace).views_publish(user_id="UCHO", view=home("Redrawn"))
    expect(page.get_by_role("heading", name="Redrawn")).to_be_visible()
    page.keyboard.type(" typed")
    page.get_by_role("button", name="Order").click()

    modal = page.get_by_role("dialog", name="Order")
    modal.get_by_label("Name").fill("Nobody")
    assert entered(app.received[-1]["view"]["state"]) == {"first": None, "second": "half typed"}
    modal.get_by_label("Size").select_option("Large")
    modal.get_by_label("Colours").select_option("Blue")
    modal.get_by_label("Card").check()
    modal.get_by_label("Fast").check()
    modal.get_by_label("Day").fill("2031-02-03")
    modal.get_by_role("button", name="Place").click()
    expect(modal).to_contain_text("No such customer")
    modal.get_by_label("Name").fill("Ana")
    modal.get_by_role("button", name="Place").click()
    expect(modal).to_be_hidden()
    placed = list(entered(app.received[-1]["view"]["state"]).values())
    assert placed == ["Ana", "large", ["blue"], ["wrap", "card"], "fast", "2031-02-03"]


@pytest.fixture
def approve(workspace, app):
    workspace.command("/ask refund")
    asked = workspace.wait_for(button="Approve")
    click = {"ts": asked.ts, "block_id": asked.blocks[-1]["block_id"], "action_id": "approve", "value": "r1"}

    def approve(headers, user="UBEN"):
        response = httpx.post(
            workspace.url + "/page/click", json=click | {"user": user}, headers=headers, trust_env=False
        )
        return response.status_code, "Approved" in workspace.latest(asked).text

    return approve


def test_only_the_page_itself_can_click(workspace, approve):
    for headers in (
        {},
        {"Origin": "null"},
        {"Origin": "http://example.com"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "http://example.com", "Host": "example.com"},
    ):
        assert approve(headers) == (403, False)
    assert approve({"Origin": workspace.url}) == (200, True)


def test_the_page_clicks_only_what_the_person_can_see(workspace, approve):
    assert approve({"Origin": workspace.url}, user="UCHO") == (400, False)


def test_another_site_can_neither_read_nor_frame_the_page(workspace):
    with httpx.Client(base_url=workspace.url, trust_env=False) as browser:
        assert browser.get("/page/view", headers={"Host": "example.com"}).status_code == 403
        assert "frame-ancestors 'none'" in browser.get("/").headers["content-security-policy"]
