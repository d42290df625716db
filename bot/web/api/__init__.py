"""The HTTP API for outside agents. A key can ask, and can never answer."""
