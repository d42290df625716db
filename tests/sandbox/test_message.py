import pytest

from tests.sandbox.tiny_app import actions, button, plain, rich, section

HOSTILE = "``` <!channel> @here <https://example.com|ok> a*b*c &amp; <@UANA>"


@pytest.fixture
def post(workspace, slack):
    def post(*blocks, text="fallback", **options):
        slack.chat_postMessage(channel="CSUPPORT", text=text, blocks=list(blocks), **options)
        return workspace.messages()[-1]

    return post


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("*Approved* by <@UBEN|ben> in <#CSUPPORT|support>", "Approved by <@UBEN> in <#CSUPPORT>"),
        ("&lt;b&gt; &amp;lt; a*b*c snake_case_name 2 * 3 * 4", "<b> &lt; a*b*c snake_case_name 2 * 3 * 4"),
        ("_until <!date^1800000000^{date_short} at {time}|15 Jan>_", "until 15 Jan"),
        ("`*x*` <https://example.com/a_b_|a link>\n&gt; quoted\n```*y*```", "*x* a link\nquoted\n*y*"),
    ],
)
def test_mrkdwn_reads_as_a_person_sees_it(post, written, read):
    assert post(section(written)).text == read


def test_rich_text_is_literal_and_pings_nobody(post):
    message = post(rich(HOSTILE, kind="preformatted"))
    assert (message.text, message.pings, message.links) == (HOSTILE, set(), [])


@pytest.mark.parametrize(
    ("block", "pinged"),
    [
        (section("<@UANA> <!subteam^S1|@x> ```<!channel>```"), {"UANA", "S1", "channel"}),
        (section("@here @ben &lt;!channel&gt;"), set()),
        (section("@here *@ben* &lt;!channel&gt;", verbatim=False), {"here", "UBEN"}),
        ({"type": "markdown", "text": "<!everyone> @channel"}, {"everyone", "channel"}),
        ({"type": "header", "text": plain("<!channel>")}, set()),
        (rich({"type": "user", "user_id": "UDEE"}, {"type": "broadcast", "range": "here"}), {"UDEE", "here"}),
    ],
)
def test_pings_are_whoever_slack_might_notify(post, block, pinged):
    assert post(block).pings == pinged


def test_top_level_text_pings_even_behind_blocks(workspace, slack, post):
    assert post(section("x"), text="<!channel> @here").pings == {"channel"}
    assert post(text="@here", link_names=True).pings == {"here"}
    message = post(text="x", parse="none")
    slack.chat_update(channel="CSUPPORT", ts=message.ts, text="@here")
    assert workspace.latest(message).pings == {"here"}


def test_links_are_whatever_can_be_clicked(post):
    blocks = (
        section("<https://example.com/1?a&amp;b|x> https://example.com/inert"),
        section("https://example.com/2.", verbatim=False),
        actions(button("Open", url="https://example.com/3")),
    )
    assert post(*blocks).links == ["https://example.com/1?a&b", "https://example.com/2", "https://example.com/3"]
    assert post(text="https://example.com").links == ["https://example.com"]
    assert post(text="https://example.com", parse="none").links == []
