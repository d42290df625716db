"""`make bench`: Sayso against its targets, and beside its peers. docs/background/performance.md has the method."""
