"""From the documents and options that callers give to those that the compiled module takes."""

import json
import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any, SupportsIndex, TypeAlias, TypedDict, TypeVar

from memreuse import _core, _frameworks
from memreuse._errors import InputError

Source: TypeAlias = Mapping[str, Any] | bytes | bytearray | memoryview | str | os.PathLike[str]
"""A document or its graph as a dict, the bytes of any file that the command reads, or a path."""

Size: TypeAlias = int | str
"""Bytes, or a text such as "256KiB"."""

Sizes: TypeAlias = Size | Mapping[str, Size] | Iterable[Size]
"""One size for every arena, {arena: size}, or a list of texts such as "sram=2MB"."""

File: TypeAlias = tuple[bytes, bytes | None]

_SHORT_BYTES = 1 << 18
_T = TypeVar("_T")


class ReadOptions(TypedDict, total=False):
    """How to read an input: the command's options of the same names."""

    input_format: str | None
    in_place: str | Iterable[str]
    inclusive_ends: bool
    target: str | None
    dims: Mapping[str, int] | None


class Reader:
    """The inputs of one operation."""

    def __init__(
        self,
        planner: str | None,
        /,
        *,
        input_format: str | None = None,
        in_place: str | Iterable[str] = (),
        inclusive_ends: bool = False,
        target: str | None = None,
        dims: Mapping[str, int] | None = None,
        **unknown: object,
    ) -> None:
        if unknown:
            raise TypeError(f"there is no option {next(iter(unknown))!r}")
        operators = [in_place] if isinstance(in_place, str) else list(in_place)
        self.options = _core.ReadOptions(
            text("input_format", input_format),
            [text("in_place", name) for name in operators],
            flag("inclusive_ends", inclusive_ends),
            text("target", target),
            text("planner", planner),
        )
        self._dims = dims
        self.short = True

    def input(self, source: Source, name: str, beside: Source | None = None) -> File:
        """A graph's file. `name` is what messages call it if it has no path.

        `beside` is the graph that it is compared with, for which alone `dims` may be meant.
        """
        if isinstance(source, str | os.PathLike) and (framework := _framework(source)):
            self.short = False
            try:
                return _path(source), encode(_frameworks.document(framework, source, self._dims))
            except InputError as error:
                cause = _frameworks.cause(source, error)
                raise InputError(f"{os.fspath(source)}: {cause}") from error
        if self._dims and not _framework(beside):
            raise InputError(f"{name}: dims applies only to the path of an ONNX or PyTorch model")
        if isinstance(source, dict) and "tensors" in source and "graph" not in source:
            source = {"graph": source}
        return self.file(source, name)

    def file(self, source: Source, name: str) -> File:
        if isinstance(source, dict | Mapping):
            content = encode(source, name)
        elif isinstance(source, bytes | bytearray | memoryview):
            content = bytes(source)
        elif isinstance(source, str | os.PathLike):
            self.short = False
            return _path(source), None
        else:
            raise TypeError(f"{name} must be a dict, bytes or a path, not {type(source).__name__}")
        self.short &= len(content) <= _SHORT_BYTES
        return name.encode(), content


def _framework(source: Source | None) -> str:
    """Empty unless it is the path of a framework's model."""
    return _core.framework_of_file(_path(source)) if isinstance(source, str | os.PathLike) else ""


def _path(source: str | os.PathLike[str]) -> bytes:
    path = os.fsencode(source)
    if not path or b"\0" in path:
        raise InputError(f"{source!r} is not a file's name")
    if path.lstrip().startswith(b"{") and not os.path.lexists(path):
        raise InputError("a str is taken for a path; give a document's text as bytes, by encode()")
    return path


def _plain(value: object) -> object:
    """What stands in JSON for NumPy's and PyTorch's numbers and arrays, and for other mappings."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"{value!r:.60} is of type {type(value).__name__}, which JSON does not have")


_encoder = json.JSONEncoder(
    separators=(",", ":"), default=_plain, allow_nan=False, check_circular=False
)


def encode(document: Mapping[str, Any], name: str = "document") -> bytes:
    try:
        return _encoder.encode(document).encode()
    except RecursionError:
        raise InputError(f"{name}: it contains itself, or is nested too deeply") from None
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}") from None


def sizes(given: Sizes | None) -> list[str]:
    """Each as the command takes it: "[ARENA=]SIZE"."""
    if given is None:
        return []
    if isinstance(given, Mapping):
        return [f"{arena}={size}" for arena, size in given.items()]
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        return [str(given)]
    return [str(size) for size in given]


def flag(option: str, given: object) -> bool:
    if given not in (True, False):
        raise TypeError(f"{option} must be True or False, not {given!r}")
    return bool(given)


def text(option: str, given: object) -> str:
    """Empty for None."""
    if given is not None and not isinstance(given, str):
        raise TypeError(f"{option} must be a str, not {type(given).__name__}")
    return given or ""


def mapping(option: str, given: Mapping[str, _T] | None) -> Mapping[str, _T]:
    """Empty for None."""
    if given is not None and not isinstance(given, Mapping):
        raise TypeError(f"{option} must be a dict, not {type(given).__name__}")
    return given or {}


def count(option: str, given: SupportsIndex) -> int:
    number = operator.index(given)
    if not 0 <= number < 1 << 32:
        raise InputError(f"{option}: {number} is not from 0 to {(1 << 32) - 1:,}")
    return number
