"""Drawing cards, runs and Home from stored state. Nothing here writes or calls Slack."""
