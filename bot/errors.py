"""The errors that programs using Sayso can catch."""

from storage.errors import SaysoError

__all__ = ["AnswerError", "NotApproved", "Refuse", "SaysoError"]


class AnswerError(SaysoError, ValueError):
    """An Answer matched no open Request of the run. Nothing changed."""


class NotApproved(SaysoError):
    """A call put to `Client.gate` must not run. `state` is how it ended; `reason` may be a person's words."""

    def __init__(self, tool: str, state: str, reason: str) -> None:
        super().__init__(tool, state, reason)
        self.tool, self.state, self.reason = tool, state, reason

    def __str__(self) -> str:
        detail = "" if self.reason == self.state else f" Reason: {self.reason.removeprefix('Not run: ')}"
        return f"{self.tool} was not approved ({self.state}).{detail}"


class RefusedByPreview(SaysoError):
    """Raise it in a preview to end the call before anyone is asked. The model gets its message."""


Refuse = RefusedByPreview
"""Its public name. Inside Sayso, `Refuse` is the gate's decision, whatever the cause."""
