"""Installing into a workspace, its tokens, and uninstalling."""
