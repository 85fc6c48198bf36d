"""What is known of an ONNX value before the model runs: its type, and perhaps its contents."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy.typing as npt
from onnx import TensorProto

from memreuse._errors import InputError

Array = npt.NDArray[Any]

# The document's name for each element type, if it has one, and its bits.
_ELEMENTS: dict[str, tuple[str | None, int]] = {
    "BOOL": ("bool", 8),
    **{f"INT{bits}": (f"i{bits}", bits) for bits in (4, 8, 16, 32, 64)},
    **{f"UINT{bits}": (f"u{bits}", bits) for bits in (4, 8, 16, 32, 64)},
    **{f"FLOAT8{form}": ("f8", 8) for form in ("E4M3FN", "E4M3FNUZ", "E5M2", "E5M2FNUZ", "E8M0")},
    "FLOAT16": ("f16", 16),
    "BFLOAT16": ("bf16", 16),
    "FLOAT": ("f32", 32),
    "DOUBLE": ("f64", 64),
    "COMPLEX64": ("c64", 64),
    "COMPLEX128": ("c128", 128),
    "FLOAT4E2M1": (None, 4),
    "INT2": (None, 2),
    "UINT2": (None, 2),
}
_BY_NUMBER = {
    number: _ELEMENTS[name] for name, number in TensorProto.DataType.items() if name in _ELEMENTS
}


def quote(name: str) -> str:
    """A name from the model, fit for a message."""
    return json.dumps(name, ensure_ascii=not name.isprintable())


@dataclass(frozen=True, eq=False)
class Bound:
    """A dimension that the data decides, from 0 to `limit`. It equals only itself."""

    limit: int


Dim = int | Bound


def limit(dim: Dim) -> int:
    return dim.limit if isinstance(dim, Bound) else dim


def largest(dims: Iterable[Dim]) -> Dim:
    """A dimension that may be any one of these."""
    distinct = set(dims)
    return distinct.pop() if len(distinct) == 1 else Bound(max(map(limit, distinct)))


@dataclass(frozen=True)
class TensorType:
    element: int
    shape: tuple[Dim, ...]

    @property
    def dtype(self) -> str | None:
        return _BY_NUMBER[self.element][0]

    @property
    def bits(self) -> int:
        return _BY_NUMBER[self.element][1]

    @property
    def alignment(self) -> int:
        parts = 2 if self.element in (TensorProto.COMPLEX64, TensorProto.COMPLEX128) else 1
        return max(1, self.bits // 8 // parts)

    @property
    def limits(self) -> tuple[int, ...]:
        return tuple(map(limit, self.shape))

    @cached_property
    def exact(self) -> bool:
        return not any(isinstance(dim, Bound) for dim in self.shape)

    @property
    def count(self) -> int:
        return math.prod(self.limits)

    @cached_property
    def size(self) -> int:
        return (self.count * self.bits + 7) // 8

    def __str__(self) -> str:
        dims = (f"at most {d.limit}" if isinstance(d, Bound) else str(d) for d in self.shape)
        return f"{TensorProto.DataType.Name(self.element).lower()}[{', '.join(dims)}]"


@dataclass(frozen=True)
class SequenceType:
    """A sequence of a known length, whose tensors lie back to back."""

    items: tuple[TensorType, ...]

    @property
    def alignment(self) -> int:
        return self.items[0].alignment if self.items else 1

    @cached_property
    def exact(self) -> bool:
        return all(item.exact for item in self.items)

    @cached_property
    def offsets(self) -> list[int]:
        """Where each tensor starts, and then where the last ends."""
        return [0, *accumulate(item.size for item in self.items)]

    @property
    def size(self) -> int:
        return self.offsets[-1]

    def __str__(self) -> str:
        return f"a sequence of {len(self.items)} tensors"


Type = TensorType | SequenceType


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of the document."""

    id: str
    type: Type
    storage: str  # The id of the tensor whose bytes it has: its own, unless it is a view.
    writable: bool  # Not a weight or the caller's input, nor a view of one.
    # Kept only for what may decide a shape. Its dtype is `object` if a Bound is among the numbers.
    data: Array | None = None
    parts: tuple[Array, ...] | None = None  # The same for the tensors of a short sequence.

    @property
    def tensor(self) -> TensorType:
        if isinstance(self.type, SequenceType):
            raise InputError(f"{quote(self.id)} is a sequence, where a tensor is needed")
        return self.type

    @property
    def numbers(self) -> list[Any] | None:
        return None if self.data is None else list(self.data.ravel().tolist())


Operands = Sequence[Value | None]


def operand(inputs: Operands, index: int) -> Value | None:
    """An optional input, whether it is left empty or left off."""
    return inputs[index] if index < len(inputs) else None


def required(inputs: Operands, index: int) -> Value:
    value = operand(inputs, index)
    if value is None:
        raise InputError(f"its input {index} is missing")
    return value


def tensor_type(name: str, element: int, shape: Iterable[Dim]) -> TensorType:
    """Refuses a type that has no size."""
    if element == TensorProto.STRING:
        raise InputError(
            f"{quote(name)} holds strings, which have no fixed size; "
            "plan the numeric part, which onnx.utils.extract_model can cut out"
        )
    if element not in _BY_NUMBER:
        raise InputError(f"{quote(name)} has the unknown element type {element}")
    result = TensorType(element, tuple(shape))
    if any(type(size) is not int for size in result.limits):
        raise InputError(f"the shape of {quote(name)} is not made of integers")
    if min(result.limits, default=0) < 0:
        raise InputError(f"{quote(name)} would be {result}, with a negative dimension")
    return result


def worth_keeping(type_: TensorType) -> bool:
    """Whether its contents may decide a shape. The limits keep each node's cost constant."""
    if type_.dtype in ("bool", "i32", "i64"):
        return type_.count <= 4096
    return type_.dtype in ("f16", "f32", "f64", "i8", "u8", "i16") and type_.count <= 64


def axis_of(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise InputError(f"it names axis {axis} of {rank}")
    return axis % rank
