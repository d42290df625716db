"""Masking well-known shapes of token, wherever text is shown or kept as evidence."""

import re
from typing import Any

MASK = "•••••• (secret)"

_TOKEN = re.compile(r"(?<![A-Za-z0-9])(xox[abeprs]-|xapp-|gh[opsur]_|sk-)[A-Za-z0-9_-]{16,250}([A-Za-z0-9_-]{4})")


def mask_tokens(value: Any) -> Any:
    """The same JSON value. Each token in it keeps its prefix, its last four characters and all the text around it."""
    if isinstance(value, str):
        return _TOKEN.sub(r"\1••••••\2", value)
    if isinstance(value, dict):
        return {name: mask_tokens(item) for name, item in value.items()}
    return [mask_tokens(item) for item in value] if isinstance(value, list | tuple) else value
