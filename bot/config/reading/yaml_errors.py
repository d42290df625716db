"""Putting YAML's syntax errors in plain words."""

import re

from ruamel.yaml.error import MarkedYAMLError


def explain_syntax_error(error: MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    """Give the line of a mistake, and a sentence on its cause and fix.

    The library's own message is not passed on: it quotes the line, which may hold a key.
    """
    said = f"{error.context or ''} {error.problem or ''}"
    unfinished = "quoted scalar" in said or "simple key" in said or "<stream end>" in said
    mark = error.problem_mark or error.context_mark
    if unfinished and error.context_mark:
        mark = error.context_mark  # Where it began, since the parser notices only much later.
    number = min(mark.line + 1, len(lines))
    line = lines[number - 1]
    if "'\\t'" in said or re.match(r" *\t", line):
        return number, "This line has a tab, which YAML does not allow there. Use spaces."
    for earlier, text in enumerate(lines[:number], 1):
        if re.match(r"[ -]*(\w+:)?[^\S \t]", text):
            return earlier, "This line has a no-break space, as pasted text often does. Type a plain space instead."
    if line.startswith("```"):
        return number, "This is a Markdown fence, not YAML. Remove the ``` lines."
    if "alias" in said:
        return number, 'An unquoted * starts a YAML alias. Put quotes around a glob: "*".'
    if "flow" in said and re.search(r"(?<![\"'])\$\{", line):
        return number, 'Inside [ ] or { }, a variable needs quotes. Write "${NAME}".'
    if "flow" in said:
        opened = (error.context_mark or mark).line + 1
        return opened, "The [ or { here is not closed, or a comma is missing. Quote any value that holds # or a colon."
    if "escape" in said:
        return number, "A backslash in double quotes starts an escape. Use single quotes, or write \\\\."
    if "quoted scalar" in said:
        return number, "The quote that opens here is not closed. Close it."
    for earlier, text in enumerate(lines[: number - 1], 1):
        if (quote := re.fullmatch(r""" *\w+: +(["'])(?:(?!\1).)*""", text)) and quote[1] in line:
            return earlier, "The quote that opens here is not closed. Close it."
    if "simple key" in said:
        return number, "This line is not `key: value`. Put a colon and a space after the key, or indent the line."
    return number, "This is not valid YAML. Check the indentation, and quote any value that holds a colon or quotes."
