"""Compiles a case once, to check edited copies of its wrappers and to run them for real."""

import ast
import logging
import weakref
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from memreuse.torch.inductor._program import program

GUARD_BYTES = 1 << 14

# pytest gives a handler to each logger that does not propagate, and this one then logs every graph.
logging.getLogger("torch.__trace").propagate = True


@contextmanager
def compiled(case, memory_planning, *, vectors=True, **options):
    """Only scalar kernels are ever built. Vector ones are written without asking a compiler."""
    options |= {"memory_planning": memory_planning}
    config = {"cpp.vec_isa_ok": vectors, **case.config}
    with (
        torch.set_grad_enabled(case.grad),
        torch._inductor.config.patch(config),
        program(case.model, case.args, {}, options=options, **case.keywords) as made,
    ):
        yield made


@contextmanager
def edited(made, index, source):
    graph = made.graphs[index]
    made.graphs[index] = replace(graph, wrapper=replace(graph.wrapper, source=source))
    try:
        yield
    finally:
        made.graphs[index] = graph


def _execute(statements, names):
    exec(compile(ast.Module(statements, []), "wrapper", "exec"), names)  # noqa: S102


def load(wrapper, *, kernels=True):
    """The wrapper's globals. Without `kernels`, its C++ kernels are not built and do nothing."""
    source = wrapper.source
    if not kernels:
        source = source.replace("async_compile.cpp_pybinding(", "(lambda *_: lambda *_: None)(")
    names = {"__name__": "wrapper"}
    _execute(ast.parse(source).body, names)
    return names | dict(wrapper.constants)


def _entry(wrapper, names, allocate):
    names = names | {"empty_strided_cpu": allocate}
    _execute(list(wrapper.functions.values()), names)
    is_method = len(wrapper.functions["call"].args.args) == 2
    return (lambda args: names["call"](None, args)) if is_method else names["call"]


def run(made, modules):
    """Runs the wrappers as they now stand. None if one raises or writes past a storage's end."""
    guards = []

    def allocate(shape, strides, dtype):
        size = torch.empty_strided(shape, strides, dtype=dtype).untyped_storage().nbytes()
        block = torch.full((size + GUARD_BYTES,), 0xFF, dtype=torch.uint8)  # NaN in any type
        guards.append(block[size:])
        return torch.empty(0, dtype=dtype).set_(block.untyped_storage(), 0, shape, strides)

    def call(index, args):
        return _entry(made.graphs[index].wrapper, modules[index], allocate)(args)

    try:
        with patch.object(made, "call", call):
            results = made.step()
    except (UnboundLocalError, RuntimeError):
        return None
    return results if all((guard == 0xFF).all() for guard in guards) else None


class _Allocations(TorchDispatchMode):
    """Counts the real storages that operators return, until PyTorch frees them."""

    def __init__(self):
        super().__init__()
        self.held = self.peak = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs or {})
        for storage in self._storages(result) - self._storages((args, kwargs)):
            self._change(storage.nbytes())
            weakref.finalize(storage, self._change, -storage.nbytes())
        return result

    def _change(self, size):
        self.held += size
        self.peak = max(self.peak, self.held)

    @staticmethod
    def _storages(values):
        tensors = [t for t in tree_leaves(values) if isinstance(t, torch.Tensor)]
        return {t.untyped_storage() for t in tensors if not t.is_mkldnn}


def real_peak(made):
    """The most bytes that the real wrappers hold at once. C++ kernels allocate no tensor."""
    allocations = _Allocations()

    def allocate(shape, strides, dtype):
        tensor = torch.empty_strided(shape, strides, dtype=dtype)
        tensor.untyped_storage().fill_(0)  # Operators may take it for indices.
        return tensor

    calls = [_entry(g.wrapper, load(g.wrapper, kernels=False), allocate) for g in made.graphs]

    def call(index, args):
        with allocations:
            return calls[index](args)

    with patch.object(made, "call", call):
        made.step()
    return allocations.peak
