"""Making a grant from an approval, and spending it on a later call."""

from typing import Any

from bot.rules.requirement import GrantRule, Requirement
from bot.rules.rules import Policy
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.tables import calls, freezes, grants, outbox
from storage.tables.calls import CallRow
from storage.tables.grants import Grant
from storage.tables.outbox_bodies import GrantMade, GrantUsed, NoGrantNotice
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow


def make(tx: Tx, policy: Policy, run: RunRow, row: RequestRow, call: CallRow, approvers: list[str]) -> None:
    """The call itself is approved either way. A rule that has changed since its card was drawn grants nothing."""
    requirement = Requirement.of(row)
    if (
        not requirement.grant
        or requirement.fingerprint not in _fingerprints(policy)
        or freezes.frozen_by(tx, run.workspace)
    ):
        outbox.beside_card(tx, run, row.key, "aside", row.key, NoGrantNotice())
        return
    grant = Grant(
        id=new_key(),
        approvers=approvers,
        most_uses=requirement.grant.uses,
        expires_at=tx.now + requirement.grant.lasts,
        **_scope(run, call, requirement, requirement.grant),
    )
    same = {name: call.shown.get(name) for name in requirement.grant.same}
    grants.add(tx, grant, run=run.id, request=row.key, rule=requirement.rule, same=same)
    outbox.beside_card(
        tx, run, row.key, "grant", grant.id, GrantMade(call.id, tuple(requirement.grant.same)), people=approvers
    )


def spend(tx: Tx, run: RunRow, call: CallRow, requirement: Requirement) -> Grant | None:
    """In the transaction that starts the tool, so a grant that has ended by then covers nothing."""
    grant = (
        grants.use(tx, **_scope(run, call, requirement, requirement.grant))
        if requirement.grant and run.requester
        else None
    )
    if grant:
        tx.audit(run.workspace, "grant.used", grant=grant.id, run=run.id, call=call.id, use=grant.uses)
        outbox.show(tx, run, "grant", grant.id, GrantUsed(call.id, grant.uses))
    return grant


def end_outdated(tx: Tx, policy: Policy) -> None:
    """At each start. Otherwise a grant would come back to life if its rule were changed back."""
    grants.end(tx, "rule_changed", None, except_rules=_fingerprints(policy))


def _fingerprints(policy: Policy) -> list[str]:
    return [requirement.fingerprint for requirement in policy.every_rule if requirement.fingerprint]


def _scope(run: RunRow, call: CallRow, requirement: Requirement, rule: GrantRule) -> dict[str, Any]:
    # A key's "refund" is not ours, nor another key's, so neither may spend the other's grant.
    tool = f"{run.key}/{call.tool}" if run.outside else call.tool
    return {
        "workspace": run.workspace,
        "requester": run.requester or "",
        "tool": call.tool,
        "rule": requirement.fingerprint or "",
        "same": calls.digest(tool, {name: value for name, value in (call.args or {}).items() if name in rule.same}),
    }
