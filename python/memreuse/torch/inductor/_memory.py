"""What a wrapper's variables stand for: tensors, the buffers they show, and where those lie."""

from dataclasses import dataclass, field
from typing import Any

import torch

from memreuse.torch._window import Window, window


@dataclass(eq=False)
class Storage:
    """One block from the allocator. It is held from tick `first` until tick `end`, if that is set.

    The caller's storages, which no wrapper allocated, are not `planned`.
    """

    size_bytes: int
    planned: bool
    first: int = 0
    end: int | None = None
    reach_bytes: int = 0  # The end of its highest buffer, which in a faulty plan is past its size.


class Hold:
    """Shared by a storage's tensors, so that Python drops it when it would free the real one."""


@dataclass(eq=False)
class Buffer:
    """One value, and one tensor of the document. Reuse makes a new buffer on the same bytes."""

    id: str
    storage: Storage
    offset_bytes: int
    size_bytes: int
    source: dict[str, Any] = field(default_factory=dict)  # `location` and `scope`
    reuses: "Buffer | None" = None
    reused: bool = False
    uninitialised: bool = False  # The program asked for `torch.empty`, and may read it.
    # While torch.cat's slices fill it: the slices so far, and which elements they cover.
    slices: set[str] = field(default_factory=set)
    filled: torch.Tensor | None = None


@dataclass(frozen=True, eq=False)
class Tensor:
    """A strided view of a buffer. `offset_bytes` counts from the start of the storage."""

    name: str
    buffer: Buffer
    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset_bytes: int
    hold: Hold | None = None
    slices: tuple[str, ...] = ()  # The `# alias` lines that lead to it, outermost first.
    packed: torch.Tensor | None = None  # A weight in oneDNN's own layout, which has no strides.

    @property
    def window(self) -> Window:
        """Its bytes, counted from the start of its buffer."""
        at = window(self.shape, self.strides, 0, self.dtype.itemsize)
        start = self.offset_bytes - self.buffer.offset_bytes if at.size else 0
        return Window(start, at.size, at.rows, at.stride, at.exact)

    @property
    def extent_bytes(self) -> int:
        """From its first byte to its last."""
        return window(self.shape, self.strides, 0, self.dtype.itemsize).end


class Unknown:
    """A number or a truth value that depends on a tensor's data."""
