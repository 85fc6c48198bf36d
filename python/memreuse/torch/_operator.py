"""One call of an operator as a kernel, or as views if it moves no data."""

import dataclasses
from typing import Any

import torch
from torch._ops import OpOverload
from torch.fx import Node
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only, tree_unflatten

from memreuse._errors import InputError
from memreuse.torch._dimensions import Point, depends_on_data, expression
from memreuse.torch._run import (
    NEEDS_DATA,
    Run,
    clones_storage,
    has_effects,
    instantiate,
    run,
    storage_of,
    window_of,
    written_arguments,
)
from memreuse.torch._values import Values, agree, is_dense, require_plain
from memreuse.torch._writer import Place, Value

# Each returns a view where it can, and a copy where it must.
_MAY_COPY = ("reshape", "reshape_as", "flatten", "ravel", "contiguous", "to")
# The index of a result that a library sizes when it runs, and that a fake run gives as empty.
_LIBRARY_BUFFERS = {"aten::mkldnn_rnn_layer": 3, "aten::_cudnn_rnn": 3, "aten::miopen_rnn": 3}


class Call:
    """Runs a node at each size, and writes what it was seen to do."""

    def __init__(self, values: Values, id: str, node: Node, args: Any, kwargs: Any) -> None:
        self._values, self._id, self._node = values, id, node
        self._op: Any = node.target
        self._args, self._kwargs = args, kwargs
        self._example = node.meta.get("val")
        self._operands = [v for v in tree_leaves((args, kwargs)) if isinstance(v, Value)]
        self._tensors = [value for value in self._operands if value.places]
        self._varies = any(value.varies for value in self._operands)
        self._after = frozenset(kernel for value in self._operands for kernel in value.after)
        # What the kernel writes. It is no kernel while this is empty.
        self._outputs: list[Place] = []
        self._updated: list[Value] = []
        self._runs: dict[int, Run] = {}

    def write(self) -> Any:
        """Returns the node's result, with a `Value` for each tensor and scalar."""
        self._refuse_unknown_sizes()
        self._runs = self._run_at_each_point()
        results = {index: tree_flatten(made.result) for index, made in self._runs.items()}
        leaves, structure = next(iter(results.values()))
        examples = tree_leaves(self._example)
        if len(examples) != len(leaves):
            examples = leaves
        self._find_updates(leaves)
        made: list[Any] = []
        for number, example in enumerate(examples):
            id = self._id if structure.is_leaf() else f"{self._id}[{number}]"
            samples = {index: leaves[number] for index, (leaves, _) in results.items()}
            made.append(self._result(id, example, samples, [v for v in made if v]))
        effects = any(made.has_effects for made in self._runs.values())
        if self._outputs or effects or not any(value and value.places for value in made):
            op = str(self._op) if isinstance(self._op, OpOverload) else self._wrapped_name()
            writer = self._values.writer
            writer.kernel(self._id, op, self._node, self._operands, self._outputs, effects)
            if "c10d" in self._op.namespace:
                reason = "a collective may still use its operands after it has returned"
                writer.unverified.append({"reason": reason, "kernels": [self._id]})
            # Those who use a number that this kernel finds, even as a size, must wait for it.
            for value, example in zip(made, examples, strict=True):
                if value:
                    found = not value.places or depends_on_data(example)
                    value.after = frozenset([self._id] if found else [])
        return tree_unflatten(made, structure)

    def _wrapped_name(self) -> str:
        inner = next((arg for arg in self._args if isinstance(arg, OpOverload)), "")
        return f"{self._op.name()}({inner})"

    def _refuse_unknown_sizes(self) -> None:
        for example in tree_leaves(self._example):
            if isinstance(example, torch.Tensor):
                require_plain(self._id, example)
        if "val" not in self._node.meta and self._varies and self._op._schema.returns:
            raise InputError(f'"{self._id}" has a dynamic size but no meta["val"] to give it')
        buffer = _LIBRARY_BUFFERS.get(self._op.name())
        if any(user.args[1:] == (buffer,) and user.users for user in self._node.users if buffer):
            raise InputError(
                f'"{self._id}" ({self._op}) keeps a buffer whose size only its library knows; '
                "trace with torch.backends.mkldnn and torch.backends.cudnn turned off"
            )

    def _run_at_each_point(self) -> dict[int, Run]:
        what = f'"{self._id}" ({self._op})'
        try:
            return self._values.at_each_point(what, self._run)
        except InputError as error:
            # The numbers that stand for data here need not suit the operator.
            examples = [n.meta.get("val") for n in (self._node, *self._node.all_input_nodes)]
            if isinstance(error.__cause__, NEEDS_DATA) or depends_on_data(examples):
                return self._values.at_each_point(what, self._run_by_schema)
            raise

    def _arguments(self, index: int) -> Any:
        # An operator such as `t_` changes the tensor that it is given, which others may still use.
        reshapes = self._op._schema.is_mutable
        return tree_map_only(
            Value,
            lambda v: v.samples[index].detach() if reshapes and v.places else v.samples[index],
            (self._args, self._kwargs),
        )

    def _run(self, index: int, point: Point) -> Run:
        # One that neither returns nor writes anything, such as `print`, has only its effect.
        if not isinstance(self._op, OpOverload) or not (
            self._op._schema.returns or self._op._schema.is_mutable
        ):
            return Run(instantiate(self._example, point), set(), has_effects=True)
        args, kwargs = self._arguments(index)
        given = [tensor for tensor in tree_leaves((args, kwargs)) if torch.is_tensor(tensor)]
        before = [(storage_of(tensor), tensor.untyped_storage().nbytes()) for tensor in given]
        made = run(self._op, args, kwargs)
        for tensor, (storage, size) in zip(given, before, strict=True):
            if storage_of(tensor) != storage or 0 < size < tensor.untyped_storage().nbytes():
                raise ValueError("it gives a tensor another storage, or a larger one")
        self._require_agreement(made.result, point)
        return made

    def _run_by_schema(self, index: int, point: Point) -> Run:
        """What the program recorded and the schema declares, for want of a run."""
        args, kwargs = self._arguments(index)
        written = written_arguments(self._op, args, kwargs)
        result = instantiate(self._example, point)
        returns = self._op._schema.returns
        if any(value.alias_info for value in returns):
            if len(returns) == len(written) == 1 and agree(self._example, written[0], point):
                result = written[0]
            elif self._op._schema.is_mutable or _may_copy(self._op):
                raise ValueError("which bytes it returns depends on the data")
            else:
                self._varies = True
                result = tree_map_only(
                    torch.Tensor, lambda t: args[0].as_strided(t.shape, t.stride()), result
                )
        return Run(result, set(map(storage_of, written)), has_effects(self._op))

    def _require_agreement(self, result: Any, point: Point) -> None:
        pairs = list(zip(tree_leaves(self._example), tree_leaves(result), strict=False))
        if isinstance(result, tuple):  # What an unused result holds differs among devices.
            used = {user.args[-1] for user in self._node.users if user.users}
            pairs = [pair for number, pair in enumerate(pairs) if number in used]
        for example, actual in pairs:
            if not agree(example, actual, point):
                raise ValueError(
                    f"it gives {actual.dtype} {list(actual.shape)}, "
                    f"but the program says {example.dtype} {list(example.shape)}"
                )

    def _find_updates(self, leaves: list[Any]) -> None:
        """Gives each operand that is written a ref, which has the node's name if it is returned."""
        if not isinstance(self._op, OpOverload):
            return
        written = written_arguments(self._op, self._args, self._kwargs)
        for index, made in self._runs.items():
            unannounced = made.written - {storage_of(value.samples[index]) for value in written}
            written += [v for v in self._tensors if storage_of(v.samples[index]) in unannounced]
        index = next(iter(self._runs))
        for value in {id(value): value for value in written}.values():
            if not any(place.storage.whole().size for place in value.places):
                continue  # An empty `out=`, for which the kernel allocates.
            returned = len(leaves) == 1 and _is_same(leaves[0], value.samples[index])
            name = f"{self._id}.updated{len(self._updated)}"
            self._updated.append(
                self._values.update(self._id if returned and not self._updated else name, value)
            )
            self._outputs += self._updated[-1].places

    def _result(
        self, id: str, example: Any, samples: dict[int, Any], siblings: list[Value]
    ) -> Value | None:
        like = next(iter(samples.values()))
        if like is None:
            return None
        if not isinstance(like, torch.Tensor):
            return Value(samples, varies=True)
        if not isinstance(example, torch.Tensor):
            example = like
        for updated in self._updated:
            if all(_is_same(tensor, updated.samples[i]) for i, tensor in samples.items()):
                return dataclasses.replace(updated, samples=samples, after=self._after)
        candidates = [v for v in self._tensors + siblings if v.places]
        bases = {index: _base(tensor, index, candidates) for index, tensor in samples.items()}
        own = {index: samples[index] for index, base in bases.items() if base is None}
        shared = [place for base in bases.values() if base for place in base.places]
        if own and not shared and self._may_alias_at_another_size(like):
            shared = self._tensors[0].places
        varies = self._values.varies(example)
        if not own and not self._may_copy_at_another_size():
            varies = varies or self._varies
            if self._updated and any(place.id == id for place in self._outputs):
                id += ".view"
            places = self._values.alias("view", id, shared, samples, varies)
            return Value(samples, places, varies, self._after)
        clones = self._tensors[0].places if clones_storage(self._op) else []
        varies = varies or bool(clones and self._tensors[0].varies)
        place = self._values.storage(id, example, own, clones)
        self._outputs.append(place)
        value = Value(samples, [place], varies)
        if shared:
            value.places += self._values.alias("view", f"{id}.view", shared, samples, True)
            value.varies = True
        elif reusable := self._overwritable(value, example):
            place.storage.tensor["may_overwrite"] = reusable
        return value

    def _may_copy_at_another_size(self) -> bool:
        """Whether an operator such as `reshape` may have returned views only by coincidence."""
        if not _may_copy(self._op) or not self._tensors[0].varies:
            return False
        source = self._node.all_input_nodes[0].meta["val"]
        points = self._values.points.values()
        return not any(self._values.dimensions.is_typical(source, point) for point in points)

    def _may_alias_at_another_size(self, result: torch.Tensor) -> bool:
        """Whether an operator such as `reshape`, which copied in each run, might not always.

        Whether a dense tensor must be copied depends only on which of its axes have one element,
        so a run with all at their least settles it. A slice may be whole at any size.
        """
        if not _may_copy(self._op):
            return False
        source = self._tensors[0]
        tensors = [source.samples[index] for index in self._runs]
        if not source.varies or (tensors[0].dtype, tensors[0].device) != (
            result.dtype,
            result.device,
        ):
            return False
        if not all(map(is_dense, tensors)):
            return True
        shape = self._node.all_input_nodes[0].meta["val"].shape
        ones = [self._values.dimensions.least(expression(size)) <= 1 for size in shape]
        return not any([size <= 1 for size in tensor.shape] == ones for tensor in tensors)

    def _overwritable(self, result: Value, example: torch.Tensor) -> list[str]:
        """The operands of an element-wise kernel that are laid out as its one result is."""
        runs = self._runs.values()
        if self._updated or not all(r.pointwise and torch.is_tensor(r.result) for r in runs):
            return []
        nodes = [
            n for n in tree_leaves((self._node.args, self._node.kwargs)) if isinstance(n, Node)
        ]
        found = []
        for node, value in zip(nodes, self._operands, strict=False):
            if (
                self._values.fills_storage(value)
                and "kind" not in value.places[0].storage.tensor
                and all(_layout(value.samples[i]) == _layout(t) for i, t in result.samples.items())
                and (not value.varies or _shape(node.meta["val"]) == _shape(example))
            ):
                found.append(value.places[0].id)
        return list(dict.fromkeys(found))


def _may_copy(op: Any) -> bool:
    return isinstance(op, OpOverload) and op._schema.name.removeprefix("aten::") in _MAY_COPY


def _base(tensor: torch.Tensor, index: int, candidates: list[Value]) -> Value | None:
    """The value on whose storage a result lies. An empty `out=` has none to share."""
    for value in candidates:
        if storage_of(value.samples[index]) == storage_of(tensor) and (
            not tensor.numel() or any(place.storage.whole().size for place in value.places)
        ):
            return value
    return None


def _is_same(result: Any, operand: torch.Tensor) -> bool:
    return (
        isinstance(result, torch.Tensor)
        and storage_of(result) == storage_of(operand)
        and window_of(result) == window_of(operand)
    )


def _layout(tensor: torch.Tensor) -> Any:
    steps = [step for size, step in zip(tensor.shape, tensor.stride(), strict=True) if size > 1]
    return tensor.shape, steps, tensor.dtype


def _shape(example: torch.Tensor) -> list[Any]:
    return [expression(size) for size in example.shape]
