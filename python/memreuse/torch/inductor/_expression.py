"""The names and the arithmetic that a wrapper may use. Anything else is refused."""

import ast
import cmath
import math
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch._inductor.codegen.memory_planning import _align  # type: ignore[attr-defined]
from torch._inductor.select_algorithm import extern_kernels

from memreuse._errors import InputError
from memreuse.torch.inductor._memory import Tensor, Unknown

OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.And: lambda *values: all(values),
    ast.Or: lambda *values: any(values),
}

# Functions that touch no tensor.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (abs, bool, complex, float, int, max, min, round)},
    **{f"math.{name}": f for name, f in vars(math).items() if callable(f) and name[0] != "_"},
    "align": _align,
    "device": torch.device,
    "torch.device": torch.device,
    "torch.sym_float": float,
    "torch.sym_max": max,
    "torch.sym_min": min,
}

_NUMBERS = {"inf": math.inf, "math.inf": math.inf, "nan": math.nan, "nanj": cmath.nanj}
_NAMESPACES = {
    "aten": "aten",
    "inductor_ops": "inductor",
    "_quantized": "_quantized",
}


def compute(function: Callable[..., Any], *values: Any, **keywords: Any) -> Any:
    if any(isinstance(value, Tensor | Unknown) for value in values):
        if function is operator.not_ or not any(isinstance(value, Tensor) for value in values):
            return Unknown()
        raise InputError("arithmetic on a tensor is not recognised")
    return function(*values, **keywords)


def constant(name: str) -> Any:
    """The value of a name such as `inf` or `torch.float32`."""
    if name in _NUMBERS:
        return _NUMBERS[name]
    value = getattr(torch, name.removeprefix("torch."), None) if "." in name else None
    if not isinstance(value, torch.dtype | torch.layout | torch.memory_format):
        raise InputError(f"`{name}` is not recognised")
    return value


def torch_operator(name: str) -> Callable[..., Any]:
    """The operator of a name such as `torch.ops.aten.sort.stable` or `extern_kernels.mm`."""
    found: Any = None
    match name.split("."):
        case ["extern_kernels", kernel]:
            found = getattr(extern_kernels, kernel, None)
        case ["torch", "ops", *path] if path[:1] != ["higher_order"]:
            found = _find(path)
        case [namespace, *path] if namespace in _NAMESPACES:
            found = _find([_NAMESPACES[namespace], *path])
    if found is None:
        raise InputError(f"`{name}` is not recognised")
    return found  # type: ignore[no-any-return]


def _find(path: list[str]) -> object:
    found: object = torch.ops
    for name in path:
        found = getattr(found, name, None)
    return found if isinstance(found, torch._ops.OpOverload | torch._ops.OpOverloadPacket) else None
