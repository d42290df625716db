"""A rule's `when`, which is written in CEL."""
