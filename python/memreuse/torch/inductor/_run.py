"""One run of a model, in which every compiled graph is followed and not executed.

The Python between the graphs needs real values, so each graph's operators also run eagerly. The
real results are tied to the wrapper's buffers, and so keep those alive for as long as the model,
or autograd, keeps them. That is what joins a forward pass to its backward pass.
"""

import gc
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import torch
from torch.utils._pytree import tree_map_only

from memreuse._errors import InputError
from memreuse.torch.inductor._interpreter import Interpreter
from memreuse.torch.inductor._memory import Tensor
from memreuse.torch.inductor._trace import Trace
from memreuse.torch.inductor._wrapper import Wrapper


@dataclass(frozen=True)
class Graph:
    wrapper: Wrapper
    eager: Callable[..., Sequence[Any]]
    mutated: frozenset[int]  # The arguments that it updates.


def _is_plain(value: Any) -> bool:
    return type(value) in (torch.Tensor, torch.nn.Parameter) and torch._C._has_storage(value)


class Run:
    def __init__(self) -> None:
        self.trace = Trace()
        # For each real storage that has been seen, a tensor that starts where it does.
        self._known: WeakKeyDictionary[torch.UntypedStorage, Tensor] = WeakKeyDictionary()
        self._calls: Counter[str] = Counter()
        self._originals: list[tuple[torch.Tensor, torch.Tensor]] = []
        # A function may close over any tensor, so all that exist now may be the caller's.
        self._callers = WeakSet(t.untyped_storage() for t in gc.get_objects() if _is_plain(t))

    def call(self, graph: Graph, args: list[Any]) -> list[Any]:
        """Stands in for the wrapper's `call`."""
        kind = "backward" if graph.wrapper.is_backward else "graph"
        self._calls[kind] += 1
        prefix = f"{kind}{self._calls[kind]}"
        if not graph.wrapper.is_backward:
            self.note_eager(args, f"an argument of {prefix}")
        inputs = self._inputs(prefix, graph.wrapper, args)
        constants = {
            name: self._describe(f"{prefix}/{name}", value, "constant")
            for name, value in graph.wrapper.constants.items()
        }
        values, changed = self._compute(graph, args)
        args.clear()

        kept = {
            at: value.buffer
            for at, value in enumerate([*inputs, *constants.values()])
            if isinstance(value, Tensor) and at not in graph.wrapper.donated
        }
        self.trace.not_reusable = set(kept.values())
        self.trace.not_writable = set(kept.values()) - {kept.get(at) for at in changed}
        results = Interpreter(self.trace, graph.wrapper, prefix, constants).run(inputs)
        return [self._tie(*pair) for pair in zip(values, results, strict=True)]

    def note_eager(self, values: Sequence[Any], role: str) -> None:
        """A tensor that is neither a graph's nor the caller's shows a part that has no plan."""
        # Dynamo itself wraps Python's numbers in tensors of no dimensions.
        for storage in (t.untyped_storage() for t in values if _is_plain(t) and t.dim()):
            if storage.nbytes() and storage not in self._known and storage not in self._callers:
                self.trace.unverified(
                    f"{role}, of {storage.nbytes():,} bytes, comes from code that torch.compile "
                    "runs eagerly, whose memory is neither checked nor counted"
                )

    def find(self, value: torch.Tensor) -> Tensor | None:
        """The view of a buffer that a real tensor stands for, if a graph made or used it."""
        if not _is_plain(value):
            return None
        start = self._known.get(value.untyped_storage())
        return start and replace(
            start,
            dtype=value.dtype,
            shape=tuple(value.shape),
            strides=value.stride(),
            offset_bytes=start.offset_bytes + int(value.storage_offset()) * value.itemsize,
        )

    def undo(self) -> None:
        """Gives the caller's tensors, which the graphs updated, their values back."""
        while self._originals:
            tensor, original = self._originals.pop()
            tensor.copy_(original)

    def _inputs(self, prefix: str, wrapper: Wrapper, args: Sequence[Any]) -> list[Any]:
        return [
            self._describe(
                f"{prefix}/{name}",
                value,
                "constant" if isinstance(value, torch.nn.Parameter) else "input",
            )
            if isinstance(value, torch.Tensor)
            else value
            for name, value in zip(wrapper.arguments, args, strict=True)
        ]

    def _describe(self, name: str, value: torch.Tensor, kind: str) -> Tensor:
        if value.is_mkldnn:
            size = torch.ops.mkldnn._nbytes(value)
            buffer = self.trace.given(name, size, kind)
            return Tensor(buffer.id, buffer, torch.uint8, (size,), (1,), 0, packed=value)
        if value.layout != torch.strided or value.device.type != "cpu":
            raise InputError(f'"{name}" is not a strided tensor on the CPU')
        storage = value.untyped_storage()
        if storage not in self._known:
            buffer = self.trace.given(name, storage.nbytes(), kind)
            self._known[storage] = Tensor(buffer.id, buffer, value.dtype, (), (), 0)
        found = self.find(value.data)
        if found is None:
            raise InputError(f'"{name}" is a {type(value).__name__}, not a plain tensor')
        return found

    def _compute(self, graph: Graph, args: Sequence[Any]) -> tuple[list[Any], set[int]]:
        """The graph's results, which share no storage, and the arguments that it really changed."""
        # Like a compiled kernel, a write through `data` leaves autograd's version counter alone.
        plain = [value.data if isinstance(value, torch.Tensor) else value for value in args]
        for at in graph.mutated:
            if not self._known[plain[at].untyped_storage()].buffer.storage.planned:
                self._originals.append((plain[at], plain[at].clone()))
        values = tree_map_only(torch.Tensor, torch.clone, list(graph.eager(*plain)))
        tensors = [(at, t) for at, t in enumerate(plain) if isinstance(t, torch.Tensor)]
        return values, {at for at, tensor in tensors if tensor.is_inference() or tensor._version}

    def _tie(self, value: Any, result: Any) -> Any:
        """`value` in the layout of the wrapper's `result`, and holding that one's storage."""
        if not (isinstance(value, torch.Tensor) and isinstance(result, Tensor)):
            return value
        if tuple(value.shape) == result.shape and value.stride() != result.strides:
            laid_out = value.new_empty_strided(result.shape, result.strides)
            once = tuple(slice(None) if stride else slice(1) for stride in result.strides)
            laid_out[once].copy_(value[once])
            value = laid_out
        self._known[value.untyped_storage()] = result
        return value
