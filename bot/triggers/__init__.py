"""Triggers: webhooks and schedules that start an agent."""
