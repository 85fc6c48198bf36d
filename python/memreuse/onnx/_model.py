"""Opens a model, and reads those of its constants that may decide a shape."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError, Message  # type: ignore[import-untyped]
from onnx import GraphProto, ModelProto, NodeProto, SparseTensorProto, TensorProto, helper

from memreuse._errors import InputError
from memreuse.onnx._node import Node, subgraphs
from memreuse.onnx._values import Array, TensorType, quote, tensor_type, worth_keeping

_PROTOBUF_LIMIT = 2**31
_MAX_NODES = 2_000_000
_MAX_DEPTH = 64
# What exporters call every graph.
_DEFAULT_NAMES = {
    "main_graph",
    "torch_jit",
    "torch-jit-export",
    "tf2onnx",
    "main",
    "graph",
    "model",
}

FunctionKey = tuple[str, str, str]


def parse(data: bytes) -> ModelProto:
    if data.startswith(b"version https://git-lfs"):
        raise InputError("it is a Git LFS pointer, not the model; run git lfs pull")
    try:
        model: ModelProto = ModelProto.FromString(data)
    except DecodeError as error:
        raise InputError("it is not a binary ONNX model, or is cut short") from error
    return model


def load(path: Path) -> ModelProto:
    try:
        if path.stat().st_size >= _PROTOBUF_LIMIT:
            raise InputError(
                "it is 2 GiB or more, which no ONNX file can be; save it with external data"
            )
        return parse(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from error


def series_name(model: ModelProto, path: Path | None) -> str | None:
    """A name that tells it from other models, and stays the same as it changes."""
    if path is None:
        name = model.graph.name
        return name if name and name not in _DEFAULT_NAMES else None
    path = Path(os.path.abspath(path))
    # Folders outside the working one, such as temporary ones, differ from build to build.
    if path.stem == "model" and path.is_relative_to(Path.cwd()):
        name = path.relative_to(Path.cwd()).with_suffix("").as_posix()
    else:
        name = path.stem
    return os.fsencode(name).decode(errors="replace")


def called(node: NodeProto) -> FunctionKey:
    return node.domain, node.op_type, node.overload


def graphs_in(nodes: Sequence[NodeProto]) -> Iterator[GraphProto]:
    for node in nodes:
        for graph in subgraphs(node):
            yield graph
            yield from graphs_in(graph.node)


def _require_utf8(message: Message) -> None:
    """protobuf gives bytes in place of any other text."""
    if isinstance(message, TensorProto):  # Listing its fields would copy its data.
        fields = [(message.DESCRIPTOR.fields_by_name["name"], message.name)]
    else:
        fields = message.ListFields()
    for field, value in fields:
        if field.type not in (field.TYPE_STRING, field.TYPE_MESSAGE):
            continue
        for item in [value] if isinstance(value, str | bytes | Message) else value:
            if isinstance(item, Message):
                _require_utf8(item)
            elif isinstance(item, bytes):
                raise InputError(f"it is damaged: the {field.name} {item[:80]!r} is not UTF-8")


class Model:
    def __init__(self, proto: ModelProto, folder: Path | None) -> None:
        if not proto.HasField("graph"):
            raise InputError("it is not an ONNX model: it has no graph")
        if not proto.opset_import:  # They follow the graph in a file.
            raise InputError("it imports no opset, so it may be cut short")
        for part in (proto.graph, *proto.functions, *proto.opset_import):
            _require_utf8(part)
        self.proto = proto
        self.functions = {(f.domain, f.name, f.overload): f for f in proto.functions}
        self.unread: str | None = None  # Says which small constant was not at hand, and why.
        self._folder = folder
        self._extents: dict[FunctionKey, tuple[int, int]] = {}
        if self._extent(proto.graph.node, 0)[0] > _MAX_NODES:
            raise InputError(f"with its functions inlined, it has over {_MAX_NODES:,} nodes")

    def _extent(self, nodes: Sequence[NodeProto], depth: int) -> tuple[int, int]:
        """The number of nodes once functions are inlined, and the depth of their nesting."""
        count, height = len(nodes), 0
        for node in nodes if depth <= _MAX_DEPTH else ():
            parts = [self._extent(graph.node, depth + 1) for graph in subgraphs(node)]
            if (key := called(node)) in self.functions:
                if key not in self._extents:
                    self._extents[key] = self._extent(self.functions[key].node, depth + 1)
                parts.append(self._extents[key])
            for inner_count, inner_height in parts:
                count, height = count + inner_count, max(height, inner_height + 1)
        if depth + height > _MAX_DEPTH:
            raise InputError(
                f"a function calls itself, or functions and subgraphs nest over {_MAX_DEPTH} deep"
            )
        return count, height

    def constant(
        self, name: str, tensor: TensorProto | SparseTensorProto
    ) -> tuple[TensorType, Array | None]:
        """A sparse one has the size of its dense form, which is what kernels read."""
        if isinstance(tensor, SparseTensorProto):
            return tensor_type(name, tensor.values.data_type, tensor.dims), None
        type_ = tensor_type(name, tensor.data_type, tensor.dims)
        return type_, self._contents(name, tensor) if worth_keeping(type_) else None

    def _contents(self, name: str, tensor: TensorProto) -> Array | None:
        try:
            if tensor.data_location == TensorProto.EXTERNAL:
                if self._folder is None:
                    raise ValueError("they are in an external file; give the model by its path")
                tensor = TensorProto.FromString(tensor.SerializeToString())
                onnx.external_data_helper.load_external_data_for_tensor(tensor, str(self._folder))
                tensor.data_location = TensorProto.DEFAULT
            return onnx.numpy_helper.to_array(tensor)
        except (OSError, ValueError, onnx.checker.ValidationError) as error:
            if self.unread is None and tensor.data_type == TensorProto.INT64:
                self.unread = f"The numbers in {quote(name)} could not be read: {quote(str(error))}"
            return None


def constant_of(node: Node) -> TensorProto | SparseTensorProto:
    """What a Constant node holds, in whichever attribute."""
    for name, attribute in node.attributes.items():
        match name:
            case "value":
                return attribute.t
            case "sparse_value":
                return attribute.sparse_tensor
            case "value_int":
                return helper.make_tensor("", TensorProto.INT64, [], [attribute.i])
            case "value_float":
                return helper.make_tensor("", TensorProto.FLOAT, [], [attribute.f])
            case "value_ints":
                ints = attribute.ints
                return TensorProto(data_type=TensorProto.INT64, dims=[len(ints)], int64_data=ints)
            case "value_floats":
                reals = attribute.floats
                return TensorProto(data_type=TensorProto.FLOAT, dims=[len(reals)], float_data=reals)
            case "value_string" | "value_strings":
                return TensorProto(data_type=TensorProto.STRING)
    raise InputError("it has no value")
