"""Where onnx's inference differs from what onnxruntime's kernels make."""

from dataclasses import replace

import numpy as np

from memreuse.onnx._node import Node
from memreuse.onnx._shapes import Partial
from memreuse.onnx._values import Array, Dim, Operands, limit, required


def opset(node: Node) -> int:
    """The version in which to infer the node."""
    version = node.opsets[node.domain]
    # A last window that would start in the padding is dropped, but onnx does so only from opset 22.
    if node.op in ("AveragePool", "LpPool", "MaxPool") and node.integer("ceil_mode", 0):
        return max(version, 22)
    return version


def contents(node: Node, data: list[Array | None]) -> list[Array | None]:
    """The inputs' contents, in the form in which onnx takes them as a runtime does."""
    match node.op, data:
        case "Range", _:
            return [a.reshape(()) if a is not None and a.size == 1 else a for a in data]
        case "Slice", [source, starts, np.ndarray() as ends, axes, np.ndarray() as steps] if (
            ends.shape == steps.shape and ends.dtype.kind == "i"
        ):
            # The largest number means "to the end" in either direction.
            open_ended = np.isin(ends, (2**31 - 1, 2**63 - 1)) & (steps < 0)
            return [
                source,
                starts,
                np.where(open_ended, np.iinfo(ends.dtype).min, ends),
                axes,
                steps,
            ]
    return data


def _scaled(node: Node, inputs: Operands, shape: list[Dim | None]) -> list[Dim | None]:
    """The kernels multiply in single precision, where 30 * 0.9 is 27. onnx 1.22 makes it 26."""
    scales = list(node.attributes["scales"].floats) if "scales" in node.attributes else []
    given = inputs[min(len(inputs) - 1, 2)] if len(inputs) > 1 else None
    if given is not None and given.data is not None:
        scales = given.data.ravel().tolist()
    sides = required(inputs, 0).tensor.shape
    for axis, scale in zip(node.integers("axes") or range(len(shape)), scales, strict=False):
        # A scale of 1 leaves its axis alone, even past the whole numbers that a float holds.
        if isinstance(shape[axis], int) and scale != 1:
            shape[axis] = int(np.float32(limit(sides[axis])) * np.float32(scale))
    return shape


def result(node: Node, inputs: Operands, found: Partial) -> Partial:
    # onnx infers nothing for the one, nor for the other's mask before opset 10.
    if node.op in ("GroupNormalization", "Dropout") and found.shape is None:
        source = required(inputs, 0).tensor
        return Partial(found.element or source.element, source.shape)
    if node.op in ("Resize", "Upsample") and found.shape is not None:
        return replace(found, shape=_scaled(node, inputs, list(found.shape)))
    if node.op != "ConvTranspose" or found.shape is None:
        return found
    sides = required(inputs, 0).tensor.shape[2:]
    # onnx leaves out the remaining axes once it meets one that is below the input's.
    if wanted := node.integers("output_shape"):
        return replace(found, shape=[*found.shape[:2], *wanted[-len(sides) :]])
    if "auto_pad" not in node.attributes or not node.attributes["auto_pad"].s.startswith(b"SAME"):
        return found
    # It also adds output_padding to the size that SAME asks for.
    shape: list[Dim | None] = list(found.shape)
    for axis, (side, stride) in enumerate(
        zip(sides, node.integers("strides") or [1] * len(sides)), 2
    ):
        if isinstance(side, int) and axis < len(shape) and isinstance(size := shape[axis], int):
            shape[axis] = min(size, side * stride)
    return replace(found, shape=shape)
