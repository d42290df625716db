import httpx

from bot.sandbox.web_api import api
from bot.sandbox.web_api.rate_limits import RateLimits
from bot.sandbox.workspace import Workspace


def stopped(limits):
    limits.clock = lambda: 0
    return limits


def test_a_method_has_its_tier_for_a_minute_in_each_workspace():
    limits = stopped(RateLimits())
    assert [limits.admit("T1", "chat.update", {"channel": f"C{n}"}) for n in range(51)] == [0] * 50 + [60]
    assert limits.admit("T2", "chat.update", {}) == limits.admit("T1", "users.info", {}) == 0
    limits.clock = lambda: 45.5
    assert limits.admit("T1", "chat.update", {}) == 15
    limits.clock = lambda: 60
    assert limits.admit("T1", "chat.update", {}) == 0


def test_a_channel_takes_a_burst_and_then_one_message_a_second_and_every_call_is_slow(monkeypatch):
    delays = []

    async def travel(seconds):
        delays.append(seconds)

    monkeypatch.setattr(api, "_travel", travel)
    limits = stopped(RateLimits())
    with Workspace(latency=True, rate_limits=limits) as slack:
        token = {"Authorization": f"Bearer {slack.environment()['SLACK_BOT_TOKEN']}"}
        with httpx.Client(base_url=slack.api_url, headers=token, trust_env=False) as client:

            def post(channel):
                reply = client.post("chat.postMessage", json={"channel": channel, "text": "Hello"})
                return reply.status_code, reply.headers.get("Retry-After")

            taken, refused = (200, None), (429, "1")
            assert list(map(post, ["UANA", "DANA", "UANA", "DANA", "UBEN"])) == [taken, taken, taken, refused, taken]
            limits.clock = lambda: 1
            assert [post("UANA"), post("UANA")] == [taken, refused]
        assert len(slack.messages("UANA")) == 4
    assert len(delays) == 14
    assert all(0.15 <= there + back <= 0.4 for there, back in zip(delays[::2], delays[1::2], strict=True))
