"""What the functions that a wrapper calls do to memory."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch

from memreuse._errors import InputError
from memreuse.torch._window import window
from memreuse.torch.inductor._cpp import CppKernel
from memreuse.torch.inductor._expression import FUNCTIONS, compute, torch_operator
from memreuse.torch.inductor._extern import Operators
from memreuse.torch.inductor._memory import Buffer, Hold, Tensor, Unknown
from memreuse.torch.inductor._trace import Access, Trace
from memreuse.torch.inductor._wrapper import Wrapper

_ASSERTIONS = (
    "assert_alignment",
    "assert_size_stride",
    "assert_size_stride_grouped",
    "assert_tensor_metadata",
)
_TENSOR_METHODS = ("as_strided", "clone", "contiguous", "copy_", "unsqueeze")
_CROSSED = "one of its loops loads and stores those bytes at different indices"


class Calls:
    """For one run of one wrapper. `target` is the variable that the present statement assigns."""

    def __init__(self, trace: Trace, wrapper: Wrapper, prefix: str) -> None:
        self.target = ""
        self._trace = trace
        self._wrapper = wrapper
        self._prefix = prefix
        self._operators = Operators(trace)

    def function(self, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        match name, args:
            case "empty_strided_cpu" | "empty_strided_cpu_pinned", [shape, strides, dtype]:
                shape, strides = _sizes(*shape), _sizes(*strides)
                buffer, hold = self._allocate(window(shape, strides, 0, dtype.itemsize).end)
                return Tensor(buffer.id, buffer, dtype, shape, strides, 0, hold)
            case "alloc_from_pool", [Tensor() as pool, offset, dtype, shape, strides]:
                view = _restrided(replace(pool, dtype=dtype), shape, strides, offset)
                new = self.new_buffer(view)
                if offset % dtype.itemsize:
                    reason = f'"{new.name}" is at offset {offset} of "{pool.name}"'
                    self._trace.fault("misaligned", f"{reason}, which splits a {dtype}", new.buffer)
                return new
            case "reinterpret_tensor", [Tensor() as base, shape, strides, offset]:
                step = _sizes(offset)[0] * base.dtype.itemsize
                return _restrided(base, shape, strides, base.offset_bytes + step)
        if name in _ASSERTIONS:
            return None
        if name in FUNCTIONS:
            return compute(FUNCTIONS[name], *args, **kwargs)
        if name in self._wrapper.kernels and not kwargs:
            return self._cpp(name, self._wrapper.kernels[name], args)
        op = name.removeprefix("torch.ops.").removeprefix("extern_kernels.")
        return self._extern(op.removesuffix(".default"), torch_operator(name), args, kwargs)

    def method(self, tensor: Tensor, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if name in ("size", "stride"):
            numbers = tensor.shape if name == "size" else tensor.strides
            return numbers[args[0]] if args else numbers
        if name == "storage_offset":
            return tensor.offset_bytes // tensor.dtype.itemsize
        if name == "item":
            self.read(name, [tensor])
            return Unknown()
        if name not in _TENSOR_METHODS:
            raise InputError(f"the method `{name}` is not recognised")
        return self._extern(name, getattr(torch.Tensor, name), [tensor, *args], kwargs)

    def read(self, op: str, tensors: Sequence[Tensor]) -> None:
        self._trace.kernel(self.id(op), op, [Access(tensor) for tensor in tensors])

    def new_buffer(self, like: Tensor) -> Tensor:
        """The target as a new buffer, on the bytes of `like`."""
        buffer = self._described(self._trace.place(self.id(self.target), like))
        return replace(like, name=buffer.id, buffer=buffer, slices=())

    def id(self, name: str) -> str:
        return f"{self._prefix}/{name}"

    def _described(self, buffer: Buffer) -> Buffer:
        buffer.source = self._wrapper.sources.get(self.target, {})
        buffer.uninitialised = self.target in self._wrapper.uninitialised
        return buffer

    def _allocate(self, size_bytes: int) -> tuple[Buffer, Hold]:
        storage, hold = self._trace.allocate(size_bytes)
        name = self._trace.unique(self.id(self.target or "temporary"))
        return self._described(Buffer(name, storage, 0, size_bytes)), hold

    def _extern(
        self, op: str, function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        return self._operators.call(self.id(op), op, function, args, kwargs, self._allocate)

    def _cpp(self, name: str, kernel: CppKernel, args: Sequence[Any]) -> None:
        tensors = {at for at, value in enumerate(args) if isinstance(value, Tensor)}
        if len(args) != kernel.arity or tensors != {p.position for p in kernel.pointers}:
            raise InputError("the arguments do not fit the kernel's parameters")
        for loaded, stored in sorted(kernel.crossed):
            one, other = args[loaded], args[stored]
            same = one.buffer is other.buffer and one.window == other.window
            if loaded != stored and same:
                reason = f'kernel "{self.id(name)}" reads and writes "{other.name}", and {_CROSSED}'
                self._trace.unverified(reason, other.buffer)
        accesses = []
        for pointer in kernel.pointers:
            at = pointer.position
            if pointer.in_place and self._trace.has_value(args[at]):
                reason = f'kernel "{self.id(name)}" has "{args[at].name}" as an in_out_ptr'
                self._trace.unverified(
                    f"{reason}, though no `# reuse` line made it", args[at].buffer
                )
            unproven = _CROSSED if (at, at) in kernel.crossed else ""
            in_place = pointer.in_place and pointer.loaded_first
            accesses.append(Access(args[at], pointer.written, in_place, unproven))
        self._trace.kernel(self.id(name), "cpp", accesses, fused=True)


def _sizes(*values: Any) -> tuple[int, ...]:
    if not all(isinstance(value, int) for value in values):
        raise InputError("a size or an offset depends on a tensor's data")
    return values


def _restrided(base: Tensor, shape: Any, strides: Any, offset_bytes: Any) -> Tensor:
    return replace(
        base, shape=_sizes(*shape), strides=_sizes(*strides), offset_bytes=_sizes(offset_bytes)[0]
    )
