"""The allocations, reads and writes of a run, which make the document's graph."""

import weakref
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from memreuse.torch.inductor._memory import Buffer, Hold, Storage, Tensor

# A document may have 16 million rows in all, so a slice of more than these is given as its hull.
_MOST_ROWS = 4096
_PERMISSIONS = {"may_overwrite", "unproven_overwrite"}
ADVICE = (
    "Inductor chooses these addresses as it compiles; "
    "try it without the option memory_planning, allow_buffer_reuse or inplace_buffers"
)
_Remarks = dict[str, tuple[dict[str, str], Sequence[Buffer]]]  # By reason


@dataclass(frozen=True)
class Access:
    """A kernel's use of a tensor. `in_place` lets it start from the buffer that this one reuses."""

    tensor: Tensor
    written: bool = False
    in_place: bool = False
    unproven: str = ""  # Why it may be unable to run in place.


@dataclass
class _Kernel:
    id: str
    op: str
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)


class Trace:
    """Records a run. Whether buffers may share their bytes is left to the checker.

    What a document cannot express, such as a buffer past the end of its pool, becomes a fault.
    """

    def __init__(self) -> None:
        self.storages: list[Storage] = []
        self.stored: dict[Buffer, dict[str, Any]] = {}  # Those with a value, and their tensors.
        self.assumptions: dict[str, None] = {}
        # The arguments of the running graph, which it may not reuse, and which it may not write.
        self.not_reusable: set[Buffer] = set()
        self.not_writable: set[Buffer] = set()
        self._aliases: list[dict[str, Any]] = []
        self._views: dict[tuple[Buffer, str, int, int], str] = {}
        self._kernels: list[_Kernel] = []
        self._scratch: set[str] = set()
        self._faults: _Remarks = {}
        self._unverified: _Remarks = {}
        self._ids: Counter[str] = Counter()
        self._ticks = 0

    def unique(self, name: str) -> str:
        self._ids[name] += 1
        return name if self._ids[name] == 1 else f"{name}#{self._ids[name]}"

    def fault(self, rule: str, reason: str, *buffers: Buffer) -> None:
        self._faults[reason] = ({"rule": rule, "fix": ADVICE}, buffers)

    def unverified(self, reason: str, *buffers: Buffer) -> None:
        self._unverified[reason] = ({}, buffers)

    def tick(self) -> int:
        self._ticks += 1
        return self._ticks

    def allocate(self, size_bytes: int) -> tuple[Storage, Hold]:
        """A storage, which is freed when the last reference to its hold goes."""
        storage, hold = Storage(size_bytes, planned=True, first=self.tick()), Hold()
        self.storages.append(storage)
        weakref.finalize(hold, lambda: setattr(storage, "end", self.tick()))
        return storage, hold

    def given(self, name: str, size_bytes: int, kind: str) -> Buffer:
        """A buffer of the caller's, which has its value before the run."""
        buffer = Buffer(self.unique(name), Storage(size_bytes, planned=False), 0, size_bytes)
        self._store(buffer)["kind"] = kind
        return buffer

    def place(self, name: str, like: Tensor) -> Buffer:
        """A new buffer on the bytes of `like`, which is a view of an older one or of a pool."""
        old, storage = like.buffer, like.buffer.storage
        new = Buffer(self.unique(name), storage, like.offset_bytes, like.extent_bytes)
        end = new.offset_bytes + new.size_bytes
        if new.size_bytes and (new.offset_bytes < 0 or end > storage.size_bytes):
            self.fault(
                "out-of-bounds",
                f'"{new.id}" lies at [{new.offset_bytes}, {end}) of the storage of "{old.id}", '
                f"which has {storage.size_bytes:,} bytes",
                new,
            )
        if old in self.not_reusable:
            self.fault(
                "overlap", f'"{new.id}" reuses "{old.id}", which the caller still owns', new, old
            )
        new.offset_bytes = max(new.offset_bytes, 0)
        storage.reach_bytes = max(storage.reach_bytes, new.offset_bytes + new.size_bytes)
        return new

    def kernel(self, name: str, op: str, accesses: Sequence[Access], fused: bool = False) -> None:
        """Accesses are in the order in which they begin. A `fused` kernel may keep its own
        intermediate values in buffers, so what it writes and nothing else reads is its workspace.
        """
        kernel = _Kernel(self.unique(name), op)
        for access in accesses:
            storage = access.tensor.buffer.storage
            if storage.end is not None:  # A fault, and reported as one: give it no second effect.
                storage.end = self.tick()
            if access.written:
                self._write(kernel, access)
            else:
                self._read(kernel, access.tensor)
        self._kernels.append(kernel)
        if fused:
            self._scratch.update(kernel.outputs)

    def has_value(self, tensor: Tensor) -> bool:
        if tensor.slices and tensor.buffer.slices:
            return tensor.slices[-1] in tensor.buffer.slices
        return tensor.buffer in self.stored

    def graph(self, results: Sequence[Tensor]) -> dict[str, Any]:
        """The document's graph, whose caller reads `results` at the end."""
        outputs = list(dict.fromkeys(self._view(tensor) for tensor in results))
        needed = {*outputs, *(name for kernel in self._kernels for name in kernel.inputs)}
        needed |= {(alias.get("view") or alias["ref"])["of"] for alias in self._aliases}
        scratch = (self._scratch - needed) & {buffer.id for buffer in self.stored}
        # A workspace cannot take over an input, so a step of its own reads one that does.
        in_place = {e["id"] for e in self.stored.values() if e.keys() & _PERMISSIONS} & scratch
        scratch -= in_place
        kernels: list[dict[str, Any]] = []
        for kernel in self._kernels:
            lists = {
                "inputs": list(dict.fromkeys(kernel.inputs)),
                "outputs": [name for name in kernel.outputs if name not in scratch],
                "workspaces": [name for name in kernel.outputs if name in scratch],
            }
            kernels.append({"id": kernel.id, "op": kernel.op} | _filled(lists))
            if unread := [name for name in kernel.outputs if name in in_place]:
                kernels.append({"id": f"{kernel.id}.end", "op": kernel.op, "inputs": unread})
        tensors = [*self.stored.values(), *self._aliases]
        rest = {
            "outputs": outputs,
            "assumptions": list(self.assumptions),
            "faults": self._listed(self._faults),
            "unverified": self._listed(self._unverified),
        }
        return {"tensors": tensors, "kernels": kernels} | _filled(rest)

    def _listed(self, remarks: _Remarks) -> list[dict[str, Any]]:
        return [
            {"reason": reason, **rest, "tensors": [b.id for b in buffers if b in self.stored]}
            for reason, (rest, buffers) in remarks.items()
        ]

    def _store(self, buffer: Buffer) -> dict[str, Any]:
        self.stored[buffer] = {"id": buffer.id, "size": buffer.size_bytes, **buffer.source}
        return self.stored[buffer]

    def _produce(self, kernel: _Kernel, buffer: Buffer) -> dict[str, Any]:
        kernel.outputs.append(buffer.id)
        entry = self._store(buffer)
        if not buffer.storage.planned:
            entry["external"] = True
        return entry

    def _begin(self, buffer: Buffer) -> None:
        """Starts the life of a buffer that no one kernel makes."""
        if buffer not in self.stored:
            kernel = _Kernel(self.unique(f"{buffer.id}.empty"), "empty")
            self._produce(kernel, buffer)
            self._kernels.append(kernel)

    def _view(self, tensor: Tensor, apart: bool = False) -> str:
        """The id by which to read it. `apart` gives a view even of a whole buffer."""
        buffer, bytes_ = tensor.buffer, tensor.window.hull()
        if bytes_.offset < 0:
            self.fault("out-of-bounds", f'"{tensor.name}" starts before "{buffer.id}"', buffer)
            return buffer.id
        if (bytes_.offset, bytes_.size) == (0, buffer.size_bytes) and not apart:
            return buffer.id
        key = (buffer, tensor.name, bytes_.offset, bytes_.size)
        if key not in self._views:
            name = f"{tensor.name}.view" if tensor.name == buffer.id else tensor.name
            self._views[key] = self.unique(name)
            view = {"id": self._views[key], "size": bytes_.size, "view": bytes_.on(buffer.id)}
            self._aliases.append(view)
        return self._views[key]

    def _read(self, kernel: _Kernel, tensor: Tensor) -> None:
        buffer = tensor.buffer
        if buffer.id in kernel.outputs:  # An earlier loop nest of this kernel wrote it.
            return
        written = buffer in self.stored and bool(_elements(tensor).all())
        if not (written or buffer.uninitialised or 0 in tensor.shape):
            self.fault(
                "undefined-read",
                f'kernel "{kernel.id}" reads "{tensor.name}" before all of it has been written',
                buffer,
            )
        self._begin(buffer)
        # Permission to overwrite a buffer must not cover a second argument on the same bytes.
        kernel.inputs.append(self._view(tensor, apart=buffer.reused))

    def _write(self, kernel: _Kernel, access: Access) -> None:
        tensor, buffer = access.tensor, access.tensor.buffer
        if buffer.id in kernel.outputs:
            return
        if tensor.slices and (buffer.slices or buffer not in self.stored):
            self._fill(tensor)
        if buffer in self.stored:
            self._update(kernel, tensor)
            return
        entry = self._produce(kernel, buffer)
        self._view(tensor)  # So that the checker holds the tensor against its buffer's size.
        if not access.in_place:
            return
        old = buffer.reuses
        while old is not None and old not in self.stored and not old.uninitialised:
            old = old.reuses
        if old is None:
            self.fault(
                "undefined-read",
                f'kernel "{kernel.id}" works in place on "{buffer.id}", which holds no value',
                buffer,
            )
        elif old in self.stored:
            kernel.inputs.append(old.id)
            if access.unproven:
                entry["unproven_overwrite"] = [{"of": old.id, "reason": access.unproven}]
            else:
                entry["may_overwrite"] = [old.id]

    def _update(self, kernel: _Kernel, tensor: Tensor) -> None:
        buffer, bytes_ = tensor.buffer, tensor.window
        if buffer in self.not_writable:
            self.fault(
                "overlap",
                f'kernel "{kernel.id}" writes "{buffer.id}", which the program does not change',
                buffer,
            )
        if "kind" in self.stored[buffer]:
            self.stored[buffer]["kind"] = "state"
        if bytes_.offset < 0:
            self.fault("out-of-bounds", f'"{tensor.name}" starts before "{buffer.id}"', buffer)
            return
        if bytes_.rows > _MOST_ROWS:
            bytes_ = bytes_.hull()
        name = self.unique(f"{tensor.name}.updated" if tensor.name == buffer.id else tensor.name)
        self._aliases.append({"id": name, "size": bytes_.size, "ref": bytes_.on(buffer.id)})
        kernel.outputs.append(name)

    def _fill(self, tensor: Tensor) -> None:
        """Notes that a slice of torch.cat's result is written.

        To the checker, two refs on the same bytes are two updates, so slices are compared here.
        """
        buffer = tensor.buffer
        if not buffer.slices:
            self._begin(buffer)
            buffer.filled = torch.zeros(
                buffer.size_bytes // tensor.dtype.itemsize, dtype=torch.bool
            )
        if tensor.slices[-1] not in buffer.slices and 0 not in tensor.shape:
            elements = _elements(tensor)
            if elements.any():
                self.fault(
                    "overlap", f'"{tensor.name}" covers another slice of "{buffer.id}"', buffer
                )
            elements.fill_(True)
        buffer.slices.update(tensor.slices)


def _elements(tensor: Tensor) -> torch.Tensor:
    """Whether each of its elements is written, if slices fill its buffer. Else nothing."""
    filled, bytes_ = tensor.buffer.filled, tensor.window
    size = tensor.dtype.itemsize
    if filled is None or bytes_.offset < 0 or bytes_.end > tensor.buffer.size_bytes:
        return torch.zeros(0, dtype=torch.bool)
    if len(filled) != tensor.buffer.size_bytes // size:  # Seen as another type.
        return filled
    return filled.as_strided(tensor.shape, tensor.strides, bytes_.offset // size)


def _filled(lists: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in lists.items() if value}
