"""The onnx package's own test cases, which cover nearly every operator."""

import math
import re
from collections import Counter
from pathlib import Path

import pytest

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

from onnx_arena import size_of
from onnx_support import planned, tensors

import memreuse

DATA = Path(onnx.__file__).parent / "backend/test/data"
# What the adapter is documented to refuse.
REFUSALS = re.compile(
    r"holds strings|its type is (sequence|optional)|\(Optional\)|Scan of opset 8"
    r"|\((ImageDecoder|NonMaxSuppression|Unique)\): dimension \d of \S+ depends on the data"
)


def cases(constants):
    """With `constants`, the inputs that may decide a shape are made weights."""
    for path in sorted(DATA.glob("*/test_*/model.onnx")):
        proto, data = onnx.load(path), path.parent / "test_data_set_0"
        weights, dims = {tensor.name for tensor in proto.graph.initializer}, {}
        for index, info in enumerate([i for i in proto.graph.input if i.name not in weights]):
            if info.type.HasField("tensor_type"):
                tensor = onnx.load_tensor(data / f"input_{index}.pb")
                tensor.name = info.name
                dims.update({f"{info.name}[{axis}]": n for axis, n in enumerate(tensor.dims)})
                whole = tensor.data_type in (tensor.INT32, tensor.INT64)
                if constants and (whole or math.prod(tensor.dims) <= 8):
                    proto.graph.initializer.append(tensor)
        yield proto, dims, data


def check_outputs(proto, document, data):
    for index, info in enumerate(proto.graph.output):
        found, stored = tensors(document)[info.name], (data / f"output_{index}.pb").read_bytes()
        if info.type.HasField("sequence_type"):
            arrays = onnx.numpy_helper.to_list(onnx.SequenceProto.FromString(stored))
            assert size_of(found) == sum(array.nbytes for array in arrays), data
            continue
        expected = onnx.TensorProto.FromString(stored)
        assert found.get("shape", list(expected.dims)) == list(expected.dims), data
        if expected.raw_data:
            assert size_of(found) == len(expected.raw_data), data


def test_every_result_has_the_shape_that_the_case_expects():
    outcomes = Counter()
    for proto, dims, data in cases(constants=True):
        try:
            document = memreuse.onnx.document(proto, dims=dims)
        except memreuse.InputError as error:
            assert REFUSALS.search(str(error)), data
            outcomes["refused"] += 1
            continue
        check_outputs(proto, document, data)
        for reorder in (False, True):
            planned(document, reorder)
        outcomes["read"] += 1
    print(outcomes)
    assert outcomes["read"] > 1700


def test_a_shape_that_an_input_decides_is_refused_or_right():
    read = 0
    for proto, dims, data in cases(constants=False):
        try:
            document = memreuse.onnx.document(proto, dims=dims)
        except memreuse.InputError:
            continue
        check_outputs(proto, document, data)
        read += 1
    assert read > 1200
