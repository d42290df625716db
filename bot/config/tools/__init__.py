"""Building tools from the config's `tools` section, with one module for each kind."""
