"""The options that several commands share, and the name under which they act."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_CONFIG = Path("sayso.yml")
ConfigOption = Annotated[Path, typer.Option("--config", help="The config file.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]

OPERATOR = "operator"
"""Stands in the audit log for whoever ran the command."""
