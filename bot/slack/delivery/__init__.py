"""Bringing Slack up to date with the outbox."""
