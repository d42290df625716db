"""Acting and reading as a person in the workspace would."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from bot.errors import SaysoError
from bot.sandbox import alerts, events, inputs
from bot.sandbox.actions import Ack, Actions
from bot.sandbox.message import ShownMessage, walk
from bot.sandbox.mrkdwn import Json, unescape
from bot.tools.file import File

T = TypeVar("T")


class Driver:
    """Acts and reads as a person. Wherever a `channel` is asked for, a person's id means their DM with the app."""

    def __init__(self, actions: Actions) -> None:
        self._actions = actions
        self._state = actions.state

    def command(self, text: str, *, user: str = "UANA", channel: str = "CSUPPORT", via: str | None = None) -> Ack:
        """Type a command, such as "/agent refund 1042". `via` picks the URL of one replica."""
        return self._actions.command(text, user, channel, via)

    def say(
        self,
        text: str,
        *,
        user: str = "UANA",
        channel: str = "CSUPPORT",
        thread: ShownMessage | str | None = None,
        files: Sequence[File | str] = (),
        forward: ShownMessage | None = None,
        via: str | None = None,
    ) -> ShownMessage:
        """Post a message, such as "@Sayso refund 1042". A `thread` brings its own channel.

        It carries `files`, and the message in `forward`. A name in place of a File is one whose content is gone.

        If the app would hear of it (a DM, or a mention in a channel that it is in), this waits for its acknowledgement.
        """
        if isinstance(thread, ShownMessage):
            channel, thread = thread.channel, thread.thread_ts or thread.ts
        elif first := self._state.posts.get(thread or ""):
            channel = first.message.channel
        carried = events.carried(self._state, [each for each in files if isinstance(each, str)], forward)
        attached = [each for each in files if not isinstance(each, str)]
        return self._actions.say(text, user, channel, thread, via, carried, attached)[0]

    def alert(
        self,
        text: str = "",
        *,
        attachments: Sequence[Json] = (),
        blocks: Sequence[Json] = (),
        user: str = "UROBOT",
        channel: str = "CSUPPORT",
    ) -> ShownMessage:
        """Post a message as a monitoring app does, with Slack's `attachments` and `blocks`. The app hears nothing."""
        return alerts.post_alert(self._state, text, blocks, attachments, user, channel)

    def edit(self, message: ShownMessage, text: str, *, via: str | None = None) -> ShownMessage:
        """Change a message, as its author. A mention is sent again, marked `edited`; a DM sends message_changed."""
        return self._actions.edit(self.latest(message), text, via)

    def redeliver(self, message: ShownMessage, *, via: str | None = None) -> Ack:
        """Send the event of this `say` or `edit` again, as Slack does when an acknowledgement is late."""
        return self._actions.redeliver(message, via)

    def click(
        self,
        message: ShownMessage,
        label: str,
        *,
        user: str,
        reply: str | None = None,
        values: Mapping[str, inputs.Entry] | None = None,
        tick: Sequence[str | int] = (),
        nth: int = 0,
        via: str | None = None,
    ) -> Ack:
        """Click a button as it is in this snapshot of a message, Home tab or modal.

        `values` has, by each input's label, a text, a date, or options' labels; `reply` fills the last text box
        before the button. `nth` picks among equal buttons, and then only the inputs since the row before count.
        `tick` has the boxes to tick first, by label or by number, such as the calls of a batch.
        An old snapshot gives a stale click. The click is sent even if `user` could not see the message.
        """
        blocks = message.blocks
        found = [
            (index, node)
            for index, block in enumerate(blocks)
            for node in walk(block)
            if node["type"] == "button" and unescape(node["text"]["text"]) == label
        ]
        if not -len(found) <= nth < len(found):
            raise SaysoError(f"There is no button {label!r}{f' with nth={nth}' if found else ''} in {message}.")
        at, button = found[nth]
        start = max((index + 1 for index in range(at) if blocks[index]["type"] == "actions"), default=0)
        near, only = blocks[start:at], len(found) == 1
        typed = inputs.by_label(near + blocks if only else near, values or {})
        if reply is not None:
            before = inputs.inputs(blocks[:at] if only else near)
            boxes = [block for block in before if block["element"]["type"] == "plain_text_input"]
            if not boxes:
                raise SaysoError(f"There is no box for a reply in {message}.")
            typed[boxes[-1]["block_id"]] = reply
        for box, option in [inputs.find_tick(blocks, wanted) for wanted in tick]:
            typed[box["block_id"]] = [*typed.get(box["block_id"], []), option["value"]]
            self._actions.click(message, box["block_id"], box["element"], user, typed, via)  # Slack reports each tick.
        return self._actions.click(message, blocks[at]["block_id"], button, user, typed, via)

    def open_home(self, user: str, *, via: str | None = None) -> Ack:
        """Open the app's Home tab. The app may publish it after it has acknowledged."""
        return self._actions.open_home(user, via)

    def home(self, user: str) -> ShownMessage | None:
        """The Home tab that the app last published for this person."""
        post = self._state.homes.get(self._state.user(user).id)
        return post.message if post else None

    def modal(self, user: str) -> ShownMessage | None:
        """The modal that this person has open."""
        post = self._state.modals.get(self._state.user(user).id)
        return post.message if post else None

    def submit(
        self,
        modal: ShownMessage,
        *,
        user: str,
        values: Mapping[str, inputs.Entry] | None = None,
        via: str | None = None,
    ) -> Ack:
        """Submit a modal, with `values` as in `click`. It stays open if the result has `errors`, which are by label.

        As in Slack, an empty required input or a text of the wrong length stops it before it reaches the app.
        """
        ack = self._actions.submit(modal, user, inputs.by_label(modal.blocks, values or {}), via)
        labels = {block["block_id"]: inputs.words(block["label"]) for block in inputs.inputs(modal.blocks)}
        return replace(ack, errors={labels[id]: text for id, text in ack.errors.items()})

    def send_event(self, event: Json, *, via: str | None = None) -> Ack:
        """Send any inner event, such as {"type": "app_uninstalled"}. It changes nothing in the workspace."""
        return self._actions.event(event, via)

    def messages(
        self, channel: str | None = None, *, thread: ShownMessage | str | None = None, user: str | None = None
    ) -> list[ShownMessage]:
        """All messages, oldest first, or only those in a channel, those that a person can see, or a thread's replies.

        `thread` is any message of the thread, or the ts of its first.
        """
        if isinstance(thread, ShownMessage):
            thread = thread.thread_ts or thread.ts
        with self._state.lock:
            posts = self._state.visible(self._state.user(user).id) if user else self._state.posts.values()
            place = self._state.channel(channel).id if channel else None
            return [
                post.message
                for post in posts
                if place in (None, post.message.channel) and thread in (None, post.message.thread_ts)
            ]

    def thinking(self, thread: ShownMessage) -> str | None:
        """What the app says that it is doing under this message's thread, such as "is thinking..."."""
        return self._state.thread_status(thread.channel, thread.thread_ts or thread.ts)

    def latest(self, message: ShownMessage) -> ShownMessage:
        """The same message or view as it is now."""
        if message.view:
            by_user = self._state.homes if message.view["type"] == "home" else self._state.modals
            post = by_user.get(message.only_for or "")
        else:
            post = self._state.posts.get(message.ts)
        if post and post.message.ts == message.ts:
            return post.message
        raise SaysoError(f"{message} has been deleted.")

    def wait_for(
        self,
        text: str | None = None,
        *,
        button: str | None = None,
        file: str | None = None,
        channel: str | None = None,
        thread: ShownMessage | str | None = None,
        user: str | None = None,
        timeout: float = 10,
    ) -> ShownMessage:
        """The oldest message that now holds this text, button and named file, as soon as there is one."""

        def first() -> ShownMessage | None:
            for message in self.messages(channel, thread=thread, user=user):
                has_file = file is None or any(each.name == file for each in message.files)
                if has_file and (text is None or text in message.text) and button in (None, *message.buttons):
                    return message
            return None

        asked = {"text": text, "button": button, "file": file, "channel": channel, "thread": thread, "user": user}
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
            posts = [*self._state.posts.values(), *self._state.homes.values(), *self._state.modals.values()]
            messages = [f"  {post.message}" for post in posts] or ["  (none)"]
            failed = [
                f"  {call.method} {call.args.get('channel', '')}: {call.error}"
                for call in self._state.calls
                if call.error
            ]
        return "\n".join(["Messages:", *messages, *(["Failed calls:", *failed] if failed else [])])
