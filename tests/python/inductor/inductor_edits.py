"""Every fault of each kind that fits a wrapper, as its edited source."""

import re

import torch

from memreuse.torch._window import window

_LAYOUT = r"(\([\d, ]*\)), (\([\d, ]*\))"
_ALLOCATION = re.compile(rf"( +)(\w+) = empty_strided_cpu\({_LAYOUT}, torch\.(\w+)\)$")
_FROM_POOL = re.compile(rf" +(\w+) = alloc_from_pool\((\w+), (\d+), torch\.(\w+), {_LAYOUT}\)$")
_SLICE = re.compile(r"(.*, )(\d+)\)  # alias$")


def _size(shape, strides, dtype):
    numbers = [[int(n) for n in re.findall(r"\d+", text)] for text in (shape, strides)]
    return window(*numbers, 0, getattr(torch, dtype).itemsize).end


def _with(lines, at, line):
    return "\n".join([*lines[:at], line, *lines[at + 1 :]])


def _uses(line, name):
    return re.search(rf"\b{name}\b", re.sub(r"#.*|\bdel .*|assert_.*", "", line))


def reuses(source):
    """Each allocation takes over each earlier one that is large enough, whose `del` is dropped.

    With each source comes whether the older name is used after the newer one has been. If not, the
    edit may be harmless, or an alias may still need those bytes.
    """
    lines = source.split("\n")
    made = [(at, found) for at, line in enumerate(lines) if (found := _ALLOCATION.match(line))]
    for count, (at, new) in enumerate(made):
        indent, name, shape, strides, dtype = new.groups()
        first = next((i for i in range(at + 1, len(lines)) if _uses(lines[i], name)), None)
        for _, old in made[:count]:
            if old[5] != dtype or _size(*old.groups()[2:]) < _size(shape, strides, dtype):
                continue
            kept = [re.sub(rf"\bdel {old[2]}\b", "pass", line) for line in lines]
            line = f"{indent}{name} = reinterpret_tensor({old[2]}, {shape}, {strides}, 0)  # reuse"
            later = [text for text in lines[first + 1 :] if "# reuse" not in text]
            yield _with(kept, at, line), any(_uses(text, old[2]) for text in later)


def offsets(source):
    """Each buffer of a pool moves to each other one's offset, and 64 bytes either way."""
    lines = source.split("\n")
    made = [(at, found) for at, line in enumerate(lines) if (found := _FROM_POOL.match(line))]
    for at, found in made:
        offset = int(found[3])
        others = {int(other[3]) for _, other in made if other[2] == found[2]}
        for to in sorted((others | {max(offset - 64, 0), offset + 64}) - {offset}):
            yield _with(lines, at, lines[at].replace(f", {offset}, torch", f", {to}, torch"))


def small_pools(source):
    """Each pool ends one byte before its highest buffer does."""
    lines = source.split("\n")
    taken = [found for line in lines if (found := _FROM_POOL.match(line))]
    for at, line in enumerate(lines):
        pool = _ALLOCATION.match(line)
        ends = [int(t[3]) + _size(t[5], t[6], t[4]) for t in taken if pool and t[2] == pool[2]]
        if any(ends):
            smaller = f"empty_strided_cpu(({max(ends) - 1}, ), (1, ), torch.uint8)"
            yield _with(lines, at, f"{pool[1]}{pool[2]} = {smaller}")


def early_frees(source):
    """Each pool's `del` moves to just before the last statement that uses one of its buffers."""
    lines = source.split("\n")
    for at, line in enumerate(lines):
        if line.lstrip().startswith("del pool"):
            names = line.replace(",", " ").split()[1:]
            last = max(i for i in range(at) if any(_uses(lines[i], name) for name in names))
            yield "\n".join([*lines[:last], line, *lines[last:at], *lines[at + 1 :]])


def slices(source):
    """Each slice of torch.cat's result moves by one element."""
    lines = source.split("\n")
    for at, line in enumerate(lines):
        if found := _SLICE.match(line):
            yield _with(lines, at, f"{found[1]}{abs(int(found[2]) - 1)})  # alias")


def every(source):
    yield from (edit for edit, _ in reuses(source))
    for kind in (offsets, small_pools, early_frees, slices):
        yield from kind(source)
