"""`bot.File`: a file that a tool takes or returns."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class File:
    """A file's name and its bytes.

    A parameter of this type takes the name of a file in the conversation. One that a tool returns is uploaded there.
    """

    name: str
    data: bytes = field(repr=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip()):
            raise TypeError('A File needs a name, as in File("rows.csv", data).')
        if not isinstance(self.data, bytes):
            raise TypeError(f"A File's data must be bytes, not {type(self.data).__name__}. For text, use .encode().")
