"""Block Kit: blocks that keep text as text, the limits of a message, and reading the words in one."""
