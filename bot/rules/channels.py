"""Telling a channel's id from its name."""

import re


def is_channel_id(text: str) -> bool:
    """Whether this is the id of a public or a private channel, to which cards can be sent."""
    return re.fullmatch(r"[CG][A-Z0-9]+", text) is not None


def is_conversation_id(text: str) -> bool:
    """Whether this is the id of any place where a run can start: a channel, or a DM by its own or its user's id."""
    return re.fullmatch(r"[CGDUW][A-Z0-9]+", text) is not None
