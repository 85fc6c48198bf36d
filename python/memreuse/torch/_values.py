"""Gives the tensors of a graph their bytes: a storage of their own, or a window on one."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import sympy
import torch
from torch.utils._python_dispatch import is_traceable_wrapper_subclass

from memreuse._errors import InputError
from memreuse.torch._dimensions import SYMBOLIC, Dimensions, Point, expression
from memreuse.torch._run import evaluate, instantiate, window_of
from memreuse.torch._writer import Place, Value, Writer

_T = TypeVar("_T")


class Values:
    """Holds the sizes at which the graph is run, all in step, and makes its values at each."""

    def __init__(self, dimensions: Dimensions, writer: Writer) -> None:
        self.dimensions = dimensions
        self.writer = writer
        self.points = dict(enumerate(dimensions.points()))

    def at_each_point(self, what: str, make: Callable[[int, Point], _T]) -> dict[int, _T]:
        """Drops the points at which `make` fails: a range may hold sizes that a program rejects."""
        made, errors = {}, []
        for index, point in self.points.items():
            try:
                made[index] = make(index, point)
            except Exception as error:  # noqa: BLE001 - PyTorch's kernels raise every kind.
                errors.append(error)
        if not made:
            cause = str(errors[0]).strip().partition("\n")[0] or type(errors[0]).__name__
            raise InputError(f"{what} cannot be run on these sizes: {cause}") from errors[0]
        self.points = {index: self.points[index] for index in made}
        return made

    def like(self, id: str, example: Any) -> Value:
        """A new scalar or tensor that is as a `meta["val"]` says."""
        require_plain(id, example)
        samples = self.at_each_point(f'"{id}"', lambda _, point: instantiate(example, point))
        if isinstance(example, torch.Tensor):
            return Value(samples, [self.storage(id, example, samples)], self.varies(example))
        return Value(samples, varies=self.varies(example))

    def varies(self, example: Any) -> bool:
        return self.dimensions.varies(example)

    def extent(self, id: str, example: torch.Tensor, dense: bool = False) -> int:
        """The most bytes that there can be from a tensor's first to its last."""
        shape = [expression(size) for size in example.shape]
        if dense or all(is_dense(instantiate(example, point)) for point in self.points.values()):
            elements = math.prod(shape, start=sympy.Integer(1))
        else:
            steps = zip(shape, map(expression, example.stride()), strict=True)
            elements = sum(((size - 1) * step for size, step in steps), sympy.Integer(1))
        return max(self.dimensions.largest(elements, f'"{id}"'), 0) * example.itemsize

    def storage(
        self, id: str, example: torch.Tensor, samples: dict[int, Any], clones: Sequence[Place] = ()
    ) -> Place:
        """The storage that a kernel allocates for a result, or its copy of that of `clones`.

        `samples` are the results that own one.
        """
        sizes = {index: tensor.untyped_storage().nbytes() for index, tensor in samples.items()}
        size = max(sizes.values(), default=0)
        dense = all(map(is_dense, samples.values()))
        like = next(iter(samples.values()), example)
        shape = [self.dimensions.largest(expression(n), f'"{id}"') for n in like.shape]
        if self.varies(example):
            size = max(size, self.extent(id, example, dense))
            shape = [self.dimensions.largest(expression(n), f'"{id}"') for n in example.shape]
        if clones and len(set(sizes.values())) > 1:
            size = max(size, *(p.storage.start + p.storage.whole().size for p in clones))
        elif len(set(sizes.values())) > 1 and any(
            sizes[index] > window_of(instantiate(example, point)).end
            for index, point in self.points.items()
            if index in sizes
        ):
            reason = "it is part of a larger buffer, whose size is known only at a few sizes"
            self.writer.unverified.append({"reason": reason, "tensors": [id]})
        return self.writer.storage(id, size, shape, like.dtype)

    def alias(
        self, key: str, id: str, places: Sequence[Place], samples: dict[int, Any], varies: bool
    ) -> list[Place]:
        """A `view` or a `ref` on each storage. One whose window moves takes the whole storage."""
        made = []
        storages = dict.fromkeys(place.storage for place in places)
        windows = set(map(window_of, samples.values()))
        moves = varies or len(storages) > 1 or len(windows) > 1
        like = None if moves else next(iter(samples.values()))
        for number, storage in enumerate(storages):
            if not storage.start:
                storage.align(next(iter(samples.values())).itemsize)
            window = storage.whole() if like is None else window_of(like)
            if not moves and window.size:
                window = dataclasses.replace(window, offset=window.offset - storage.start)
                if window.offset < 0 or window.end > storage.whole().end:
                    raise InputError(f'"{id}" reaches outside "{storage.tensor["id"]}"')
            name = f"{id}~{number}" if number else id
            made.append(self.writer.alias(key, name, storage, window, like))
        return made

    def update(self, id: str, value: Value) -> Value:
        """`value` after a kernel has written it. The kernel must list the places as outputs."""
        if not value.places:
            return value
        samples = {index: value.samples[index] for index in self.points}
        places = self.alias("ref", id, value.places, samples, value.varies)
        return dataclasses.replace(value, places=places)

    def fills_storage(self, value: Value) -> bool:
        """Whether a tensor is all of one storage, each byte once."""
        if len(value.places) != 1 or value.places[0].storage.start:
            return False
        tensors = [value.samples[index] for index in self.points]
        return all(is_dense(t) and t.nbytes == t.untyped_storage().nbytes() for t in tensors) and (
            value.varies or tensors[0].nbytes == value.places[0].storage.whole().size
        )


def require_plain(id: str, example: Any) -> None:
    """Refuses what has no one run of bytes."""
    if isinstance(example, torch.Tensor):
        if is_traceable_wrapper_subclass(example):
            raise InputError(
                f'"{id}" is a {type(example).__name__}, a tensor subclass; '
                "program.run_decompositions() turns most into plain tensors"
            )
        if example.layout != torch.strided or example.is_nested or example.is_quantized:
            raise InputError(f'"{id}" is a sparse, nested or quantized tensor, of unknown size')
    elif not isinstance(example, (*SYMBOLIC, int, float, complex, str, type(None))):
        raise InputError(f'"{id}" is an object ({type(example).__name__}), whose memory is unknown')


def agree(example: Any, actual: Any, point: Point) -> bool:
    """Whether a result has the shape and type that the program recorded for it."""
    if not isinstance(example, torch.Tensor) or not isinstance(actual, torch.Tensor):
        return True
    shape = tuple(evaluate(size, point) for size in example.shape)
    return (shape, example.dtype) == (actual.shape, actual.dtype)


def is_dense(tensor: torch.Tensor) -> bool:
    """Whether its elements lie side by side, in whatever order, and none is repeated."""
    window = window_of(tensor)
    return window.exact and window.rows == 1 and window.size == tensor.nbytes
