"""Errors whose message is written for the person who must fix them."""


class SaysoError(Exception):
    """The message names the cause and the fix. Commands print it without a traceback."""


class Unavailable(SaysoError):
    """The database is down, locked or full. The same work may succeed later."""


class NoTables(SaysoError):
    """The database answers, but Sayso has not yet made its tables there."""
