"""The audit log. docs/reference/audit.md describes its format, which is public."""
