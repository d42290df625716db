"""Three replicas under faults, judged from outside. docs/crashes.md describes it."""
