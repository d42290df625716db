from datetime import UTC, datetime

from sqlalchemy import select

from storage import schema
from storage.tables import outbox
from storage.tables import outbox_bodies as bodies

DIVIDER = {"type": "divider"}
# Apart from "held_back", the stored values are those that version 0.1.0 wrote.
CASES = [
    ("status", None, None),
    ("status", "held_back", bodies.HeldBack()),
    ("card", None, None),
    ("card", "routed", bodies.RoutedCard()),
    ("card", True, bodies.ApproverCopy(essential=True)),
    ("card", False, bodies.ApproverCopy(essential=False)),
    ("failure", "", bodies.RunFailure("")),
    ("said", "routed", bodies.InterimReply("routed")),
    ("note", "Noted.", bodies.ThreadNote("Noted.")),
    ("call", None, None),
    ("call", {"output": "ok", "is_error": False}, bodies.LateReport("ok", is_error=False)),
    ("call", {"output": "no", "is_error": True, "superseded": True}, bodies.LateReport("no", True, superseded=True)),
    ("aside", {"what": "vote", "by": "U1", "have": 1, "need": 2}, bodies.VoteNotice("U1", have=1, need=2)),
    ("aside", {"what": "remind", "under": "k"}, bodies.ReminderNotice(under="k")),
    ("aside", {"what": "escalate"}, bodies.EscalationNotice()),
    ("aside", {"what": "no_grant"}, bodies.NoGrantNotice()),
    ("grant", {"call": "c", "same": []}, bodies.GrantMade("c", same=())),
    ("grant", {"call": "c", "same": ["id"], "under": "k"}, bodies.GrantMade("c", same=("id",), under="k")),
    ("grant", {"call": "c", "use": 2}, bodies.GrantUsed("c", use=2)),
    (
        "home",
        {"starts": [0, 5], "seen": "2031-02-03T04:05:06+00:00"},
        bodies.HomeVisit([0, 5], seen=datetime(2031, 2, 3, 4, 5, 6, tzinfo=UTC)),
    ),
    (
        "whisper",
        {"text": "No.", "blocks": [DIVIDER], "channel": "C1", "thread": None},
        bodies.EphemeralMessage("No.", [DIVIDER], channel="C1", thread=None),
    ),
]


def test_every_body_is_stored_in_its_released_format_and_reads_back_as_its_record(database):
    with database.transaction() as tx:
        for kind, _, record in CASES:
            outbox.add(tx, "T1", "C1", kind, body=record)
        stored = tx.execute(select(schema.outbox.c.body).order_by(schema.outbox.c.id)).scalars().all()
        read = [row.body for row in outbox.unsent(tx, "T1", "C1")]
    assert stored == [value for _, value, _ in CASES]
    assert read == [record for _, _, record in CASES]
