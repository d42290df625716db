"""The JSON that is stored with runs, calls and Requests, as records. Their field names are the stored keys."""

from dataclasses import dataclass, fields
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Record:
    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        return cls(**stored)

    def stored(self) -> dict[str, Any]:
        """As JSON. A field that has its default is left out."""
        values = {field: getattr(self, field.name) for field in fields(self)}
        return {
            field.name: value.stored() if isinstance(value, Record) else value
            for field, value in values.items()
            if value != field.default
        }


@dataclass(frozen=True)
class Setup(Record):
    """What a run's model is given. Providers bind their reasoning to it, so it is fixed for the whole run."""

    prompt: str
    model: dict[str, str]
    """Which model it is and where, without its key."""
    tools: list[dict[str, Any]]
    """Each with its `name`, `description` and `parameters`."""
    max_turns: int
    max_tool_calls: int | None
    token_budget: int | None
    timezone: str | None = None
    """The zone in which the model is told the date. Without one it is told none."""
    left_out: int = 0
    """How many of the conversation's oldest runs do not fit the model's window. Only this may grow during a run."""

    @property
    def tool_names(self) -> list[str]:
        return [tool["name"] for tool in self.tools]


@dataclass(frozen=True)
class Membership(Record):
    """What the directory said of a run's requester at its start."""

    full_member: bool
    names: list[str]
    asked_about: list[str] | None = None


@dataclass(frozen=True)
class Attachment(Record):
    """A file that came with a message, and has not been fetched yet."""

    id: str
    """Slack's."""
    name: str
    author: str | None
    """Whom to tell if it is left out, in the message's channel and thread. None for a program."""
    channel: str
    thread: str | None
    failures: int = 0


@dataclass(frozen=True)
class EarlierThread(Record):
    """The part of a Slack thread that came before the mention which started a run."""

    channel: str
    ts: str
    before: str
    """The mention's ts."""
    after: str | None = None
    """Up to this ts, an earlier run of the conversation has read it."""
    quoted: str | None = None
    """What the model gets. None until the thread has been read, or has been found unreadable."""
    messages: int = 0
    is_whole: bool = False
    """Whether Slack sent all of it."""

    @property
    def is_awaited(self) -> bool:
        return self.quoted is None


@dataclass(frozen=True)
class Preview(Record):
    """What a call would do, for its card."""

    text: str
    digest: str = ""
    """Of the whole preview, with nothing masked or cut. It tells whether the preview still holds."""
    result: str | None = None
    """What it gave, masked but not cut. It is stored only for a `recheck` condition. None if it failed."""
    before: str | None = None
    """The text that people had approved, if they are asked again because it changed."""
    refusal: str | None = None
    """Why the call must not run. Such a preview ends its call, so it is on no card."""


@dataclass(frozen=True)
class CommandLine(Record):
    """The process that a call starts, as people may see it: with secrets masked, and variables by their names."""

    line: str
    directory: str
    stdin: str | None = None
    stdin_argument: str | None = None
    """The argument that is the whole of its standard input, which then need not be shown twice."""

    @property
    def by_label(self) -> dict[str, str]:
        labelled = {
            "Command line": self.line,
            "In the directory": self.directory,
            "Standard input": self.stdin,
            "Standard input is the argument": self.stdin_argument,
        }
        return {label: text for label, text in labelled.items() if text}


@dataclass(frozen=True)
class PreviewAttempt(Record):
    """An attempt at a call's preview that has begun, and is not known to have ended."""

    worker: str
    digest: str
    """The call's. An edited call starts its count afresh."""
    lost: int
    """How many attempts before this one never ended."""


@dataclass(frozen=True)
class PastEdit(Record):
    """One edit of a call's arguments."""

    by: str
    changes: dict[str, dict[str, Any]]
    """For each argument that changed, its value `from` before and `to` after, as people were shown them."""
    digest: str = ""
    """The call's, from before the edit."""


@dataclass(frozen=True)
class Attempt(Record):
    """One execution of a call's tool. The times are in ISO 8601."""

    started_at: str
    ended_at: str | None = None
    """When its result was stored, or when it was given up for lost."""
    outcome: str | None = None
    """A call's outcome, or "asked" if the tool put a question."""


@dataclass(frozen=True)
class Usage(Record):
    """What one call to a model took, with its retries. The times are in ISO 8601."""

    started_at: str
    ended_at: str
    outcome: str
    """The reply's ending, or "failed"."""
    input_tokens: int | None = None
    output_tokens: int | None = None


@dataclass(frozen=True)
class LateResult(Record):
    """The result of an attempt that finished after it was given up for lost."""

    output: str
    is_error: bool


@dataclass(frozen=True)
class ResumeState(Record):
    """What a tool that asked a question needs back with the Answer. It is never shown."""

    tool: dict[str, Any]
    lost: bool = False
    """Whether an attempt to resume was lost since."""


@dataclass(frozen=True)
class Shown(Record):
    """What a Request's card showed, kept once the call's own arguments or preview have changed."""

    args: dict[str, Any]
    preview: Preview | None
    command: CommandLine | None = None

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        preview = Preview.read(stored["preview"]) if stored["preview"] else None
        return cls(stored["args"], preview, CommandLine.read(stored["command"]) if "command" in stored else None)


Cause = Literal[
    "declined",
    "expired",
    "cancelled",  # with its run
    "unanswerable",  # nobody could have approved it
    "denied",  # by a rule
    "frozen",
    "invalid",  # the model named no tool, or gave arguments that it or its dry run does not take
    "unavailable",  # the tool is gone, has changed, or could not be reached
    "limit",
]


@dataclass(frozen=True)
class WhyNot(Record):
    """Why a call was refused. Only Sayso writes this, so unlike the call's output, no tool can imitate it."""

    cause: Cause
    detail: str = ""
    """For people, without the call's secrets."""
    by: str | None = None
    """Who had frozen the workspace, if that is the cause."""


@dataclass(frozen=True)
class Tally(Record):
    """How many of a run's calls to one tool ended in one way."""

    tool: str
    outcome: str
    """A call's outcome, or "unfinished"."""
    count: int
    why: Cause | None = None


@dataclass(frozen=True)
class UploadOutcome(Record):
    """What came of uploading one of the files that go ahead of a message."""

    key: str
    name: str
    link: str | None = None
    refused: str | None = None
    """Slack's cause, if it did not take the file."""
