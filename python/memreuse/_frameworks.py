"""Finds the adapter of a framework, which is imported only when it is needed."""

import importlib
import os
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from memreuse._errors import InputError

NAMES = ("onnx", "torch")


def adapter(framework: str) -> ModuleType:
    try:
        importlib.import_module(framework)
    except ModuleNotFoundError as error:
        if error.name != framework:
            raise
        raise ModuleNotFoundError(
            f"memreuse.{framework} needs the package {framework}: pip install {framework}",
            name=framework,
        ) from None
    return importlib.import_module(f"memreuse.{framework}")


def document(
    framework: str, path: str | os.PathLike[str], dims: Mapping[str, int] | None
) -> dict[str, Any]:
    graph: dict[str, Any] = adapter(framework).document(path, dims=dims)
    return graph


def cause(path: str | os.PathLike[str], error: InputError) -> str:
    """An adapter's message, without the file's name in front of it."""
    return str(error).removeprefix(f"{os.fspath(path)}: ")
