"""Language models: one `Model`, and one adapter for each wire format."""

from bot.models.conversation import ModelError
from bot.models.model import Model, pinned

__all__ = ["Model", "ModelError", "pinned"]
