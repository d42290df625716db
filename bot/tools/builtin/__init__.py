"""The tools that Sayso itself provides."""
