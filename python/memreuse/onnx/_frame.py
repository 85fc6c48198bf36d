"""Translates the nodes of one graph, subgraph or function body."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from onnx import AttributeProto, FunctionProto, GraphProto, NodeProto, OperatorSetIdProto, defs

from memreuse._errors import InputError
from memreuse.onnx import _control_flow, _operators, _sequences, _sharing
from memreuse.onnx._builder import Builder
from memreuse.onnx._model import Model, called, constant_of
from memreuse.onnx._node import Node, domain_of, in_running_order, subgraphs
from memreuse.onnx._shapes import Declaration, Shapes, declarations
from memreuse.onnx._values import Operands, SequenceType, Value, operand, quote, required


class _NodeError(InputError):
    """Names its node already, so that those around it need not."""


def opsets_of(imports: Iterable[OperatorSetIdProto]) -> dict[str, int]:
    opsets = {domain_of(entry.domain): entry.version for entry in imports}
    if opsets.get("", 0) > defs.onnx_opset_version():
        raise InputError(
            f"it has opset {opsets['']}, and the installed onnx package knows only "
            f"{defs.onnx_opset_version()}; upgrade it"
        )
    if not all(0 <= version < 2**31 for version in opsets.values()):
        raise InputError("it imports an opset whose version is out of range")
    return opsets


@dataclass(frozen=True)
class Frame:
    """The names that a graph's nodes can see, and what the translation needs beside them."""

    model: Model
    shapes: Shapes
    builder: Builder
    opsets: Mapping[str, int]
    declared: Mapping[str, Declaration]
    values: ChainMap[str, Value] = field(default_factory=ChainMap)
    arguments: Mapping[str, AttributeProto] = field(default_factory=dict)  # Of a function's call.
    omitted: frozenset[str] = frozenset()  # The inputs that such a call leaves out.
    prefix: str = ""  # Of the ids in a function's body, or in one trip of an unrolled loop.
    unrolled: bool = False
    main: bool = False

    def id_of(self, name: str) -> str:
        """The id for a value that this graph defines."""
        return name if self.main and name else self.builder.tensor_ids.new(self.prefix + name)

    def define(self, name: str, value: Value) -> None:
        if name in self.values.maps[0]:
            raise InputError(f"{quote(name)} is defined twice")
        if name:
            self.values[name] = value

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            self.values.pop(name, None)

    def read(self, name: str) -> Value:
        if name not in self.values:
            raise InputError(f"{quote(name)} is needed, but nothing defines it")
        return self.values[name]

    def inside(self, graph: GraphProto) -> "Frame":
        return replace(
            self, declared=declarations(graph), values=self.values.new_child(), main=False
        )

    def run(self, graph: GraphProto, skip: Iterable[str] = ()) -> None:
        """Its inputs are defined already. Nodes whose results are in `skip` are left out."""
        for name, tensor in (
            *((dense.name, dense) for dense in graph.initializer),
            *((sparse.values.name, sparse) for sparse in graph.sparse_initializer),
        ):
            constant = self.model.constant(name, tensor)
            self.define(name, self.builder.constant(self.id_of(name), *constant))
        if self.unrolled:
            self.builder.unrolled_nodes += len(graph.input) + len(graph.initializer)
        skipped = set(skip)
        self._run_nodes([node for node in graph.node if skipped.isdisjoint(node.output)])

    def results(self, graph: GraphProto) -> list[Value]:
        return [self.read(info.name) for info in graph.output]

    def stand_for(self, names: Sequence[str], values: Sequence[Value]) -> None:
        """Makes the results of an inlined graph those of its node, without a kernel."""
        if len(names) > len(values):
            raise InputError(f"it has {len(names)} outputs, but its body gives {len(values)}")
        for name, value in zip(names, values):
            if name:
                self.define(
                    name, self.builder.view(self.id_of(name), value.type, value.data, value)
                )

    def _run_nodes(self, protos: Sequence[NodeProto]) -> None:
        if self.unrolled:
            self.builder.unrolled_nodes += len(protos)
        for proto in in_running_order(protos):
            node = Node(proto, self._attributes(proto), self.opsets)
            try:
                self._translate(node)
            except _NodeError:
                raise
            except InputError as error:
                place = f"node {quote(self.prefix + node.name)} ({quote(node.op)[1:-1]})"
                raise _NodeError(f"{place}: {error}") from error

    def _attributes(self, proto: NodeProto) -> dict[str, AttributeProto]:
        return {
            a.name: self.arguments[a.ref_attr_name] if a.ref_attr_name else a
            for a in proto.attribute
            if not a.ref_attr_name or a.ref_attr_name in self.arguments
        }

    def _translate(self, node: Node) -> None:
        if not self.omitted.isdisjoint(node.proto.input):
            proto = NodeProto.FromString(node.proto.SerializeToString())
            proto.input[:] = ["" if name in self.omitted else name for name in proto.input]
            node = replace(node, proto=proto)
        inputs = [self.read(name) if name else None for name in node.proto.input]
        if function := self.model.functions.get(called(node.proto)):
            self._call(node, inputs, function)
        elif node.op in _control_flow.OPERATORS:
            _control_flow.OPERATORS[node.op](self, node, inputs)
        elif any(subgraphs(node.proto)):
            raise InputError("only the subgraphs of If, Loop and Scan can be planned")
        elif node.op == "Constant":
            name = _only_output(node)
            constant = self.model.constant(name, constant_of(node))
            self.define(name, self.builder.constant(self.id_of(name), *constant))
        else:
            on_sequence = node.op == "Identity" and isinstance(
                required(inputs, 0).type, SequenceType
            )
            if on_sequence or node.op in _sequences.OPERATORS:
                outputs: Operands = [self._sequence_result(node, inputs)]
            else:
                outputs = self._tensor_results(node, inputs)
            for name, value in zip(node.proto.output, outputs):
                if value is not None:
                    self.define(name, value)
            self.builder.kernel(self.prefix + node.name, node.op, node, inputs, outputs)

    def _tensor_results(self, node: Node, inputs: Operands) -> Operands:
        outputs: list[Value | None] = []
        results = _operators.results(node, inputs, self.shapes, self.declared)
        for name, result in zip(node.proto.output, results):
            if result is None:
                outputs.append(None)
            elif node.op in _sharing.VIEWS:
                outputs.append(self.builder.view(self.id_of(name), *result, required(inputs, 0)))
            else:
                over = _sharing.overwritable(node, inputs, result[0])
                outputs.append(self.builder.intermediate(self.id_of(name), *result, over))
        return outputs

    def _sequence_result(self, node: Node, inputs: Operands) -> Value:
        id_ = self.id_of(_only_output(node))
        if node.op == "Identity":
            return self.builder.view(id_, required(inputs, 0).type, None, required(inputs, 0))
        type_ = _sequences.result(node, inputs)
        data = _sequences.contents(node, inputs, type_)
        offset = _sequences.offset(node, inputs)
        if offset is not None:
            return self.builder.view(id_, type_, data, required(inputs, 0), offset)
        return replace(
            self.builder.intermediate(id_, type_, data), parts=_sequences.parts(node, inputs)
        )

    def _call(self, node: Node, inputs: Operands, function: FunctionProto) -> None:
        given = {name: operand(inputs, index) for index, name in enumerate(function.input)}
        body = replace(
            self,
            opsets={**self.opsets, **opsets_of(function.opset_import)},
            declared=declarations(function),
            values=ChainMap({name: value for name, value in given.items() if value is not None}),
            arguments={**{a.name: a for a in function.attribute_proto}, **node.attributes},
            omitted=frozenset(name for name, value in given.items() if value is None),
            prefix=f"{self.prefix}{node.name}/",
            main=False,
        )
        body._run_nodes(function.node)
        self.stand_for(node.proto.output, [body.read(name) for name in function.output])


def _only_output(node: Node) -> str:
    if len(node.proto.output) != 1:
        raise InputError(f"the operator does not give {len(node.proto.output)} outputs")
    return str(node.proto.output[0])
