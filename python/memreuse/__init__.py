"""Checks, makes, repairs and compares static memory plans."""

from memreuse._errors import InputError

__all__ = ["InputError"]
