"""Sayso's public interface as plain facts, and what a later one breaks of an earlier one.

An interface maps each thing (a class, a function, a section of the config, a command, a route) to two lists: what it
`offers`, which may only grow, and what it `requires`, which may only shrink.
"""

from tests.released import python_interface, service_interface


def describe(folder):
    """The interface of the `bot` that is imported. `folder` is an empty one, for scratch files."""
    return python_interface.describe() | service_interface.describe(folder)


def breaks(released, today):
    """A sentence for each change that could break a program written for `released`."""
    found = []
    for name, before in released.items():
        if name not in today:
            found.append(f"{name} is gone")
            continue
        now = today[name]
        found += [f"{name} no longer offers: {fact}" for fact in before["offers"] if fact not in now["offers"]]
        found += [f"{name} now requires: {fact}" for fact in now["requires"] if fact not in before["requires"]]
    return found
