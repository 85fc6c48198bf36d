"""A model under torch.compile, with a stand-in where Inductor would build its kernels."""

import copy
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any
from unittest.mock import patch

import torch
from torch._C._dynamo.eval_frame import reset_code
from torch._dynamo import convert_frame, pgo
from torch._dynamo.exc import BackendCompilerFailed
from torch._functorch import config as functorch_config
from torch._inductor import compile_fx
from torch._inductor.fx_passes.post_grad import view_to_reshape
from torch._inductor.graph import GraphLowering
from torch.utils._pytree import tree_leaves

from memreuse._errors import InputError
from memreuse.torch.inductor._plan import document
from memreuse.torch.inductor._results import gradients, tensors_in
from memreuse.torch.inductor._run import Graph, Run
from memreuse.torch.inductor._wrapper import Wrapper, require_cpu

# A cached graph would come without its wrapper, and a stand-in must not be cached.
_NO_CACHES = {"fx_graph_cache": False, "fx_graph_remote_cache": False}
_PATCHING = threading.RLock()


class Program:
    """Each `document()` runs the model again. `graphs` are those compiled so far."""

    def __init__(
        self, invoke: Callable[[], Any], options: Mapping[str, Any], **keywords: Any
    ) -> None:
        self.graphs: list[Graph] = []
        self._options = {**options, **_NO_CACHES}
        self._run = Run()
        self._compiled = torch.compile(invoke, backend=self._backend, **keywords)

    def step(self) -> list[torch.Tensor]:
        """The tensors that the model returns, then the gradients if it has a backward pass."""
        results = tensors_in(self._compiled())
        self._run.note_eager(results, "a result")
        return results + gradients(results)

    def document(self, name: str) -> dict[str, Any]:
        self._run = run = Run()
        try:
            results = self.step()
        except BackendCompilerFailed as error:
            if isinstance(error.inner_exception, InputError):
                raise error.inner_exception from None
            raise
        finally:
            run.undo()
        if not self.graphs:
            raise InputError("torch.compile compiled no part of the model, so there is no plan")
        return document(name, run.trace, [t for t in map(run.find, results) if t is not None])

    def call(self, index: int, args: list[Any]) -> Sequence[Any]:
        return self._run.call(self.graphs[index], args)

    def _backend(self, module: torch.fx.GraphModule, inputs: Sequence[Any]) -> Any:
        return compile_fx.compile_fx(module, inputs, self._lower, self._options)

    def _lower(self, module: torch.fx.GraphModule, inputs: Sequence[Any], **keywords: Any) -> Any:
        eager = _runnable(module)  # Inductor's passes leave a graph that only it can run.
        real, thread = GraphLowering.compile_to_module, threading.get_ident()

        def stand_in(graph: GraphLowering) -> Any:
            if threading.get_ident() != thread:
                return real(graph)
            wrapper, index = Wrapper.generate(graph), len(self.graphs)
            self.graphs.append(Graph(wrapper, eager, frozenset(graph.mutated_input_idxs)))
            return SimpleNamespace(call=lambda args: self.call(index, args))

        with patch.object(GraphLowering, "compile_to_module", stand_in):
            return compile_fx.compile_fx_inner(module, inputs, **keywords)


@contextmanager
def program(
    model: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
    dynamic: bool | None = None,
    fullgraph: bool = False,
) -> Iterator[Program]:
    """A program of copies of the model and its arguments. PyTorch is as it was afterwards."""
    if not callable(model):
        raise InputError(f"the model must be a module or a function, not {type(model).__name__}")
    if isinstance(model, torch._dynamo.OptimizedModule) or hasattr(
        model, "_torchdynamo_orig_callable"
    ):
        raise InputError("pass the model itself, with the keywords that you give to torch.compile")
    try:
        settings = torch._TorchCompileInductorWrapper(mode, options, dynamic).config  # type: ignore[no-untyped-call]
    except RuntimeError as error:
        raise InputError(str(error).split(", known options")[0]) from error
    weights = [*model.parameters(), *model.buffers()] if isinstance(model, torch.nn.Module) else []
    require_cpu(t.device.type for t in tree_leaves([weights, args, kwargs]) if torch.is_tensor(t))
    model, args, kwargs = _copied(model, args, kwargs)

    def invoke() -> Any:
        return model(*args, **kwargs)

    # Dynamo keeps what it compiles on the code object, so each program has its own.
    own = FunctionType(invoke.__code__.replace(), globals(), closure=invoke.__closure__)
    with _isolated():
        yield Program(own, settings, dynamic=dynamic, fullgraph=fullgraph)


@contextmanager
def _isolated() -> Iterator[None]:
    """Keeps this compilation and the user's own from affecting each other."""
    compiled: list[CodeType] = []
    thread = threading.get_ident()

    def note(code: CodeType, new_code: CodeType) -> None:
        if threading.get_ident() == thread:
            compiled.append(code)

    with (
        _PATCHING,
        convert_frame.register_bytecode_hook(note),
        torch.random.fork_rng(devices=[]),
        functorch_config.patch(enable_autograd_cache=False, enable_remote_autograd_cache=False),
        # Dynamo makes a size dynamic once it has seen two values of it, also in other processes.
        torch._dynamo.config.patch(
            automatic_dynamic_local_pgo=False, automatic_dynamic_remote_pgo=False
        ),
        patch.multiple(pgo, _CODE_STATE=None, _INIT_CODE_STATE=None),
    ):
        try:
            yield
        finally:
            for code in compiled:
                reset_code(code)


def _copied(model: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    memo: dict[int, Any] = {}
    # deepcopy refuses a tensor that autograd computed, such as the weight under weight_norm.
    modules = model.modules() if isinstance(model, torch.nn.Module) else ()
    for value in tree_leaves([args, kwargs, [vars(module) for module in modules]]):
        if isinstance(value, torch.Tensor) and not value.is_leaf:
            memo[id(value)] = value.detach().clone().requires_grad_().clone()
    try:
        return copy.deepcopy((model, tuple(args), dict(kwargs)), memo)
    except (TypeError, RuntimeError) as error:
        raise InputError(
            f"the model and its arguments cannot be copied ({error}); "
            "pass a function that calls the model, which is then run as it is"
        ) from error


def _runnable(module: torch.fx.GraphModule) -> torch.fx.GraphModule:
    own = torch.fx.GraphModule(module, copy.deepcopy(module.graph))
    for name, child in own.named_children():
        if isinstance(child, torch.fx.GraphModule):
            setattr(own, name, _runnable(child))
    view_to_reshape(own)  # type: ignore[no-untyped-call]  # Inductor chooses other strides.
    own.recompile()
    return own
