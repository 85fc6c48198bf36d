"""The types of one node's results, and their contents where those are small and known.

onnx infers a whole model at once, but follows contents through only a few operators, needs the
model serialised, weights and all, and believes stale declarations. Here it sees one node at a time,
with the contents of its small inputs, and its reference evaluator carries those forward.
"""

import functools
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import onnx
from onnx import AttributeProto, ModelProto, TypeProto, defs, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from memreuse._errors import InputError
from memreuse.onnx import _corrections
from memreuse.onnx._node import Node
from memreuse.onnx._shapes import Partial
from memreuse.onnx._values import Array, Bound, Dim, Operands, Value, limit, quote

# Their results are not the same in every run.
_RANDOM = {
    "Bernoulli",
    "Dropout",
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
}


@functools.cache
def _schema(op_type: str, version: int, domain: str) -> defs.OpSchema | None:
    if not defs.has(op_type, version, domain):
        return None
    schema = defs.get_schema(op_type, version, domain)
    has_body = schema.has_function or schema.has_context_dependent_function  # type: ignore[attr-defined]
    return schema if schema.has_type_and_shape_inference_function or has_body else None


@functools.cache
def _defaults(op_type: str, version: int, domain: str) -> dict[str, AttributeProto]:
    """Inference has its own idea of some, such as STFT's `onesided`, unless they are spelt out."""
    schema = _schema(op_type, version, domain)
    values = {name: a.default_value for name, a in schema.attributes.items()} if schema else {}
    return {name: value for name, value in values.items() if value.type}


def understood(node: Node) -> bool:
    """Whether onnx can infer this operator. Refuses a node that lacks what it needs."""
    if node.domain not in node.opsets:
        raise InputError(f"the model imports no opset of its domain {quote(node.domain)}")
    schema = _schema(node.proto.op_type, node.opsets[node.domain], node.domain)
    if schema is None:
        return False
    inputs, outputs = node.proto.input, node.proto.output
    if not schema.min_input <= len(inputs) <= schema.max_input:
        raise InputError(f"the operator does not take {len(inputs)} inputs")
    if not schema.min_output <= len(outputs) <= schema.max_output:
        raise InputError(f"the operator does not give {len(outputs)} outputs")
    for index, name in enumerate(inputs):
        formal = schema.inputs[min(index, len(schema.inputs) - 1)]
        if not name and formal.option != defs.OpSchema.FormalParameterOption.Optional:
            raise InputError(f"its input {quote(formal.name)} is missing")
    return True


def exact_data(value: Value | None) -> Array | None:
    return None if value is None or value.data is None or value.data.dtype == object else value.data


def _lone_model(node: Node, data: Sequence[Array | None]) -> ModelProto:
    """A model of this node alone, in which the inputs with `data` are constants."""
    model = ModelProto(ir_version=onnx.IR_VERSION)
    version = _corrections.opset(node)
    model.opset_import.add(domain=node.domain, version=version)
    lone = model.graph.node.add(op_type=node.proto.op_type, domain=node.domain)
    lone.input.extend(name and f"i{index}" for index, name in enumerate(node.proto.input))
    lone.output.extend(name and f"o{index}" for index, name in enumerate(node.proto.output))
    defaults = _defaults(node.proto.op_type, version, node.domain)
    for name, attribute in {**defaults, **node.attributes}.items():
        lone.attribute.append(attribute)
        lone.attribute[-1].name = name
    for index, array in enumerate(_corrections.contents(node, list(data))):
        if array is not None:
            model.graph.initializer.append(numpy_helper.from_array(array, f"i{index}"))
    return model


def infer(node: Node, inputs: Operands, *, at_limits: bool = False) -> list[Partial]:
    """One for each output. A Bound is a symbol to onnx, or with `at_limits` its largest size."""
    data = [exact_data(value) for value in inputs]
    model = _lone_model(node, data)
    symbols: dict[str, Bound] = {}
    for index, value in enumerate(inputs):
        if value is None or data[index] is not None:
            continue
        shape: list[int | str] = []
        for dim in value.tensor.shape:
            if isinstance(dim, Bound) and not at_limits:
                symbols[f"bound{id(dim)}"] = dim
                shape.append(f"bound{id(dim)}")
            else:
                shape.append(limit(dim))
        model.graph.input.append(
            helper.make_tensor_value_info(f"i{index}", value.tensor.element, shape)
        )
    try:
        inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True)
    except (onnx.shape_inference.InferenceError, ValueError, IndexError, RuntimeError) as error:
        cause = str(error).rpartition("Error] ")[2].strip()
        raise InputError(f"it cannot take {_describe(inputs)}: {quote(cause)[1:-1]}") from error
    types = {info.name: info.type for info in inferred.graph.value_info}
    found = [
        _partial(name, types.get(f"o{index}", TypeProto()), symbols)
        for index, name in enumerate(node.proto.output)
    ]
    return [_corrections.result(node, inputs, partial) for partial in found]


def _describe(inputs: Operands) -> str:
    types = [str(value.type) for value in inputs if value is not None]
    return " and ".join(types[:6]) + " ..." * (len(types) > 6) or "its attributes"


def _partial(name: str, type_: TypeProto, symbols: Mapping[str, Bound]) -> Partial:
    if (kind := type_.WhichOneof("value")) not in (None, "tensor_type"):
        raise InputError(
            f"{quote(name)} has no fixed size: its type is {kind.removesuffix('_type')}"
        )
    tensor = type_.tensor_type
    if not tensor.HasField("shape"):
        return Partial(tensor.elem_type)
    shape: list[Dim | None] = [
        dim.dim_value if dim.HasField("dim_value") else symbols.get(dim.dim_param)
        for dim in tensor.shape.dim
    ]
    return Partial(tensor.elem_type, shape)


def evaluate(node: Node, data: Sequence[Array | None]) -> list[Array | None] | None:
    """The contents of each output, given those of each input that is not omitted."""
    if node.domain or node.op in _RANDOM:
        return None
    model = _lone_model(node, data)
    names = list(model.graph.node[0].output)
    for name in filter(None, names):
        model.graph.output.add(name=name)
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(divide="raise"):
            results = iter(ReferenceEvaluator(model).run(None, {}))
    except Exception:  # noqa: BLE001 (Its operators raise anything; the contents stay unknown.)
        return None
    return [np.asarray(next(results)) if name else None for name in names]
