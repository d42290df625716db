"""Ways to the states that matter, as steps of the state machine. Each is named for the states that it must reach."""

from bot.sandbox.people import TEAM

REST = ("rest",)
YES = ("answer", "yes")
AGAIN = ("answer", "again")
GRANTED = [("command", "scale"), REST, ("agree", "grant"), REST]


def vote(user, card=0):
    return ("click", "yes", user, TEAM, card)


def approved(tool):
    return [("command", tool), REST, YES]


def frozen(tool):
    """Taken for dead after its effect, with the card that asks about it on show."""
    return [*approved(tool), ("hold", "after effect", "freeze"), REST]


STORIES = {
    # Hypothesis always tries the first, so even a short search gets as far as an unknown outcome.
    "crash before effect, crash after effect, repeated pay": [
        *approved("pay"),
        ("hold", "before effect", "crash"),
        REST,
        AGAIN,
        ("hold", "after effect", "crash"),
        REST,
        YES,
    ],
    "request.refused not_allowed, request.refused own_request, request.refused settled, wrong workspace": [
        ("command", "pay,send,drop", 2),
        REST,
        ("click", "yes", "UCHO"),
        ("click", "yes", "UANA"),
        ("click", "yes", "UBEN", "TOUTSIDE"),
        REST,
        ("answer", "yes", 0, 0, 2),
    ],
    "request.open input, request.declined, dismissed declined=True, run.done": [
        *approved("ask_and_pay ask"),
        REST,
        YES,
        REST,
        ("answer", "decline"),
    ],
    "request.expired, request.refused late": [("command", "pay,pay"), REST, ("wait", 61), YES],
    "dismissed declined=False": [("command", "ask"), REST, ("steer", "cancel", "UANA")],
    "run.cancel_refused, request.cancelled, call.done unknown": [
        *approved("pay,pay,pay"),
        ("hold", "after effect"),
        ("steer", "cancel", "UBEN"),
        ("steer", "cancel", "UANA"),
        ("crash",),
    ],
    "crash model, run.error, run.done": [
        ("command", "send"),
        ("hold", "model", "crash"),
        ("hold", "model", "fail"),
        REST,
        ("steer", "retry", "UCHO"),
    ],
    "back from the dead model": [("command", "send,pay"), ("hold", "model", "freeze"), ("hold", "model"), ("go_on", 1)],
    "repeated put, request.open uncertain": [*approved("put"), *[("hold", "after effect", "crash")] * 6, REST],
    "request.refused still_running, call.stopped_late": [*frozen("pay"), ("thaw",), AGAIN, ("go_on",), YES],
    "call.superseded": [*frozen("pay"), AGAIN, ("hold", "before effect"), ("go_on", 1)],
    "call.stopped_late, run.done": [*frozen("pay"), AGAIN, ("thaw",), ("work", "call"), ("go_on",)],
    # A quorum of two, which a repeat needs afresh.
    "request.refused voted, repeated wire": [
        ("command", "wire"),
        REST,
        vote("UBEN"),
        vote("UBEN"),
        vote("UDEE"),
        ("hold", "before effect", "crash"),
        REST,
        ("answer", "again", 0, 0, 2),
        ("agree", "again"),
    ],
    # One call of a batch crashes while the others wait. A click on the card as it first was counts for those alone.
    "approve_ticked of 3, approve_all of 3, request.refused settled, request.open uncertain, repeated bulk": [
        ("command", "bulk,bulk,bulk"),
        REST,
        ("click_batch", "approve_all", "UANA"),
        ("click_batch", "approve_all", "UBEN", (), "TOUTSIDE"),
        ("click_batch", "approve_ticked", "UBEN", [1]),
        ("hold", "before effect", "crash"),
        REST,
        ("click_batch", "approve_all", "UDEE", (), TEAM, 1),
        AGAIN,
    ],
    # Only the call that both have ticked starts. The call under another rule has a card of its own.
    "started bulk:500, request.refused voted, decline_all of 2, request.refused late, request.expired": [
        ("command", "bulk:500,bulk,bulk:500,bulk:500"),
        REST,
        ("click_batch", "approve_ticked", "UBEN", [0, 1]),
        ("click_batch", "approve_ticked", "UBEN", [0]),
        ("click_batch", "approve_ticked", "UDEE", [1, 2]),
        REST,
        ("wait", 61),
        ("click_batch", "decline_all", "UDEE"),
    ],
    # Dee is in both teams and counts once. Ben and the guest share one.
    "request.refused not_needed, started wire:500, run.done": [
        ("command", "wire:500 wire:500"),
        REST,
        *map(vote, ["UDEE", "UDEE", "UCHO"]),
        REST,
        *map(vote, ["UBEN", "UGUEST", "UDEE"]),
    ],
    # Ben's vote lapses, and an amount that the rules allow still needs both.
    "request.refused edit_denied, request.refused own_request, request.refused settled, started wire:1": [
        ("command", "wire"),
        REST,
        vote("UBEN"),
        ("edit", 5000, "UDEE"),
        ("edit", 20, "UANA"),
        ("edit", 1, "UDEE"),
        vote("UDEE"),
        REST,
        vote("UDEE"),
        vote("UBEN"),
    ],
    # Ben and Cho meet the teams' rule and not the other, whichever of the two the edit leads to.
    "started wire:500, started wire:20": [
        ("command", "wire wire:500"),
        *[
            step
            for amount in (500, 20)
            for step in (REST, ("edit", amount, "UBEN"), REST, *map(vote, ["UBEN", "UCHO", "UDEE"]))
        ],
    ],
    # A crash gives no use back. Another amount gets a card, and an edit to the granted amount gets another.
    "grant.used 1, grant.used 2, call.edited, request.open uncertain": [
        *GRANTED,
        ("command", "scale:20"),
        REST,
        ("edit", 10, "UBEN"),
        REST,
        ("command", "scale,scale,scale"),
        ("work", "turn"),
        ("hold", "after effect", "crash"),
    ],
    # One grant is revoked, the next runs out of time, and only one person asks for a third.
    "grant.revoke_refused, grant.ended revoked, grant.used 1": [
        *GRANTED,
        ("revoke", "UGUEST"),
        ("command", "scale"),
        REST,
        ("revoke", "UANA"),
        *GRANTED,
        ("wait", 41),
        ("command", "scale scale"),
        REST,
        ("click", "grant", "UBEN"),
        vote("UDEE"),
    ],
    # A crash gives no share back, and Run again takes another. The next falls to a card, until the window has passed.
    "spent tip, repeated tip, started tip:30": [
        ("command", "tip"),
        ("work", "turn"),
        ("hold", "before effect", "crash"),
        REST,
        AGAIN,
        REST,
        ("command", "tip,tip"),
        REST,
        YES,
        ("wait", 61),
        ("command", "tip:30"),
    ],
    # Open cards hold the budget, and a Decline or Cancel frees it. An edit counts at its new amount.
    "denial of lend, request.refused edit_denied, started lend:20, spent lend": [
        ("command", "lend:30,lend"),
        REST,
        ("steer", "cancel", "UANA"),
        ("command", "lend,lend,lend"),
        REST,
        ("edit", 20, "UBEN"),
        ("answer", "decline", 2),
        ("edit", 20, "UBEN"),
        REST,
        YES,
        REST,
        YES,
    ],
    # Another replica's deny beats an approval and an allow, and gives the share back. It ends when that one reloads.
    "ban of pay, ban of tip, ban of send, started send:20": [
        *approved("pay"),
        ("command", "tip"),
        ("work", "turn"),
        ("reload", True, 1),
        ("command", "send"),
        REST,
        ("reload", False, 1),
        ("command", "send:20"),
    ],
    "workspace.freeze_refused, grant.ended freeze, call.done refused, workspace.unfrozen": [
        *GRANTED,
        *approved("pay"),
        ("order", "freeze", "UANA"),
        ("order", "freeze"),
        REST,
        ("order", "unfreeze"),
        ("command", "scale"),
    ],
}
