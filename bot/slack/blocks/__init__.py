"""Block Kit: blocks that keep text as text, and the limits of a message."""
