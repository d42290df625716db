import json

import pytest
from sqlalchemy import text

from storage.audit.read import audited_workspaces, read_chain, with_subjects

pytestmark = pytest.mark.both_databases

ONE = "workspace = 'T1' AND seq"
DAMAGE = {
    f"UPDATE audit SET event = replace(event, '30', '31') WHERE {ONE} = 3": "event 3 does not match its hash",
    f"UPDATE audit SET hash = 'x' WHERE {ONE} = 5": "event 5 does not match its hash",
    f"UPDATE audit SET event = '[1' WHERE {ONE} = 2": "event 2 cannot be read",
    f"DELETE FROM audit WHERE {ONE} = 1": "event 1 is missing",
    f"DELETE FROM audit WHERE {ONE} IN (2, 3)": "events 2 to 3 are missing",
    f"UPDATE audit SET seq = -1 WHERE {ONE} = 5": "event -1 was written as event 5 of T1",
    f"UPDATE audit SET seq = seq + 10 WHERE {ONE} IN (2, 3); UPDATE audit SET seq = 15 - seq WHERE seq > 10": (
        "event 2 was written as event 3 of T1"
    ),
    "DELETE FROM audit WHERE workspace = 'T1'; UPDATE audit SET workspace = 'T1'": (
        "event 1 was written as event 1 of T2"
    ),
}


def test_each_kind_of_damage_is_found_where_it_is_and_the_rest_is_still_read(database, monkeypatch):
    def execute(statements):
        with database.transaction() as tx:
            for statement in statements.split(";"):
                tx.execute(text(statement))
            return tx.execute(text("SELECT count(*) FROM audit WHERE workspace = 'T1'")).scalar()

    monkeypatch.setattr("storage.audit.read.PAGE", 2)
    with database.transaction() as tx:
        for number in range(10):
            tx.audit(f"T{number % 2 + 1}", "noted", amount=30, text="é\u2028\0")
    execute("CREATE TABLE kept AS SELECT * FROM audit")
    assert audited_workspaces(database) == ["T1", "T2"]

    for entry in read_chain(database, "T1"):
        assert (entry.problem, entry.event["text"]) == (None, "é\u2028\0")
        database.ping()  # On SQLite this would wait for ever if the reader still had a transaction open.

    only_sqlite = {
        f"UPDATE audit SET event = CAST(x'7bff7d' AS TEXT) WHERE {ONE} = 2": "event 2 cannot be read",
        f"UPDATE audit SET seq = 'x' WHERE {ONE} = 5": "event x was written as event 5 of T1",
    }
    for damage, problem in (DAMAGE if tx.on_postgres else DAMAGE | only_sqlite).items():
        count = execute(f"DELETE FROM audit; INSERT INTO audit SELECT * FROM kept; {damage}")
        entries = list(read_chain(database, "T1"))
        assert next(filter(None, (entry.problem for entry in entries)), None) == problem
        assert len([json.loads(entry.line) for entry, _ in with_subjects(iter(entries))]) == count


def test_an_event_keeps_its_subject_however_many_others_came_between(database, monkeypatch):
    monkeypatch.setattr("storage.audit.read.SUBJECTS_IN_MEMORY", 2)
    with database.transaction() as tx:
        for n in range(4):
            tx.audit("T1", "run.started", run=f"r{n}", by=f"U{n}")
            tx.audit("T1", "call.waiting", run=f"r{n}", call=f"c{n}", tool=f"tool{n}")
            tx.audit("T1", "request.open", run=f"r{n}", call=f"c{n}", request=f"q{n}")
        for n in range(4):
            tx.audit("T1", "request.refused", request=f"q{n}")
    late = [subject for _, subject in with_subjects(read_chain(database, "T1"))][-4:]
    assert [(subject.tool, subject.requester) for subject in late] == [(f"tool{n}", f"U{n}") for n in range(4)]
