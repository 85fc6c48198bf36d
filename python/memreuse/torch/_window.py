"""The bytes of its storage that a strided tensor occupies, in the document's terms."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Window:
    """`size` bytes in `rows` equal runs, the first at `offset` and each `stride` after the last.

    A document has one level of stride and a tensor may have many, so a window may hold more than
    the tensor's elements. It is then not `exact`: it is safe to keep alive, but two such windows
    may meet where their tensors do not.
    """

    offset: int
    size: int
    rows: int = 1
    stride: int = 0
    exact: bool = True

    @property
    def end(self) -> int:
        """The offset after its last byte."""
        return self.offset + (self.rows - 1) * self.stride + self.size // self.rows

    def hull(self) -> "Window":
        """The one run from its first byte to its last."""
        return Window(self.offset, self.end - self.offset, exact=self.exact and self.rows == 1)

    def on(self, base: str) -> dict[str, str | int]:
        """The value of `view` or `ref`. `base` is the id of a tensor that starts the storage."""
        alias: dict[str, str | int] = {"of": base, "offset": self.offset}
        if self.rows > 1:
            alias |= {"rows": self.rows, "stride": self.stride}
        return alias


def window(shape: Sequence[int], strides: Sequence[int], offset: int, item_bytes: int) -> Window:
    """The window of a tensor whose strides and offset count elements, as PyTorch's do.

    `window(shape, strides, 0, item_bytes).end` is what `torch.empty_strided` allocates.
    Columns 2 to 4 of a 3 x 8 matrix of bytes are `Window(offset=2, size=9, rows=3, stride=8)`.
    """
    if 0 in shape:
        return Window(0, 0)
    # From the innermost axis out. One that repeats an element adds no bytes.
    axes = sorted((step, n) for n, step in zip(shape, strides, strict=True) if n > 1 and step > 0)
    run, rows, stride, exact = 1, 1, 0, True
    for step, count in axes:
        if rows > 1 and step % stride == 0 and step <= rows * stride:
            rows += (count - 1) * (step // stride)
            continue
        if rows > 1:
            run, rows, stride, exact = run + (rows - 1) * stride, 1, 0, False
        if step <= run:
            run += (count - 1) * step
        else:
            rows, stride = count, step
    return Window(offset * item_bytes, run * rows * item_bytes, rows, stride * item_bytes, exact)
