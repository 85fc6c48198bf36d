"""The plan that torch.compile's Inductor makes, as a document to check."""

from collections.abc import Callable, Mapping
from typing import Any

__all__ = ["compiled_document"]


def compiled_document(
    model: Callable[..., Any],
    *args: Any,
    kwargs: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
    dynamic: bool | None = None,
    fullgraph: bool = False,
    name: str | None = None,
) -> dict[str, Any]:
    """The memory plan of `torch.compile(model, ...)(*args, **kwargs)` on the CPU.

    `options`, `mode`, `dynamic` and `fullgraph` are torch.compile's. If a result needs a gradient
    the backward pass is included, so call this under `torch.no_grad()` for inference. No kernel is
    built: a copy of the model runs once, eagerly.

    Raises InputError for generated code that is not recognised.
    """
    # Inductor takes seconds to import, and the other adapters do not need it.
    from memreuse.torch.inductor._program import program

    with program(
        model, args, kwargs or {}, options=options, mode=mode, dynamic=dynamic, fullgraph=fullgraph
    ) as compiled:
        return compiled.document(name or str(getattr(model, "__name__", type(model).__name__)))
