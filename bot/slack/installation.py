"""What Sayso knows of itself in a workspace."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Installation:
    """Sayso in one workspace."""

    bot_user: str
    url: str
    """The workspace's own address, ending in a slash."""

    def link(self, channel: str, ts: str, thread: str | None = None) -> str:
        """The address of a message."""
        return f"{self.url}archives/{channel}/p{ts.replace('.', '')}" + (f"?thread_ts={thread}" if thread else "")
