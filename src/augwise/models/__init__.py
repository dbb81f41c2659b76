"""Networks by name, and the saved model: weights together with their preprocessing."""

from augwise.models.card import ModelCard
from augwise.models.model import Model
from augwise.models.store import load_model, save_model

__all__ = ["Model", "ModelCard", "load_model", "save_model"]
