"""Collects the document's tensors, kernels and regions, under ids that are unique."""

from collections.abc import Iterable, Sequence
from typing import Any

from memreuse._errors import InputError
from memreuse.onnx import _source
from memreuse.onnx._node import Node
from memreuse.onnx._values import Array, Operands, TensorType, Type, Value, quote

Json = dict[str, Any]

_MAX_NUMBER = 2**53 - 1


class Ids:
    """Gives a name itself the first time, and then `name#2`, `name#3` and so on."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._counts = dict.fromkeys(reserved, 1)

    def new(self, name: str) -> str:
        unique = name
        while unique in self._counts:
            self._counts[name] += 1
            unique = f"{name}#{self._counts[name]}"
        self._counts[unique] = 1
        return unique


class Builder:
    def __init__(self, main_names: Iterable[str]) -> None:
        self.tensors: list[Json] = []
        self.kernels: list[Json] = []
        self.regions: list[Json] = []
        self.tensor_ids = Ids(main_names)  # The main graph's values keep their own names.
        self.unrolled_nodes = 0  # How many were translated for single trips of loops.
        self._kernel_ids = Ids()

    def mark(self) -> tuple[int, int, int]:
        return len(self.tensors), len(self.kernels), len(self.regions)

    def drop_since(self, mark: tuple[int, int, int]) -> None:
        del self.tensors[mark[0] :], self.kernels[mark[1] :], self.regions[mark[2] :]

    def _add(self, id_: str, type_: Type, size: int, **keys: Any) -> None:
        limits = type_.limits if isinstance(type_, TensorType) else ()
        if max((size, *limits)) > _MAX_NUMBER:
            raise InputError(f"{quote(id_)} would be {type_}, past the limit of 2^53 - 1 bytes")
        if isinstance(type_, TensorType) and type_.dtype and size == type_.size:
            self.tensors.append({"id": id_, "shape": list(limits), "dtype": type_.dtype, **keys})
        else:
            self.tensors.append({"id": id_, "size": size, **keys})

    def input(self, id_: str, type_: TensorType) -> Value:
        self._add(id_, type_, type_.size, kind="input", preserve=True)
        return Value(id_, type_, id_, writable=False)

    def constant(self, id_: str, type_: TensorType, data: Array | None) -> Value:
        self._add(id_, type_, type_.size, kind="constant")
        return Value(id_, type_, id_, writable=False, data=data)

    def intermediate(
        self, id_: str, type_: Type, data: Array | None = None, over: Sequence[Value] = ()
    ) -> Value:
        """`over` has the inputs that its kernel can run in place on."""
        keys: Json = {}
        if type_.alignment > 1:
            keys["alignment"] = type_.alignment
        if ids := list(dict.fromkeys(value.id for value in over if value.writable)):
            keys["may_overwrite"] = ids
        self._add(id_, type_, type_.size, **keys)
        return Value(id_, type_, id_, writable=True, data=data)

    def view(self, id_: str, type_: Type, data: Array | None, of: Value, offset: int = 0) -> Value:
        # The bounds of a reshaped tensor's dimensions may multiply to more than it can hold.
        size = min(type_.size, of.type.size - offset)
        self._add(id_, type_, size, view={"of": of.id, **({"offset": offset} if offset else {})})
        return Value(
            id_, type_, of.storage, of.writable, data, of.parts if type_ is of.type else None
        )

    def update(self, id_: str, of: Value) -> Value:
        self._add(id_, of.type, of.type.size, ref={"of": of.id})
        return Value(id_, of.type, of.storage, of.writable)

    def kernel(
        self, id_: str, op: str, node: Node, inputs: Operands, outputs: Operands = ()
    ) -> Json:
        kernel: Json = {
            "id": self._kernel_ids.new(id_),
            "op": op,
            "inputs": [value.id for value in inputs if value is not None],
            "outputs": [value.id for value in outputs if value is not None],
        }
        if scope := _source.scope(node.proto):
            kernel["scope"] = scope
        if location := _source.location(node.proto):
            kernel["location"] = location
        self.kernels.append(kernel)
        return kernel

    def span_from(self, first: int) -> Json:
        return {"first": self.kernels[first]["id"], "last": self.kernels[-1]["id"]}
