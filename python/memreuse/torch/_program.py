"""A graph with what is known of its inputs and outputs, wherever it came from."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch.export import ExportedProgram, ExportGraphSignature
from torch.export.graph_signature import InputKind
from torch.fx import GraphModule
from torch.utils._pytree import tree_leaves


class Stored(NamedTuple):
    """Where a weight or an example input lay: in which storage, and how many elements into it."""

    storage: Hashable
    offset: int

    @staticmethod
    def of(value: object) -> "Stored | None":
        if not isinstance(value, torch.Tensor) or value.layout != torch.strided:
            return None
        return Stored(value.untyped_storage()._cdata, int(value.storage_offset()))


@dataclass
class Program:
    """Each node of `module` has its example in `meta["val"]`. Placeholders go by their names."""

    module: GraphModule
    name: str
    # The model's name for each placeholder that is a parameter, a buffer or a constant.
    weights: dict[str, str]
    stored: dict[str, Stored]
    # The placeholder to which the output of each index is copied back, in the functional IR.
    write_backs: dict[int, str] = field(default_factory=dict)
    # The least and the greatest value of each symbol, where there is one.
    ranges: dict[str, tuple[int | None, int | None]] = field(default_factory=dict)


def from_signature(
    module: GraphModule,
    signature: ExportGraphSignature,
    weights: Mapping[str, Stored | None],
    examples: Sequence[Stored | None],
) -> Program:
    """`weights` go by the model's names, and `examples` are the user's inputs, flattened."""
    named = {spec.arg.name: spec.target for spec in signature.input_specs if spec.target}
    stored = {name: weights.get(target) for name, target in named.items()}
    users = [spec.arg.name for spec in signature.input_specs if spec.kind == InputKind.USER_INPUT]
    if len(users) == len(examples):
        stored |= zip(users, examples, strict=True)
    placeholders = {target: name for name, target in named.items()}
    write_backs = {
        index: spec.target if spec.kind.name == "USER_INPUT_MUTATION" else placeholders[spec.target]
        for index, spec in enumerate(signature.output_specs)
        if spec.target and spec.kind.name.endswith("_MUTATION")
    }
    known = {name: place for name, place in stored.items() if place}
    return Program(module, _class_name(module), named, known, write_backs)


def from_exported(exported: ExportedProgram) -> Program:
    weights = {**exported.state_dict, **exported.constants}
    program = from_signature(
        exported.graph_module,
        exported.graph_signature,
        {name: Stored.of(value) for name, value in weights.items()},
        [Stored.of(value) for value in tree_leaves(exported.example_inputs)],
    )
    for symbol, bounds in exported.range_constraints.items():
        program.ranges[str(symbol)] = (_finite(bounds.lower), _finite(bounds.upper))
    return program


def _finite(bound: Any) -> int | None:
    return int(bound) if bound.is_Integer else None


def _class_name(module: GraphModule) -> str:
    """The class of the model that was exported, which only the nodes' module stacks still have."""
    for node in module.graph.nodes:
        for path, kind in node.meta.get("nn_module_stack", {}).values():
            if not path:
                return str(kind).rpartition(".")[2]
    return "program"
