"""Follows a wrapper's statements on descriptions of tensors. Nothing of it is executed.

A variable here keeps a storage alive exactly as the real one would, so no reference to a `Tensor`
may outlive the statement that used it.
"""

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from torch.utils._pytree import tree_leaves, tree_map_only

from memreuse._errors import InputError
from memreuse.torch.inductor._calls import Calls
from memreuse.torch.inductor._expression import OPERATORS, compute, constant
from memreuse.torch.inductor._memory import Tensor, Unknown
from memreuse.torch.inductor._trace import Trace
from memreuse.torch.inductor._wrapper import Wrapper

# The second trip starts from the results of the first, as every later one does.
_TRIPS = 2


class _PlacedError(InputError):
    """Names its line already."""


@dataclass
class _Frame:
    variables: dict[str, Any]
    deleted: dict[str, Any] = field(default_factory=dict)  # As they were, but holding nothing.
    results: set[str] = field(default_factory=set)  # Those that an operator or a subgraph gave.
    trips_left: int = 0
    leaving: bool = False  # After `return` or `break`.
    returned: Any = None


class Interpreter:
    def __init__(
        self, trace: Trace, wrapper: Wrapper, prefix: str, constants: dict[str, Tensor]
    ) -> None:
        self._trace = trace
        self._wrapper = wrapper
        self._prefix = prefix
        self._constants = constants
        self._calls = Calls(trace, wrapper, prefix)

    def run(self, args: list[Any]) -> Sequence[Any]:
        """What `call(args)` returns. Like the real one, it empties `args`."""
        try:
            results: Sequence[Any] = self._function("call", args)
        except _PlacedError as error:
            raise InputError(str(error)) from None
        self._calls.read("return", _tensors(results))
        return results

    def _function(self, name: str, args: list[Any]) -> Any:
        frame = _Frame({"args": args})
        self._block(frame, self._wrapper.functions[name].body)
        return frame.returned

    def _block(self, frame: _Frame, statements: Iterable[ast.stmt]) -> None:
        for statement in statements:
            try:
                self._statement(frame, statement)
            except _PlacedError:
                raise
            except InputError as error:
                line = self._wrapper.lines[statement.lineno - 1].strip()
                place = f"line {statement.lineno} of Inductor's wrapper for {self._prefix}"
                raise _PlacedError(f"{place}: {error}: {line[:200]}") from error
            if frame.leaving:
                return

    def _statement(self, frame: _Frame, statement: ast.stmt) -> None:
        self._calls.target = ""
        match statement:
            case ast.Assign([ast.Name(name)]):
                self._calls.target = name
                frame.variables[name] = self._definition(frame, name, statement)
            case ast.Assign([target], value):
                self._assign(frame, target, self._evaluate(frame, value))
            case ast.Expr(ast.Call() as call):
                self._evaluate(frame, call)
            case ast.Delete(targets):
                for target in targets:
                    self._delete(frame, target)
            case ast.Return(ast.expr() as value):
                frame.returned, frame.leaving = self._evaluate(frame, value), True
            case ast.If():
                self._branch(frame, statement)
            case ast.While(test, body, []):
                self._loop(frame, test, body)
            case ast.Pass():
                pass
            case _:
                raise InputError("the statement is not recognised")

    def _definition(self, frame: _Frame, name: str, statement: ast.Assign) -> Any:
        value = self._evaluate(frame, statement.value)
        remark = self._wrapper.remark(statement)
        if not isinstance(value, Tensor):
            return value
        if remark == "alias":
            name = self._calls.id(name)
            return replace(value, name=name, slices=(*value.slices, name))
        if remark:
            new = self._calls.new_buffer(value)
            if remark == "reuse":
                new.buffer.reuses, value.buffer.reused = value.buffer, True
            return new
        # Were a reuse to lose its comment, it would look like a view, and could hide a fault.
        match statement.value:
            case ast.Name(old) if old in frame.results:
                pass
            case ast.Name() | ast.Call(ast.Name("reinterpret_tensor")):
                raise InputError("nothing says whether this is a new buffer or a view")
            case ast.Call(ast.Name("empty_strided_cpu" | "alloc_from_pool")):
                return value
            case ast.Call():
                frame.results.add(name)
        return value

    def _assign(self, frame: _Frame, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                frame.variables[name] = value
                frame.results.add(name)
            case ast.Tuple(parts) if isinstance(value, tuple | list) and len(value) == len(parts):
                for part, item in zip(parts, value, strict=True):
                    self._assign(frame, part, item)
            case ast.Subscript(items, index):
                self._evaluate(frame, items)[self._evaluate(frame, index)] = value
            case _:
                raise InputError("the assignment is not recognised")

    def _delete(self, frame: _Frame, target: ast.expr) -> None:
        if not isinstance(target, ast.Name):
            raise InputError("the statement is not recognised")
        value = self._evaluate(frame, target)
        frame.deleted[target.id] = tree_map_only(Tensor, lambda t: replace(t, hold=None), value)
        frame.variables.pop(target.id, None)

    def _branch(self, frame: _Frame, statement: ast.If) -> None:
        test = self._test(frame, statement.test)
        match statement:
            case ast.If(_, [ast.Raise()], []):
                pass
            case ast.If(_, [ast.Break()], []):
                frame.leaving = frame.trips_left == 0
            case _ if isinstance(test, Unknown):
                self._try_arm(frame, statement.body)
                self._block(frame, statement.orelse)
            case _:
                self._block(frame, statement.body if test else statement.orelse)

    def _try_arm(self, frame: _Frame, body: Sequence[ast.stmt]) -> None:
        """Follows an arm, has its results read, and forgets them: the other arm's are followed on.

        That stands for both only if each result has a storage of its own.
        """
        start = self._trace.tick()
        arm = _Frame(tree_map_only(Tensor, lambda t: t, frame.variables), dict(frame.deleted))
        self._block(arm, body)
        if arm.leaving:
            raise InputError("the statement is not recognised")
        results = [
            tensor
            for name, value in arm.variables.items()
            for tensor in _tensors(value)
            if tensor not in _tensors(frame.variables.get(name))
        ]
        buffers = {tensor.buffer for tensor in results}
        if len(buffers) < len(results) or any(b.storage.first < start for b in buffers):
            self._trace.unverified(
                f"the arm at line {body[0].lineno} of the wrapper for {self._prefix} has a result "
                "that shares a buffer, and what follows is checked only for the other arm"
            )
        self._calls.read("arm", results)

    def _loop(self, frame: _Frame, test: ast.expr, body: Sequence[ast.stmt]) -> None:
        self._trace.assumptions[f"Each while_loop is followed for {_TRIPS} trips."] = None
        # A `while True` has its test inside, and leaves from there when no trips are left.
        inside = isinstance(test, ast.Constant)
        if inside:
            self._trace.unverified(
                f"the loop at line {test.lineno} of the wrapper for {self._prefix} returns its "
                "operands if it runs no trip, and what follows is not checked for that"
            )
        for frame.trips_left in range(_TRIPS, -1 if inside else 0, -1):
            self._test(frame, test)
            self._block(frame, body)
        self._test(frame, test)
        if frame.leaving != inside or frame.returned is not None:
            raise InputError("the loop is not recognised")
        frame.leaving = False

    def _test(self, frame: _Frame, node: ast.expr) -> Any:
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return compute(OPERATORS[ast.Not], self._test(frame, node.operand))
        value = self._evaluate(frame, node)
        return self._calls.method(value, "item", [], {}) if isinstance(value, Tensor) else value

    def _evaluate(self, frame: _Frame, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self._variable(frame, name)
            case ast.Attribute():
                return constant(ast.unparse(node))
            case ast.Tuple(items):
                return tuple(self._each(frame, items))
            case ast.List(items):
                return self._each(frame, items)
            case ast.Subscript(items, index):
                sequence, at = self._each(frame, [items, index])
                if isinstance(sequence, tuple | list) and isinstance(at, int):
                    return sequence[at]
            case ast.Call():
                return self._call(frame, node)
            case ast.IfExp(test, body, orelse):
                operands = self._each(frame, [test, body, orelse])
                return compute(lambda test, one, other: one if test else other, *operands)
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self._operation(frame, op, [left, right])
            case ast.UnaryOp(op, operand):
                return self._operation(frame, op, [operand])
            case ast.BoolOp(op, values):
                return self._operation(frame, op, values)
        raise InputError(f"`{ast.unparse(node)}` is not recognised")

    def _each(self, frame: _Frame, nodes: Sequence[ast.expr]) -> list[Any]:
        return [self._evaluate(frame, node) for node in nodes]

    def _operation(self, frame: _Frame, op: ast.AST, operands: Sequence[ast.expr]) -> Any:
        if type(op) not in OPERATORS:
            raise InputError(f"the operator {type(op).__name__} is not recognised")
        return compute(OPERATORS[type(op)], *self._each(frame, operands))

    def _variable(self, frame: _Frame, name: str) -> Any:
        if name in frame.variables:
            return frame.variables[name]
        if name in frame.deleted:
            reason = f'"{self._calls.id(name)}" is used after `del` has freed it'
            buffers = [tensor.buffer for tensor in _tensors(frame.deleted[name])]
            self._trace.fault("undefined-read", reason, *buffers)
            return frame.deleted[name]
        return self._constants[name] if name in self._constants else constant(name)

    def _call(self, frame: _Frame, call: ast.Call) -> Any:
        args = self._each(frame, call.args)
        kwargs = {str(word.arg): self._evaluate(frame, word.value) for word in call.keywords}
        match call.func:
            case ast.Name(name) if name in self._wrapper.functions:
                return self._function(name, *args)
            case ast.Attribute(owner, method) if self._is_value(frame, owner):
                value = self._evaluate(frame, owner)
                if isinstance(value, Tensor):
                    return self._calls.method(value, method, args, kwargs)
                if isinstance(value, list) and method == "clear":
                    return value.clear()
                raise InputError(f"the method `{method}` is not recognised")
        return self._calls.function(ast.unparse(call.func), args, kwargs)

    def _is_value(self, frame: _Frame, node: ast.expr) -> bool:
        """False for a module, such as `torch.ops.aten`."""
        if isinstance(node, ast.Name):
            return any(
                node.id in names for names in (frame.variables, frame.deleted, self._constants)
            )
        return not isinstance(node, ast.Attribute)


def _tensors(value: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, Tensor)]
