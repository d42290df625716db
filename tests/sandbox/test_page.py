import httpx
import pytest
from playwright.sync_api import expect

from bot.sandbox.workspace import Workspace
from tests.sandbox.tiny_app import card, client, over_http, rich, section, tiny_app
from tests.support.browser import browser_page

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def test_a_person_types_a_command_and_answers_its_card_in_the_browser():
    with (
        Workspace(notice=HOSTILE, suggestions=["/ask refund 1042"], viewer="UBEN") as workspace,
        over_http(tiny_app(workspace)) as url,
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


def test_a_permalink_leads_to_the_page(slack):
    ts = slack.chat_postMessage(channel="CSUPPORT", text="x")["ts"]
    permalink = slack.chat_getPermalink(channel="CSUPPORT", message_ts=ts)["permalink"]
    assert "Sayso sandbox" in httpx.get(permalink, trust_env=False).text
