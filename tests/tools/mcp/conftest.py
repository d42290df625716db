from tests.support.mcp import ops  # noqa: F401
from tests.support.mcp_http import remote  # noqa: F401
