"""Watermarks for language-model text, hidden in semantic clusters."""

from .errors import PasaError
from .profile import Profile
from .result import Detection, Token
from .rewriting.marked_text import MarkedText
from .watermark import Watermark

__all__ = ["Detection", "MarkedText", "PasaError", "Profile", "Token", "Watermark"]
