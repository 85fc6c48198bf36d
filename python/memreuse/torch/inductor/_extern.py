"""Calls of PyTorch's own operators, run on fake tensors to see what they write and return."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from memreuse._errors import InputError
from memreuse.torch.inductor._memory import Buffer, Hold, Tensor, Unknown
from memreuse.torch.inductor._trace import Access, Trace

# These go on using a tensor after they return, or change which storage it has.
_REFUSED = ("c10d", "symm_mem", "_dtensor", "streams::", "resize_storage_bytes_", "aten::set_")


class _Watch(TorchDispatchMode):
    """Notes the operators that a call comes down to, and the storages that their schemas write."""

    def __init__(self) -> None:
        super().__init__()
        self.operators: list[Any] = []
        self.written: set[torch.UntypedStorage] = set()

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if any(word in func.name() for word in _REFUSED):
            raise InputError(f"what {func.name()} does to memory is not known")
        if func.namespace != "prim":
            self.operators.append(func)
        kwargs = kwargs or {}
        for at, argument in enumerate(func._schema.arguments):
            if argument.alias_info is not None and argument.alias_info.is_write:
                value = args[at] if at < len(args) else kwargs.get(argument.name)
                self.written |= {t.untyped_storage() for t in tree_leaves(value) if t is not None}
        return func(*args, **kwargs)


class Operators:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._mode = FakeTensorMode()

    def call(
        self,
        name: str,
        op: str,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        new_buffer: Callable[[int], tuple[Buffer, Hold]],
    ) -> Any:
        """Adds the kernel to the trace, and returns the call's result.

        `new_buffer` allocates so many bytes, for a result that is no view of an argument.
        """
        if any(isinstance(leaf, Unknown) for leaf in tree_leaves((args, kwargs))):
            raise InputError("an argument depends on a tensor's data")
        # Each argument has a fake storage of its own, which tells whose view a result is.
        fakes: list[tuple[Tensor, torch.Tensor]] = []

        def fake(tensor: Tensor) -> torch.Tensor:
            fakes.append((tensor, self._fake(tensor)))
            return fakes[-1][1]

        fake_args, fake_kwargs = tree_map_only(Tensor, fake, (args, kwargs))
        try:
            with self._mode, torch.no_grad(), _Watch() as watch:
                result = function(*fake_args, **fake_kwargs)
        except InputError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            raise InputError(f"its results cannot be told from shapes alone ({cause})") from error

        owners = {f.untyped_storage(): t for t, f in fakes if t.packed is None}
        written = [t for storage, t in owners.items() if storage in watch.written]
        if any(t.packed is None and tuple(f.shape) != t.shape for t, f in fakes):
            raise InputError("it resizes an argument")
        reads = [t for t, _ in fakes if t not in written]
        self._check_out(name, kwargs.get("out"), reads)
        accesses = [Access(t) for t in reads] + [Access(t, written=True) for t in written]
        arguments = len(accesses)

        def describe(value: torch.Tensor) -> Tensor:
            if value.layout != torch.strided or value.device.type != "cpu":
                raise InputError("a result is not a strided tensor on the CPU")
            storage = value.untyped_storage()
            if storage not in owners:
                buffer, hold = new_buffer(storage.nbytes())
                whole = Tensor(buffer.id, buffer, torch.uint8, (storage.nbytes(),), (1,), 0, hold)
                owners[storage] = whole
                accesses.append(Access(whole, written=True))
            return replace(
                owners[storage],
                dtype=value.dtype,
                shape=tuple(value.shape),
                strides=value.stride(),
                offset_bytes=int(value.storage_offset()) * value.itemsize,
            )

        described = tree_map_only(torch.Tensor, describe, result)
        if len(accesses) > arguments or not all(f.is_view for f in watch.operators):
            self._trace.kernel(name, op, accesses)
        return list(described) if isinstance(described, tuple | list) else described

    def _check_out(self, name: str, out: object, reads: Sequence[Tensor]) -> None:
        if not isinstance(out, Tensor) or not self._trace.has_value(out):
            return
        if any(tensor.buffer is out.buffer for tensor in reads):
            self._trace.unverified(
                f'kernel "{name}" has "{out.name}" as an input and as `out`, '
                "and is not known to run in place",
                out.buffer,
            )

    def _fake(self, tensor: Tensor) -> torch.Tensor:
        if tensor.packed is not None:
            return self._mode.from_tensor(tensor.packed)
        size = tensor.dtype.itemsize
        offset = max(tensor.offset_bytes, 0)
        count = max(tensor.buffer.storage.size_bytes, offset + tensor.extent_bytes) // size
        with self._mode:
            storage = torch.empty(count, dtype=tensor.dtype, device="cpu")
            return storage.as_strided(tensor.shape, tensor.strides, offset // size)
