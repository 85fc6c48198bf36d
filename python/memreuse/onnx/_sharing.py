"""Which operators need no bytes of their own: views, and those that can run in place."""

from memreuse.onnx._node import Node
from memreuse.onnx._values import Operands, TensorType, Value

# The result is the first input's bytes, unchanged.
VIEWS = frozenset({"Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"})

# Each element of the result needs only the same element of the first input. Gelu is left out:
# onnxruntime's kernel reads its input again after it has written the result.
_UNARY = frozenset(
    {
        *("Abs", "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "BatchNormalization"),
        *("BitwiseNot", "Cast", "CastLike", "Ceil", "Celu", "Clip", "Cos", "Cosh", "Dropout"),
        *("Elu", "Erf", "Exp", "Floor", "HardSigmoid", "HardSwish", "LeakyRelu", "Log"),
        *("Mish", "Neg", "Not", "PRelu", "Reciprocal", "Relu", "Round", "Selu", "Shrink"),
        *("Sigmoid", "Sign", "Sin", "Sinh", "Softplus", "Softsign", "Sqrt", "Tan", "Tanh"),
        "ThresholdedRelu",
    }
)
# It needs only the same element of any input that is not broadcast.
_PAIRWISE = frozenset(
    {
        *("Add", "And", "BitShift", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Div", "Equal"),
        *("Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Mod", "Mul", "Or", "Pow", "Sub"),
        *("Where", "Xor"),
    }
)
# These accumulate into the result, one input after another, and so would overwrite a later one.
_VARIADIC = frozenset({"Max", "Mean", "Min", "Sum"})

BROADCASTING = _PAIRWISE | _VARIADIC
IN_PLACE = _UNARY | _PAIRWISE


def overwritable(node: Node, inputs: Operands, result: TensorType) -> list[Value]:
    """The inputs at whose address the node's only result can be written."""
    if node.op not in IN_PLACE or len(node.proto.output) != 1 or result.bits < 8:
        return []
    return [
        value
        for value in (inputs[:1] if node.op in _UNARY else inputs)
        if value is not None
        and value.tensor.bits == result.bits
        and _without_ones(value.tensor) == _without_ones(result)
    ]


def _without_ones(type_: TensorType) -> list[object]:
    return [dim for dim in type_.shape if dim != 1]
