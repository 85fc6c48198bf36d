"""The user's own line and module, from what PyTorch records about a node of a graph."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from memreuse._location import innermost_first, users_line

_PACKAGES = (Path(torch.__file__).parent, Path(__file__).parent.parent)


def location(stack_trace: str | None) -> dict[str, str | int] | None:
    """The innermost frame outside PyTorch, of a traceback's text such as `node.stack_trace`."""
    return users_line(innermost_first(stack_trace or ""), _PACKAGES)


def scope(module_stack: Mapping[str, tuple[str, Any]] | None) -> str | None:
    """The innermost module of `node.meta["nn_module_stack"]`, as a path like `layer1/0/conv1`.

    torch.export writes `layer1.0.conv1`, and torch.compile `L['self'].layer1[0].conv1`.
    """
    if not module_stack:
        return None
    path, _ = list(module_stack.values())[-1]
    path = re.sub(r"^[LG]\['[^']*'\]", "", path)
    return (
        "/".join(word for word in re.findall(r"[^.\[\]'\"]+", path) if word != "_modules") or None
    )
