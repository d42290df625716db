"""Keeping secrets out of cards, logs and the audit log: declared ones by their value, tokens by their shape."""

from storage.redaction.secrets import (
    also,
    conceal,
    current,
    replace_secrets,
    scrub,
    secrets_behind,
    texts,
    with_tokens_shown,
)

__all__ = [
    "also",
    "conceal",
    "current",
    "replace_secrets",
    "scrub",
    "secrets_behind",
    "texts",
    "with_tokens_shown",
]
