"""Completes a shape that inference left open, from `dims` and from what the model declares.

Inference comes first, since declarations go stale: they keep the sizes of the run that was traced,
or those from before an input was made dynamic.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from onnx import FunctionProto, GraphProto, TensorProto, ValueInfoProto

from memreuse._errors import InputError
from memreuse.onnx._dims import Dims, Stated, how_to_give, position, stated_shape
from memreuse.onnx._model import Model
from memreuse.onnx._values import Bound, Dim, TensorType, limit, quote, tensor_type


@dataclass(frozen=True)
class Partial:
    """A tensor's type as far as inference found it."""

    element: int = TensorProto.UNDEFINED
    shape: Sequence[Dim | None] | None = None


@dataclass(frozen=True)
class Declaration:
    element: int = TensorProto.UNDEFINED
    shape: Sequence[Stated] | None = None


def declarations(graph: GraphProto | FunctionProto) -> dict[str, Declaration]:
    infos = list(graph.value_info)
    if isinstance(graph, GraphProto):
        infos += graph.output
    found: dict[str, Declaration] = {}
    for info in infos:
        if info.name not in found or info.type.tensor_type.HasField("shape"):
            found[info.name] = Declaration(info.type.tensor_type.elem_type, stated_shape(info))
    # PyTorch's nonzero() is a NonZero and a Transpose, and only the second names the count.
    counted = {name for node in graph.node if node.op_type == "NonZero" for name in node.output}
    for node in graph.node:
        if node.op_type == "Transpose" and node.output and counted.intersection(node.input):
            shape = found.get(node.output[0], Declaration()).shape
            if shape and all(list(attribute.ints) == [1, 0] for attribute in node.attribute):
                found[node.input[0]] = Declaration(TensorProto.INT64, shape[::-1])
    return found


class Shapes:
    def __init__(self, model: Model, given: Mapping[str, int]) -> None:
        self._model = model
        self._dims = Dims(given, model.proto)
        self._of_inputs: set[str] = set()  # The names that inputs use, which are exact.
        self._bounds: dict[str, None] = {}
        self._trusted: dict[str, None] = {}  # Values that have a size only by declaration.
        self._trusted_number: tuple[str, int] | None = None
        self._stale: str | None = None
        self._contradicted: dict[str, str] = {}

    def of_inputs(self, infos: Sequence[ValueInfoProto]) -> list[TensorType]:
        """Names every dimension that is missing, so that one more try is enough."""
        shapes = [self._input_shape(info) for info in infos]
        missing: dict[str, str] = {}
        for info, shape in zip(infos, shapes):
            stated = stated_shape(info) or [None] * len(shape)
            for axis in (axis for axis, size in enumerate(shape) if size is None):
                for key in self._dims.missing(info.name, axis, stated[axis]):
                    missing.setdefault(key, f"dimension {axis} of input {quote(info.name)}")
        if missing:
            *others, last = axes = list(dict.fromkeys(missing.values()))
            verb, them = ("is", "it") if len(axes) == 1 else ("are", "them")
            raise InputError(
                f"{', '.join(others)}{' and ' if others else ''}{last} {verb} dynamic; "
                f"give {them} with {how_to_give(list(missing))}"
            )
        self._of_inputs = set(self._dims.used)
        return [
            tensor_type(info.name, info.type.tensor_type.elem_type, [n or 0 for n in shape])
            for info, shape in zip(infos, shapes)
        ]

    def _input_shape(self, info: ValueInfoProto) -> list[int | None]:
        name = info.name
        if (kind := info.type.WhichOneof("value")) != "tensor_type":
            raise InputError(
                f"input {quote(name)} has no fixed size: "
                f"its type is {(kind or 'missing').removesuffix('_type')}, not tensor"
            )
        tensor_type(name, info.type.tensor_type.elem_type, ())
        stated = stated_shape(info)
        if stated is None:
            stated = [None] * self._rank(name)
        self._dims.require_axes(name, len(stated))
        shape = []
        for axis, dim in enumerate(stated):
            size = self._dims.size(name, axis, dim)
            if isinstance(dim, int) and size not in (None, dim):
                raise InputError(
                    f"dims: {quote(position(name, axis))} is given as {size}, "
                    f"but the model fixes it at {dim}"
                )
            shape.append(dim if isinstance(dim, int) else size)
        return shape

    def _rank(self, name: str) -> int:
        rank = self._dims.rank(name)
        if rank is None:
            raise self._refusal(
                f"the shape of {quote(name)} is unknown; give each of its dimensions, as with "
                + how_to_give([position(name, 0), position(name, 1)])
            )
        return rank

    def _refusal(self, message: str) -> InputError:
        return InputError(f"{message}. {self._model.unread}" if self._model.unread else message)

    def complete(
        self, name: str, found: Partial, declared: Declaration, *, understood: bool = True
    ) -> TensorType:
        """`understood` says that onnx knows the operator, so that what is open depends on data."""
        element = found.element or declared.element
        if not element:
            raise InputError(
                f"the type of {quote(name)} is unknown, as onnx cannot infer it; "
                "add its type and shape to the graph's value_info"
            )
        stated, shape = declared.shape, found.shape
        if shape is None:
            shape = [None] * (self._rank(name) if stated is None else len(stated))
        if stated is not None and len(stated) != len(shape):
            self._stale = (
                self._stale or f"{quote(name)} has {len(shape)} dimensions, not {len(stated)}"
            )
            stated = None
        self._dims.require_axes(name, len(shape))
        dims = []
        for axis, (dim, claim) in enumerate(zip(shape, stated or [None] * len(shape))):
            if dim is None:
                dim = self._open_axis(name, axis, claim, understood)
            elif isinstance(dim, int):
                self._compare(name, axis, dim, claim)
            dims.append(dim)
        return tensor_type(name, element, dims)

    def _open_axis(self, name: str, axis: int, claim: Stated, understood: bool) -> Dim:
        if understood:
            claim = self._unless_of_inputs(claim)
        size = self._dims.size(name, axis, claim)
        key = position(name, axis)
        if size is not None:
            names = [key] if key in self._dims.given else self._keys(str(claim))
            if self._of_inputs.issuperset(names):
                self._trusted[name] = None
                return size
            self._bounds.update({n: None for n in names if n not in self._of_inputs})
            return Bound(size)
        if isinstance(claim, int) and not understood:
            self._trusted[name] = None
            self._trusted_number = self._trusted_number or (name, axis)
            return claim
        cause = "depends on the data" if understood else "is unknown, as onnx cannot infer it"
        if isinstance(claim, int):
            cause += f" (the model declares {claim}, which may hold for one run only)"
        raise self._refusal(
            f"dimension {axis} of {quote(name)} {cause}; "
            f"give its upper bound with {how_to_give(self._dims.missing(name, axis, claim))}"
        )

    def _unless_of_inputs(self, claim: Stated) -> Stated:
        """Exports often call the first axis of every output `batch`, even a list of boxes."""
        borrowed = isinstance(claim, str) and self._of_inputs.issuperset(self._keys(claim))
        return None if borrowed else claim

    def _keys(self, claim: str) -> list[str]:
        return [claim] if claim in self._dims.given else self._dims.names_in(claim)

    def _compare(self, name: str, axis: int, size: int, claim: Stated) -> None:
        fact = f"dimension {axis} of {quote(name)} is {size}"
        if isinstance(claim, int) and claim != size:
            self._stale = self._stale or f"{fact}, not {claim}"
        for key in (position(name, axis), str(claim)):
            if self._dims.given.get(key, size) != size:
                self._contradicted.setdefault(key, fact)

    def carried_bound(self, name: str, axis: int, claim: Stated) -> Bound | None:
        """The bound that was given for an axis that changes from trip to trip, if any."""
        if self._dims.size(name, axis, self._unless_of_inputs(claim)) is None:
            return None
        return Bound(limit(self._open_axis(name, axis, claim, understood=True)))

    def finish(self) -> list[str]:
        """Refuses what only the whole model shows to be wrong, and returns the assumptions."""
        given, used = self._dims.given, self._dims.used
        for key, fact in self._contradicted.items():
            if key not in used:
                raise InputError(
                    f"dims: {quote(key)} is given as {given[key]}, "
                    f"but it follows from the inputs: {fact}"
                )
        if self._stale and self._trusted_number:
            name, axis = self._trusted_number
            raise InputError(
                f"dimension {axis} of {quote(name)} is unknown, as onnx cannot infer it and the "
                f"model's declarations are stale: {self._stale}; "
                f"give its upper bound with {how_to_give([position(name, axis)])}"
            )
        assumptions = []
        if exact := [f"{key} = {given[key]}" for key in sorted(self._of_inputs)]:
            assumptions.append(f"The inputs have exactly these dimensions: {', '.join(exact)}.")
        if bounds := [f"{key} <= {given[key]}" for key in self._bounds]:
            assumptions.append(f"The data keeps within these bounds: {', '.join(bounds)}.")
        if self._trusted:
            assumptions.append(
                f"The shapes that the model declares are right for {listed(list(self._trusted))}, "
                "which onnx cannot infer."
            )
        return assumptions


def listed(names: Sequence[str]) -> str:
    rest = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(map(quote, names[:3])) + rest
