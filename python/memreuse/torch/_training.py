"""Traces a training step: the forward pass, autograd's backward pass and an optimiser's update."""

import contextlib
import copy
import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any
from unittest import mock

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import get_proxy_mode, make_fx
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.nn import Module
from torch.optim import Optimizer
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_unflatten

from memreuse._errors import InputError
from memreuse.torch._program import Program, Stored

Loss = Callable[..., torch.Tensor]


def trace(
    model: Module, inputs: Any, targets: Any, loss: Loss | None, optimizer: Optimizer | None
) -> Program:
    """The step as a graph of ATen operators. The model and the optimiser are left as they were."""
    if not isinstance(model, Module):
        raise InputError(f"the model must be a torch.nn.Module, not {type(model).__name__}")
    if not isinstance(optimizer, Optimizer | None):
        raise InputError("the optimizer must be an object such as SGD(model.parameters())")
    parameters, buffers = dict(model.named_parameters()), dict(model.named_buffers())
    trained = [name for name, parameter in parameters.items() if parameter.requires_grad]
    if not trained:
        raise InputError("no parameter of the model requires a gradient")
    targets = targets if isinstance(targets, tuple) else (targets,)
    leaves, structure = tree_flatten((inputs, targets))
    data = {f"input_{n}": leaf for n, leaf in enumerate(leaves) if torch.is_tensor(leaf)}
    update = _Update(optimizer, parameters) if optimizer else None

    def step(*tensors: torch.Tensor) -> list[torch.Tensor]:
        given = dict(zip(names, tensors, strict=True))
        inputs, targets = tree_unflatten(
            [given.get(("data", f"input_{n}"), leaf) for n, leaf in enumerate(leaves)], structure
        )
        weights = {name: given["weight", name] for name in (*parameters, *buffers)}
        with _Origins(model) as origins:
            value = _forward(model, weights, inputs)
            value = loss(value, *targets) if loss else value
            if not torch.is_tensor(value) or value.numel() != 1 or not value.requires_grad:
                raise InputError(
                    "the loss must be one number that depends on the parameters; "
                    "pass loss=, which is called with the model's output and the targets"
                )
            found = torch.autograd.grad(value, [weights[n] for n in trained], allow_unused=True)
            gradients = {n: g for n, g in zip(trained, found, strict=True) if g is not None}
            if not update:
                return [value, *gradients.values()]
            with origins.inside("optimizer"):
                state = {name: t for (kind, name), t in given.items() if kind == "state"}
                update.apply(weights, gradients, state)
            return [value]

    symbols = ShapeEnv()
    mode = FakeTensorMode(allow_non_fake_inputs=True, shape_env=symbols, static_shapes=True)
    real = {("weight", name): tensor for name, tensor in (parameters | buffers).items()}
    real |= {("data", name): tensor for name, tensor in data.items()}
    try:
        with _plain_kernels():
            fakes: dict[tuple[str, str], torch.Tensor] = {
                key: mode.from_tensor(tensor) for key, tensor in real.items()
            }
            with mode:
                with symbols.ignore_fresh_unbacked_symbols():  # They are no part of the graph.
                    state = update.first_state() if update else {}
                fakes |= {("state", name): tensor for name, tensor in state.items()}
                names = list(fakes)
                module = make_fx(step)(*fakes.values())
    except InputError:
        raise
    except Exception as error:  # The model's own code may raise anything.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"the step cannot be traced without data: {type(error).__name__}: {cause}"
        ) from error
    program = Program(module, f"{type(model).__name__}.train", {}, {})
    taken = {node.name for node in module.graph.nodes}
    for node, (kind, name) in zip(module.graph.find_nodes(op="placeholder"), names, strict=True):
        prefix = {"data": "", "state": "s_", "weight": "p_" if name in parameters else "b_"}[kind]
        if (wanted := prefix + re.sub(r"\W", "_", name)) not in taken:
            node.name = node.target = wanted
            taken.add(wanted)
        if kind != "data":
            program.weights[node.name] = name
        if stored := Stored.of(real.get((kind, name))):
            program.stored[node.name] = stored
    return program


def _forward(model: Module, weights: dict[str, torch.Tensor], inputs: Any) -> Any:
    args, kwargs = ((), dict(inputs)) if isinstance(inputs, Mapping) else (inputs, {})
    after = dict(weights)
    output = torch.func.functional_call(model, after, args, kwargs)
    with torch.no_grad():
        for name, tensor in after.items():
            if tensor is not weights[name]:  # `self.buffer = ...`
                weights[name].copy_(tensor)
    return output


@contextlib.contextmanager
def _plain_kernels() -> Iterator[None]:
    """Gradients are on. oneDNN is off, as its LSTM keeps a buffer of unknown size."""
    enabled = torch._C._get_mkldnn_enabled()
    torch._C._set_mkldnn_enabled(False)
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch._C._set_mkldnn_enabled(enabled)


class _Update:
    """An optimiser's step, taken by a copy of it that has other tensors."""

    def __init__(self, optimizer: Optimizer, parameters: Mapping[str, torch.Tensor]) -> None:
        self._optimizer = optimizer
        self._parameters = parameters
        self._names = {parameter: name for name, parameter in parameters.items()}
        if any(p not in self._names for group in optimizer.param_groups for p in group["params"]):
            raise InputError("the optimizer has a parameter that is not the model's")
        self._state: dict[str, dict[str, Any]] = {}

    def first_state(self) -> dict[str, torch.Tensor]:
        """The tensors that it keeps between steps, which most optimisers make in their first."""
        weights = {name: torch.empty_like(p) for name, p in self._parameters.items()}
        gradients = {n: torch.empty_like(p) for n, p in self._parameters.items() if p.requires_grad}
        for parameter, state in self._optimizer.state.items():
            self._state[self._names[parameter]] = {
                key: torch.empty_like(value) if torch.is_tensor(value) else copy.copy(value)
                for key, value in state.items()
            }
        self._state = self.apply(weights, gradients, {})
        return {
            f"{name}.{key}": torch.empty_like(value)
            for name, state in self._state.items()
            for key, value in state.items()
            if torch.is_tensor(value)
        }

    def apply(
        self,
        weights: Mapping[str, torch.Tensor],
        gradients: Mapping[str, torch.Tensor],
        tensors: Mapping[str, torch.Tensor],
    ) -> dict[str, dict[str, Any]]:
        """Takes a step, with `tensors` as named by `first_state`. Returns the state after it."""
        twin = copy.copy(self._optimizer)
        # A copy has only the groups and the state. A scheduler's `step` is bound to the original.
        vars(twin).update(
            {k: v for k, v in vars(self._optimizer).items() if not callable(v)} | vars(twin)
        )
        twin.state = defaultdict(dict)
        twin.param_groups = []
        for group in self._optimizer.param_groups:
            twin.param_groups.append(
                group | {"params": [weights[self._names[p]] for p in group["params"]]}
            )
            if "capturable" in group:
                twin.param_groups[-1]["capturable"] = True
        for name, state in self._state.items():
            twin.state[weights[name]] = {k: tensors.get(f"{name}.{k}", v) for k, v in state.items()}
        for name, gradient in gradients.items():
            weights[name].grad = gradient
        # As under torch.compile, the count of steps stays a tensor and is not read back.
        with mock.patch.object(torch.compiler, "is_compiling", lambda: True):
            twin.step()
        return {name: twin.state[w] for name, w in weights.items() if w in twin.state}


class _Origins(TorchDispatchMode):
    """Gives each new node a stack trace and a module. A backward node has its forward node's."""

    def __init__(self, model: Module) -> None:
        super().__init__()
        self._paths = {module: path for path, module in model.named_modules()}
        self._stack = [""]
        self._forward: dict[int, tuple[str, str]] = {}

    @contextlib.contextmanager
    def inside(self, path: str) -> Iterator[None]:
        self._stack.append(path)
        yield
        self._stack.pop()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if func.namespace == "prim":
            return result
        function: Any = torch._C._current_autograd_node()
        if function:
            frames, path = self._forward.get(function._sequence_nr(), ("", ""))
            path = f"backward.{path}"
        else:
            frames, path = self._here()
            # Autograd has numbered this operator's node just before it is dispatched.
            self._forward.setdefault(torch._C._autograd._get_sequence_nr() - 1, (frames, path))
        nodes = reversed(get_proxy_mode().tracer.graph.nodes)  # type: ignore[union-attr]
        for node in itertools.takewhile(lambda node: "origin" not in node.meta, nodes):
            node.meta |= {
                "origin": True,
                "stack_trace": frames,
                "nn_module_stack": {"": (path, "")},
            }
        return result

    def _here(self) -> tuple[str, str]:
        """The frames between `step` and the operator, and the innermost module among them."""
        lines, path = [], None
        frame: FrameType | None = sys._getframe(2)
        while frame and frame.f_globals is not globals():
            lines.append(f'File "{frame.f_code.co_filename}", line {frame.f_lineno}')
            if path is None and frame.f_code is Module._call_impl.__code__:
                path = self._paths.get(frame.f_locals["self"])
            frame = frame.f_back
        return "\n".join(reversed(lines)), path or self._stack[-1]
