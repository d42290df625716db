"""`make bench`: Sayso against its targets, and beside its peers. docs/background/benchmarks.md has the method."""
