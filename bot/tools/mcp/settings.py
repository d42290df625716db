"""How to reach one MCP server, and what its tools are called."""

import hashlib
import re
import shlex
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from storage.redaction.secrets import conceal, scrub

_LONGEST_NAME = 64
_SHORTEST_SECRET = 8
_TOKENS_REMEMBERED = 8


@dataclass(frozen=True, kw_only=True)
class Settings:
    name: str
    fingerprint: str = ""
    """A hash of which server this is and how it is set up, credentials aside."""
    command: tuple[str, ...] = field(default=(), repr=False)
    env: dict[str, str] = field(default_factory=dict, repr=False)
    cwd: Path | None = None
    url: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    timeout: float = 30
    trust_hints: bool = False
    legacy: bool = False
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """Values that a server might quote in an error."""
    credentials: tuple[str, ...] = field(default=(), repr=False)
    """Those of them that say who is calling. The others, such as a project's name, belong in a result."""
    tokens_sent: deque[str] = field(default_factory=lambda: deque(maxlen=_TOKENS_REMEMBERED), repr=False, compare=False)
    """The latest tokens of its sign-in, which it might quote too."""

    @property
    def may_sign_in(self) -> bool:
        """Whether it is remote, and its config leaves the Authorization header free for a sign-in's token."""
        has_own_header = any(name.lower() == "authorization" for name in self.headers)
        return bool(self.url) and not has_own_header and "@" not in urlsplit(self.url).netloc

    @property
    def login_command(self) -> str:
        return f"sayso mcp login {shlex.quote(self.name)}"

    @property
    def prefix(self) -> str:
        """What goes before the name of each of its tools."""
        return re.sub(r"^(?=[\d-])", "_", _plain(self.name)) + "_"

    def conceal(self, text: str) -> str:
        """Mask the server's secrets, and any token, in a text that came from it."""
        secrets = [*self.secrets, *self.tokens_sent.copy()]
        return str(conceal(text, [each for each in secrets if len(each) >= _SHORTEST_SECRET]))

    def without_credentials(self, text: str) -> str:
        """Mask only what Sayso signs in with, in a text that must otherwise stay as the server sent it."""
        credentials = [*self.credentials, *self.tokens_sent.copy()]
        return str(scrub(text, [each for each in credentials if len(each) >= _SHORTEST_SECRET]))

    def names(self, tools: Sequence[str], taken: Callable[[str], bool]) -> dict[str, str]:
        """Give our name for each of the server's tools. It never depends on which servers are up, or on the order."""
        wanted = {tool: self.prefix + _plain(tool) for tool in tools}
        names = {}
        for tool, name in wanted.items():
            shared = _plain(tool) != tool and list(wanted.values()).count(name) > 1
            if shared or taken(name) or len(name) > _LONGEST_NAME:
                mark = hashlib.sha256(ascii((self.name, tool)).encode()).hexdigest()[:8]
                name = f"{name[: _LONGEST_NAME - len(mark) - 1]}_{mark}"
            names[tool] = name
        return names

    def may_match(self, glob: str) -> bool:
        """Whether a glob could match one of its tools, going by the text before the first wildcard."""
        fixed = re.split(r"[*?\[]", glob)[0]
        return fixed.startswith(self.prefix) or (fixed != glob and self.prefix.startswith(fixed))


def _plain(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]", "_", name)
