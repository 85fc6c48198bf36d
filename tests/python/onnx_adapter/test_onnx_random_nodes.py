"""Single nodes with random attributes, where onnx's inference and a runtime may round apart."""

import random

import pytest

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

import numpy as np
from onnx import helper, numpy_helper
from onnx_arena import session
from onnx_support import read


def window(pick, op):
    kernel = pick.randint(1, 4)
    attributes = {"kernel_shape": [kernel], "strides": [pick.randint(1, 4)]}
    if pick.random() < 0.6:
        attributes["pads"] = [pick.randrange(kernel), pick.randrange(kernel)]
    else:
        attributes["auto_pad"] = pick.choice(["VALID", "SAME_UPPER", "SAME_LOWER"])
    # onnxruntime's pools ignore dilations in padding to SAME, and make less than the standard asks.
    if pick.random() < 0.3 and not ("Pool" in op and "SAME" in attributes.get("auto_pad", "")):
        attributes["dilations"] = [2]
    if "Pool" in op:
        return op, ["x"], {**attributes, "ceil_mode": pick.randint(0, 1)}
    if op == "ConvTranspose" and pick.random() < 0.5:
        attributes["output_padding"] = [pick.randrange(attributes["strides"][0])]
    if op == "ConvTranspose" and pick.random() < 0.2:
        attributes["output_shape"] = [pick.randint(8, 40)]
    return op, ["x", np.ones((1, 1, kernel), np.float32)], attributes


def resize(pick, op):
    scale = pick.choice([0.1, 0.3, 1 / 3, 0.6, 0.7, 0.9, 1.1, 1.3, 1.7, pick.uniform(0.2, 3)])
    return op, ["x", np.float32([]), np.float32([1, 1, scale])], {}


def slice_(pick, op):
    start, end = (pick.choice([pick.randint(-35, 35), 2**63 - 1, -(2**63)]) for _ in range(2))
    return op, ["x", *(np.int64([n]) for n in (start, end, -1, pick.choice([1, 2, -1, -3])))], {}


def range_(pick, op):
    if pick.random() < 0.5:
        return op, [np.int64(pick.randint(-20, 20) or 1) for _ in range(3)], {}
    return op, [np.float32(pick.randint(-20, 20) / 10 or 0.1) for _ in range(3)], {}


def split(pick, op):
    return op, ["x"], {"axis": 2, "num_outputs": pick.randint(1, 5)}


def arithmetic(pick, op):
    """Its result becomes a size, to show what the reference evaluator made of it."""
    a, b = (pick.randint(-9, 9) or 1 for _ in range(2))
    if op in ("Cast", "Round"):
        return op, [np.float32([a / 2])], {"to": onnx.TensorProto.INT64} if op == "Cast" else {}
    attributes = {"fmod": pick.randint(0, 1)} if op == "Mod" else {}
    return op, [np.int64([a]), np.int64([b % 3 if op == "Pow" else b])], attributes


MAKERS = {
    **dict.fromkeys(("Conv", "ConvTranspose", "MaxPool", "AveragePool", "LpPool"), window),
    "Resize": resize,
    "Slice": slice_,
    "Range": range_,
    "Split": split,
    **dict.fromkeys(("Div", "Mod", "Pow", "Cast", "Round"), arithmetic),
}


def random_model(pick, op):
    op, operands, attributes = MAKERS[op](pick, op)
    names = [o if isinstance(o, str) else f"c{index}" for index, o in enumerate(operands)]
    weights = [
        numpy_helper.from_array(np.asarray(o), n) for o, n in zip(operands, names) if n != "x"
    ]
    outputs = [f"y{index}" for index in range(attributes.get("num_outputs", 1))]
    nodes = [helper.make_node(op, names, outputs, **attributes)]
    if MAKERS[op] is arithmetic:
        weights.append(numpy_helper.from_array(np.int64([10]), "ten"))
        nodes.append(helper.make_node("Cast", outputs, ["whole"], to=onnx.TensorProto.INT64))
        nodes.append(helper.make_node("Add", ["whole", "ten"], ["size"]))
        nodes.append(helper.make_node("ConstantOfShape", ["size"], outputs := ["z"]))
    x = np.ones((1, 1, pick.randint(8, 30)), np.float32)
    # With no shape declared, onnxruntime's kernels alone decide the results.
    inputs = [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, None)]
    results = [onnx.ValueInfoProto(name=name) for name in outputs]
    opsets = [helper.make_opsetid("", pick.choice([11, 13, 17, 18, 19, 21, 22]))]
    graph = helper.make_graph(nodes, "g", inputs, results, weights)
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), x


@pytest.mark.parametrize("count", [100, pytest.param(2000, marks=pytest.mark.sweep)])
@pytest.mark.parametrize("op", MAKERS)
def test_sizes_are_onnxruntimes(op, count):
    pick, checked = random.Random(op), 0
    for _ in range(count):
        proto, x = random_model(pick, op)
        try:
            expected = [list(y.shape) for y in session(proto).run(None, {"x": x})]
        except Exception:  # noqa: BLE001, S112 (It is invalid, and these errors share no base.)
            continue
        found = read(proto, **{f"x[{axis}]": size for axis, size in enumerate(x.shape)})
        shapes = [found[info.name]["shape"] for info in proto.graph.output]
        assert shapes == expected, (x.shape, onnx.printer.to_text(proto))
        checked += 1
    print(f"{op}: {checked} valid nodes")
    assert checked > count / 5
