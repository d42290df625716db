from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.rules.requirement import Requirement
from bot.sandbox.limits import check_content
from bot.sandbox.message import pings, read_blocks, read_fallback
from bot.slack.views import cards
from bot.slack.views.card_state import Card
from storage.records import PastEdit, Preview
from storage.tables.calls import CallRow
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow
from storage.tables.votes import Vote

NOW = datetime(2030, 1, 1, tzinfo=UTC)
CROWD = [f"U{n:010}" for n in range(60)]
NAMES = {"@dee": "@UDEE", "@here": "!here"}
PIECES = ["a", " ", "\n", "😀", "\u202e", "`", "&", '"', "<!here>", "<@UDEE>", "<!subteam^S1>", " @here", " @dee"]

texts = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([1, 2, 70, 700])), max_size=3).map(
    lambda runs: "".join(piece * count for piece, count in runs)
)
objects = st.dictionaries(texts, texts | st.none() | st.integers() | st.lists(texts, max_size=2), max_size=3)
people = st.sampled_from(
    [["UBEN"], ["UBEN", "@ops", "anyone"], CROWD, [f"{'x' * 40}{n}@example.com" for n in range(60)]]
)
rules = st.fixed_dictionaries(
    {"action": st.just("ask"), "approvers": people},
    optional={
        "quorum": st.integers(1, 3),
        "all_of": st.lists(people, min_size=2, max_size=12),
        "grant": st.fixed_dictionaries({"for": st.just("1h"), "same": st.just([])}),
    },
)


@st.composite
def any_card(draw):
    def pick(*choices):
        return draw(st.sampled_from(choices))

    args, typed, requirement = draw(objects), draw(texts), Requirement.model_validate(draw(rules))
    origin, state = (
        pick("gate", "tool", "uncertain"),
        pick("open", "open", "answered", "declined", "expired", "cancelled"),
    )
    body = {"kind": "approval", "prompt": draw(texts)}
    if origin == "tool":
        body |= {"kind": pick("approval", "input", "authorization", "<!here>"), "data": draw(objects)}
        body |= {"url": pick("https://example.com/", "") + draw(texts)}
    run = RunRow(
        id="r",
        workspace="T1",
        owner="server",
        agent="support",
        setup="",
        task=draw(texts),
        requester="UANA",
        asked_in="CSUPPORT",
        outside=pick(None, "call", "request"),
        created_at=NOW,
    )
    edit = PastEdit("UBEN", {name: {"from": typed, "to": value} for name, value in args.items()})
    call = CallRow(
        id="c",
        workspace="T1",
        run_id="r",
        made_by="r",
        message=0,
        position=0,
        model_id="m",
        tool="refund",
        args=args,
        masked=pick(None, dict.fromkeys(args, "ghp_••••••a1B2")),
        state="waiting",
        approvers=[],
        preview=pick(None, Preview(draw(texts))),
        edits=pick(None, [edit]),
        outcome=None if state == "open" else pick(None, "succeeded", "failed", "refused", "unknown"),
        output=f"Not run: {typed}",
    )
    row = RequestRow(
        key="0123456789abcdef",
        workspace="T1",
        run_id="r",
        call_id="c",
        origin=origin,
        host_id="h",
        body=body,
        terms=requirement.stored(),
        digest=call.digest,
        state=state,
        created_at=NOW,
        expires_at=NOW,
        answer={"reason": typed, "data": {"output": typed}},
        decided_by="UBEN",
    )
    cast = {"request_key": "k", "workspace": "T1", "seats": [], "remark": typed, "for_grant": False, "at": NOW}
    votes = [Vote(person=person, **cast) for person in CROWD[: pick(0, 1, 3)]]
    return Card(run, call, row, requirement, votes, {}, frozen_by=pick(None, "UBEN"))


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(any_card(), st.sampled_from(["UANA", "CSUPPORT"]), st.booleans())
def test_any_card_is_one_that_slack_takes_and_pings_only_its_people(card, reader, copy):
    for post in [*cards.draw(card, destination=reader, copy=copy), *cards.pointer(card, None)]:
        sent = post.arguments()
        check_content(sent)
        pinged = pings([*read_blocks(post.blocks, NAMES), read_fallback(post.text, sent, NAMES)])
        assert pinged <= {"UANA", "UBEN", *CROWD}
        assert "UANA" in pinged or ", part " in post.text
