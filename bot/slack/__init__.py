"""The Slack app: listeners, cards and delivery."""
