"""Tools that run one program, written in the config."""
