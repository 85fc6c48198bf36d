"""Documents from PyTorch programs. torch-export.md and inductor.md in docs/formats explain them."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import torch

from memreuse._errors import InputError
from memreuse._inputs import mapping
from memreuse.torch import _archive, _graph, _program, _training
from memreuse.torch.inductor import compiled_document

__all__ = ["compiled_document", "document", "training_document"]


def document(
    program: torch.export.ExportedProgram | str | os.PathLike[str] | bytes,
    *,
    dims: Mapping[str, int | tuple[int, int]] | None = None,
    name: str | None = None,
) -> dict[str, Any]:
    """A graph to plan, from an exported program or the path or bytes of a .pt2 file.

    `dims` gives the most that a dynamic dimension can be, or its least and most. A plan for the
    graph is safe at every size in those ranges. `name` replaces the graph's name.
    """
    if isinstance(program, torch.export.ExportedProgram):
        read = _program.from_exported(program)
    elif isinstance(program, str | os.PathLike | bytes):
        read = _archive.load(program)
    else:
        raise InputError(
            f"a {type(program).__name__} is no exported program; "
            "pass torch.export.export(model, args), or the path or bytes of a .pt2 file"
        )
    read.name = name or read.name
    return _graph.graph_document(read, mapping("dims", dims))


def training_document(
    model: torch.nn.Module,
    inputs: Any,
    targets: Any = (),
    *,
    loss: Callable[..., torch.Tensor] | None = None,
    optimizer: torch.optim.Optimizer | None = None,
    name: str | None = None,
) -> dict[str, Any]:
    """A graph to plan for one training step, at the sizes of these examples.

    The step is `loss(model(*inputs), *targets)`, its backward pass and, if given, `optimizer`'s
    update. Either of `inputs` and `targets` may be one tensor, and `inputs` a dict of keyword
    arguments. Without `loss` the model returns it. Nothing is computed, and nothing is changed.
    """
    step = _training.trace(model, inputs, targets, loss, optimizer)
    step.name = name or step.name
    return _graph.graph_document(step, {})
