"""Other people's words in what a model reads, marked so that they cannot pass for anybody else's."""

import json


def quoted_lines(text: str) -> str:
    """The text with a mark before every line."""
    return "\n".join(f"> {line}" for line in text.splitlines())


def quoted_name(name: object, longest: int) -> str:
    """A name that somebody else chose, on one line and in quotes."""
    return json.dumps(" ".join(str(name).split())[:longest], ensure_ascii=False)
