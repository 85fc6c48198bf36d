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


def refusal(path: str | os.PathLike[str], error: InputError, *, named: bool) -> str:
    """An adapter's message, with the file's name once in front of it, or with none."""
    place = f"{os.fspath(path)}: "
    return (place if named else "") + str(error).removeprefix(place)
