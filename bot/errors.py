"""The errors that programs using Sayso can catch."""

from storage.errors import SaysoError

__all__ = ["AnswerError", "SaysoError"]


class AnswerError(SaysoError, ValueError):
    """An Answer matched no open Request of the run. Nothing changed."""
