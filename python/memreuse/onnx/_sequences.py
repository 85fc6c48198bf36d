"""Sequences, which both of PyTorch's exporters use for `split`, `unbind` and lists.

onnx infers one type for all of a sequence's tensors and no length, so sizes are worked out here.
"""

from collections.abc import Sequence

import numpy as np
from onnx import TensorProto

from memreuse._errors import InputError
from memreuse.onnx._bounds import array_of
from memreuse.onnx._inference import exact_data
from memreuse.onnx._node import Node
from memreuse.onnx._values import (
    Array,
    Bound,
    Dim,
    Operands,
    SequenceType,
    TensorType,
    Type,
    Value,
    axis_of,
    largest,
    limit,
    operand,
    quote,
    required,
    worth_keeping,
)

OPERATORS = frozenset(
    {
        *("ConcatFromSequence", "SequenceAt", "SequenceConstruct", "SequenceEmpty"),
        *("SequenceErase", "SequenceInsert", "SequenceLength", "SplitToSequence"),
    }
)
_MAX_LENGTH = 65_536
_MAX_KEPT = 64


def repeated(item: TensorType, count: int) -> tuple[TensorType, ...]:
    if count > _MAX_LENGTH:
        raise InputError(f"its sequence has {count:,} tensors; the limit is {_MAX_LENGTH:,}")
    return (item,) * count


def any_of(types: Sequence[TensorType]) -> TensorType:
    """A type that holds each of these."""
    first = types[0]
    for other in types:
        if (other.element, len(other.shape)) != (first.element, len(first.shape)):
            raise InputError(f"its result may be {first} or {other}, which no one shape holds")
    return TensorType(first.element, tuple(map(largest, zip(*(type_.shape for type_ in types)))))


def result(node: Node, inputs: Operands) -> Type:
    if node.op == "SequenceEmpty":
        return SequenceType(())
    if node.op == "SequenceConstruct":
        return SequenceType(tuple(required(inputs, i).tensor for i in range(len(inputs))))
    if node.op == "SplitToSequence":
        return SequenceType(_split(node, required(inputs, 0).tensor, operand(inputs, 1)))
    items = _sequence(inputs).items
    if node.op == "SequenceLength":
        return TensorType(TensorProto.INT64, ())
    if node.op == "SequenceInsert":
        index = operand(inputs, 2)
        at = _known(index)[0] if index else len(items)
        return SequenceType((*items[:at], required(inputs, 1).tensor, *items[at:]))
    if not items:
        raise InputError("its sequence is empty")
    if node.op == "ConcatFromSequence":
        return _concatenate(node, items)
    index = operand(inputs, 1)
    if node.op == "SequenceErase":
        at = _index(inputs) if index else len(items) - 1
        return SequenceType(items[:at] + items[at + 1 :])
    if exact_data(index) is None:
        return any_of(items)
    return items[_index(inputs)]


def parts(node: Node, inputs: Operands) -> tuple[Array, ...] | None:
    """The contents of a sequence that is built up from known tensors, as a shape may be."""
    before: tuple[Array, ...] | None = ()
    if node.op == "SequenceInsert" and len(inputs) == 2:
        before, inputs = required(inputs, 0).parts, inputs[1:]
    elif node.op not in ("SequenceEmpty", "SequenceConstruct"):
        return None
    added = [data for data in map(exact_data, inputs) if data is not None]
    if before is None or len(added) < len(inputs) or len(before) + len(added) > _MAX_KEPT:
        return None
    return (*before, *added)


def contents(node: Node, inputs: Operands, type_: Type) -> Array | None:
    if not isinstance(type_, TensorType) or not worth_keeping(type_):
        return None
    if node.op == "SequenceLength":
        return array_of([len(_sequence(inputs).items)], [])
    known = required(inputs, 0).parts
    if known is None or not type_.exact:
        return None
    if node.op == "SequenceAt":
        return None if exact_data(inputs[1]) is None else known[_index(inputs)]
    join = np.stack if node.integer("new_axis", 0) else np.concatenate
    return join(known, node.integer("axis", 0))


def offset(node: Node, inputs: Operands) -> int | None:
    """Where in its first input the result lies, if it is a view of it."""
    if node.op != "SequenceAt" or exact_data(operand(inputs, 1)) is None:
        return None
    sequence = _sequence(inputs)
    return sequence.offsets[_index(inputs)] if sequence.exact else None


def _sequence(inputs: Operands) -> SequenceType:
    value = required(inputs, 0)
    if not isinstance(value.type, SequenceType):
        raise InputError(f"{quote(value.id)} is a tensor, where a sequence is needed")
    return value.type


def _index(inputs: Operands) -> int:
    index, length = _known(required(inputs, 1))[0], len(_sequence(inputs).items)
    if not -length <= index < length:
        raise InputError(f"it takes tensor {index} of a sequence of {length}")
    return index % length


def _known(value: Value) -> list[int]:
    if exact_data(value) is None or not value.numbers:
        raise InputError(f"its tensors' sizes depend on the data in {quote(value.id)}")
    return [int(number) for number in value.numbers]


def _with(type_: TensorType, axis: int, dims: Sequence[Dim], replacing: int = 1) -> TensorType:
    return TensorType(type_.element, (*type_.shape[:axis], *dims, *type_.shape[axis + replacing :]))


def _split(node: Node, source: TensorType, split: Value | None) -> tuple[TensorType, ...]:
    axis = axis_of(node.integer("axis", 0), len(source.shape))
    total = source.shape[axis]
    lengths = _known(split) if split else [1]
    if split and split.tensor.shape:
        if min(lengths) < 0 or (isinstance(total, int) and sum(lengths) != total):
            raise InputError(f"it cannot split {source} into lengths of {lengths}")
        return tuple(_with(source, axis, [length]) for length in lengths)
    if isinstance(total, Bound):
        raise InputError("the length of its sequence depends on the data")
    if lengths[0] <= 0:
        raise InputError(f"it cannot split {source} into lengths of {lengths[0]}")
    count, rest = divmod(total, lengths[0])
    item = _with(source, axis, lengths if split or node.integer("keepdims", 1) else [])
    return repeated(item, count) + ((_with(source, axis, [rest]),) if rest else ())


def _concatenate(node: Node, items: Sequence[TensorType]) -> TensorType:
    common = any_of(items)
    if node.integer("new_axis", 0):
        axis = axis_of(node.integer("axis", 0), len(common.shape) + 1)
        return _with(common, axis, [len(items)], replacing=0)
    axis = axis_of(node.integer("axis", 0), len(common.shape))
    dims = [item.shape[axis] for item in items]
    total = sum(map(limit, dims))
    return _with(common, axis, [total if all(isinstance(d, int) for d in dims) else Bound(total)])
