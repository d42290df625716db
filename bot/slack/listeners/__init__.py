"""What Slack sends: commands, messages and clicks. Listeners only write rows."""
