"""Acting and reading as a person in the workspace would."""

import time
from collections.abc import Callable
from typing import TypeVar

from bot.errors import SaysoError
from bot.sandbox.actions import Ack, Actions
from bot.sandbox.message import Message, walk
from bot.sandbox.mrkdwn import Json, unescape

T = TypeVar("T")


class Driver:
    """Wherever a `channel` is asked for, a person's id means their DM with the app."""

    def __init__(self, actions: Actions) -> None:
        self._actions = actions
        self._state = actions.state

    def command(self, text: str, *, user: str = "UANA", channel: str = "CSUPPORT", via: str | None = None) -> Ack:
        """Type a command, such as "/agent refund 1042". `via` picks the URL of one replica."""
        return self._actions.command(text, user, channel, via)

    def click(
        self, message: Message, label: str, *, user: str, reply: str | None = None, via: str | None = None
    ) -> Ack:
        """Click a button as it is in this snapshot, with `reply` in the text box.

        An old snapshot gives a stale click. The click is sent even if `user` could not see the message.
        """
        boxes = [block["block_id"] for block in message.blocks if block["type"] == "input"]
        if reply is not None and not boxes:
            raise SaysoError(f"There is no box for a reply in {message}.")
        for block in message.blocks:
            for node in walk(block):
                if node["type"] == "button" and unescape(node["text"]["text"]) == label:
                    typed = {} if reply is None else {boxes[0]: reply}
                    return self._actions.click(message, block["block_id"], node, user, typed, via)
        raise SaysoError(f"There is no button {label!r} in {message}.")

    def send_event(self, event: Json, *, via: str | None = None) -> Ack:
        """Send any inner event, such as {"type": "app_uninstalled"}. It changes nothing in the workspace."""
        return self._actions.event(event, via)

    def messages(
        self, channel: str | None = None, *, thread: Message | str | None = None, user: str | None = None
    ) -> list[Message]:
        """All messages, oldest first, or only those in a channel, those that a person can see, or a thread's replies.

        `thread` is any message of the thread, or the ts of its first.
        """
        if isinstance(thread, Message):
            thread = thread.thread_ts or thread.ts
        with self._state.lock:
            posts = self._state.visible(self._state.user(user).id) if user else self._state.posts.values()
            place = self._state.channel(channel).id if channel else None
            return [
                post.message
                for post in posts
                if place in (None, post.message.channel) and thread in (None, post.message.thread_ts)
            ]

    def latest(self, message: Message) -> Message:
        """The same message as it is now."""
        if post := self._state.posts.get(message.ts):
            return post.message
        raise SaysoError(f"{message} has been deleted.")

    def wait_for(
        self,
        text: str | None = None,
        *,
        button: str | None = None,
        channel: str | None = None,
        thread: Message | str | None = None,
        user: str | None = None,
        timeout: float = 10,
    ) -> Message:
        """The oldest message that now holds this text and this button, as soon as there is one."""

        def first() -> Message | None:
            for message in self.messages(channel, thread=thread, user=user):
                if (text is None or text in message.text) and (button is None or button in message.buttons):
                    return message
            return None

        asked = {"text": text, "button": button, "channel": channel, "thread": thread, "user": user}
        wanted = ", ".join(f"{name}={value!r}" for name, value in asked.items() if value is not None)
        return self._wait(first, timeout, timeout, f"No message came with {wanted or 'anything in it'}")

    def wait_until(self, predicate: Callable[[], T | None], *, timeout: float = 10) -> T:
        """The first true value of `predicate()`.

        It is asked at each change in the workspace, and also every 20 ms, since it may look at something else.
        """
        return self._wait(predicate, timeout, 0.02, "The condition did not come true")

    def _wait(self, predicate: Callable[[], T | None], timeout: float, interval: float, failure: str) -> T:
        __tracebackhide__ = True
        deadline = time.monotonic() + timeout
        while True:
            seen = self._state.version
            if value := predicate():
                return value
            if (left := deadline - time.monotonic()) <= 0:
                raise AssertionError(f"{failure} within {timeout:g} s.\n{self._describe()}")
            with self._state.lock:
                if self._state.version == seen:
                    self._state.lock.wait(min(left, interval))

    def _describe(self) -> str:
        with self._state.lock:
            messages = [f"  {message}" for message in self.messages()] or ["  (none)"]
            failed = [
                f"  {call.method} {call.args.get('channel', '')}: {call.error}"
                for call in self._state.calls
                if call.error
            ]
        return "\n".join(["Messages:", *messages, *(["Failed calls:", *failed] if failed else [])])
