"""Reads the graph of a .pt2 file, and neither its weights nor any code in it.

`torch.export.load` unpickles without restriction, hands the text of each size to `eval`, and loads
the shared library of an AOTInductor package. Here PyTorch is given only the graph's JSON, once its
sizes are known to be plain formulas.
"""

import ast
import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

import sympy
import torch
from torch._export.serde import schema, serialize
from torch.utils._sympy import functions
from torch.utils._sympy.numbers import int_oo
from torch.utils._sympy.value_ranges import ValueRanges

from memreuse._errors import InputError
from memreuse.torch._pickle import stored_tensors
from memreuse.torch._program import Program, Stored, from_signature

_MAX_GRAPH_BYTES = 2 << 30
_SAVE = "write one with torch.export.save(torch.export.export(model, args), path)"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


def load(source: str | os.PathLike[str] | bytes) -> Program:
    label = "the .pt2 file" if isinstance(source, bytes) else os.fspath(source)
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as file:
            program = _read(_open(file))
    except OSError as error:
        raise InputError(f"{label}: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise InputError(f"{label}: the archive is damaged: {error}") from error
    except InputError as error:
        raise InputError(f"{label}: {error}") from error.__cause__
    if not isinstance(source, bytes):
        program.name = f"{Path(source).stem}.{program.name}"
    return program


def _open(file: IO[bytes]) -> zipfile.ZipFile:
    start = file.read(4)
    if zipfile.is_zipfile(file):
        archive = zipfile.ZipFile(file)
        # In a file that was cut off, the directory of an archive inside it may have been found.
        if min((info.header_offset for info in archive.infolist()), default=0) == 0:
            return archive
    if start == b"PK\x03\x04":
        raise InputError("it is cut off: the zip archive has no directory at its end")
    what = "a pickle, as torch.save once wrote" if start[:1] == b"\x80" else "no zip archive"
    raise InputError(f"it is {what if start else 'empty'}, not a .pt2 file; {_SAVE}")


def _read(archive: zipfile.ZipFile) -> Program:
    # All lies in one folder, whose name is of no account.
    members = {info.filename.partition("/")[2]: info for info in archive.infolist()}
    graphs = [name for name in members if name.startswith("models/") and name.endswith(".json")]
    if not graphs:
        raise InputError(_what_else(archive.namelist()))
    if len(graphs) > 1:
        raise InputError(f"it holds several programs ({', '.join(graphs)}); save each alone")
    model = PurePosixPath(graphs[0]).stem

    def read_json(name: str) -> Any:
        if members[name].file_size > _MAX_GRAPH_BYTES:
            raise InputError(f"{name} is larger than 2 GiB")
        try:
            return json.loads(archive.read(members[name]))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} is not JSON: {error}") from error

    def read_pickle(name: str) -> Any:
        if name not in members or not members[name].file_size:
            return None
        with archive.open(members[name]) as file:
            return stored_tensors(name, file)

    saved = read_json(graphs[0])
    try:
        _require_readable(saved)
        weights: dict[str, Stored | None] = {}
        for folder in "weights", "constants":
            # Up to PyTorch 2.8 they are one pickle.
            weights |= read_pickle(f"data/{folder}/{model}.pt") or {}
            if (config := f"data/{folder}/{model}_{folder}_config.json") in members:
                for name, entry in read_json(config)["config"].items():
                    if not entry["use_pickle"]:
                        offset = entry["tensor_meta"]["storage_offset"]["as_int"]
                        weights[name] = Stored((folder, entry["path_name"]), offset)
        weights = {k: v for k, v in weights.items() if isinstance(v, Stored)}
        return _deserialize(saved, weights, _leaves(read_pickle(f"data/sample_inputs/{model}.pt")))
    except (InputError, *_DAMAGE):
        raise
    except Exception as error:  # PyTorch's reader raises every kind.
        version = saved.get("torch_version") if isinstance(saved, dict) else None
        cause = (str(error).strip().splitlines() or [""])[-1][:200]
        raise InputError(
            f"PyTorch {torch.__version__} cannot read this program of PyTorch {version or '?'} "
            f"({type(error).__name__}: {cause}); read it with the version that saved it"
        ) from error


def _what_else(names: list[str]) -> str:
    if any("/aotinductor/" in name for name in names):
        return (
            "it is an AOTInductor package, which holds compiled code and no graph; "
            "save the program that was compiled with torch.export.save"
        )
    if "serialized_exported_program.json" in names:
        return "it has the layout of PyTorch 2.7 or earlier; save it again with 2.8 or later"
    if any(name.endswith("/constants.pkl") for name in names):
        return f"it is a TorchScript file, not a .pt2 file; {_SAVE}"
    if any(name.endswith("/data.pkl") for name in names):
        return f"it is a torch.save file, which holds no graph, not a .pt2 file; {_SAVE}"
    return f"it is a zip archive with no exported program; {_SAVE}"


def _require_readable(saved: Any) -> None:
    major = saved["schema_version"]["major"]
    if major != schema.SCHEMA_VERSION[0]:
        raise InputError(
            f"PyTorch {saved.get('torch_version', '?')} saved it in schema {major}, and PyTorch "
            f"{torch.__version__} reads schema {schema.SCHEMA_VERSION[0]}"
        )
    formulas: set[str] = set()
    operators: set[str] = set()
    for entry in _objects(saved["graph_module"]):
        if "expr_str" in entry and not isinstance(entry["expr_str"], dict):
            formulas.add(entry["expr_str"])
        operators.update(v for k in ("target", "as_operator") if isinstance(v := entry.get(k), str))
    for formula in sorted(formulas):
        if not _is_formula(ast.parse(formula, mode="eval").body):
            raise InputError(f"the size {formula[:80]!r} is not a plain formula")
    for name in sorted(operators):
        found = serialize.GraphModuleDeserializer().deserialize_operator(name)
        if isinstance(found, str):
            raise InputError(
                f"it uses {name}, which is not registered in PyTorch {torch.__version__} here "
                f"(PyTorch {saved.get('torch_version', '?')} saved it); import the library that "
                "defines it, then call memreuse.torch.document"
            )


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            yield value
            pending += value.values()
        elif isinstance(value, list):
            pending += value


def _is_formula(node: ast.expr) -> bool:
    """Whether it is as `sympy.srepr` writes: SymPy's classes, called on numbers and symbols."""
    match node:
        case ast.Constant(value=int() | float()) | ast.Name(id="true" | "false" | "oo" | "int_oo"):
            return True
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return _is_formula(operand)
        case ast.Call(func=ast.Name(id=name), args=args, keywords=keywords):
            kind = getattr(functions, name, None) or getattr(sympy, name, None)
            if name in ("Symbol", "Float") and args and isinstance(args[0], ast.Constant):
                args = args[1:]  # Any other class would evaluate a string.
            operands = [*args, *(keyword.value for keyword in keywords)]
            is_class = isinstance(kind, type) and issubclass(kind, sympy.Basic)
            return is_class and all(map(_is_formula, operands))
    return False


def _leaves(value: Any) -> list[Stored | None]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple) and not isinstance(value, Stored):
        return [leaf for item in value for leaf in _leaves(item)]
    return [value if isinstance(value, Stored) else None]


def _deserialize(saved: Any, weights: dict[str, Any], examples: list[Stored | None]) -> Program:
    # It describes the Python types of the arguments, and reading it imports their modules.
    saved["graph_module"]["module_call_graph"] = []
    ranges = {k: (v["min_val"], v["max_val"]) for k, v in saved["range_constraints"].items()}
    bounds = {
        name: ValueRanges(-int_oo if low is None else low, int_oo if high is None else high)
        for name, (low, high) in ranges.items()
    }
    parse: Any = serialize._dict_to_dataclass
    graph = parse(schema.GraphModule, saved["graph_module"])
    read = serialize.GraphModuleDeserializer().deserialize(graph, {}, {}, None, bounds)
    program = from_signature(read.graph_module, read.signature, weights, examples)
    program.ranges = ranges
    return program
