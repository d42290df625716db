"""Masking a large text file a few lines at a time, since text takes up to four times the memory of its bytes."""

import io
from collections.abc import Iterator

from storage.redaction.secrets import conceal

_PIECE_BYTES = 256 * 1024
_LONGEST_KEY = 64 * 1024


def conceal_in_file(data: bytes, secrets: list[str]) -> bytes:
    """Mask these secrets and every token in UTF-8. All other bytes stay as they are, even invalid ones."""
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
