from tests.support.mcp import ops  # noqa: F401
