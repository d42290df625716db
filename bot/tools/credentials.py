"""Telling credentials from other settings by their names, so that a tool's fingerprint can leave them out.

In doubt a value is no credential, since the only cost is that people are asked again.
"""

import re
from collections.abc import Collection

_LEFT_OUT = "\0"
_CREDENTIAL = re.compile(
    r"(token|secret|password|passwd|credentials?|apikey|authorization|cookie|signature"
    r"|(^|_)(auth|pass|pwd|pat|jwt|sig|bearer)|_key|access_key_id)$"
)
_KEY_THAT_CHOOSES = re.compile(r"(project|issue|space|object|partition|routing|cache|sort|flag|s3|row|team)_key$")
_KEY_THAT_OPENS = re.compile(r"(api|access|secret|private|auth|license|subscription)_key$")
_USERINFO = re.compile(r"(?<=://)[^/?#@\s]*@")
_NAMED_VALUE = re.compile(r"(?<![\w-])(?=([\w-]+)(?:=|: |:(?![\d/]))((?:Bearer |Basic )?[^&;\s]*))")
"""As in `token=abc` and `Authorization: Bearer abc`, and not in `auth:8080`."""


def names_a_credential(name: str) -> bool:
    """Whether a variable, header, key or flag is called as credentials are: SHOP_TOKEN, X-Api-Key, --password."""
    words = _words(name)
    return bool(_CREDENTIAL.search(words)) and not _KEY_THAT_CHOOSES.search(words)


def surely_names_a_credential(name: str) -> bool:
    """The same, for a value that may be written out in the config. There most keys choose something: `repo_key`."""
    words = _words(name)
    return bool(_KEY_THAT_OPENS.search(words)) if words.endswith("_key") else names_a_credential(name)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).strip("_").lower()


def without_credentials(text: str, credentials: Collection[str]) -> str:
    """Leave out of a text these values, an address's `user:password@`, and what follows `token=` and its like."""
    for credential in sorted(filter(None, credentials), key=len, reverse=True):
        if "://" not in credential:  # An address says where the call goes, whatever its variable is called.
            text = re.sub(_pattern_of(credential), _LEFT_OUT, text)
    text = _USERINFO.sub("", text)
    for named in reversed(list(_NAMED_VALUE.finditer(text))):
        if surely_names_a_credential(named[1]):
            text = text[: named.start(2)] + _LEFT_OUT + text[named.end(2) :]
    return text


def _pattern_of(credential: str) -> str:
    """The pattern that finds a credential. A short one must be a whole word, or it could be part of another."""
    return re.escape(credential) if len(credential) >= 8 else rf"(?<!\w){re.escape(credential)}(?!\w)"
