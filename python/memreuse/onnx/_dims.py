"""The sizes that the user gives: by a dimension's name, or as `value[axis]`."""

import ast
import difflib
import operator
import re
import shlex
from collections.abc import Callable, Mapping, Sequence

from onnx import ModelProto, ValueInfoProto

from memreuse._errors import InputError
from memreuse.onnx._model import graphs_in
from memreuse.onnx._node import defined_names
from memreuse.onnx._values import quote

_IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*\b(?!\()")
_POSITION = re.compile(r"(.+)\[(0|[1-9][0-9]?)\]", re.DOTALL)
_MAX_EXPRESSION = 400
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_FUNCTIONS: dict[str, Callable[..., int]] = {
    "Max": max,
    "Min": min,
    "Mod": operator.mod,
    "PythonMod": operator.mod,
}

# A dimension as the model states it: a number, a name or an expression, or nothing.
Stated = int | str | None


def stated_shape(info: ValueInfoProto | None) -> list[Stated] | None:
    if info is None or not info.type.tensor_type.HasField("shape"):
        return None
    shape: list[Stated] = []
    for dim in info.type.tensor_type.shape.dim:
        # Converters also write -1 and "?" for a dimension that has no name.
        if dim.HasField("dim_value"):
            shape.append(dim.dim_value if dim.dim_value >= 0 else None)
        else:
            shape.append(None if dim.dim_param in ("", "?", "-1", "None") else dim.dim_param)
    return shape


def position(value: str, axis: int) -> str:
    return f"{value}[{axis}]"


def how_to_give(keys: Sequence[str]) -> str:
    shown = [key if key.isprintable() else quote(key) for key in keys]
    flags = " ".join(f"--dim {shlex.quote(key + '=N')}" for key in shown)
    return f"{flags}, or dims={{{', '.join(quote(key) + ': N' for key in keys)}}}"


def _parse(text: str) -> ast.expr | None:
    """The dynamo exporter writes such dimensions as `2*h` and `((s0 - 1)//2) + 1`."""
    if len(text) > _MAX_EXPRESSION or not re.fullmatch(r"[\w ()+*/%,-]+", text, re.ASCII):
        return None
    try:
        return ast.parse(text, mode="eval").body
    except (SyntaxError, RecursionError):
        return None


def _evaluate(tree: ast.expr | None, names: Mapping[str, int]) -> int:
    """Raises KeyError for a name, an operator or a form that it does not have."""
    match tree:
        case ast.Constant(value=int(number)):
            return number
        case ast.Name(id=name):
            return names[name]
        case ast.UnaryOp(op=ast.USub(), operand=inner):
            return -_evaluate(inner, names)
        case ast.BinOp(left=left, op=ast.Pow(), right=ast.Constant(value=int(power))) if (
            power <= 4 and isinstance(left, ast.Name)
        ):
            return int(_evaluate(left, names) ** power)
        case ast.BinOp(left=left, op=op, right=right):
            return _OPERATORS[type(op)](_evaluate(left, names), _evaluate(right, names))
        case ast.Call(func=ast.Name(id=name), args=[first, second]):
            return _FUNCTIONS[name](_evaluate(first, names), _evaluate(second, names))
    raise KeyError(tree)


class Dims:
    def __init__(self, given: Mapping[str, int], model: ModelProto) -> None:
        self.given = {name: _whole(name, size) for name, size in given.items()}
        self.used: set[str] = set()
        self._trees: dict[str, ast.expr | None] = {}
        positions = filter(None, map(_POSITION.fullmatch, self.given))
        self._last_axes = dict(sorted((match[1], int(match[2])) for match in positions))
        if self.given:
            self._refuse_unknown_names(model)

    def _tree(self, text: str) -> ast.expr | None:
        if text not in self._trees:
            self._trees[text] = _parse(text)
        return self._trees[text]

    def names_in(self, text: str) -> list[str]:
        """What must be given for a name or an expression to have a size."""
        names = list(dict.fromkeys(_IDENTIFIER.findall(text)))
        try:
            _evaluate(self._tree(text), dict.fromkeys(names, 1))
        except KeyError:
            return [text]
        except ZeroDivisionError:
            pass
        # "batch-size" is one name: sympy puts spaces around a minus.
        return [text] if re.search(r"\w-\w", text) else names

    def named(self, text: str) -> int | None:
        if text in self.given:
            self.used.add(text)
            return self.given[text]
        names = self.names_in(text)
        if not self.given.keys() >= set(names):
            return None
        self.used.update(names)
        try:
            return _evaluate(self._tree(text), self.given)
        except ZeroDivisionError:
            raise InputError(f"the dimension {quote(text)} divides by zero") from None

    def size(self, value: str, axis: int, stated: Stated) -> int | None:
        """What was given for this axis, by its position or by the name that the model states."""
        by_name = self.named(stated) if isinstance(stated, str) else None
        key = position(value, axis)
        if key not in self.given:
            return by_name
        self.used.add(key)
        if by_name not in (None, self.given[key]):
            raise InputError(
                f"dims: {quote(key)} is given as {self.given[key]}, "
                f"but it is {quote(str(stated))}, which is given as {by_name}"
            )
        return self.given[key]

    def rank(self, value: str) -> int | None:
        """How many axes were given for a value whose rank the model does not show."""
        rank = 0
        while position(value, rank) in self.given:
            rank += 1
        return rank or None

    def require_axes(self, value: str, rank: int) -> None:
        if self._last_axes.get(value, -1) >= rank:
            key = position(value, self._last_axes[value])
            raise InputError(
                f"dims: {quote(key)} is given, but {quote(value)} has {rank} dimensions"
            )

    def missing(self, value: str, axis: int, stated: Stated) -> list[str]:
        """The names under which this axis is best given."""
        if not isinstance(stated, str):
            return [position(value, axis)]
        return [name for name in self.names_in(stated) if name not in self.given]

    def _refuse_unknown_names(self, model: ModelProto) -> None:
        nodes = [*model.graph.node, *(node for f in model.functions for node in f.node)]
        graphs = [model.graph, *graphs_in(nodes)]
        values = {name for node in nodes for name in node.output}.union(*map(defined_names, graphs))
        infos = [info for g in graphs for info in (*g.input, *g.output, *g.value_info)]
        infos += [info for function in model.functions for info in function.value_info]
        texts = {dim for info in infos for dim in stated_shape(info) or () if isinstance(dim, str)}
        names = texts.union(*map(self.names_in, texts))
        for key in self.given:
            match = _POSITION.fullmatch(key)
            if key not in names and not (match and match[1] in values):
                raise InputError(self._unknown_name(key, model, names))

    def _unknown_name(self, key: str, model: ModelProto, names: set[str]) -> str:
        of_inputs = {
            name: None
            for info in model.graph.input
            for axis, dim in enumerate(stated_shape(info) or ())
            if not isinstance(dim, int)
            for name in (self.names_in(dim) if dim else [position(info.name, axis)])
        }
        message = f"dims: the model has no dimension {quote(key)}"
        nearest = difflib.get_close_matches(key, [*of_inputs], 1, 0.5)
        for name in nearest or difflib.get_close_matches(key, sorted(names), 1):
            message += f"; did you mean {quote(name)}?"
        joint = " I" if message.endswith("?") else "; i"
        listed = ", ".join(map(quote, [*of_inputs][:12])) + (", ..." * (len(of_inputs) > 12))
        return f"{message}{joint}ts inputs have {listed or 'only fixed dimensions'}"


def _whole(name: object, size: object) -> int:
    if not isinstance(name, str):
        raise InputError(f"dims: {name!r} is not a name")
    if (
        isinstance(size, bool)
        or not hasattr(size, "__index__")
        or not 0 <= int(size.__index__()) < 2**53
    ):
        raise InputError(f"dims: {quote(name)} must be a whole number below 2^53, not {size!r}")
    return int(size.__index__())
