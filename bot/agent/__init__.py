"""The loop: turns and calls."""
