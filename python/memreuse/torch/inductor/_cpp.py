"""What a generated C++ kernel does with each of its arguments, from its source."""

import re
from dataclasses import dataclass

from memreuse._errors import InputError

_SIGNATURE = re.compile(r'extern\s+"C"[^(){};]*\(([^()]*)\)\s*\{')
_PARAMETER = re.compile(r"(const\s+)?[\w:<>]+\s*(\*)?\s*(?:__restrict\w*\s+)?(\w+)")
_ALIAS = re.compile(r"auto (\w+_ptr\d+) = (in_out_ptr\d+);")
_TOKEN = re.compile(r"\bfor\s*\(|\w+")
_INDEX = re.compile(r"\[| \+ static_cast<\w+>\(")


@dataclass(frozen=True)
class Pointer:
    """The argument at `position`. One that is written may be read too, as by a later loop nest."""

    position: int
    written: bool
    in_place: bool  # An `in_out_ptr`: Inductor lets it take over the buffer that it reuses.
    loaded_first: bool  # Its first use is a load, so it needs what was there.


@dataclass(frozen=True)
class CppKernel:
    """`pointers` are in the order of their first use.

    `crossed` has the positions (loaded, stored) that one loop body uses with different indices.
    If those are one tensor, an element may be overwritten before it is read.
    """

    arity: int
    pointers: tuple[Pointer, ...]
    crossed: frozenset[tuple[int, int]]


def read_kernel(source: str) -> CppKernel:
    signatures = list(_SIGNATURE.finditer(source))
    if len(signatures) != 1:
        raise InputError('the C++ kernel does not have exactly one extern "C" function')
    parameters = [_PARAMETER.fullmatch(p.strip()) for p in signatures[0][1].split(",")]
    positions: dict[str, int] = {}
    written: set[int] = set()
    for position, parameter in enumerate(parameters):
        if parameter is None:
            raise InputError(f"parameter {position + 1} of the C++ kernel has an unknown form")
        if parameter[2]:
            positions[parameter[3]] = position
            if not parameter[1]:
                written.add(position)
    in_place = {at for name, at in positions.items() if name.startswith("in_out_ptr")}
    body = source[signatures[0].end() :]
    positions |= {alias: positions[name] for alias, name in _ALIAS.findall(body)}

    loaded_first, crossed = _scan(_ALIAS.sub("", body), positions)
    order = dict.fromkeys([*loaded_first, *positions.values()])
    pointers = (
        Pointer(at, at in written, at in in_place, loaded_first.get(at, False)) for at in order
    )
    return CppKernel(len(parameters), tuple(pointers), frozenset(crossed))


def _scan(body: str, positions: dict[str, int]) -> tuple[dict[int, bool], set[tuple[int, int]]]:
    loaded_first: dict[int, bool] = {}
    crossed: set[tuple[int, int]] = set()
    loads: set[tuple[int, str]] = set()
    for token in _TOKEN.finditer(body):
        if token[0].endswith("("):
            loads.clear()
        elif token[0] in positions:
            position = positions[token[0]]
            index, end = _index(body, token.end())
            before = body[body.rfind("\n", 0, token.start()) + 1 : token.start()]
            # A vector is stored by `v.store(p + i)`, and a tile by `transpose_mxn(tmp, n, p + i)`.
            stored = body.startswith(" = ", end) or bool(
                re.search(r"\.store\($|transpose_mxn<.*>\(.*,\s*$", before)
            )
            loaded_first.setdefault(position, not stored)
            if stored:
                crossed |= {(other, position) for other, at in loads if at != index}
            else:
                loads.add((position, index))
    return loaded_first, crossed


def _index(body: str, at: int) -> tuple[str, int]:
    """The index in `[static_cast<T>(i)]` or ` + static_cast<T>(i)` at `at`, and where that ends."""
    opening = _INDEX.match(body, at)
    if not opening:
        return "", at
    end, depth = opening.end(), 1
    while depth and end < len(body):
        depth += (body[end] in "([") - (body[end] in ")]")
        end += 1
    return re.sub(r"static_cast<\w+>|[()\[\]]|^ \+ ", "", body[at:end]), end
