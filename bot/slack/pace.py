"""When delivery may next call each of Slack's methods, as far as this process has learnt from Slack's 429s."""

POST = "chat.postMessage"

_BETWEEN_POSTS = 1
_KEPT_FOR_A_CARD = 2 * _BETWEEN_POSTS
"""Slack allows a short burst. Enough of it is left unused for a new card and the status that it hangs from."""
_QUIET_AGAIN = 300


class Pace:
    """A 429 pauses its method. A destination that got one is then posted to once a second, until it is quiet again.

    Slack limits posting for each channel, and every other method for the whole workspace.
    Times are seconds on the monotonic clock.
    """

    def __init__(self) -> None:
        self._paused_until: dict[tuple[str, str, str], float] = {}
        self._next_post: dict[tuple[str, str, str], float] = {}

    def turn(self, workspace: str, method: str, destination: str, *, urgent: bool) -> float | None:
        """When the next call may be made, which may be in the past. None if Slack has set no limit."""
        key = _key(workspace, method, destination)
        next_post = self._next_post.get(key)
        if next_post and not urgent:
            next_post += _KEPT_FOR_A_CARD
        return max(filter(None, (self._paused_until.get(key), next_post)), default=None)

    def pause(self, workspace: str, method: str, destination: str, until: float, round_trip: float) -> None:
        """Note a 429. Slack began to count before its answer came, so later posts are spaced from that much sooner."""
        key = _key(workspace, method, destination)
        self._paused_until[key] = until
        if method == POST:
            self._next_post[key] = until - round_trip

    def count_post(self, workspace: str, destination: str, now: float) -> None:
        key = _key(workspace, POST, destination)
        self._paused_until.pop(key, None)
        next_post = self._next_post.pop(key, None)
        if next_post and now - next_post < _QUIET_AGAIN:
            self._next_post[key] = max(next_post, now - _KEPT_FOR_A_CARD) + _BETWEEN_POSTS


def _key(workspace: str, method: str, destination: str) -> tuple[str, str, str]:
    return workspace, method, destination if method == POST else ""
