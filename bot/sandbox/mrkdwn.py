"""Reads Slack's mrkdwn into rich text elements, so that tests and the page understand it in one way.

Where Slack's documentation leaves doubt, this takes the reading that pings most: a mention is live even inside code.
"""

import re
from itertools import groupby
from typing import Any

Json = dict[str, Any]

BROADCASTS = ("channel", "here", "everyone")
BARE_URL = r"\bhttps?://[^\s<>]*[^\s<>.,;:!?)\]'\"*_~`]"
BARE_NAME = r"(?<![\w&/])[@#]\w(?:[\w.-]*\w)?"

_STYLES = {"*": "bold", "_": "italic", "~": "strike", "`": "code"}
_QUOTE = re.compile(r"(?:>|&gt;) ?")
_LIVE = rf"<(?P<token>[^<>\n]+)>|(?P<url>{BARE_URL})|(?P<name>{BARE_NAME})"
_IN_CODE = re.compile(_LIVE)
_IN_PROSE = re.compile(
    _LIVE
    + r"|(?<!\w)(?P<mark>[*_~`])(?P<styled>(?:<[^<>\n]*>|(?!(?P=mark))[^<\n])+)(?P=mark)(?!\w)"
    + r"|(?<!\w):(?P<emoji>[a-z0-9_+-]+):(?!\w)"
)


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def parse(text: str, *, names: dict[str, str] | None = None, urls: bool = False) -> list[Json]:
    """The sections, quotes and code blocks of `text`.

    With `names` (such as {"@ana": "@UANA"}) bare names are live, and with `urls` bare URLs are.
    """

    def inline(text: str, style: dict[str, bool], pattern: re.Pattern[str] = _IN_PROSE) -> list[Json]:
        elements: list[Json] = []
        start = 0
        for match in pattern.finditer(text):
            found = match.groupdict()
            if found["token"]:
                new = [{**_token(found["token"]), "style": style}]
            elif found["url"] and urls:
                new = [{**_token(found["url"]), "style": style}]
            elif found["name"] and names and found["name"].lower() in names:
                new = [{**_token(names[found["name"].lower()]), "style": style}]
            elif found.get("emoji"):
                new = [{"type": "emoji", "name": found["emoji"]}]
            elif found.get("mark") == "`":
                new = inline(found["styled"], {**style, "code": True}, _IN_CODE)
            elif found.get("mark") and found["styled"] == found["styled"].strip():
                new = inline(found["styled"], {**style, _STYLES[found["mark"]]: True})
            elif found.get("mark"):
                mark = {"type": "text", "text": found["mark"], "style": style}
                new = [mark, *inline(found["styled"], style), mark]
            else:
                continue
            elements += [{"type": "text", "text": unescape(text[start : match.start()]), "style": style}, *new]
            start = match.end()
        elements.append({"type": "text", "text": unescape(text[start:]), "style": style})
        return [element for element in elements if element.get("text") != ""]

    parts: list[Json] = []
    for index, piece in enumerate(re.split(r"\n?```\n?(.+?)\n?```\n?", text, flags=re.DOTALL)):
        if index % 2:
            parts.append({"type": "rich_text_preformatted", "elements": inline(piece, {}, _IN_CODE)})
        elif piece:
            for quoted, lines in groupby(piece.split("\n"), lambda line: bool(_QUOTE.match(line))):
                joined = "\n".join(_QUOTE.sub("", line, count=1) if quoted else line for line in lines)
                parts.append(
                    {"type": "rich_text_quote" if quoted else "rich_text_section", "elements": inline(joined, {})}
                )
    return parts


def from_markdown(text: str) -> str:
    """A markdown block's links and bold as mrkdwn. The rest of Markdown is shown as it was written."""
    text = re.sub(r"!?\[([^\]\n]*)\]\(([^)\s]+)\)", r"<\2|\1>", text)
    return re.sub(r"\*\*([^*\n]+)\*\*", r"*\1*", text)


def _token(token: str) -> Json:
    target, _, label = token.partition("|")
    label = unescape(label)
    if target.startswith("@"):
        return {"type": "user", "user_id": target[1:]}
    if target.startswith("#"):
        return {"type": "channel", "channel_id": target[1:]}
    if target.startswith("!subteam^"):
        return {"type": "usergroup", "usergroup_id": target.removeprefix("!subteam^")}
    if target.startswith("!") and target[1:] in BROADCASTS:
        return {"type": "broadcast", "range": target[1:]}
    if date := re.fullmatch(r"!date\^(\d+)\^([^^]+)(?:\^.+)?", target):
        return {"type": "date", "timestamp": int(date[1]), "format": date[2], "fallback": label}
    if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*:", target):
        return {"type": "link", "url": unescape(target), "text": label or unescape(target)}
    return {"type": "text", "text": unescape(f"<{token}>")}
