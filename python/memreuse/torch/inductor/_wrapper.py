"""The Python module that Inductor writes for one graph, and what its text leaves out."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from torch._inductor import ir
from torch._inductor.graph import GraphLowering

from memreuse._errors import InputError
from memreuse.torch._location import location, scope
from memreuse.torch.inductor._cpp import CppKernel, read_kernel


@dataclass(frozen=True)
class Wrapper:
    """Only `source` says where anything lies: no lifetime or address comes from the IR."""

    source: str
    arguments: Sequence[str]
    is_backward: bool = False
    constants: Mapping[str, torch.Tensor] = field(default_factory=dict)
    donated: frozenset[int] = frozenset()  # The arguments that autograd gives up for reuse.
    uninitialised: frozenset[str] = frozenset()  # The buffers that stand for `torch.empty`.
    sources: Mapping[str, dict[str, Any]] = field(default_factory=dict)  # By buffer.

    @staticmethod
    def generate(graph: GraphLowering) -> "Wrapper":
        """Has Inductor schedule the graph, plan its memory and write its code."""
        require_cpu(graph.device_types)
        if graph.cpp_wrapper or getattr(graph, "fx_wrapper", False):
            raise InputError("only Inductor's Python wrapper is read: turn off cpp_wrapper")
        source = graph.codegen()[0].value
        buffers = list(_buffers(graph))
        return Wrapper(
            source,
            graph.graph_input_names,
            graph.is_backward,
            graph.constants,
            frozenset(graph.bw_donated_idxs or () if graph.is_backward else ()),
            frozenset(
                b.get_name() for b in buffers if isinstance(b, ir.ComputedBuffer) and b.is_no_op()
            ),
            {buffer.get_name(): _source(buffer) for buffer in buffers},
        )

    @cached_property
    def lines(self) -> list[str]:
        return self.source.split("\n")

    @cached_property
    def _statements(self) -> list[ast.stmt]:
        module = ast.parse(self.source).body
        return module + [s for c in module if isinstance(c, ast.ClassDef) for s in c.body]

    @cached_property
    def functions(self) -> dict[str, ast.FunctionDef]:
        """`call`, and a function for each arm of a cond and each part of a loop."""
        return {s.name: s for s in self._statements if isinstance(s, ast.FunctionDef)}

    @cached_property
    def kernels(self) -> dict[str, CppKernel]:
        """The C++ kernels. One in another language is left out, so that calling it is refused."""
        kernels = {}
        for statement in self._statements:
            match statement:
                case ast.Assign(
                    [ast.Name(name)],
                    ast.Call(
                        ast.Attribute(ast.Name("async_compile"), "cpp_pybinding"),
                        [_, ast.Constant(str(source))],
                    ),
                ):
                    kernels[name] = read_kernel(source)
        return kernels

    def remark(self, statement: ast.stmt) -> str:
        """`reuse`, `alloc` or `alias`: only this comment tells a new buffer from a new name."""
        found = re.search(r"# (reuse|alloc|alias)$", self.lines[statement.lineno - 1].rstrip())
        return found[1] if found else ""


def require_cpu(device_types: Iterable[str]) -> None:
    if others := sorted(set(device_types) - {"cpu"}):
        raise InputError(f'the model runs on "{others[0]}"; only plans for the CPU are read')


def _buffers(graph: GraphLowering) -> Iterator[ir.Buffer]:
    yield from (buffer for buffer in graph.buffers if buffer.name)
    for operation in graph.operations:
        for part in vars(operation).values():
            if isinstance(part, ir.Subgraph) and part.graph is not None:
                yield from _buffers(part.graph)


def _source(buffer: ir.Buffer) -> dict[str, Any]:
    """The line and module of the node whose value it is, or else of the last one fused into it."""
    for node in (buffer.get_origin_node(), *sorted(buffer.origins, key=_place, reverse=True)):
        if node is not None:
            modules = node.meta.get("nn_module_stack") or node.meta.get("fwd_nn_module_stack")
            found = {"location": location(node.stack_trace), "scope": scope(modules)}
            if any(found.values()):
                return {key: value for key, value in found.items() if value}
    return {}


def _place(node: torch.fx.Node) -> Any:
    return node._sort_key
