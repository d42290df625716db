"""What a channel's id says about it."""


def is_dm(channel: str) -> bool:
    """Whether this is the id of a direct message, with the app or between two people."""
    return channel.startswith("D")
