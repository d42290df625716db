"""Sending a copy of a card, by DM, to each named approver who cannot see it where it is."""

from dataclasses import dataclass

from bot.approvals import escalation
from bot.rules import voting
from bot.rules.people import ANYONE, Groups, leaves, open_ended, user_ids
from bot.rules.requirement import Requirement
from bot.slack.api import CANNOT_POST, SlackError
from bot.slack.blocks.text import escape
from bot.slack.channels import is_dm
from bot.slack.connection import Slack
from bot.slack.delivery import recovery
from bot.slack.directory import TRUST_EMAILS
from bot.slack.views.card_state import Card
from storage.db.transaction import Tx
from storage.tables import outbox, requests, runs
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import ApproverCopy, ThreadNote
from storage.tables.runs import RunRow

MOST_COPIES = 20
_MOST_LOOK_UP_FAILURES = 2
_MOST_EMAILS_NAMED = 5


@dataclass(frozen=True)
class _Recipients:
    users: list[str]
    essential: bool
    """Nobody who may answer can see the card without a copy."""
    left_out: int
    """How many more should have had one, if the thread is to be told."""


def send(slack: Slack, row: OutboxRow, card_channel: str | None) -> None:
    """Queue the copies of a card, or withdraw it if too few approvers could ever see it.

    `card_channel` is where the card was posted, or None if it could not be.
    """
    database, policy = slack.engine.database, slack.engine.policy
    with database.transaction(write=False) as tx:
        request = next(iter(requests.open_on_card(tx, row.subject)), None) or requests.get(tx, row.subject)
        card = Card.load(tx, runs.get(tx, request.run_id), request, policy.groups)
    if not card.is_open:
        with database.transaction() as tx:
            outbox.sent(tx, row)
        return

    requirement = card.requirement
    shared_channel = card_channel if card_channel and not is_dm(card_channel) else None
    groups = slack.directory.roster(
        row.workspace, voting.names(requirement, card.run), policy.groups, or_less=_is_last_try(row)
    )
    recipients = _choose_recipients(slack, row, card, groups, shared_channel)
    left_out = _why_emails_do_not_count(slack, card, groups)

    with database.transaction() as tx:
        run = runs.lock(tx, card.run.id) or card.run
        outbox.sent(tx, row)
        still_open = requests.open_on_card(tx, row.subject)
        seats_before = voting.seats(Requirement.of(request), run)
        if not still_open or voting.seats(Requirement.of(still_open[0]), run) != seats_before:
            return  # A change of people has made this row due again.
        _say_once(tx, run, row.subject, _groups_without_people(requirement, run, groups))
        if escalation.start_early(tx, groups, run, still_open, in_private=shared_channel is None):
            return  # That has, too.
        if not voting.can_be_met(requirement, run, groups):
            recovery.withdraw(
                tx, run, request.key, f"Nobody could approve this. {left_out}" if left_out else requirement.why_nobody
            )
        elif not voting.can_be_met(requirement, run, groups, in_private=shared_channel is None):
            advice = "Invite me to the rule's channel" if requirement.channel else "Ask again in a channel that I am in"
            problem = f"Too few who could approve this can see its card. {advice}."
            recovery.withdraw(tx, run, request.key, problem)
        else:
            _queue_copies(tx, run, row.subject, recipients)
            if left_out:
                outbox.show(tx, run, "note", body=ThreadNote(escape(left_out)))


def _groups_without_people(requirement: Requirement, run: RunRow, groups: Groups) -> list[str]:
    """Say, as mrkdwn, in which looked-up groups nobody can be asked just now, and why."""
    lines = []
    for name, group in requirement.lookups_asked_now:
        people = set(leaves(group.members or (), groups))
        if group.members is None or people - set(voting.barred(requirement, run)):
            continue
        if people:
            why = "It has only those who asked for this."
        elif group.members:
            why = f"No full member of this workspace has the confirmed email {group.members[0]}."
        else:
            why = group.problem or f"{group.tool} names nobody."
        lines.append(
            f"Nobody could be found to approve in `{escape(name)}`. {escape(why.rstrip('.'))}. I will keep looking."
        )
    short = requirement.lookups_asked_now and not voting.can_be_met_now(requirement, run, groups)
    if short and not lines and not voting.steps_needed_now(requirement, run, groups):
        lines.append("Too few people could be found to approve this. I will keep looking.")
    return lines


def _say_once(tx: Tx, run: RunRow, key: str, lines: list[str]) -> None:
    for note in map(ThreadNote, dict.fromkeys(lines)):
        if all(row.body != note for row in outbox.about(tx, run.id, "note", key)):
            outbox.show(tx, run, "note", key, note)


def _why_emails_do_not_count(slack: Slack, card: Card, groups: Groups) -> str | None:
    """Say which approvers are left out only because Slack has not confirmed their emails, if any are."""
    names = leaves(voting.names(card.requirement, card.run), card.groups)
    unmatched = [name for name in names if groups.get(name) == []]
    emails = slack.directory.unconfirmed_emails(card.run.workspace, unmatched, {})
    if not emails:
        return None
    listed = ", ".join(emails[:_MOST_EMAILS_NAMED]) + (" and more" if len(emails) > _MOST_EMAILS_NAMED else "")
    return f"Slack has not confirmed {listed}, and an unconfirmed email admits nobody. {TRUST_EMAILS}"


def _choose_recipients(
    slack: Slack, row: OutboxRow, card: Card, groups: Groups, shared_channel: str | None
) -> _Recipients:
    """Decide who gets a copy. `groups` also holds the people behind user groups and emails. Asks Slack."""
    run, requirement = card.run, card.requirement
    approvers = voting.named(requirement, run, groups)
    cannot_see = _who_cannot_see(slack, row, card, approvers, shared_channel)

    # Those whom Slack could not name may still find the card in a channel, or in their Home.
    unnamed = {name for name in leaves(voting.names(requirement, run), groups) if open_ended(name)}
    if shared_channel is None:
        unnamed.discard(ANYONE)
    essential = cannot_see == approvers and not unnamed and not requirement.every_lookup

    # Somebody who has just taken over would not look for a card that was posted before their time.
    newcomers = user_ids([name for _, group in requirement.lookups_asked_now for name in group.newcomers], groups)
    cannot_see = list(dict.fromkeys([*(user for user in newcomers if user in approvers), *cannot_see]))

    # Those it is escalated to come first, or a long list of approvers would keep the card from them.
    added = [name for part in requirement.parts for name in part.with_members(part.escalated_to)]
    escalated_to = user_ids(added, groups)
    chosen = sorted(cannot_see, key=lambda user: user not in escalated_to)[:MOST_COPIES]
    left_out = 0 if escalated_to else len(cannot_see) - len(chosen)

    named_by_id = voting.named(requirement, run, card.groups)
    users = [user for user in chosen if user in named_by_id or _is_colleague(slack, row, user)]
    return _Recipients(users, essential, left_out)


def _who_cannot_see(
    slack: Slack, row: OutboxRow, card: Card, approvers: list[str], shared_channel: str | None
) -> list[str]:
    """Those of `approvers` who cannot read the whole card where it is."""
    run = card.run
    if card.kind == "authorization":  # A sign-in link is shown only in the requester's DM.
        return [] if run.channel == run.requester else approvers
    in_runs_thread = not card.requirement.channel
    others = [user for user in approvers if user != run.requester] if in_runs_thread else approvers
    if not others or shared_channel is None:
        return others
    try:
        return slack.directory.outside(row.workspace, shared_channel, others)
    except SlackError as error:
        if error.code in CANNOT_POST or error.code == "missing_scope" or _is_last_try(row):
            return others  # One card too many is better than none.
        raise


def _is_colleague(slack: Slack, row: OutboxRow, user: str) -> bool:
    """Ask Slack whether this is no guest. A guest in a user group has no say, and so is not sent the arguments."""
    try:
        return slack.directory.is_colleague(row.workspace, user)
    except SlackError:
        if _is_last_try(row):
            return False
        raise


def _is_last_try(row: OutboxRow) -> bool:
    """Whether to go on without what Slack cannot say, instead of trying again later."""
    return row.failures >= _MOST_LOOK_UP_FAILURES


def _queue_copies(tx: Tx, run: RunRow, key: str, recipients: _Recipients) -> None:
    have_card = {row.destination for row in outbox.about(tx, run.id, "card", key)}
    body = ApproverCopy(recipients.essential)
    for user in recipients.users:
        if user not in have_card:
            outbox.add(tx, run.workspace, user, "card", run_id=run.id, subject=key, copy=True, body=body)
    if recipients.left_out:
        note = f"{MOST_COPIES} approvers got this card by DM. The other {recipients.left_out} did not."
        outbox.show(tx, run, "note", body=ThreadNote(note))
