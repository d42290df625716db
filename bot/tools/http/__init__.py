"""Tools that are one HTTP request, written in the config."""
