"""Reading `sayso.yml`, `.env` and the environment."""

from bot.config.definition import Config, ConfigError
from bot.config.environment import Environment, load_environment
from bot.config.loader import load
from bot.config.scaffold import write_starter

__all__ = ["Config", "ConfigError", "Environment", "load", "load_environment", "write_starter"]
