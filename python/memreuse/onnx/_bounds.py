"""Carries the bounds of data-dependent dimensions through the operators that follow them.

A size that was worked out at a bound is not always the largest: `x[n:]` is longest for n = 0. So
only rules that grow with their bounds are here, and any other dimension stays open.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from memreuse._errors import InputError
from memreuse.onnx._inference import evaluate, exact_data, infer
from memreuse.onnx._node import Node
from memreuse.onnx._shapes import Partial
from memreuse.onnx._sharing import BROADCASTING
from memreuse.onnx._values import (
    Array,
    Bound,
    Dim,
    Operands,
    TensorType,
    axis_of,
    limit,
    operand,
    required,
)

# No dimension of a result shrinks when one of an input grows.
_GROWING = {
    *("AveragePool", "Concat", "Conv", "ConvInteger", "ConvTranspose", "DepthToSpace", "Flatten"),
    *("GRU", "Gemm", "LSTM", "LayerNormalization", "LpPool", "MatMul", "MatMulInteger", "MaxPool"),
    *("Pad", "QLinearConv", "RNN", "Resize", "SpaceToDepth", "Tile", "TopK", "Upsample"),
}
# They only move elements: those of these inputs.
_MOVING = {
    **dict.fromkeys(("Gather", "Identity", "Reshape", "Slice", "Squeeze", "Unsqueeze"), slice(1)),
    "Concat": slice(None),
    "Where": slice(1, None),
}

Shape = Sequence[Dim | None]


def array_of(
    numbers: Sequence[Any], shape: Sequence[int], element: int = TensorProto.INT64
) -> Array:
    bounded = any(isinstance(number, Bound) for number in numbers)
    dtype = object if bounded else helper.tensor_dtype_to_np_dtype(element)
    return np.array(numbers, dtype).reshape(shape)


def refine(node: Node, inputs: Operands, found: list[Partial]) -> list[Partial]:
    """Fills in what onnx left open, where it can be bounded."""
    if node.op == "Slice":
        inferred = found[0].shape or ()
        dims = zip_longest(inferred, _slice(node, inputs))
        return [replace(found[0], shape=[a if isinstance(a, int) else b for a, b in dims])]
    if all(map(_is_closed, found)):
        return found
    if (shape := _by_rule(node, inputs)) is not None:
        return [replace(partial, shape=shape) for partial in found]
    if node.op not in _GROWING or "keep_aspect_ratio_policy" in node.attributes:
        return found
    try:
        at_limits = infer(node, inputs, at_limits=True)
    except InputError:  # The bounds of two dimensions that must be equal need not be.
        return found
    return [_bounded_by(partial, most.shape) for partial, most in zip(found, at_limits)]


def _is_closed(partial: Partial) -> bool:
    return partial.shape is not None and None not in partial.shape


def _bounded_by(partial: Partial, limits: Shape | None) -> Partial:
    if limits is None:
        return partial
    shape = [
        Bound(limit(most)) if dim is None and most is not None else dim
        for dim, most in zip(partial.shape or [None] * len(limits), limits)
    ]
    return replace(partial, shape=shape)


def _by_rule(node: Node, inputs: Operands) -> Shape | None:
    shapes = [value.tensor.shape for value in inputs if value is not None]
    if node.op in BROADCASTING:
        return _broadcast(shapes)
    match node.op, [value and value.numbers for value in inputs]:
        case ("ConstantOfShape", [list(target)]) | ("MaxUnpool", [_, _, list(target)]):
            return target
        case "Expand", [_, list(target)]:
            return _broadcast([shapes[0], target])
        case "Reshape", [_, list(target)]:
            return _reshape(shapes[0], target, bool(node.integer("allowzero", 0)))
        case "Range", [[0], [Bound() as end], [1]]:
            return [end]
        case "Range", [[int(start)], [Bound() as end], [int(step)]] if step > 0:
            return [Bound(len(range(start, end.limit, step)))]
        case "TopK", [_, [Bound() as count]]:
            axis = axis_of(node.integer("axis", -1), len(shapes[0]))
            return [*shapes[0][:axis], count, *shapes[0][axis + 1 :]]
    return None


def _broadcast(shapes: Sequence[Sequence[Dim]]) -> Shape:
    result: list[Dim] = []
    for column in zip_longest(*map(reversed, shapes), fillvalue=1):
        dims = set(column) - {1} or {1}
        fixed: list[Dim] = [dim for dim in dims if isinstance(dim, int)]
        if fixed or len(dims) == 1:
            result.append((fixed or list(dims))[0])
        else:
            result.append(Bound(max(map(limit, dims))))
    return result[::-1]


def _reshape(source: Sequence[Dim], target: list[Dim], allow_zero: bool) -> Shape:
    if not allow_zero:
        target = [
            *(old if new == 0 else new for old, new in zip(source, target)),
            *target[len(source) :],
        ]
    if -1 not in target:
        return target
    left, divisor = list(source), 1
    for dim in target:
        if dim in left:
            left.remove(dim)
        elif isinstance(dim, Bound) or dim == 0:
            return [None if dim == -1 else dim for dim in target]
        elif dim != -1:
            divisor *= dim
    bounds = [dim for dim in left if isinstance(dim, Bound)]
    factor = math.prod(dim for dim in left if isinstance(dim, int))
    rest: Dim = math.prod(map(limit, left)) // divisor
    if bounds:
        rest = bounds[0] if len(bounds) == 1 and factor == divisor else Bound(limit(rest))
    return [rest if dim == -1 else dim for dim in target]


def _slice(node: Node, inputs: Operands) -> Shape:
    """onnx opens every axis of a Slice whose ends are unknown, though most are not sliced."""
    source = required(inputs, 0).tensor.shape
    starts: list[Any] | None
    ends: list[Any] | None
    if len(inputs) == 1:  # Before opset 10.
        starts, ends, axes = (node.integers(name) for name in ("starts", "ends", "axes"))
        count = len(starts or ())
    else:
        starts, ends = required(inputs, 1).numbers, required(inputs, 2).numbers
        count = required(inputs, 1).tensor.count
        given_axes = operand(inputs, 3)
        if given_axes and exact_data(given_axes) is None:
            return [None] * len(source)
        axes = given_axes.numbers if given_axes else None
    given_steps = operand(inputs, 4)
    count = min(count, len(source))
    steps = given_steps.numbers if given_steps else [1] * count
    unknown = [None] * count
    shape: list[Dim | None] = list(source)
    for axis, *part in zip(
        axes or range(count), starts or unknown, ends or unknown, steps or unknown
    ):
        axis = axis_of(axis, len(source))
        shape[axis] = _sliced(source[axis], *part)
    return shape


def _sliced(dim: Dim, start: Dim | None, end: Dim | None, step: Dim | None) -> Dim | None:
    if start is None or end is None or not isinstance(step, int) or step == 0:
        return None
    if isinstance(start, Bound) or step < 0:
        return Bound(limit(dim))
    if isinstance(dim, Bound) and start < 0:
        return Bound(min(dim.limit, -start))
    if (
        isinstance(dim, Bound)
        and start == 0
        and step == 1
        and isinstance(end, int)
        and end >= dim.limit
    ):
        return dim
    count = len(range(limit(dim))[start : limit(end) : step])
    return count if isinstance(dim, int) and isinstance(end, int) else Bound(count)


def fold(node: Node, inputs: Operands, result: TensorType) -> Array | None:
    """The contents of a result whose inputs are known, but have a Bound among their numbers."""
    arrays = [value.data for value in inputs if value is not None and value.data is not None]
    element = result.element
    if node.op == "ReduceMin" and result.count == 1:  # As in topk(min(k, len(scores))).
        least = min(map(limit, arrays[0].ravel().tolist()))
        return array_of([Bound(least)], result.limits) if least >= 0 else None
    if node.op in _MOVING:
        return _move(node, inputs, element)
    if node.op == "Cast" and element in (TensorProto.INT32, TensorProto.INT64):
        return arrays[0]
    if node.op not in ("Add", "Equal", "Min", "Mul") or len(arrays) != 2:
        return None
    first, second = np.broadcast_arrays(*arrays)
    numbers = [
        _combine(node.op, *pair) for pair in zip(first.ravel().tolist(), second.ravel().tolist())
    ]
    return None if None in numbers else array_of(numbers, first.shape, element)


def _combine(op: str, first: Dim, second: Dim) -> Dim | None:
    exact = isinstance(first, int) and isinstance(second, int)
    a, b = limit(first), limit(second)
    if op == "Equal":  # The TorchScript exporter compares the target of an Expand with -1.
        return first == second if exact or first is second or min(a, b) < 0 else None
    result = {"Add": a + b, "Min": min(a, b), "Mul": a * b}[op]
    if abs(result) >= 2**31:
        return None
    return result if exact else Bound(result) if min(a, b) >= 0 else None


def _move(node: Node, inputs: Operands, element: int) -> Array | None:
    """Evaluates the node on the elements' indices, in place of the elements."""
    data = [exact_data(value) for value in inputs]
    elements: list[Dim] = []
    for index in range(len(inputs))[_MOVING[node.op]]:
        value = required(inputs, index)
        indices = np.arange(len(elements), len(elements) + value.tensor.count)
        data[index] = indices.reshape(value.tensor.limits)
        elements += value.numbers or []
    if any(value is not None and array is None for value, array in zip(inputs, data)):
        return None
    moved = (evaluate(node, data) or [None])[0]
    if moved is None:
        return None
    return array_of([elements[index] for index in moved.flat], moved.shape, element)
