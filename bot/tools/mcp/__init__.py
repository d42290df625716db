"""Tools from MCP servers. The SDK is slow to import, so `settings` and `server` do not, until a server starts."""
