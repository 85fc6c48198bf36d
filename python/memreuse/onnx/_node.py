"""A node as the translation sees it, and the order in which a graph's nodes can run."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from onnx import AttributeProto, GraphProto, NodeProto

from memreuse._errors import InputError
from memreuse.onnx._values import quote


def domain_of(name: str) -> str:
    return "" if name == "ai.onnx" else name


@dataclass(frozen=True)
class Node:
    proto: NodeProto
    attributes: Mapping[str, AttributeProto]  # In a function, with those that the call supplies.
    opsets: Mapping[str, int]

    @property
    def domain(self) -> str:
        return domain_of(self.proto.domain)

    @property
    def op(self) -> str:
        """`Relu`, but `com.microsoft::Gelu`, so that no other operator passes for ONNX's."""
        return f"{self.domain}::{self.proto.op_type}" if self.domain else self.proto.op_type

    @property
    def name(self) -> str:
        """One that lacks a name goes by its result, which stays when other nodes come and go."""
        result = next(filter(None, self.proto.output), "")
        return self.proto.name or f"{self.proto.op_type}({result})"

    def integer(self, name: str, default: int) -> int:
        return self.attributes[name].i if name in self.attributes else default

    def integers(self, name: str) -> list[int] | None:
        return list(self.attributes[name].ints) if name in self.attributes else None

    def graph(self, name: str) -> GraphProto:
        if name not in self.attributes or not self.attributes[name].HasField("g"):
            raise InputError(f"it has no graph {quote(name)}")
        return self.attributes[name].g


def subgraphs(node: NodeProto) -> Iterator[GraphProto]:
    for attribute in node.attribute:
        if attribute.HasField("g"):
            yield attribute.g
        yield from attribute.graphs


def defined_names(graph: GraphProto) -> set[str]:
    return {
        *(info.name for info in graph.input),
        *(tensor.name for tensor in graph.initializer),
        *(sparse.values.name for sparse in graph.sparse_initializer),
        *(name for node in graph.node for name in node.output),
    }


def reads(node: NodeProto) -> set[str]:
    """Its inputs, and what its subgraphs take from the graphs around them."""
    names = set(node.input)
    for graph in subgraphs(node):
        inner = {info.name for info in graph.output}.union(*map(reads, graph.node))
        names |= inner - defined_names(graph)
    return names - {""}


def in_running_order(nodes: Sequence[NodeProto]) -> list[NodeProto]:
    """The listed order, if it can run. Some converters append nodes whose readers come earlier."""
    producers = {name: index for index, node in enumerate(nodes) for name in node.output}
    waiting = []
    readers = defaultdict(list)
    for index, node in enumerate(nodes):
        needed = {producers[name] for name in reads(node) if name in producers}
        waiting.append(len(needed))
        for producer in needed:
            readers[producer].append(index)
    ready = [index for index, count in enumerate(waiting) if count == 0]
    order = []
    while ready:
        index = heapq.heappop(ready)
        order.append(nodes[index])
        for reader in readers[index]:
            waiting[reader] -= 1
            if waiting[reader] == 0:
                heapq.heappush(ready, reader)
    if len(order) < len(nodes):
        stuck = Node(next(node for node, count in zip(nodes, waiting) if count), {}, {})
        raise InputError(f"node {quote(stuck.name)} can never run: it waits for a cycle of nodes")
    return order
