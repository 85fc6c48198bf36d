"""The operators that onnxruntime's quantizer adds, which onnx lacks and the quantizer leaves
undeclared. Each has the shape of a standard operator on some of its inputs."""

from dataclasses import replace

from onnx import NodeProto, TensorProto

from memreuse.onnx._bounds import refine
from memreuse.onnx._inference import infer, understood
from memreuse.onnx._node import Node
from memreuse.onnx._shapes import Partial
from memreuse.onnx._values import Operands, operand

# The other inputs are scales and zero points.
_STANDARD = {
    "QGemm": ("Gemm", slice(0, 4, 3)),
    "QLinearAdd": ("Add", slice(0, 4, 3)),
    "QLinearAveragePool": ("AveragePool", slice(1)),
    "QLinearConcat": ("Concat", slice(2, None, 3)),
    "QLinearGlobalAveragePool": ("GlobalAveragePool", slice(1)),
    "QLinearLeakyRelu": ("LeakyRelu", slice(1)),
    "QLinearMul": ("Mul", slice(0, 4, 3)),
    "QLinearSigmoid": ("Sigmoid", slice(1)),
    "QLinearSoftmax": ("Identity", slice(1)),
}


def infer_result(node: Node, inputs: Operands) -> Partial | None:
    if node.domain != "com.microsoft" or node.proto.op_type not in _STANDARD:
        return None
    op, part = _STANDARD[node.proto.op_type]
    proto = NodeProto(op_type=op, input=node.proto.input[part], output=node.proto.output)
    standard = Node(proto, node.attributes, {"": 19})
    if node.integer("channels_last", 0) or not understood(standard):
        return None
    [found] = refine(standard, inputs[part], infer(standard, inputs[part]))
    if op != "Gemm":
        return found
    zero_point = operand(inputs, 8)
    return replace(found, element=zero_point.tensor.element if zero_point else TensorProto.FLOAT)
