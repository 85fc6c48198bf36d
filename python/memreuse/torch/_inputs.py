"""The tensors that are in place when a run starts: weights, and the caller's inputs."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

import torch

from memreuse.torch._program import Program
from memreuse.torch._run import instantiate
from memreuse.torch._values import Values, require_plain
from memreuse.torch._window import window
from memreuse.torch._writer import Value


class _Span(NamedTuple):
    """A placeholder, and the bytes of its storage that its example reached over."""

    begin: int
    end: int
    name: str
    example: torch.Tensor


def inputs(program: Program, values: Values) -> list[Any]:
    """A value for each placeholder. Those whose examples overlapped are views of one storage."""
    examples = {
        node.name: node.meta.get("val")
        for node in program.module.graph.find_nodes(op="placeholder")
    }
    groups = {span.name: group for group in _overlapping(program, examples) for span in group}
    made: dict[str, Value] = {}
    for name, example in examples.items():
        if name in made:
            continue
        if name in groups:
            made |= _share(program, groups[name], values)
        else:
            made[name] = values.like(name, example)
        for place in made[name].places:
            sharers = [span.name for span in groups.get(name, ())] or [name]
            if weight := next(filter(None, map(program.weights.get, sharers)), None):
                place.storage.tensor["kind"] = "constant"
                if module := weight.rpartition(".")[0]:
                    place.storage.tensor["scope"] = module.replace(".", "/")
            else:
                place.storage.tensor |= {"kind": "input", "preserve": True}
    return [made[name] for name in examples]


def _overlapping(program: Program, examples: dict[str, Any]) -> list[list[_Span]]:
    """Groups of placeholders. One alone is a group too, if it did not begin its storage."""
    spans: dict[Hashable, list[_Span]] = defaultdict(list)
    for name, stored in program.stored.items():
        example = examples[name]
        require_plain(name, example)
        if isinstance(example, torch.Tensor):
            shape, strides = ([_hint(n) for n in ns] for ns in (example.shape, example.stride()))
            reach = window(shape, strides, stored.offset, example.itemsize)
            if reach.size:
                spans[stored.storage].append(_Span(reach.offset, reach.end, name, example))
    groups: list[list[_Span]] = []
    for together in spans.values():
        end = 0
        for span in sorted(together, key=lambda span: span.begin):
            if span.begin >= end:
                groups.append([])
            groups[-1].append(span)
            end = max(end, span.end)
    return [group for group in groups if len(group) > 1 or group[0].begin]


def _hint(size: Any) -> int:
    return int(size.node.hint or 1) if isinstance(size, torch.SymInt) else int(size)


def _share(program: Program, group: list[_Span], values: Values) -> dict[str, Value]:
    """The first that covers all the others owns the storage. If none does, a new tensor does."""
    if len(group) > 1 and any(span.name not in program.weights for span in group):
        values.writer.assume("Inputs overlap in every run as their examples did.")
    start = group[0].begin
    ends = [span.begin + values.extent(span.name, span.example) for span in group]
    size = max(ends) - start
    owner = next((s for s, end in zip(group, ends, strict=True) if end - s.begin == size), None)
    first = owner or group[0]
    shape = [_hint(n) for n in first.example.shape]
    name = first.name if owner else f"{first.name}.storage"
    place = values.writer.storage(name, size, shape, first.example.dtype)
    place.storage.start = start
    storage = torch.empty(start + size, dtype=torch.uint8, device=first.example.device)
    made = {}
    for span in group:
        samples = {}
        for index, point in values.points.items():
            like = instantiate(span.example, point)
            offset = span.begin // like.itemsize
            samples[index] = like.set_(storage.untyped_storage(), offset, like.shape, like.stride())
        varies = values.varies(span.example)
        places = [place]
        if span is not owner:
            places = values.alias("view", span.name, places, samples, varies)
        made[span.name] = Value(samples, places, varies)
    return made
