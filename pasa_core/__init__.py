"""Watermarks for language-model text, hidden in semantic clusters."""

from .errors import PasaError
from .profile import Profile
from .result import Detection, Token
from .watermark import Watermark

__all__ = ["Detection", "PasaError", "Profile", "Token", "Watermark"]
