"""Three replicas under faults, judged from outside. docs/background/crashes.md describes it."""
