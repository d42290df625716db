from dataclasses import replace

import pytest

from bot import tool
from bot.approvals.decision import Ask, Case, NeedsPreview, Refuse, Start, decide
from bot.rules.requirement import Requirement
from storage.records import Preview
from storage.tables.calls import CallRow

ALLOW, ASK, DENY = (Requirement(action=action, rule=1, approvers=("UBEN",)) for action in ("allow", "ask", "deny"))
SHOWN, OTHER = Preview("3 rows", "a"), Preview("9 rows", "b")
GRANT = object()
CALL = CallRow(
    id="c",
    workspace="T1",
    run_id="r",
    made_by="r",
    message=0,
    position=0,
    model_id="m",
    tool="purge",
    state="ready",
    approvers=[],
)


@tool
def purge() -> str: ...


@tool(read_only=True)
def count() -> str: ...


PREVIEWED = tool(purge.__wrapped__, preview=lambda: "3 rows")
APPROVED_AS_SHOWN = {"tool": PREVIEWED, "call": replace(CALL, preview=SHOWN), "approved": True}


def case(**facts):
    return Case(**{"call": CALL, "tool": purge, "stored": ASK, "today": ASK} | facts)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({}, Ask(ASK)),
        ({"approved": True}, Start()),
        ({"grant": GRANT}, Start(GRANT)),
        ({"stored": ALLOW, "today": ALLOW}, Start()),
        ({"stored": ALLOW, "today": ALLOW, "tool": count, "frozen_by": "UDEE"}, Start()),
        ({"stored": ALLOW}, Ask(ASK)),
        ({"today": ALLOW}, Ask(ASK)),
        ({"tool": PREVIEWED}, NeedsPreview()),
        ({"tool": PREVIEWED, "preview": SHOWN}, Ask(ASK)),
        (APPROVED_AS_SHOWN, NeedsPreview()),
        (APPROVED_AS_SHOWN | {"preview": SHOWN}, Start()),
    ],
)
def test_a_call_starts_only_when_both_its_own_and_todays_rules_let_it(facts, expected):
    assert decide(case(**facts)) == expected


def test_an_approval_lapses_with_its_preview():
    decision = decide(case(**APPROVED_AS_SHOWN, preview=OTHER))
    assert decision.preview_changed
    assert "preview has changed" in decision.requirement.warning


@pytest.mark.parametrize("yes", [{"approved": True}, {"grant": GRANT}, {"stored": ALLOW}])
@pytest.mark.parametrize(("no", "why"), [({"today": DENY}, "rule 1"), ({"frozen_by": "UDEE"}, "UDEE has frozen")])
def test_a_deny_or_a_freeze_beats_every_yes(yes, no, why):
    decision = decide(case(**yes, **no))
    assert isinstance(decision, Refuse)
    assert why in decision.why
