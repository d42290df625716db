"""Masking a large text file a few lines at a time, since text takes up to four times the memory of its bytes."""

import codecs
import io
from collections.abc import Iterator

from storage.redaction.secrets import conceal

_PIECE_BYTES = 256 * 1024
_LONGEST_KEY = 64 * 1024
_UTF16_BY_MARK = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def conceal_in_file(data: bytes, secrets: list[str]) -> bytes:
    """Mask these secrets and every token in a text file, which keeps its encoding."""
    utf16 = _UTF16_BY_MARK.get(data[:2])
    if utf16 is None:
        return _conceal_in_utf8(data, secrets)
    plain = _recoded(data, utf16, "utf-8")
    masked = _conceal_in_utf8(plain, secrets)
    return data if masked == plain else _recoded(masked, "utf-8", utf16)


def _recoded(data: bytes, old: str, new: str) -> bytes:
    pieces = (data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES))
    recoded = io.BytesIO()
    recoded.writelines(text.encode(new) for text in codecs.iterdecode(pieces, old, errors="replace"))
    return recoded.getvalue()


def _conceal_in_utf8(data: bytes, secrets: list[str]) -> bytes:
    """All other bytes stay as they are, even invalid ones."""
    masked = io.BytesIO()
    for piece in _pieces(data, secrets):
        masked.write(conceal(piece.decode(errors="surrogateescape"), secrets).encode(errors="surrogateescape"))
    return masked.getvalue()


def _pieces(data: bytes, secrets: list[str]) -> Iterator[bytes]:
    """Cut only between lines, and never inside a private key or a secret of several lines."""
    long_secrets = [secret.strip().encode(errors="replace") for secret in secrets if "\n" in secret.strip()]
    start = 0
    while start < len(data):
        end = _end_of_line(data, start + _PIECE_BYTES)
        while (further := _end_of_what_is_cut(data, end, long_secrets)) > end:
            end = _end_of_line(data, further)
        yield data[start:end]
        start = end


def _end_of_what_is_cut(data: bytes, cut: int, secrets: list[bytes]) -> int:
    """Where the key or secret ends that a cut here would divide. No more than `cut` if there is none."""
    ends = [cut]
    before = max(cut - _LONGEST_KEY, 0)
    if data.rfind(b"-----BEGIN", before, cut) > data.rfind(b"-----END", before, cut):
        ends.append(data.find(b"-----END", cut, cut + _LONGEST_KEY) + 1 or min(cut + _LONGEST_KEY, len(data)))
    for secret in secrets:
        if (found := data.find(secret, max(cut - len(secret) + 1, 0), cut + len(secret) - 1)) >= 0:
            ends.append(found + len(secret))
    return max(ends)


def _end_of_line(data: bytes, position: int) -> int:
    return data.find(b"\n", position) + 1 or len(data)
