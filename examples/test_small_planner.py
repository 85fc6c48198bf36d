"""memreuse as the oracle of a property-based test. Run it with pytest; it needs Hypothesis.

The planner below is the kind that a small runtime has. The test needs no model of lifetimes of its
own, which could share the planner's mistake: memreuse derives them from the kernels.
"""

from typing import Any

from hypothesis import given
from hypothesis import strategies as st

import memreuse

Graph = dict[str, Any]


def first_fit(graph: Graph) -> dict[str, Any]:
    """Puts each output in the lowest gap, and frees a tensor after the last kernel that uses it."""
    size = {tensor["id"]: tensor["size"] for tensor in graph["tensors"]}
    last_use = {}
    for step, kernel in enumerate(graph["kernels"]):
        for tensor in kernel["inputs"] + kernel["outputs"]:
            last_use[tensor] = step
    for tensor in graph["outputs"]:
        last_use[tensor] = len(graph["kernels"])

    offsets: dict[str, int] = {}
    for step, kernel in enumerate(graph["kernels"]):
        for output in kernel["outputs"]:
            live = [tensor for tensor in offsets if last_use[tensor] >= step]
            offset = 0
            for other in sorted(live, key=offsets.__getitem__):
                if offset + size[output] <= offsets[other]:
                    break
                offset = offsets[other] + size[other]
            offsets[output] = offset
    return {"placements": [{"tensor": name, "offset": at} for name, at in offsets.items()]}


@st.composite
def graphs(draw: st.DrawFn) -> Graph:
    """Kernels that each read some earlier tensors and write one."""
    sizes = draw(st.lists(st.integers(1, 256), min_size=1, max_size=20))
    names = [f"t{i}" for i in range(len(sizes))]
    return {
        "tensors": [{"id": name, "size": size} for name, size in zip(names, sizes, strict=True)],
        "kernels": [
            {
                "id": f"k{i}",
                "inputs": draw(st.lists(st.sampled_from(names[:i]), max_size=3)) if i else [],
                "outputs": [name],
            }
            for i, name in enumerate(names)
        ],
        "outputs": draw(st.lists(st.sampled_from(names), min_size=1, unique=True)),
    }


@given(graphs())
def test_every_plan_is_safe(graph: Graph) -> None:
    memreuse.assert_safe({"graph": graph, "plan": first_fit(graph)})
