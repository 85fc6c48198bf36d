"""Collects the tensors and kernels of a document, and keeps its kernels' hidden order."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.fx import Node

from memreuse.torch._location import location, scope
from memreuse.torch._window import Window

Entry = dict[str, Any]

# The types that a document has too, under the same names.
_DTYPE = re.compile(r"torch\.(bool|u?int(8|16|32|64)|bfloat16|float(16|32|64)|complex(64|128))")


@dataclass(eq=False)
class Storage:
    """The tensor that owns some bytes. They begin `start` bytes into PyTorch's storage."""

    tensor: Entry
    start: int = 0

    def align(self, item_bytes: int) -> None:
        """Its address must be a multiple of the size of each type of element that it holds."""
        if item_bytes > self.tensor.get("alignment", 1):
            self.tensor["alignment"] = item_bytes

    def whole(self) -> Window:
        return Window(0, self.tensor["size"])


@dataclass(frozen=True)
class Place:
    """The id of a tensor of the document, and the storage that it is or is a window on."""

    id: str
    storage: Storage


@dataclass
class Value:
    """A tensor or a scalar of the graph."""

    # The fake tensor or the number that it is at each size, by the index of that point.
    samples: dict[int, Any]
    # A scalar has none. A tensor has more than one if it is a copy only at some sizes.
    places: list[Place] = field(default_factory=list)
    # The number, or the tensor's window on its storage, may differ from run to run.
    varies: bool = False
    # The kernels that give the numbers that it was worked out from, as `item` and `nonzero` do.
    after: frozenset[str] = frozenset()


class Writer:
    def __init__(self) -> None:
        self.tensors: list[Entry] = []
        self.kernels: list[Entry] = []
        self.regions: list[Entry] = []
        self.assumptions: list[str] = []
        self.unverified: list[Entry] = []
        self._syncs: list[Entry] = []
        self._merged: dict[str, str] = {}
        # Since the last edge of a region, which no kernel passes anyway.
        self._movable: set[str] = set()
        self._last_effect = ""

    def storage(self, id: str, size: int, shape: Sequence[int], dtype: torch.dtype) -> Place:
        self.tensors.append(_tensor(id, size, shape, dtype))
        storage = Storage(self.tensors[-1])
        storage.align(dtype.itemsize)
        return Place(id, storage)

    def alias(self, key: str, id: str, storage: Storage, window: Window, like: Any = None) -> Place:
        """A `view` or a `ref`. It has the shape of the tensor `like`, if that fills the window."""
        tensor = {"id": id, "size": window.size}
        if like is not None:
            tensor = _tensor(id, window.size, like.shape, like.dtype)
        self.tensors.append(tensor | {key: window.on(storage.tensor["id"])})
        return Place(id, storage)

    def kernel(
        self,
        id: str,
        op: str,
        node: Node | None,
        reads: Sequence[Value],
        outputs: Iterable[Place],
        has_effects: bool = False,
    ) -> None:
        inputs = dict.fromkeys(place.id for value in reads for place in value.places)
        kernel: Entry = {"id": id, "op": op, "inputs": list(inputs)}
        kernel["outputs"] = [place.id for place in outputs]
        if node and (line := location(node.meta.get("stack_trace"))):
            kernel["location"] = line
        if node and (path := scope(node.meta.get("nn_module_stack"))):
            kernel["scope"] = path
        self.kernels.append(kernel)
        earlier = {kernel_id for value in reads for kernel_id in value.after}
        if has_effects:
            earlier.add(self._last_effect)
            self._last_effect = id
        self._syncs += [{"from": other, "to": id} for other in sorted(earlier & self._movable)]
        self._movable.add(id)

    def edge(self) -> int:
        """Marks where a loop or an arm begins or ends. Returns the index of the next kernel."""
        self._movable = set()
        return len(self.kernels)

    def since(self, first: int) -> Entry:
        """Ends the loop or arm that began with that kernel."""
        return {"first": self.kernels[first]["id"], "last": self.kernels[self.edge() - 1]["id"]}

    def merge(self, storage: Storage, into: Storage) -> None:
        """Makes `storage` another name of `into`, as when each arm of a branch makes a result."""
        into.align(storage.tensor.get("alignment", 1))
        self._merged[storage.tensor["id"]] = into.tensor["id"]

    def assume(self, text: str) -> None:
        if text not in self.assumptions:
            self.assumptions.append(text)

    def document(self, name: str, outputs: Iterable[str]) -> Entry:
        tensors = [tensor for tensor in self.tensors if tensor["id"] not in self._merged]
        for tensor in tensors:
            for key in {"view", "ref"} & tensor.keys():
                tensor[key]["of"] = self._resolve(tensor[key]["of"])
                if not self.kernels:  # A graph without kernels must declare its lifetimes.
                    tensor["live"] = [[0, 1]]
        for entry in tensors + self.kernels:
            for key in {"inputs", "outputs", "may_overwrite"} & entry.keys():
                entry[key] = [self._resolve(id) for id in entry[key]]
        graph = {"name": name, "tensors": tensors, "kernels": self.kernels}
        graph["outputs"] = list(dict.fromkeys(outputs))
        optional: Entry = {
            "syncs": self._syncs,
            "regions": self.regions,
            "assumptions": self.assumptions,
            "unverified": self.unverified,
        }
        return {"version": 1, "graph": graph | {k: v for k, v in optional.items() if v}}

    def _resolve(self, id: str) -> str:
        while id in self._merged:
            id = self._merged[id]
        return id


def _tensor(id: str, size: int, shape: Sequence[int], dtype: torch.dtype) -> Entry:
    tensor: Entry = {"id": id, "size": size}
    if (name := _DTYPE.fullmatch(str(dtype))) and math.prod(shape) * dtype.itemsize == size:
        tensor |= {"shape": list(shape), "dtype": name[1]}
    return tensor
