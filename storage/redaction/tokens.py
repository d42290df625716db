"""Masking well-known shapes of token, wherever text is shown or kept as evidence.

Whatever is masked is kept from an approver too, so a shape holds no quote, bracket or other syntax, and ends where
words begin. Each repetition is bounded, or can start only once in a stretch of text, so the time taken is linear.
"""

import re
from collections.abc import Callable
from typing import Any

MASK = "•••••• (secret)"

_DOTS = "••••••"
_ALNUM = "[A-Za-z0-9]"
# In JSON, a repr or a URL, the character before a token may be the end of an escape.
_AFTER_ESCAPE = r"(?<=\\[nrt])|(?<=%[0-9A-F]{2})"
_START = f"(?:(?<!{_ALNUM})|{_AFTER_ESCAPE})"
_END = f"(?!{_ALNUM})"


def _word(least: int) -> str:
    return f"(?:[A-Za-z][a-z]{{{least - 1},14}}|[A-Z]{{{least},15}})"


_JOINT = "[-_./+]"
_PHRASE = rf"{_word(3)}(?:{_JOINT}{{1,3}}(?:{_word(1)}\d{{0,2}}|\d{{1,4}})){{2}}{_END}"
_LAST_WORD = rf"{_word(5)}(?![\w/+=-])"


def _random(least: int, most: int, joints: str = "[-_]") -> str:
    """Letters, digits and joints, up to where they start to read as words. Random text almost never does."""
    return f"(?!{_PHRASE})(?:{_ALNUM}|{joints}(?!{_PHRASE}|{_LAST_WORD})){{{least},{most}}}+"


def _solid(least: int, most: int) -> str:
    return f"{_ALNUM}{{{least},{most}}}+{_END}"


# The prefix that stays, and the part that is masked.
_TOKENS = {
    "sayso_": _solid(48, 48),  # A key to the HTTP API
    r"(?:xoxe\.)?xox[a-z]-": rf"(?:\d{{1,16}}-){{1,4}}{_solid(8, 400)}|{_solid(20, 400)}",  # Slack
    "xapp-": rf"\d-[A-Z0-9]{{1,16}}-\d{{1,16}}-{_solid(8, 128)}",
    r"hooks\.slack(?:-gov)?\.com/services/T[A-Z0-9]{2,16}/B[A-Z0-9]{2,16}/": _solid(20, 32),
    "gh[opsur]_": _solid(20, 255),  # GitHub
    "github_pat_": f"{_ALNUM}{{20,30}}_{_solid(40, 100)}",
    "gl(?:pat|dt|rt|ptt|cbt|oas|agent)-": _random(20, 300),  # GitLab
    r"sk-(?:proj|svcacct|admin|ant-[a-z]{3,5}\d\d)-": _random(20, 300),  # OpenAI, Anthropic
    "sk-(?:[a-z0-9]{2,8}-){0,2}": _solid(20, 200),
    r"AKIA|ASIA(?=[A-Z]{0,15}\d)": f"[A-Z0-9]{{16}}{_END}",  # AWS
    r"(?i:secret_?access_?key)[\\\"' ]{0,3}[=: ][\\\"' ]{0,3}": _random(40, 40, "[/+]") + _END,
    "AIza": _random(35, 35) + _END,  # Google
    "GOCSPX-": _random(28, 28) + _END,
    r"ya29\.(?:c\.)?": _random(30, 2048),
    "[sr]k_(?:live|test)_|whsec_": _solid(16, 247),  # Stripe
    "npm_|hf_": _solid(30, 40),  # npm, Hugging Face
    "pypi-(?=AgE)": _random(50, 1000),
    r"SG\.": rf"{_random(22, 22)}\.{_random(43, 43)}",  # SendGrid
    rf"(?:(?<![-_])|{_AFTER_ESCAPE})eyJ": rf"{_random(8, 4096)}\.e[wy]{_random(1, 16384)}\.{_random(16, 2048)}",  # JWT
}
_OPAQUE = _random(16, 4096, r"(?:[-_+~]|[./](?=\w))")
_BEARER_TOKEN = rf"(?=-?\w)(?=[\w.-]{{0,40}}\d|{_ALNUM}{{20}}){_OPAQUE}={{0,2}}+(?!•)"
_SPACE = "(?: {1,3}|%20)"
# These are known only by what precedes them. They come second, so that a token above keeps its own prefix.
_CREDENTIALS = {
    rf"(?i:authorization[\\\"']{{0,2}} ?[:=,] ?[\\\"']{{0,2}}bearer){_SPACE}": _BEARER_TOKEN,
    # Outside a header, "bearer" is also a word, and an account or invoice number after it has no small letters.
    rf"(?:Bearer|BEARER|(?<![A-Za-z] )bearer){_SPACE}": rf"(?=[\w.+/~-]{{0,40}}[a-z]){_BEARER_TOKEN}",
    r"(?i:authorization)[\\\"']{0,2}: ?[\\\"']{0,2}Basic ": rf"(?={_ALNUM}){_random(12, 1024, '[/+]')}={{0,2}}+(?!•)",
}


def _any_of(shapes: dict[str, str]) -> re.Pattern[str]:
    """Build a pattern that finds any of these shapes, with the part to mask as a group.

    What is masked already is matched too, with no group, so that its last four characters start nothing new.
    """
    choices = "|".join(f"(?:{prefix})({body})" for prefix, body in shapes.items())
    return re.compile(rf"{_DOTS}[\w=+/.~-]{{4}}|{_START}(?:{choices})", re.ASCII)


_SHAPES = (_any_of(_TOKENS), _any_of(_CREDENTIALS))
# What follows the @ of an image or a package is no host, so what comes before it is no password.
_DIGEST_OR_VERSION = r"(?:sha\d{1,3}|blake3):[0-9a-f]|v?\d{1,8}(?:\.\d{1,8}){0,2}(?![\w.:@-])"
# Not / ? # or \, after which the host would be another, and not $, which a shell would expand.
_URL_PASSWORD = re.compile(rf"(://[\w.%+@~-]{{0,128}}+:)[\w.%+@~!*^=:-]{{1,256}}(?=@(?!{_DIGEST_OR_VERSION})[\w\[/])")

_KEY_BLOCK = re.compile(r"(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)((?:(?!-----)[\w\s+/=\\:,.-])*+)")
_BASE64 = "[A-Za-z0-9+/=]"
_GAP = r"(?:[\s-]|\\[rn])++"
_KEY_LINE = f"(?:(?!////|/{_PHRASE}){_BASE64}){{40,}}+(?!{_BASE64})"
_LAST_KEY_LINE = rf"(?!{_word(1)}(?!{_BASE64})){_random(2, 39, '[/+]')}={{0,2}}+(?={_GAP}\+?\Z)"
_KEY_LINES = re.compile(
    rf"(?:(?<!{_BASE64})(?<!\\)|(?<=\\[rn]))({_KEY_LINE}(?:{_GAP}{_KEY_LINE})*+(?:{_GAP}{_LAST_KEY_LINE})?)"
)


def mask_tokens(value: Any) -> Any:
    """Mask the tokens in a JSON value. Each keeps its prefix, its last four characters and the text around it."""
    return rewrite(value, lambda leaf: _mask_text(leaf) if isinstance(leaf, str) else leaf)


def looks_masked(value: Any) -> bool:
    """Whether any part of a JSON value has been masked, as a secret or as a token."""
    return _DOTS in repr(value)


def rewrite(value: Any, change: Callable[[Any], Any]) -> Any:
    """Change each key and each leaf of a JSON value. Keys that come out the same are numbered, so none is lost."""
    if isinstance(value, list | tuple):
        return [rewrite(item, change) for item in value]
    if not isinstance(value, dict):
        return change(value)
    changed = {}
    for place, (key, item) in enumerate(value.items(), 1):
        name = change(key)
        while name != key and (name in changed or name in value):
            name = f"{name} ({place})"
        changed[name] = rewrite(item, change)
    return changed


def _mask_text(text: str) -> str:
    if len(text) <= 16 and "://" not in text and "xox" not in text:
        return text  # Shorter than any token. Every id in the audit log is.
    if "PRIVATE KEY" in text:
        text = _KEY_BLOCK.sub(lambda block: block[1] + _KEY_LINES.sub(_shorten, block[2]), text)
    for shapes in _SHAPES:
        text = shapes.sub(_shorten, text)
    # Four characters would be too much of a password.
    return _URL_PASSWORD.sub(rf"\1{_DOTS}", text) if "://" in text else text


def _shorten(match: re.Match[str]) -> str:
    if match.lastindex is None:
        return match[0]
    return match[0].removesuffix(match[match.lastindex]) + _DOTS + match[0][-4:]
