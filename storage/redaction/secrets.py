"""Keeping the values of a call's secret arguments out of text that may quote them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from urllib.parse import quote, quote_plus

from storage.redaction.tokens import MASK, mask_tokens, rewrite

_SHORTEST_INSIDE_A_WORD = 4
"""Masking the 1 in 1042 would spoil the text and give the 1 away."""

_current: ContextVar[tuple[str, ...]] = ContextVar("secrets", default=())


def current() -> tuple[str, ...]:
    """The secrets of the call that this code runs for."""
    return _current.get()


@contextmanager
def also(secrets: Iterable[str]) -> Iterator[None]:
    """Add secrets to `current` for the length of a block, which keeps them out of the log."""
    before = _current.set((*current(), *secrets))
    try:
        yield
    finally:
        _current.reset(before)


def secrets_behind(masked: Any, args: Any) -> list[str]:
    """List the values in `args` that stand where `masked`, the same arguments as they are shown, has the mask.

    These are the secrets declared by a type or a rule. Tokens are not among them, since they are known by their shape.
    """
    if masked == MASK:
        return texts(args)
    # Paired by position, since a key may be masked too.
    pairs = zip(_parts(masked), _parts(args), strict=False)
    return [secret for shown, real in pairs for secret in secrets_behind(shown, real)]


def with_tokens_shown(masked: Any, args: Any) -> Any:
    """`args` with only the declared secrets masked. `masked` is the same value as it is shown."""
    if masked == MASK or type(masked) is not type(args) or len(list(_parts(masked))) != len(list(_parts(args))):
        return masked
    parts = [with_tokens_shown(shown, real) for shown, real in zip(_parts(masked), _parts(args), strict=True)]
    if isinstance(args, dict):
        return dict(zip(args, parts, strict=True))
    if isinstance(args, list):
        return parts
    return masked if isinstance(masked, str) and MASK in masked else args


def texts(tree: Any) -> list[str]:
    """List every string and number in a JSON value, as a message would quote it."""
    if type(tree) in (str, int, float):
        return [str(tree)]
    return [text for part in _parts(tree) for text in texts(part)]


def _parts(tree: Any) -> Iterable[Any]:
    if isinstance(tree, dict):
        return tree.values()
    return tree if isinstance(tree, list) else ()


def conceal(value: Any, secrets: Iterable[str]) -> Any:
    """Mask these secrets and every token in a JSON value. Secrets go first, since one may hold a token."""
    return mask_tokens(scrub(value, secrets))


def scrub(value: Any, secrets: Iterable[str]) -> Any:
    """Mask each secret in a JSON value: as it is, and as Python, JSON or a URL would spell it."""
    forms = {form for secret in secrets if secret.strip() for form in _spellings(secret)}
    if not forms:
        return value
    # The mask is among them, so that a secret such as "secret" is not found in it again.
    pattern = _any_of({MASK, *forms}, _SHORTEST_INSIDE_A_WORD)

    def change(leaf: Any) -> Any:
        if isinstance(leaf, str):
            return pattern.sub(MASK, leaf)
        return MASK if type(leaf) in (int, float) and str(leaf) in forms else leaf

    return rewrite(value, change)


def without_half_a_secret(text: str, secrets: Iterable[str]) -> str:
    r"""Drop the end of a text that was cut, where the start of a secret may be left, even with \uXXXX escapes."""
    longest_spelling = len(r"\uXXXX") * max(map(len, secrets), default=0)
    return text[: max(0, len(text) - longest_spelling)]


def _spellings(secret: str) -> Iterator[str]:
    # A diff or a traceback puts something before each line.
    for text in {secret, secret.strip(), *(line.strip() for line in secret.splitlines() if len(line.strip()) >= 8)}:
        data = text.encode(errors="replace")
        yield from (text, repr(text)[1:-1], repr(data)[2:-1], quote(data), quote(data, safe=""), quote_plus(data))
        yield from (json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])


def replace_secrets(text: str, labels: Mapping[str, str], *, shortest_inside_a_word: int = 1) -> str:
    """Put each secret's label in its place, for a message that says what was left out. Only exact spellings count.

    A secret shorter than `shortest_inside_a_word` is replaced only where it stands alone.
    """
    secrets = [secret for secret in labels if secret]
    if not secrets:
        return text
    return _any_of(secrets, shortest_inside_a_word).sub(lambda found: labels[found[0]], text)


def _any_of(secrets: Iterable[str], shortest_inside_a_word: int) -> re.Pattern[str]:
    """Build a pattern that finds the secrets. The longest goes first, since one may hold another."""
    patterns = []
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= shortest_inside_a_word:
            patterns.append(re.escape(secret))
        else:
            patterns.append(f"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])")
    return re.compile("|".join(patterns))
