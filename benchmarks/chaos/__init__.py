"""Three replicas under faults, judged from outside. docs/background/crash-tests.md describes it."""
