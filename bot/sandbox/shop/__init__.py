"""The demo's example: a small shop with made-up orders."""
