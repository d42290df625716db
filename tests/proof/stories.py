"""Ways to the states that matter, as steps of the state machine. Each is named for the states that it must reach."""

REST = ("rest",)
YES = ("answer", "yes")
AGAIN = ("answer", "again")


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
    "request.open input, request.declined, run.done": [
        *approved("ask_and_pay ask"),
        REST,
        YES,
        REST,
        ("answer", "decline"),
    ],
    "request.expired, request.refused late": [("command", "pay,pay"), REST, ("wait", 61), YES],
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
}
