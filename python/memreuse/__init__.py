"""Checks, makes, repairs and compares static memory plans.

    report = memreuse.check(document, strict=True)   # a dict, bytes or a path
    memreuse.assert_safe(memreuse.plan(graph))

memreuse.onnx and memreuse.torch build documents from models, and need those frameworks.
"""

from typing import TYPE_CHECKING

from memreuse import _core, _frameworks
from memreuse._checking import assert_safe, check, diff
from memreuse._errors import InputError, NoPlanError, UnverifiedWarning
from memreuse._planning import compare, convert, fix, plan
from memreuse._report import Arena, ArenaChange, Diff, Finding, Report

__version__ = _core.version()

__all__ = [
    "Arena",
    "ArenaChange",
    "Diff",
    "Finding",
    "InputError",
    "NoPlanError",
    "Report",
    "UnverifiedWarning",
    "assert_safe",
    "check",
    "compare",
    "convert",
    "diff",
    "fix",
    "plan",
]

if TYPE_CHECKING:
    from memreuse import onnx as onnx
    from memreuse import torch as torch
else:

    def __getattr__(name: str) -> object:
        if name not in _frameworks.NAMES:
            raise AttributeError(f"module 'memreuse' has no attribute {name!r}")
        return _frameworks.adapter(name)
