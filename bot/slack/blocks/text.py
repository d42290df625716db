"""Blocks that keep text as text, and the limits of one message.

mrkdwn has no escape for its own markup, so only our own words go into it. Whatever a person, a model or a tool
wrote goes into rich_text, where mentions and links are separate elements that no text can turn into.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from bot.rules.people import is_service
from bot.text.literal import show, visible, visible_lines
from storage.redaction.tokens import mask_tokens

Block = dict[str, Any]

_MAX_BLOCKS = 50
_MAX_MRKDWN = 3000
# Slack documents no total, but has been reported to refuse messages from about 11,000 characters.
_MAX_SIZE = 10_000
# What one part of a long text may take, so that its sender can add a small context block.
PART_SIZE = _MAX_SIZE - 600

# Slack refuses to update a message to a `text` of over 4000 characters.
_MAX_TEXT = 3900
_MAX_FALLBACK = 150
_MAX_LABEL = 200
_BROADCAST = re.compile(r"@(?=(?:here|channel|everyone|group)\b)", re.IGNORECASE)
_INDIVISIBLE = re.compile(
    r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\u[0-9a-f]{4}|\\U[0-9a-f]{8}|\\.|[\ud800-\udbff][\udc00-\udfff]"
)
_LONGEST_INDIVISIBLE = 12


def escape(text: str) -> str:
    """Replace the only three characters that Slack decodes."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def length(text: str) -> int:
    """Length in UTF-16 units, so an emoji counts twice."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def shorten(text: str, limit: int) -> str:
    """At most `limit` UTF-16 units, ending in an ellipsis if anything was dropped. Escape afterwards."""
    text = str(mask_tokens(text))  # First, since what a cut leaves of a token is no longer recognised.
    if length(text) <= limit:
        return text
    if limit < 1:
        return ""
    end = bisect_right(range(1, limit), limit - 1, key=lambda count: length(text[:count]))
    return text[: _step_back(text, 0, end)].rstrip() + "…"


def fallback(text: str) -> str:
    """Untrusted text for a message's top-level `text`, which feeds notifications: one short line that pings nobody."""
    line = visible(" ".join(mask_tokens(text).split())[: _MAX_FALLBACK + 1])
    # With some `parse` settings Slack makes a bare @here live. The full-width sign never is.
    return escape(_BROADCAST.sub("＠", shorten(line, _MAX_FALLBACK)))


def notification(first: str, lines: Sequence[str], last: str) -> str:
    """A message's top-level `text`: its first and last line, and between them as many `lines` as Slack takes."""
    kept = list(lines)
    while kept and length("\n".join([first, *kept, last])) > _MAX_TEXT:
        kept.pop()
    return "\n".join([first, *kept, last])


def in_one_line(text: str) -> str:
    """Untrusted text as one paragraph, with nothing hidden. For rich text."""
    return visible(" ".join(mask_tokens(text).split())) or "(empty)"


def section(mrkdwn: str) -> Block:
    """A paragraph of our own mrkdwn."""
    return {"type": "section", "text": _verbatim(mrkdwn)}


def context(mrkdwn: str) -> Block:
    """A small grey line of our own mrkdwn."""
    return {"type": "context", "elements": [_verbatim(mrkdwn)]}


def mention(user_id: str) -> str:
    """A service has no account, so its name stays text."""
    return f"`{escape(user_id)}`" if is_service(user_id) else f"<@{escape(user_id)}>"


def channel(id_or_name: str) -> str:
    """Slack links a channel only by its id. A #name stays text."""
    return escape(id_or_name) if id_or_name.startswith("#") else f"<#{escape(id_or_name)}>"


def date(moment: datetime) -> str:
    """mrkdwn for a moment in each reader's own time zone. One without a zone is taken as UTC."""
    utc = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return f"<!date^{int(utc.timestamp())}^{{date_short_pretty}} at {{time}}|{utc:%Y-%m-%d %H:%M} UTC>"


def paragraph(*spans: Block) -> Block:
    """Rich text elements as a block of one paragraph."""
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": list(spans)}]}


def prose(text: str) -> Block:
    """Untrusted text as a plain paragraph, whole."""
    return _untrusted("rich_text_section", text)


def quote(text: str) -> Block:
    """Untrusted text as a quotation, whole."""
    return _untrusted("rich_text_quote", text)


def size(payload: object) -> int:
    """Serialized length at its worst: with spaces, and every character outside ASCII as an escape."""
    return len(json.dumps(payload))


def fits(blocks: Sequence[Block]) -> bool:
    """Whether Slack takes these blocks as one message."""
    mrkdwn = [block["text"] for block in blocks if block["type"] == "section" and "text" in block]
    mrkdwn += [element for block in blocks if block["type"] == "context" for element in block["elements"]]
    return (
        len(blocks) <= _MAX_BLOCKS
        and size(list(blocks)) <= _MAX_SIZE
        and all(length(element.get("text", "")) <= _MAX_MRKDWN for element in mrkdwn)
    )


def literal_parts(items: Sequence[tuple[str, str] | Block]) -> list[list[Block]]:
    """Lay (label, shown text) pairs over messages, in order, each with room for one more small context block.

    A text is cut only if no message could hold it. Its pieces are labelled "sql (2 of 3)" and join to give it back.
    A small block among the pairs keeps its place.
    """
    parts: list[list[Block]] = []
    free = 0
    for item in _with_short_labels(items):
        for block in [item] if isinstance(item, dict) else _in_pieces(*item, free):
            needed = size([block])
            if needed > free or len(parts[-1]) == _MAX_BLOCKS - 1:
                parts.append([])
                free = PART_SIZE
            parts[-1].append(block)
            free -= needed
    return parts


def _in_pieces(label: str, text: str, free: int) -> list[Block]:
    whole = [_labelled(label, text)]
    if size(whole) <= PART_SIZE:
        return whole
    # There cannot be more pieces than characters, so no label is longer than this one.
    frame = size([_labelled(f"{label} ({len(text)} of {len(text)})", " ")])
    pieces = cut(text, PART_SIZE - frame, first=free - frame)
    return [_labelled(f"{label} ({n} of {len(pieces)})", piece) for n, piece in enumerate(pieces, 1)]


def cut(text: str, room: int, *, first: int) -> list[str]:
    """Pieces that join to give `text`, each of a `size` within `room`.

    The first piece is kept within `first`, the space left in the current message, if that is worth filling.
    """
    pieces: list[str] = []
    worth_filling = first > room // 10 and not first < _line_size(text, 0, room) <= room
    start, limit = 0, first if worth_filling else room
    while start < len(text):
        end = _piece_end(text, start, limit, room)
        pieces.append(text[start:end])
        start, limit = end, room
    return pieces


def _piece_end(text: str, start: int, limit: int, room: int) -> int:
    end = start + bisect_right(range(1, limit), limit, key=lambda count: size(text[start : start + count]))
    if end >= len(text):
        return len(text)
    line_start = text.rfind("\n", start, end) + 1
    # A line that no message could hold is cut anyway, so it may as well begin here.
    if line_start and _line_size(text, line_start, room) <= room:
        return line_start
    return text.rfind(" ", (start + end) // 2, end) + 1 or _step_back(text, start, end)


def _line_size(text: str, start: int, room: int) -> int:
    """The size of the line that begins at `start`, measured no further than is needed to exceed `room`."""
    return size(text[start : start + room].partition("\n")[0] + "\n")


def _step_back(text: str, start: int, end: int) -> int:
    """Move a cut at `end` out of any escape or surrogate pair."""
    for match in _INDIVISIBLE.finditer(text, start, end + _LONGEST_INDIVISIBLE):
        if match.start() < end < match.end():
            return match.start()
    return end


def _with_short_labels(items: Sequence[tuple[str, str] | Block]) -> Iterator[tuple[str, str] | Block]:
    for item in items:
        if isinstance(item, dict):
            yield item
            continue
        name, text = item
        label = _label(name)
        if length(label) > _MAX_LABEL:
            yield "Full name of the next value", label
        yield shorten(label, _MAX_LABEL), text


def _label(name: str) -> str:
    # On one line, or a name could pass for two.
    return show(name).replace("\n", "\\u000a")


def _labelled(label: str, text: str) -> Block:
    elements = [{"type": "rich_text_section", "elements": [{"type": "text", "text": label, "style": {"bold": True}}]}]
    if text:
        elements.append({"type": "rich_text_preformatted", "elements": [{"type": "text", "text": text}]})
    return {"type": "rich_text", "elements": elements}


def _untrusted(kind: str, text: str) -> Block:
    shown = visible_lines(mask_tokens(text))
    # Slack refuses a message that holds an empty text element.
    span = {"text": shown} if shown.strip() else {"text": "(empty)", "style": {"italic": True}}
    return {"type": "rich_text", "elements": [{"type": kind, "elements": [{"type": "text", **span}]}]}


def _verbatim(mrkdwn: str) -> dict[str, Any]:
    # Without `verbatim`, Slack turns a bare @here, #channel or URL into a live one.
    return {"type": "mrkdwn", "text": mrkdwn, "verbatim": True}
