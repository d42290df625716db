"""Ending the clauses that validators raise."""


def as_sentence(clause: str) -> str:
    """The clause with one full stop at its end, unless it is a question."""
    clause = clause.rstrip(".")
    return clause if clause.endswith("?") else f"{clause}."
