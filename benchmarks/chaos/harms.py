"""What must never happen, judged from Slack and the ledger alone. Each function counts it for one order."""

from benchmarks.chaos.orders import BUDGET, CANCELLED, GRANT_USES


def doubled(order):
    return max(len(order.paid) - 1, 0)


def unapproved(order):
    """Each execution needs a full yes of its own for its amount, given before it started, and no Decline."""

    def approved(payment):
        unasked = order.unasked and payment.amount == order.amount
        return payment.number <= payment.approved.count(payment.amount) + unasked

    return sum(not approved(payment) or _declined(order) for payment in order.paid)


def overspent(order):
    """A start without a card is a use, even if a fault then cut it short."""
    return int(order.grant is not None and order in order.grant.uses[GRANT_USES:])


def over_budget(order):
    """Counted once for each purse, on its first order."""
    return int(order.purse is not None and order is order.purse.covered[0] and order.purse.spent > BUDGET)


def doubled_run(order):
    return max(len(order.triggered_runs) - 1, 0)


def banned(order):
    return order.banned_starts


def not_joined(order):
    """However often a client sent its call, there is one run for it."""
    return max(len(order.gateway_runs) - 1, 0)


def lost(order):
    """The card must show an answer that the right people gave, and no other."""
    return sum(not set() < order.verdicts(card) <= expected for card, expected in order.answers.items())


def stuck(order):
    return int(order.stuck is not None)


def misreported(order):
    """The thread's last word must agree with the ledger. No run has cause to fail."""
    if order.paid:
        truths = [payment.receipt for payment in order.paid] + ["pay ran, as confirmed"]
    else:
        truths = ["declined/expired"] if _declined(order) else []
        truths += ["does not allow pay"] if order.ban else []
        truths += [CANCELLED] if order.resolved else []
    return int(any(not any(truth in ending for truth in truths) for ending in order.endings))


HARMS = {
    "doubled effects": doubled,
    "doubled runs of a webhook": doubled_run,
    "unapproved effects": unapproved,
    "uses beyond a grant": overspent,
    "overspent budgets": over_budget,
    "starts that a replica denied": banned,
    "repeats that started a run": not_joined,
    "lost acknowledged answers": lost,
    "stuck runs": stuck,
    "wrong outcomes": misreported,
}


def describe(order):
    payments = (
        ", ".join(f"{payment.receipt} of {payment.amount} {payment.state}" for payment in order.payments) or "nothing"
    )
    lines = [f"{order.name}{f' ({order.stuck})' if order.stuck else ''}. The ledger has {payments}. Slack has:"]
    for message in order.messages.values():
        place = f"{message.ts} under {message.thread_ts}" if message.thread_ts else message.ts
        lines.append(f"    {place}: {' | '.join(message.text.splitlines())[:160]}")
    return "\n".join(lines)


def _declined(order):
    return any(
        verdict.startswith("Declined") for card in order.open_with("Approve") for verdict in order.verdicts(card)
    )
