"""Turning files into data: YAML, JSON with comments, `.env`, and the variables in them."""
