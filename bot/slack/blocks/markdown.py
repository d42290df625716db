"""A model's Markdown as rich_text, split over messages.

The only inline elements made are text, link and emoji, so nothing that a model writes can mention anybody.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from bot.slack.blocks.not_markup import emphasis_around_words, literal_backslash
from bot.slack.blocks.spans import Span, bare_url, for_slack, joined, plain, spans_of, with_emoji
from bot.slack.blocks.text import PART_SIZE, Block, cut, size

_MAX_NESTING = 40
_MAX_INDENT = 8
_MAX_NUMBER = 1_000_000
_MAX_PADDING = 60
_SECTION = {"type": "rich_text_section"}
_PREFORMATTED = {"type": "rich_text_preformatted"}


@dataclass(frozen=True)
class _Passage:
    """A paragraph, list item, table row or code block. Neighbours of one kind and `group` share a Slack element."""

    frame: dict[str, Any]
    spans: list[Span]
    group: int = 0
    gap: str = "\n\n"


def markdown_parts(text: str) -> list[list[Block]]:
    """The blocks of each message in turn, each with room for one more small context block."""
    if not text.strip():
        return []
    source = re.sub(r"\r\n?", "\n", text)
    passages = [passage for passage in _passages(_PARSER.parse(source), source.split("\n")) if passage.spans]
    # Markup with nothing in it, such as a lone #, is better shown than dropped.
    return [[_block(elements)] for elements in _messages(passages or [_Passage(_SECTION, [plain(source.strip())])])]


def _passages(tokens: list[Token], lines: list[str]) -> Iterator[_Passage]:
    lists: list[tuple[int, int | None]] = []  # for each open list: its place, and its next number if it has numbers
    quotes: list[int] = []
    table: list[Token] = []
    for place, token in enumerate(tokens):
        body = _SECTION if not quotes else {"type": "rich_text_quote"} | ({"border": 1} if quotes[1:] else {})
        group = quotes[-1] + 1 if quotes else 0
        if token.type == "table_close":
            yield from (_Passage(_PREFORMATTED, row, place, "\n") for row in _table(table, lines))
            table = []
        elif table or token.type == "table_open":
            table.append(token)
        elif token.type == "blockquote_open":
            quotes.append(place)
        elif token.type == "blockquote_close":
            quotes.pop()
        elif token.type.endswith("_list_open"):
            lists.append((place, int(token.attrs.get("start", 1)) if token.tag == "ol" else None))
        elif token.type.endswith("_list_close"):
            lists.pop()
        elif token.type == "list_item_open":
            opened, number = lists[-1]
            lists[-1] = (opened, None if number is None else number + 1)
            yield _item(_take_paragraphs(tokens, place + 1), number, len(lists) - 1, bool(quotes), opened)
        elif token.type == "inline" and not token.hidden:
            yield _Passage(body, with_emoji(spans_of(token, bold=tokens[place - 1].type == "heading_open")), group)
        elif token.type in ("fence", "code_block"):
            # One word after the fence names a language. More than that, or nothing below it, is content.
            info = token.info if len(token.info.split()) > 1 or not token.content.strip() else ""
            code = f"{info.strip()}\n{token.content}".strip("\n")
            yield _Passage(_PREFORMATTED, [plain(code)] if code.strip() else [], place)
        elif token.type == "hr":
            yield _Passage(body, [plain("─" * 20)], group)
        elif token.type == "definition":
            # A footnote such as "[1]: unconfirmed" reads as a link definition, which would otherwise vanish.
            words = "[{label}]: {url} {title}".format_map(token.meta).strip()
            yield _Passage(body, [plain(words)], group)


def _take_paragraphs(tokens: list[Token], place: int) -> list[Span]:
    """The text that a list item begins with, marked as taken. Slack's items can hold nothing else."""
    spans: list[Span] = []
    while tokens[place].type in ("paragraph_open", "heading_open"):
        spans += [plain("\n")] if spans else []
        spans += with_emoji(spans_of(tokens[place + 1], bold=tokens[place].type == "heading_open"))
        tokens[place + 1].hidden = True
        place += 3
    return spans


def _item(spans: list[Span], number: int | None, depth: int, quoted: bool, group: int) -> _Passage:
    if not spans or (number is not None and not 0 < number <= _MAX_NUMBER):
        # Slack has neither empty items nor an item 0, and "42." may well be the whole answer.
        return _Passage(_SECTION, [plain("• " if number is None else f"{number}. "), *spans])
    frame = {"type": "rich_text_list", "style": "bullet" if number is None else "ordered"}
    options = {"indent": min(depth, _MAX_INDENT), "offset": (number or 1) - 1, "border": int(quoted)}
    return _Passage(frame | {key: value for key, value in options.items() if value}, spans, group)


def _table(tokens: list[Token], lines: list[str]) -> Iterator[list[Span]]:
    rows: list[list[list[Span]]] = []
    aligns = [str(token.attrs.get("style")) for token in tokens if token.type == "th_open"]
    for token in tokens:
        if token.type == "tr_open" and token.map:
            rows.append([])
            line = lines[token.map[0]]
        elif token.type == "inline":
            rows[-1].append([{key: span[key] for key in span if key != "style"} for span in spans_of(token)])
        elif token.type == "tr_close" and len(rows) > 1:
            # The parser drops cells beyond the header's, which one stray | is enough to make.
            cells = escapedSplit(line.lstrip("> \t").rstrip().removeprefix("|"))[len(aligns) :]
            rows[-1][-1] += [plain(f" | {cell.strip()}") for cell in cells if cell.strip()]
    widths = [min(max(map(_width, column)), _MAX_PADDING) for column in zip(*rows, strict=True)]
    for row in rows:
        spans: list[Span] = []
        for column, (cell, width, align) in enumerate(zip(row, widths, aligns, strict=True)):
            spare = max(width - _width(cell), 0)
            left = {"text-align:right": spare, "text-align:center": spare // 2}.get(align, 0)
            right = "" if column == len(row) - 1 else " " * (spare - left) + " | "
            spans += [plain(" " * left), *cell, plain(right)]
        yield joined(spans)
        if row is rows[0]:
            yield [plain("-+-".join("-" * width for width in widths) or "-")]


def _width(cell: list[Span]) -> int:
    drawn = [char for span in cell for char in span["text"] if unicodedata.category(char) not in ("Mn", "Me", "Cf")]
    return sum(2 if unicodedata.east_asian_width(char) in ("W", "F") else 1 for char in drawn)


def _messages(passages: list[_Passage]) -> Iterator[list[Block]]:
    room = PART_SIZE - size([_block([])])
    elements: list[Block] = []
    free, last = room, None
    for passage in passages:
        for piece in _pieces(passage, room, free):
            shared = last is not None and (last.frame["type"], last.group) == (piece.frame["type"], piece.group)
            element = _element(piece)
            addition = element["elements"]
            if shared and piece.frame["type"] != "rich_text_list":
                addition = [plain(piece.gap), *addition] if piece.gap else addition
            needed = size(addition if shared else [element])
            if needed > free:
                yield elements
                elements, free, shared, needed = [], room, False, size([element])
            if shared:
                elements[-1]["elements"][-1:] = joined(elements[-1]["elements"][-1:] + addition)
            else:
                elements.append(element)
            free, last = free - needed, piece
    yield elements


def _pieces(passage: _Passage, room: int, free: int) -> Iterator[_Passage]:
    """The passage whole if one message can hold it, else in pieces that carry on from one another."""
    if size([_element(passage)]) <= room:
        yield passage
        return
    for span in joined(passage.spans):
        frame = size([_element(replace(passage, spans=[span | {"text": " "}]))])
        whole = size(span["text"]) <= room - frame
        for text in [span["text"]] if whole else cut(span["text"], room - frame, first=free - frame):
            yield replace(passage, spans=[span | {"text": text}])
            # The rest of a list item must not get a bullet or a number of its own.
            kind = _SECTION if passage.frame["type"] == "rich_text_list" else passage.frame
            passage, free = replace(passage, frame=kind, gap=""), 0


def _element(passage: _Passage) -> Block:
    spans = joined(passage.spans)
    is_item = passage.frame["type"] == "rich_text_list"
    return passage.frame | {"elements": [_SECTION | {"elements": spans}] if is_item else spans}


def _block(elements: list[Block]) -> Block:
    return for_slack({"type": "rich_text", "elements": elements})


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read what is nested absurdly deep as a paragraph. At its own limit the parser drops the rest of the text."""
    return state.level >= _MAX_NESTING - 4 and paragraph(state, start, end, silent)


class _Parser(MarkdownIt):
    """Leaves every link as it was written, for `spans_of` to judge."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


_PARSER = _Parser("js-default", {"html": False, "maxNesting": _MAX_NESTING, "inline_definitions": True})
_PARSER.block.ruler.before("table", "too_deep", _too_deep)
_PARSER.inline.ruler.after("text", "bare_url", bare_url)
_PARSER.inline.ruler.before("escape", "literal_backslash", literal_backslash)
_PARSER.inline.ruler.at("emphasis", emphasis_around_words)
# The parser builds its tables of rules on first use, which is not safe from two threads at once.
_PARSER.parse("ready")
