"""Finding, in what a server's process wrote to standard error, why it ended."""

import re
from collections import deque

_MOST_LINES = 50
_LONGEST_QUOTE = 300
_PART_OF_A_TRACE = re.compile(r"""at \S|File "|Node\.js v\d|[\W_]*$|npm (error|ERR!) (A complete log|$)""")
_EXCEPTION = re.compile(r"(^|[\s.])\w*(Error|Exception)( \[\w+\])?: |^(panic|fatal|error|docker):")
_COMPLAINT = re.compile(r"\b(error|ERR!|fatal|failed|panicked|cannot|not found|missing|denied)", re.IGNORECASE)


class LastWords:
    """A process's latest lines, without the frames of stack traces."""

    def __init__(self) -> None:
        self._lines: deque[str] = deque(maxlen=_MOST_LINES)

    def add(self, line: str) -> None:
        if not _PART_OF_A_TRACE.match(line):
            self._lines.append(line[:_LONGEST_QUOTE])

    def cause(self) -> str:
        """The last exception or else its complaints, and its last line. Empty if it wrote nothing."""
        lines = list(self._lines.copy())
        if exceptions := [line for line in lines if _EXCEPTION.search(line)]:
            later = lines[len(lines) - lines[::-1].index(exceptions[-1]) :]
            # Node follows a trace with the error's properties, as in `code: 'ENOENT',`.
            telling = [exceptions[-1], *[line for line in later if not re.match(r"""\w+: |['"\[]""", line)][-1:]]
        else:
            complaints = [line for line in lines if _COMPLAINT.search(line)]
            telling = [*complaints[:2], *complaints[-1:], *lines[-1:]]
        return " … ".join(dict.fromkeys(telling))
