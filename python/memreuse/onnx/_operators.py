"""What an operator on tensors gives: each result's type and, if it is known, its contents."""

from collections.abc import Mapping
from dataclasses import replace

from onnx import helper

from memreuse._errors import InputError
from memreuse.onnx import _bounds, _quantized
from memreuse.onnx._inference import evaluate, exact_data, infer, understood
from memreuse.onnx._node import Node
from memreuse.onnx._shapes import Declaration, Partial, Shapes
from memreuse.onnx._sharing import VIEWS
from memreuse.onnx._values import Array, Bound, Operands, TensorType, required, worth_keeping

# Inference leaves their sizes open even for known inputs, but no result is much larger than those.
_SELECTING = {"Compress", "NonZero", "Unique"}

Result = tuple[TensorType, Array | None]


def results(
    node: Node, inputs: Operands, shapes: Shapes, declared: Mapping[str, Declaration]
) -> list[Result | None]:
    """One for each output, and None for one that is omitted."""
    names = node.proto.output
    known = understood(node)
    found = [Partial()] * len(names)
    contents = None
    if known:
        found = _bounds.refine(node, inputs, infer(node, inputs))
    elif quantized := _quantized.infer_result(node, inputs):
        found = [quantized]
    if known and node.op in _SELECTING and (contents := _evaluated(node, inputs)):
        found = [
            partial if array is None else replace(partial, shape=array.shape)
            for partial, array in zip(found, contents)
        ]
    types = [
        shapes.complete(name, partial, declared.get(name, Declaration()), understood=known)
        if name
        else None
        for name, partial in zip(names, found)
    ]
    if node.op in VIEWS and types and types[0]:
        _require_same_count(required(inputs, 0).tensor, types[0])
    if known and all(type_.exact and worth_keeping(type_) for type_ in types if type_):
        contents = contents or _contents(node, inputs, types[0] if len(types) == 1 else None)
    return [
        (type_, _conformed(array, type_)) if type_ else None
        for type_, array in zip(types, contents or [None] * len(types))
    ]


def _require_same_count(source: TensorType, result: TensorType) -> None:
    """onnx takes a Reshape's target on trust, though an export may have fixed the batch in it."""
    fits = source.count == result.count or (source.count < result.count and not result.exact)
    if source.exact and not fits:
        raise InputError(
            f"it cannot make {result} of {source}; the model does not run with these dimensions"
        )


def _evaluated(node: Node, inputs: Operands) -> list[Array | None] | None:
    data = [exact_data(value) for value in inputs]
    if any(value is not None and array is None for value, array in zip(inputs, data)):
        return None
    return evaluate(node, data)


def _contents(node: Node, inputs: Operands, only: TensorType | None) -> list[Array | None] | None:
    if node.op == "Shape":
        shape = required(inputs, 0).tensor.shape
        part = shape[node.integer("start", 0) : node.integer("end", len(shape))]
        return [_bounds.array_of(part, [len(part)])]
    if node.op == "Size":
        source = required(inputs, 0).tensor
        return [_bounds.array_of([source.count if source.exact else Bound(source.count)], [])]
    arrays = [value.data for value in inputs if value is not None]
    if any(array is None for array in arrays):
        return None
    if any(array is not None and array.dtype == object for array in arrays):
        return [_bounds.fold(node, inputs, only)] if only else None
    return _evaluated(node, inputs)


def _conformed(array: Array | None, type_: TensorType) -> Array | None:
    """Contents on which the evaluator and inference disagree are not to be relied on."""
    if array is None or array.shape != type_.shape or not worth_keeping(type_):
        return None
    return (
        array if array.dtype in (object, helper.tensor_dtype_to_np_dtype(type_.element)) else None
    )
