"""Walks a program's graph, and those inside its higher-order operators, to write its document."""

import contextlib
import logging
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch._ops import HigherOrderOperator, OpOverload
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg
from torch.utils._pytree import tree_leaves

from memreuse._errors import InputError
from memreuse.torch._dimensions import SYMBOLIC, Dimensions, Dims
from memreuse.torch._higher_order import HigherOrder
from memreuse.torch._inputs import inputs
from memreuse.torch._operator import Call
from memreuse.torch._program import Program
from memreuse.torch._values import Values
from memreuse.torch._writer import Entry, Value, Writer

_RUNTIME = (
    "Each operator is one kernel that needs no scratch memory, views do not copy, "
    "and element-wise kernels can run in place."
)
# They look at sizes and numbers, never at a tensor's bytes.
_QUESTIONS = ("aten::sym_", "aten::_assert_tensor_metadata", "aten::_assert_scalar")


def graph_document(program: Program, dims: Dims) -> Entry:
    writer = Writer()
    writer.assume(_RUNTIME)
    dimensions = Dimensions(program, dims)
    if ranges := dimensions.describe():
        writer.assume(f"Sizes are the largest for {', '.join(ranges)}.")
    with _fake_tensors():
        values = Values(dimensions, writer)
        given = inputs(program, values)
        results = _Walker(values).walk(program.module, given, "")
        names = [node.name for node in program.module.graph.find_nodes(op="placeholder")]
        placeholders = dict(zip(names, given, strict=True))
        returned = tree_leaves(program.module.graph.find_nodes(op="output")[0].args)
        for index, name in program.write_backs.items():
            places = values.update(f"{name}.updated", placeholders[name]).places
            copy = "aten.copy_.default"
            writer.kernel(f"{name}.update", copy, returned[index], [results[index]], places)
    outputs = [
        place.id
        for index, result in enumerate(results)
        if isinstance(result, Value) and index not in program.write_backs
        for place in result.places
    ]
    return writer.document(program.name, outputs + _keep_updates(writer))


def _keep_updates(writer: Writer) -> list[str]:
    """Makes each weight that is written state. Returns the inputs written, which are outputs."""
    updated = {tensor["ref"]["of"] for tensor in writer.tensors if "ref" in tensor}
    outputs = []
    for tensor in writer.tensors:
        if tensor["id"] in updated and tensor.get("kind") == "constant":
            tensor["kind"] = "state"
        elif tensor["id"] in updated and tensor.pop("preserve", False):
            outputs.append(tensor["id"])
    return outputs


@contextlib.contextmanager
def _fake_tensors() -> Iterator[None]:
    """Tensors have no data, and operators run as in the program, whatever the caller has set."""
    log = logging.getLogger("torch._subclasses.fake_tensor")  # It prints each size that fails.
    disabled, log.disabled = log.disabled, True
    try:
        with (
            torch.inference_mode(False),
            torch.no_grad(),
            torch._C._DisableAutocast(),
            FakeTensorMode(allow_fallback_kernels=False, allow_non_fake_inputs=True),
        ):
            yield
    finally:
        log.disabled = disabled


class _Walker:
    def __init__(self, values: Values) -> None:
        self._values = values
        self._attributes: dict[int, Value] = {}

    def walk(self, module: GraphModule, operands: Sequence[Any], prefix: str) -> list[Any]:
        """Writes the kernels of `module`, whose ids begin with `prefix`. Returns its results."""
        made: dict[Node, Any] = dict(
            zip(module.graph.find_nodes(op="placeholder"), operands, strict=True)
        )
        for node in module.graph.nodes:
            args, kwargs = map_arg((node.args, node.kwargs), made.__getitem__)
            id = prefix + node.name
            if node.op == "output":
                return list(tree_leaves(args))
            if node.op == "get_attr":
                made[node] = self._attribute(id, operator.attrgetter(node.target)(module))
            elif node.op != "placeholder":
                made[node] = self._call(id, node, args, dict(kwargs))
        return []

    def _attribute(self, name: str, attribute: Any) -> Any:
        """A subgraph, or a tensor that the traced code had at hand."""
        if not isinstance(attribute, torch.Tensor):
            return attribute
        if id(attribute) not in self._attributes:
            value = self._attributes[id(attribute)] = self._values.like(name, attribute)
            value.places[0].storage.tensor["kind"] = "constant"
        return self._attributes[id(attribute)]

    def _call(self, id: str, node: Node, args: Any, kwargs: Any) -> Any:
        op = node.target
        if op is operator.getitem and isinstance(args[0], list | tuple):
            return args[0][args[1]]
        if isinstance(op, HigherOrderOperator):
            return HigherOrder(self._values, self.walk, id, node).write(args, kwargs)
        if isinstance(op, OpOverload) and not op._schema.name.startswith(_QUESTIONS):
            return Call(self._values, id, node, args, kwargs).write()
        example = node.meta.get("val")
        operands = [value for value in tree_leaves((args, kwargs)) if isinstance(value, Value)]
        if isinstance(op, OpOverload) and example is None:
            return None
        if not isinstance(example, (*SYMBOLIC, int, float)) or (
            not isinstance(op, OpOverload) and any(value.places for value in operands)
        ):
            name = getattr(op, "__name__", op)
            raise InputError(
                f'"{id}" calls {name}, which is no operator; '
                "program.run_decompositions() removes most such calls"
            )
        number = self._values.like(id, example)
        number.after = frozenset(kernel for value in operands for kernel in value.after)
        return number
