"""Inline Markdown as rich_text's text, link and emoji elements. No link can hide where it leads."""

import re
from collections import Counter
from itertools import groupby
from typing import Any
from urllib.parse import urlsplit

from markdown_it.common.normalize_url import normalizeLink
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from bot.slack.blocks.text import size
from bot.text.literal import visible

Span = dict[str, Any]

_MAX_URL = 3000
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}
_SCHEME = re.compile(r"(?<![a-z])https?\Z", re.IGNORECASE)
_URL_TAIL = re.compile(r"://[^\s<>|`\"*“”‘’—…\u3000-\u303f\uff00-\uff65]+")
_HOST = re.compile(r"[a-z0-9._-]+")
_EMOJI = re.compile(r":([a-z][a-z0-9_+-]{0,60}|[+-]1|100):")
# Only where they stand apart, which they do not in 10:30:45, arn:aws:iam or std::io::Read.
_EMOJI_IN_A_ROW = re.compile(rf"(?<![\w:])(?:{_EMOJI.pattern})+(?![\w:])")
_BRACKETS = {")": "(", "]": "["}
# An answer is read, not approved, so typesetter's spaces and the joiners that Persian or Hindi need are no escapes.
_TYPESET_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_SPELLING_JOINER = re.compile("(?<=[\u0620-\u0dff])([\u200c\u200d])")


def plain(text: str) -> Span:
    parts = _SPELLING_JOINER.split(_TYPESET_SPACE.sub(" ", text))
    parts[::2] = map(visible, parts[::2])
    return {"type": "text", "text": "".join(parts)}


def joined(spans: list[Span]) -> list[Span]:
    """Merge neighbours that look alike, and drop empty texts, which Slack refuses."""
    merged: list[Span] = []
    kept = (span for span in spans if span.get("text") != "")
    for look, alike in groupby(kept, key=lambda span: span | {"text": ""}):
        run = list(alike)
        merged += [look | {"text": "".join(span["text"] for span in run)}] if look["type"] == "text" else run
    return merged


def spans_of(inline: Token, *, bold: bool = False) -> list[Span]:
    spans: list[Span] = []
    styles = Counter(bold=int(bold))
    links: list[tuple[Token, int]] = []
    for token in inline.children or ():
        if token.tag in _STYLES:
            styles[_STYLES[token.tag]] += token.nesting
        elif token.type == "link_open":
            links.append((token, len(spans)))
        elif token.type == "link_close":
            link, start = links.pop()
            spans[start:] = _link(link, joined(spans[start:]))
        elif token.type == "image":
            spans += _link(token, spans_of(token))
        else:
            style = dict.fromkeys(+styles, True) | ({"code": True} if token.type == "code_inline" else {})
            span = plain("\n" if token.type.endswith("break") else token.content)
            spans.append(span | {"style": style} if style else span)
    return joined(spans)


def with_emoji(spans: list[Span]) -> list[Span]:
    """Make each :name: outside code and links an emoji. It keeps a `text` to be measured by, until `for_slack`."""
    found: list[Span] = []
    for span in spans:
        text, start = span["text"], 0
        if span["type"] == "text" and "code" not in span.get("style", ()):
            for row in _EMOJI_IN_A_ROW.finditer(text):
                found.append(span | {"text": text[start : row.start()]})
                found += [{"type": "emoji", "name": name, "text": f":{name}:"} for name in _EMOJI.findall(row[0])]
                start = row.end()
        found.append(span | {"text": text[start:]})
    return joined(found)


def for_slack(element: dict[str, Any]) -> dict[str, Any]:
    """An element, and all that it holds, without the `text` of its emoji."""
    if "elements" in element:
        return element | {"elements": [for_slack(inner) for inner in element["elements"]]}
    return {"type": "emoji", "name": element["name"]} if element["type"] == "emoji" else element


def bare_url(state: StateInline, silent: bool) -> bool:
    """A parser rule that links a URL in running text, before the underscores in it can be read as emphasis."""
    if silent or state.linkLevel or not state.src.startswith("://", state.pos):
        return False
    scheme = _SCHEME.search(state.pending[-6:])
    tail = scheme and _URL_TAIL.match(state.src, state.pos, state.posMax)
    if not scheme or not tail:
        return False
    if state.pending.endswith("<" + scheme[0]) and state.src.startswith("|", tail.end()):
        return False  # Slack's own <url|label> stays text.
    url = _without_punctuation(scheme[0] + tail[0])
    state.pending = state.pending.removesuffix(scheme[0])
    state.push("link_open", "a", 1).attrs = {"href": url}
    state.push("text", "", 0).content = url
    state.push("link_close", "a", -1)
    state.pos += len(url) - len(scheme[0])
    return True


def _without_punctuation(url: str) -> str:
    """Drop what belongs to the sentence: a full stop, say, or a bracket that was opened before the URL."""
    counts, end = Counter(url), len(url)
    while (last := url[end - 1]) in ".,;:!?_~'" or (last in _BRACKETS and counts[last] > counts[_BRACKETS[last]]):
        counts[last] -= 1
        end -= 1
    return url[:end]


def _link(token: Token, label: list[Span]) -> list[Span]:
    written = str(token.attrs.get("href", token.attrs.get("src")))
    words = "".join(span["text"] for span in label)
    target = _target(written)
    if token.markup == "autolink" and (not target or "|" in written):
        return [plain(f"<{words}>")]
    title = [plain(f" ({token.attrs['title']})")] if token.attrs.get("title") else []
    if not target:
        return [*label, *([plain(f" ({written})")] if written not in ("", words) else []), *title]
    url, host = target
    if not words.strip() or all(span["type"] == "link" for span in label):
        label, words = [*label, plain(written)], words.strip() + written
    links = [span if span["type"] == "link" else span | {"type": "link", "url": url} for span in label]
    # Even a URL can mislead about itself, as https://bank.example@evil.example does.
    names_host = words.lower().partition("//")[2].split("/")[0] == urlsplit(url).netloc.lower().rpartition("@")[2]
    honest = words == host or (words == written and (names_host or url.lower().startswith("mailto:")))
    return [*links, *([] if honest else [plain(f" ({host})")]), *title]


def _target(written: str) -> tuple[str, str] | None:
    """The URL to open and the host or address that it leads to, if it is one that we link."""
    if visible(written) != written or len(written) > _MAX_URL:
        return None
    try:
        url = normalizeLink(written)
        parts = urlsplit(url)
    except ValueError:
        return None
    site = parts.hostname if _HOST.fullmatch(parts.hostname or "") else None
    host = {"http": site, "https": site, "mailto": parts.path}.get(parts.scheme)
    return (url, host) if host and size(url) <= _MAX_URL else None
