"""The installation's sign-ins to MCP servers: in the database, encrypted with SAYSO_SECRET_KEY."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from storage.db.database import Database
from storage.db.rows import new_key
from storage.tables import marks, sign_ins
from storage.tables.sign_ins import SignInRow

_AUDIT_WORKSPACE = "library"
"""A sign-in belongs to no Slack workspace."""


class UnreadableSignIn(Exception):
    """No key opens the stored value."""


class SignIns:
    """Each use reads the row, so a login, a refresh or a logout in one process holds in all at once."""

    def __init__(self, database: Database, keys: Sequence[str]) -> None:
        """The first key encrypts, and any of them decrypts."""
        self.database = database
        self._keys = [Fernet(key) for key in keys]

    def read(self, id: str) -> str | None:
        """The value under one of the SDK's keys, if there is one. Raises UnreadableSignIn."""
        with self.database.transaction(write=False) as tx:
            row = sign_ins.find(tx, id)
        value = self._decrypted(row)
        if row and value is None:
            raise UnreadableSignIn
        return value

    def swap(self, server: str, id: str, expected: str | None, value: str | None, seconds: int | None) -> bool:
        """Store a value, or with None remove it, only if `expected` is there now. An unreadable one counts as None.

        The SDK builds its lock on this, so that one replica alone spends a refresh token.
        """
        with self.database.transaction() as tx:
            if self._decrypted(sign_ins.lock(tx, id)) != expected:
                return False
            if value is None:
                sign_ins.remove(tx, id)
            else:
                expires_at = None if seconds is None else tx.now + timedelta(seconds=seconds)
                sign_ins.put(tx, SignInRow(id=id, server=server, value=self._encrypted(value), expires_at=expires_at))
            return True

    def servers(self) -> list[str]:
        """The names of the servers that have tokens."""
        return sorted({row.server for row in self._lasting_rows()})

    def tokens_of(self, server: str) -> list[str | None]:
        """What is stored for each URL at which a server was signed in to. None stands for what no key opens."""
        return [self._decrypted(row) for row in self._lasting_rows() if row.server == server]

    def note_login(self, server: str, *, issuer: str, scopes: Sequence[str], by: str) -> None:
        """Audit a login, and let running servers know of it."""
        with self.database.transaction() as tx:
            marks.put(tx, _mark(server), new_key())
            tx.audit(_AUDIT_WORKSPACE, "mcp.signed_in", server=server, issuer=issuer, scopes=list(scopes), by=by)

    def latest_login(self, server: str) -> str | None:
        """A value that changes with each login."""
        with self.database.transaction(write=False) as tx:
            return marks.get(tx, _mark(server))

    def forget(self, server: str, *, by: str) -> None:
        """Remove all that is stored for a server, and audit that."""
        with self.database.transaction() as tx:
            for id in sorted(row.id for row in sign_ins.every(tx) if row.server == server):
                sign_ins.lock(tx, id)
                sign_ins.remove(tx, id)
            tx.audit(_AUDIT_WORKSPACE, "mcp.signed_out", server=server, by=by)

    def reencrypt(self) -> None:
        """Put every token under the first key, so that the others can be dropped."""
        for listed in self._lasting_rows():
            if _decrypt(self._keys[:1], listed.value) is None:
                with self.database.transaction() as tx:
                    row = sign_ins.lock(tx, listed.id)
                    if row and (value := self._decrypted(row)):
                        sign_ins.put(tx, replace(row, value=self._encrypted(value)))

    def _lasting_rows(self) -> list[SignInRow]:
        """The rows of tokens. Whatever else the SDK stores has a lifetime."""
        with self.database.transaction(write=False) as tx:
            return [row for row in sign_ins.every(tx) if row.expires_at is None]

    def _encrypted(self, value: str) -> str:
        return self._keys[0].encrypt(value.encode()).decode()

    def _decrypted(self, row: SignInRow | None) -> str | None:
        return _decrypt(self._keys, row.value) if row else None


def _decrypt(keys: Sequence[Fernet], encrypted: str) -> str | None:
    try:
        return MultiFernet(keys).decrypt(encrypted).decode() if keys else None
    except InvalidToken:
        return None


def _mark(server: str) -> str:
    return f"mcp_login:{server}"
