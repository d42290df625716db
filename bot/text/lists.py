"""Several names in a sentence."""

from collections.abc import Sequence


def first_few(names: Sequence[str], most: int) -> str:
    """List names as in "a, b and 3 more"."""
    listed, more = ", ".join(names[:most]), len(names) - most
    return f"{listed} and {more} more" if more > 0 else listed
