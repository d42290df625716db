"""What an app calls: Slack's Web API with its tokens, files and rate limits, and the faults that tests ask for."""
