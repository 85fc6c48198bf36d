"""One arena for the storages that a run allocates one by one.

Inductor fixes where a buffer lies in its storage, and when the storage is allocated and freed.
Where the storage lies is up to the allocator. So the storages are packed here, never sharing bytes
while both are held, and any clash that the checker finds is within one of them.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch

import memreuse
from memreuse.torch.inductor._memory import Storage, Tensor
from memreuse.torch.inductor._trace import ADVICE, Trace

_ASSUMPTIONS = [
    "Inductor allocates its pools and buffers one by one. The arena is a packing of them.",
    "The sizes are those of the example's arguments.",
    "Only compiled graphs count: not what runs eagerly at a graph break, nor operators' scratch.",
    "Each kernel stays within the tensors that it is given.",
    "Each operator writes and returns what its schema and its fake kernel say.",
]
_PACKING_SECONDS = 1


def document(name: str, trace: Trace, results: Sequence[Tensor]) -> dict[str, Any]:
    graph = trace.graph(results)
    end = trace.tick()
    held = {s: (s.first, s.end or end) for s in trace.storages if _size(s)}
    offsets = _pack(held)
    changes = sorted(
        change
        for storage, (first, last) in held.items()
        for change in ((first, storage.size_bytes), (last, -storage.size_bytes))
    )
    arena = {
        "id": "cpu",
        "size": max((offsets[storage] + _size(storage) for storage in held), default=0),
        "attrs": {"peak_allocated": max(accumulate(size for _, size in changes), default=0)},
    }
    placements = [
        {"tensor": buffer.id, "offset": offsets[buffer.storage] + buffer.offset_bytes}
        for buffer in trace.stored
        if buffer.storage.planned and buffer.size_bytes
    ]
    graph |= {
        "assumptions": _ASSUMPTIONS + graph.get("assumptions", []),
        "fixed_addresses": ADVICE,
        "attrs": {"torch": str(torch.__version__)},
    }
    return {
        "version": 1,
        "graph": {"name": name, **graph},
        "plan": {"arenas": [arena], "placements": placements},
    }


def _size(storage: Storage) -> int:
    """With room for a buffer that overruns it, which is one fault and must not look like more."""
    return max(storage.size_bytes, storage.reach_bytes)


def _pack(held: dict[Storage, tuple[int, int]]) -> dict[Storage, int]:
    if not held:
        return {}
    storages = list(held)
    tensors = [
        {"id": str(at), "size": _size(storage), "live": [list(held[storage])]}
        for at, storage in enumerate(storages)
    ]
    table = {"graph": {"tensors": tensors}, "plan": {"arenas": [{"id": "cpu", "alignment": 1}]}}
    planned = memreuse.plan(table, planner="tight", time_limit=_PACKING_SECONDS, reproducible=True)
    return {storages[int(p["tensor"])]: p["offset"] for p in planned["plan"]["placements"]}
