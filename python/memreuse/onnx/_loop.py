"""The kernels and the region of a Loop or a Scan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from onnx import TensorProto

from memreuse._errors import InputError
from memreuse.onnx._builder import Json
from memreuse.onnx._dims import Stated, how_to_give, position
from memreuse.onnx._node import Node
from memreuse.onnx._shapes import Declaration, Partial
from memreuse.onnx._values import (
    Bound,
    Dim,
    Operands,
    TensorType,
    Type,
    Value,
    axis_of,
    limit,
    quote,
)

if TYPE_CHECKING:
    from memreuse.onnx._frame import Frame

COUNTER = TensorType(TensorProto.INT64, ())
FLAG = TensorType(TensorProto.BOOL, ())


@dataclass(frozen=True)
class _Carried:
    result: str  # The node's name for it after the last trip; empty if it has none.
    current: Value  # What this trip reads.
    free_axes: frozenset[int] = frozenset()  # Those that may change, within a bound that was given.


class Loop:
    """Lists a loop's kernels. The methods are called in the order in which they stand here."""

    def __init__(self, frame: Frame, node: Node) -> None:
        self.graph = node.graph("body")
        self.inner = frame.inside(self.graph)
        self._frame, self._node, self._builder = frame, node, frame.builder
        self._id = frame.prefix + node.name
        self._carried: list[_Carried] = []
        self._start: Json = {}
        self._first = 0

    def _kernel(self, part: str, op: str, inputs: Operands, outputs: Operands = ()) -> Json:
        return self._builder.kernel(f"{self._id}/{part}", op, self._node, inputs, outputs)

    def _temporary(self, part: str) -> str:
        return self._builder.tensor_ids.new(f"{self._id}/{part}")

    def _copy(self, part: str, source: Value, id_: str, type_: Type) -> Value:
        target = self._builder.intermediate(id_, type_, over=[source])
        self._kernel(part, "Copy", [source], [target])
        return target

    def carry(self, name: str, initial: Value, result: str = "") -> Value:
        """Gives the body's input `name` its own storage, and its value for the first trip."""
        type_, free_axes = initial.type, set()
        if isinstance(type_, TensorType) and result:
            shape = list(type_.shape)
            for axis, claim in enumerate(self._claims(result, len(shape))):
                if bound := self._frame.shapes.carried_bound(result, axis, claim):
                    shape[axis] = Bound(max(bound.limit, limit(shape[axis])))
                    free_axes.add(axis)
            type_ = replace(type_, shape=tuple(shape))
        current = self._copy("enter", initial, self.inner.id_of(name), type_)
        self._carried.append(_Carried(result, current, frozenset(free_axes)))
        return current

    def _claims(self, result: str, rank: int) -> Sequence[Stated]:
        stated = self._frame.declared.get(result, Declaration()).shape or ()
        return stated if len(stated) == rank else [None] * rank

    def start(self, counter_name: str | None, flag_name: str | None = None) -> list[Value]:
        """Makes the trip counter and, for a Loop that is given none, the condition."""
        id_ = self.inner.id_of(counter_name) if counter_name else self._temporary("counter")
        made = [self._builder.intermediate(id_, COUNTER)]
        if flag_name is not None:
            made.append(self._builder.intermediate(self.inner.id_of(flag_name), FLAG))
            self._carried.append(_Carried("", made[-1]))
        self._start = self._builder.kernel(self._id, self._node.op, self._node, [], made)
        return made

    def begin_trip(self, tested: Operands) -> None:
        self._first = len(self._builder.kernels)
        self._kernel("test", "LoopTest", tested)

    def read_row(self, name: str, source: Value, axis: int, counter: Value) -> None:
        shape = source.tensor.shape
        type_ = replace(source.tensor, shape=(*shape[:axis], *shape[axis + 1 :]))
        row = self._builder.intermediate(self.inner.id_of(name), type_)
        self._kernel("read", "ScanRead", [source, counter], [row])
        self.inner.define(name, row)

    def stacked_type(self, name: str, row: Value, trips: Dim | None, axis: int = 0) -> TensorType:
        shape: list[Dim | None] = list(row.tensor.shape)
        shape.insert(axis_of(axis, len(shape) + 1), trips)
        declared = self._frame.declared.get(name, Declaration())
        return self._frame.shapes.complete(name, Partial(row.tensor.element, shape), declared)

    def write_row(self, name: str, type_: Type, row: Value, counter: Value) -> None:
        """All rows have their storage before the first trip, and each trip updates it."""
        rows = self._builder.intermediate(self._frame.id_of(name), type_)
        self._start["outputs"].append(rows.id)
        updated = self._builder.update(self._builder.tensor_ids.new(f"{rows.id}/rows"), rows)
        self._kernel("write", "ScanWrite", [row, counter], [updated])
        self._frame.define(name, rows)

    def end_trip(self, counter: Value, results: Sequence[Value], optional: bool) -> None:
        """`results` has the next value of each that is carried, in the order of their making."""
        currents = {carried.current.id for carried in self._carried}
        sources = []
        # Writing one carried value destroys this trip's, which another may be about to become.
        for carried, value in zip(self._carried, results):
            _require_fit(carried, value)
            if value.storage in currents and value.storage != carried.current.id:
                value = self._copy("save", value, self._temporary("saved"), value.type)
            sources.append(value)
        carries = []
        for carried, value in zip(self._carried, sources):
            current, name = carried.current, carried.result
            id_ = self._frame.id_of(name) if name else self._temporary("next")
            self._frame.define(name, self._copy("carry", value, id_, current.type))
            carries.append({"from": id_, "to": current.id})
        counted = self._builder.intermediate(self._temporary("counted"), COUNTER, over=[counter])
        self._kernel("count", "LoopCount", [counter], [counted])
        carries.append({"from": counted.id, "to": counter.id})
        region = {"loop": self._builder.span_from(self._first), "carries": carries}
        self._builder.regions.append({**region, "optional": True} if optional else region)


def _require_fit(carried: _Carried, value: Value) -> None:
    old, new = carried.current.type, value.type
    if old == new:
        return
    change = f"{quote(carried.result or carried.current.id)} changes in a trip from {old} to {new}"
    if isinstance(old, TensorType) and isinstance(new, TensorType) and old.element == new.element:
        if old.element == TensorProto.BOOL and {old.shape, new.shape} == {(), (1,)}:
            return  # A condition may have either shape.
        if carried.result and len(old.shape) == len(new.shape):
            keys = [
                position(carried.result, axis)
                for axis, (before, after) in enumerate(zip(old.shape, new.shape))
                if before != after and axis not in carried.free_axes
            ]
            if not keys:
                return
            raise InputError(f"{change}; give its upper bound with {how_to_give(keys)}")
    raise InputError(f"{change}, so it has no fixed size")
