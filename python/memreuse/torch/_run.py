"""Runs one operator on fake tensors, and sees what it really does.

A schema says too little. `reshape` and `to` only may return a view, `dropout` returns its input
unannounced, and `batch_norm` updates its statistics. Nor do a program's examples tell: once it
has been saved, each has a storage of its own.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch._ops import OpOverload
from torch._subclasses import fake_tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from memreuse.torch._dimensions import SYMBOLIC, Point, expression
from memreuse.torch._window import Window, window

# A fake run cannot give the results of such an operator, though a real one can.
NEEDS_DATA = (
    fake_tensor.DataDependentOutputException,
    fake_tensor.DynamicOutputShapeException,
    fake_tensor.UnsupportedOperatorException,
)
# These update `running_mean` and `running_var` in training, though their schemas do not say so.
_UPDATE_STATISTICS = {
    "aten::native_batch_norm",
    "aten::cudnn_batch_norm",
    "aten::miopen_batch_norm",
    "aten::batch_norm_update_stats",
    "aten::batch_norm_gather_stats",
    "aten::batch_norm_gather_stats_with_counts",
}
_CLONE_STORAGE = {
    "aten::copy",
    "aten::slice_scatter",
    "aten::select_scatter",
    "aten::diagonal_scatter",
    "aten::as_strided_scatter",
}


@dataclass
class Run:
    """What an operator did at one size."""

    result: Any
    # The storages that it wrote, by `storage_of`.
    written: set[int]
    # It draws random numbers, or is not PyTorch's own and so may do anything.
    has_effects: bool
    # It is one element-wise kernel.
    pointwise: bool = False


def run(op: OpOverload, args: Any, kwargs: Any) -> Run:
    with _Watch() as watch:
        result = op(*args, **kwargs)
    if clones_storage(op):
        result = _clone_storage(args[0])
    pointwise = len(watch.ops) == 1 and torch.Tag.pointwise in watch.ops[0].tags
    return Run(result, watch.written, any(map(has_effects, watch.ops)), pointwise)


def clones_storage(op: Any) -> bool:
    """Whether its result is a window on a copy of all the storage that its first operand is in."""
    return (
        isinstance(op, OpOverload)
        and op._schema.name in _CLONE_STORAGE
        and op._overloadname == "default"
    )


def _clone_storage(tensor: torch.Tensor) -> torch.Tensor:
    """As the real kernels do, which their fake ones do not."""
    if any(size > 1 and not step for size, step in zip(tensor.shape, tensor.stride(), strict=True)):
        return tensor.clone()
    whole = tensor.new_empty(tensor.untyped_storage().nbytes() // tensor.itemsize)
    return whole.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def has_effects(op: OpOverload) -> bool:
    return torch.Tag.nondeterministic_seeded in op.tags or op.namespace not in (
        "aten",
        "prims",
        "quantized_decomposed",
    )


def written_arguments(op: OpOverload, args: Any, kwargs: Any) -> list[Any]:
    """The leaves of the arguments whose bytes `op` writes. `t_` and its like write none."""
    if torch.Tag.inplace_view in op.tags:
        return []
    formals = op._schema.arguments
    actual = dict(zip((formal.name for formal in formals), args, strict=False)) | kwargs
    names = [formal.name for formal in formals if formal.alias_info and formal.alias_info.is_write]
    if op._schema.name in _UPDATE_STATISTICS and actual.get("training", True):
        names += ["running_mean", "running_var"]
    return [leaf for leaf in tree_leaves([actual.get(name) for name in names]) if leaf is not None]


def storage_of(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


def window_of(tensor: torch.Tensor) -> Window:
    return window(tensor.shape, tensor.stride(), int(tensor.storage_offset()), tensor.itemsize)


def evaluate(number: Any, point: Point) -> Any:
    """A scalar of a `meta["val"]` at one size."""
    if not isinstance(number, SYMBOLIC):
        return number
    kind: Any = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}[type(number)]
    return kind(expression(number).xreplace(point))


def instantiate(example: Any, point: Point) -> Any:
    """A `meta["val"]` at one size, each tensor with a storage of its own."""

    def leaf(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return evaluate(value, point)
        shape = [evaluate(size, point) for size in value.shape]
        strides = [evaluate(stride, point) for stride in value.stride()]
        return torch.empty_strided(shape, strides, dtype=value.dtype, device=value.device)

    return tree_map(leaf, example)


class _Watch(TorchDispatchMode):
    """Sees the kernels that an operator is made of."""

    def __init__(self) -> None:
        super().__init__()
        self.ops: list[OpOverload] = []
        self.written: set[int] = set()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.namespace != "prim":  # Questions such as a fake tensor's device.
            self.ops.append(func)
            self.written.update(map(storage_of, written_arguments(func, args, kwargs or {})))
        return func(*args, **(kwargs or {}))
