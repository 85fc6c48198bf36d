"""Operators that hold graphs: branches and loops become regions, and wrappers are inlined."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from memreuse._errors import InputError
from memreuse.torch._operator import Call
from memreuse.torch._values import Values
from memreuse.torch._writer import Place, Value

Walk = Callable[[GraphModule, Sequence[Any], str], list[Any]]

# Each wraps one operator and returns only new tensors, so it is one kernel.
_KERNELS = ("auto_functionalized", "auto_functionalized_v2", "with_effects", "out_dtype")
_BRANCH_ASSUMPTION = "An arm that returns an operand or a part of a tensor copies it to its result."
_LOOP_ASSUMPTION = (
    "A loop has one buffer for each carried value and each stacked result, "
    "into which every trip copies what it made."
)


class HigherOrder:
    def __init__(self, values: Values, walk: Walk, id: str, node: Node) -> None:
        self._values, self._writer, self._walk = values, values.writer, walk
        self._id, self._node = id, node
        self._name: str = node.target.name()  # type: ignore[union-attr]
        self._examples, self._structure = tree_flatten(node.meta.get("val"))

    def write(self, args: Any, kwargs: Any) -> Any:
        """Returns the node's result, with a `Value` for each tensor and scalar."""
        if self._name in _KERNELS:
            return Call(self._values, self._id, self._node, args, kwargs).write()
        match self._name, args:
            case "wrap_with_set_grad_enabled", (_, body, *operands):
                results = self._walk(body, operands, f"{self._id}.")
            case "wrap_with_autocast", (device, dtype, enabled, _, body, *operands):
                with torch.autocast(device, dtype, enabled, cache_enabled=False):
                    results = self._walk(body, operands, f"{self._id}.")
            case "invoke_subgraph", (body, _, *operands):
                results = self._walk(body, operands, f"{self._id}.")
            case "cond", (predicate, true, false, operands):
                results = self._cond(predicate, {"true": true, "false": false}, operands)
            case "while_loop", (test, body, carried, others):
                results = self._loop(body, carried, [], others, test)
            case "scan", (body, carried, stacked, others):
                results = self._loop(body, carried, stacked, others)
            case "map_impl", (body, stacked, others):
                results = self._loop(body, [], stacked, others)
            case _:
                raise InputError(
                    f'"{self._id}" is the higher-order operator {self._name}, '
                    "whose use of memory is not known"
                )
        if len(results) != self._structure.num_leaves:  # A body that returns nothing.
            return results
        return tree_unflatten(results, self._structure)

    def _kernel(self, suffix: str, op: str, reads: Sequence[Any], outputs: list[Place]) -> None:
        reads = [value for value in reads if isinstance(value, Value)]
        self._writer.kernel(self._id + suffix, op, self._node, reads, outputs)

    def _results(self) -> list[Any]:
        return [
            None if example is None else self._values.like(f"{self._id}[{number}]", example)
            for number, example in enumerate(self._examples)
        ]

    def _cond(self, predicate: Any, arms: dict[str, GraphModule], operands: Any) -> list[Any]:
        """Each arm makes the results in their place, and copies only those that it did not make."""
        self._kernel("", "cond", [predicate], [])
        results = self._results()
        points, spans = self._values.points, []
        for name, arm in arms.items():
            first, older = self._writer.edge(), len(self._writer.tensors)
            made = self._walk(arm, operands, f"{self._id}.{name}.")
            fresh = {
                tensor["id"] for tensor in self._writer.tensors[older:] if "kind" not in tensor
            }
            copied = []
            for value, result in zip(made, results, strict=True):
                if not result or not result.places:
                    continue
                storage, into = value.places[0].storage, result.places[0].storage
                if (
                    storage.tensor["id"] in fresh
                    and self._values.fills_storage(value)
                    and storage.whole().size <= into.whole().size
                ):
                    fresh.remove(storage.tensor["id"])
                    self._writer.merge(storage, into)
                else:
                    self._writer.assume(_BRANCH_ASSUMPTION)
                    copied.append((value, result.places[0]))
            if copied or len(self._writer.kernels) == first:
                sources, places = [pair[0] for pair in copied], [pair[1] for pair in copied]
                self._kernel(f".{name}", "copy", sources, places)
            spans.append(self._writer.since(first))
            # An arm may reject sizes at which it is not taken.
            self._values.points = points
        self._writer.regions.append({"branch": spans})
        return results

    def _loop(
        self, body: GraphModule, carried: Any, stacked: Any, others: Any, test: Any = None
    ) -> list[Any]:
        """The results are made before the loop and updated in it, so it may also run no trip."""
        self._writer.assume(_LOOP_ASSUMPTION)
        results = self._results()
        places = [place for result in results if result for place in result.places]
        self._kernel("", self._name, carried, places)
        first = self._writer.edge()
        rows = [self._row(number, value) for number, value in enumerate(stacked)]
        operands = [*results[: len(carried)], *rows, *others]
        if test:
            self._kernel(".test", "test", self._walk(test, operands, f"{self._id}.test."), [])
        made = self._walk(body, operands, f"{self._id}.body.")
        results = [
            result and self._values.update(f"{self._id}[{number}].updated", result)
            for number, result in enumerate(results)
        ]
        places = [place for result in results if result for place in result.places]
        self._kernel(".next", "copy", tree_leaves(made), places)
        self._writer.regions.append({"loop": self._writer.since(first)})
        return results

    def _row(self, number: int, value: Value) -> Value:
        """The slice of `value` that one trip is given, which may be any."""
        samples = self._values.at_each_point(f'"{self._id}"', lambda i, _: value.samples[i][0])
        places = self._values.alias("view", f"{self._id}.row{number}", value.places, samples, True)
        return dataclasses.replace(value, samples=samples, places=places, varies=True)
