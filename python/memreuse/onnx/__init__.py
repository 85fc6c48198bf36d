"""Graphs to plan, from ONNX models. docs/formats/onnx.md says how each construct is read."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from onnx import ModelProto

from memreuse._errors import InputError
from memreuse._inputs import mapping
from memreuse.onnx import _model
from memreuse.onnx._builder import Builder
from memreuse.onnx._frame import Frame, opsets_of
from memreuse.onnx._node import defined_names
from memreuse.onnx._shapes import Shapes, declarations, listed

__all__ = ["document"]

_RUNTIME = (
    "Each ONNX node is one kernel that needs no scratch memory, reshapes do not copy, "
    "and element-wise kernels can run in place."
)


def document(
    model: str | os.PathLike[str] | bytes | ModelProto, *, dims: Mapping[str, int] | None = None
) -> dict[str, Any]:
    """The model's graph, as a document for `memreuse.plan`. The model is not changed.

    `model` is a path, a file's bytes or a ModelProto; its weights need not be at hand. `dims` gives
    dynamic dimensions by name, or as `"value[axis]"`: the exact size of an input's, and the upper
    bound of one that depends on the data.

    Raises InputError if the model cannot be read, or if a size stays unknown.
    """
    path = None
    if not isinstance(model, ModelProto | bytes | bytearray | memoryview):
        path = Path(model)
    try:
        if isinstance(model, ModelProto):
            proto = model
        elif isinstance(model, bytes | bytearray | memoryview):
            proto = _model.parse(bytes(model))
        else:
            proto = _model.load(Path(model))
        graph = _translate(_model.Model(proto, path and path.parent), mapping("dims", dims))
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from None
    name = _model.series_name(proto, path)
    return {"version": 1, "graph": {"name": name, **graph} if name else graph}


def _translate(model: _model.Model, dims: Mapping[str, int]) -> dict[str, Any]:
    graph = model.proto.graph
    builder, shapes = Builder(defined_names(graph)), Shapes(model, dims)
    opsets = opsets_of(model.proto.opset_import)
    frame = Frame(model, shapes, builder, opsets, declarations(graph), main=True)
    weights = {dense.name for dense in graph.initializer}
    weights.update(sparse.values.name for sparse in graph.sparse_initializer)
    inputs = [info for info in graph.input if info.name not in weights]
    for info, type_ in zip(inputs, shapes.of_inputs(inputs)):
        frame.define(info.name, builder.input(frame.id_of(info.name), type_))
    frame.run(graph)
    outputs = list(dict.fromkeys(value.id for value in frame.results(graph)))

    assumptions = [_RUNTIME, *shapes.finish()]
    # Before IR version 4, every weight had to be listed as an input, and none could be replaced.
    defaults = [info.name for info in graph.input if info.name in weights]
    if defaults and model.proto.ir_version >= 4:
        assumptions.append(f"The caller keeps the default of the inputs {listed(defaults)}.")
    return {
        "tensors": builder.tensors,
        "kernels": builder.kernels,
        "outputs": outputs,
        **({"regions": builder.regions} if builder.regions else {}),
        "assumptions": assumptions,
    }
