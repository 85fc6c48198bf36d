"""The tensors that a model returns, and the backward pass that is still due from them."""

import gc
from collections.abc import Sequence
from types import FunctionType, ModuleType
from typing import Any

import torch

# Through these, the whole process can be reached.
_NO_CONTAINERS = (type, ModuleType, FunctionType, torch.nn.Module)


def tensors_in(result: object) -> list[torch.Tensor]:
    """Also those in an object that pytree does not open, such as a dataclass or a distribution."""
    found, pending, seen = [], [result], set()
    while pending:
        value = pending.pop()
        if id(value) in seen or isinstance(value, _NO_CONTAINERS):
            continue
        seen.add(id(value))
        if isinstance(value, torch.Tensor):
            found.append(value)
        elif type(value) is tuple or type(value) is list:  # gc would give these backwards.
            pending += reversed(value)
        else:
            pending += reversed(gc.get_referents(value))
    return found


def gradients(results: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    """Runs the backward pass from the results that have one, unless the model has run it."""
    roots = [t for t in results if t.grad_fn is not None and not any(map(_is_spent, _nodes([t])))]
    if not roots:
        return []
    leaves = [node.variable for node in _nodes(roots) if hasattr(node, "variable")]
    seeds = [torch.ones_like(root) for root in roots]
    found = torch.autograd.grad(roots, leaves, seeds, allow_unused=True)
    return [gradient for gradient in found if gradient is not None]


def _nodes(roots: Sequence[torch.Tensor]) -> list[Any]:
    """Those of autograd's graph that a backward pass would visit."""
    nodes: list[Any] = list(dict.fromkeys(root.grad_fn for root in roots))
    seen = set(nodes)
    for node in nodes:
        for parent, _ in node.next_functions:
            if parent is not None and parent not in seen:
                seen.add(parent)
                nodes.append(parent)
    return nodes


def _is_spent(node: Any) -> bool:
    """Whether it is a compiled graph's, and a backward pass has freed what that saved."""
    try:
        getattr(node, "_raw_saved_tensors", None)
    except RuntimeError:
        return True
    return False
