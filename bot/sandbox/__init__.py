"""A local Slack workspace, a scripted model and an example shop."""
