"""The MCP gateway at /mcp, through which other agents use Sayso's tools under its rules."""
