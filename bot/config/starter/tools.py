"""Your agent's tools. The model sees each one's name, docstring and parameters."""

from pathlib import Path

from bot import Context, Request, ToolResult, tool

NOTES = Path(__file__).with_name("notes.txt")


@tool(read_only=True)  # changes nothing, so it runs unasked
def read_notes() -> str:
    """Read the team's notes."""
    return NOTES.read_text(encoding="utf-8") if NOTES.exists() else "There are no notes yet."


@tool  # waits for approval
def add_note(text: str) -> str:
    """Add a line to the team's notes."""
    with NOTES.open("a", encoding="utf-8") as notes:
        notes.write(text + "\n")
    return "Added."


@tool(read_only=True)
def ask(question: str, ctx: Context) -> str | ToolResult:
    """Ask the person who started this run, when something is unclear."""
    if ctx.answer is None:  # the run is stored here, and this function runs again once they reply
        return ToolResult.pending(Request(kind="input", prompt=question))
    return str((ctx.answer.data or {}).get("output"))
