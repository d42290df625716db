"""A hash of all that decides what a tool does. Callers leave credentials out, so that rotating one changes nothing."""

import hashlib
import json
from typing import Any


def fingerprint(*parts: Any) -> str:
    """Hash plain JSON, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
