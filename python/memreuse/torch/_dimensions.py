"""The range of each dynamic dimension, and the most that a size can be over those ranges."""

import itertools
import operator
from collections.abc import Iterator, Mapping
from typing import Any

import sympy
import torch
from torch.fx import GraphModule, Node
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols
from torch.utils._pytree import tree_leaves

from memreuse._errors import InputError
from memreuse.torch._maximum import maximum
from memreuse.torch._program import Program

Dims = Mapping[str, int | tuple[int, int]]
Point = dict[sympy.Symbol, Any]

SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)


def expression(number: Any) -> sympy.Expr:
    return number.node.expr if isinstance(number, SYMBOLIC) else sympy.Integer(number)


def symbols_of(example: Any) -> set[sympy.Symbol]:
    """The symbols in a node's `meta["val"]`: in its scalars, and its tensors' sizes and strides."""
    numbers: list[Any] = []
    for leaf in tree_leaves(example):
        strided = isinstance(leaf, torch.Tensor) and leaf.layout == torch.strided
        numbers += (*leaf.shape, *leaf.stride()) if strided and not leaf.is_nested else (leaf,)
    return {s for n in numbers if isinstance(n, SYMBOLIC) for s in expression(n).free_symbols}


def depends_on_data(example: Any) -> bool:
    return any(free_unbacked_symbols(symbol) for symbol in symbols_of(example))


class Dimensions:
    """The symbols of a program, each with the range that the program and `dims` leave it."""

    def __init__(self, program: Program, dims: Dims) -> None:
        self._ranges: dict[sympy.Symbol, tuple[int | None, int | None]] = {}
        self._examples: dict[sympy.Symbol, int] = {}
        # What a user may call a dimension. `2*s0` may have a name as well as `s0`.
        self._names: dict[str, sympy.Expr] = {}
        self._largest: dict[sympy.Expr, int] = {}
        for node in _nodes(program.module):
            example = node.meta.get("val")
            fresh = sorted(symbols_of(example) - self._ranges.keys(), key=str)
            for symbol in fresh:
                low, high = program.ranges.get(symbol.name, (None, None))
                # PyTorch writes 2 where it only assumed as much, and runs such a program on 1.
                backed = not free_unbacked_symbols(symbol)
                self._ranges[symbol] = (1 if backed and low in (2, None) else low, high)
            if fresh or (node.op == "placeholder" and node.graph is program.module.graph):
                self._learn_names(node.name, example)
        self._names |= {symbol.name: symbol for symbol in self._ranges}
        for name, bounds in dims.items():
            self._narrow(name, bounds)

    def varies(self, example: Any) -> bool:
        """Whether a `meta["val"]` may differ from run to run."""
        bounds = (self._ranges[symbol] for symbol in symbols_of(example))
        return any(low is None or low != high for low, high in bounds)

    def points(self) -> list[Point]:
        """The sizes to run the graph at: the examples', and at and near the ends of each range."""
        low, usual, high = {}, {}, {}
        for symbol, (least, most) in self._ranges.items():
            low[symbol] = _clamp(1, least, most)
            usual[symbol] = _clamp(self._examples.get(symbol, 2), least, most)
            high[symbol] = usual[symbol] if most is None else most
        points = [usual, high, low]
        # Just below the bounds, and unlike each other, sizes agree only where they always do.
        for symbols in list(high), reversed(high):
            points.append(high | {s: _below(low[s], high[s], n) for n, s in enumerate(symbols)})
        for symbol, end in itertools.product(self._examples, (low, high)):
            points.append(usual | {symbol: end[symbol]})
        distinct = dict.fromkeys(tuple(point.items()) for point in points)
        return [{symbol: sympy.Integer(n) for symbol, n in point} for point in distinct]

    def is_typical(self, example: Any, point: Point) -> bool:
        """Whether no symbol of a `meta["val"]` is 1 or at its bound there, unless it must be."""
        for symbol in symbols_of(example):
            low, high = self._ranges[symbol]
            if point[symbol] in (1, high) and (high is None or high - max(low or 0, 1) > 1):
                return False
        return True

    def least(self, size: sympy.Expr) -> int:
        """The least that a size can be. With an unbounded symbol in it, that is taken as 0."""
        return 0 if self._unbounded(size) else -self.largest(-size, "")

    def largest(self, size: sympy.Expr, what: str) -> int:
        """The most that the size of `what` can be. `128 - s` is largest where `s` is least."""
        if size.is_Integer:
            return int(size)
        if size not in self._largest:
            if missing := self._unbounded(size):
                raise InputError(self._ask_for(missing, what))
            box: Any = {symbol: self._ranges[symbol] for symbol in size.free_symbols}
            most = maximum(size, box)
            if most is None:
                raise InputError(f"{what} has the size {size}, for which no bound was found")
            self._largest[size] = most
        return self._largest[size]

    def describe(self) -> list[str]:
        """Each bounded symbol's range, as `1 <= batch <= 8`."""
        return [
            f"{low} <= {self._name(symbol)} <= {high}"
            for symbol, (low, high) in self._ranges.items()
            if low is not None and high is not None
        ]

    def _learn_names(self, node: str, example: Any) -> None:
        if isinstance(example, torch.Tensor):
            sizes = {f"{node}.{axis}": size for axis, size in enumerate(example.shape)}
        else:
            sizes = {node: example}
        for name, size in sizes.items():
            if not isinstance(size, torch.SymInt) or not (line := _line(expression(size))):
                continue
            symbol, slope, base = line
            if not free_unbacked_symbols(symbol) and size.node.hint is not None:
                self._examples[symbol] = (int(size.node.hint) - base) // slope
            # The name of its `Dim`, which a program has until it is saved.
            for source in size.node.shape_env.var_to_sources.get(symbol, ()):
                text = source.name() if callable(source.name) else source.name
                text = size.node.shape_env.source_name_to_debug_name.get(text, text)
                if text.isidentifier():
                    self._names.setdefault(text, symbol)
            self._names.setdefault(name, expression(size))

    def _narrow(self, name: str, bounds: int | tuple[int, int]) -> None:
        if name not in self._names:
            known = ", ".join(self._all_names(symbol) for symbol in self._ranges) or "none"
            raise InputError(f'no dynamic dimension is called "{name}"; the program has {known}')
        symbol, slope, base = _line(self._names[name]) or (self._names[name], 1, 0)
        low, high = self._ranges[symbol]
        pair = bounds if isinstance(bounds, tuple) else ((low or 0) * slope + base, bounds)
        try:
            least, most = map(operator.index, pair)
        except (TypeError, ValueError):
            raise InputError(
                f'"{name}" must be a whole number or a pair (least, most), not {bounds!r}'
            ) from None
        least, most = _clamp(-((base - least) // slope), low, None), (most - base) // slope
        if least > most or (high is not None and most > high):
            upper = "up" if high is None else f"to {high * slope + base}"
            raise InputError(
                f'"{name}" cannot be {bounds}: the program takes it from '
                f"{(low or 0) * slope + base} {upper}"
            )
        self._ranges[symbol] = (least, most)

    def _unbounded(self, size: sympy.Expr) -> list[sympy.Symbol]:
        return [s for s, bounds in self._ranges.items() if None in bounds and size.has(s)]

    def _ask_for(self, missing: list[sympy.Symbol], what: str) -> str:
        cause = "depends on the data" if free_unbacked_symbols(missing[0]) else "has no upper bound"
        # Ask for those of the inputs together, so that the next call gets further.
        wanted = dict.fromkeys(missing + [s for s in self._examples if self._unbounded(s)])
        example = ", ".join(f'"{self._name(symbol)}": N' for symbol in wanted)
        return (
            f"the size of {what} is not known: dimension {self._all_names(missing[0])} {cause}; "
            f"give the most that it can be, as dims={{{example}}} "
            f"or --dim {self._name(missing[0])}=N"
        )

    def _name(self, symbol: sympy.Symbol) -> str:
        return next(name for name, size in self._names.items() if size == symbol)

    def _all_names(self, symbol: sympy.Symbol) -> str:
        first, *others = (f'"{name}"' for name, size in self._names.items() if size == symbol)
        return f"{first} (or {', '.join(others[:3])})" if others else first


def _nodes(module: GraphModule) -> Iterator[Node]:
    for inner in module.modules():
        if isinstance(inner, GraphModule):
            yield from inner.graph.nodes


def _clamp(value: int, low: int | None, high: int | None) -> int:
    value = value if low is None else max(value, low)
    return value if high is None else min(value, high)


def _below(low: int, high: int, number: int) -> int:
    """One of the few values just below `high`, and above `low` if there is room."""
    return max(high - 1 - number % 3, min(low + 1, high))


def _line(size: sympy.Expr) -> tuple[sympy.Symbol, int, int] | None:
    """A size as `symbol * slope + base`, which is all that a derived `Dim` can be."""
    base, rest = size.as_coeff_Add()
    slope, symbol = rest.as_coeff_Mul()
    return (symbol, int(slope), int(base)) if symbol.is_Symbol and slope >= 1 else None
