"""Files, weights, functions and names, and models that are broken."""

import json
import random

import pytest

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from onnx_support import model, prove, read, refusal, sizes, tensors

import memreuse
from memreuse.onnx import document

DENSE = """main_graph (float[n, 4] x) => (float[] y) {
  p = MatMul(x, w) r = Relu(p) y = Reshape(r, target) }"""


def dense():
    proto = model(DENSE)
    proto.graph.initializer.append(numpy_helper.from_array(np.ones((4, 300), np.float32), "w"))
    proto.graph.initializer.append(numpy_helper.from_array(np.array([-1, 100]), "target"))
    return proto


def test_the_whole_document():
    assert document(dense(), dims={"n": 2})["graph"] | {"assumptions": []} == {
        "tensors": [
            {"id": "x", "shape": [2, 4], "dtype": "f32", "kind": "input", "preserve": True},
            {"id": "w", "shape": [4, 300], "dtype": "f32", "kind": "constant"},
            {"id": "target", "shape": [2], "dtype": "i64", "kind": "constant"},
            {"id": "p", "shape": [2, 300], "dtype": "f32", "alignment": 4},
            {"id": "r", "shape": [2, 300], "dtype": "f32", "alignment": 4, "may_overwrite": ["p"]},
            {"id": "y", "shape": [6, 100], "dtype": "f32", "view": {"of": "r"}},
        ],
        "kernels": [
            {"id": "MatMul(p)", "op": "MatMul", "inputs": ["x", "w"], "outputs": ["p"]},
            {"id": "Relu(r)", "op": "Relu", "inputs": ["p"], "outputs": ["r"]},
            {"id": "Reshape(y)", "op": "Reshape", "inputs": ["r", "target"], "outputs": ["y"]},
        ],
        "outputs": ["y"],
        "assumptions": [],
    }


def test_a_path_bytes_and_a_proto_agree_and_the_proto_is_left_alone(tmp_path):
    proto, path = dense(), tmp_path / "dense.onnx"
    onnx.save(proto, path)
    expected = document(proto, dims={"n": 2})
    assert proto == dense()
    assert document(path.read_bytes(), dims={"n": 2}) == expected
    expected["graph"]["name"] = "dense"
    assert document(path, dims={"n": 2}) == document(str(path), dims={"n": 2}) == expected


def test_series_names(tmp_path, monkeypatch):
    def name(source):
        return document(source, dims={"n": 1})["graph"].get("name")

    for folder in ("work/bert", "work/gpt", "elsewhere"):
        (tmp_path / folder).mkdir(parents=True)
        onnx.save(dense(), tmp_path / folder / "model.onnx")
    monkeypatch.chdir(tmp_path / "work")
    assert name("bert/model.onnx") == "bert/model"
    assert name(tmp_path / "work/gpt/model.onnx") == "gpt/model"
    assert name("../elsewhere/model.onnx") == "model"
    assert name(dense()) is None
    assert name(model("encoder (float[n] x) => (float[] x) {}")) == "encoder"


def test_the_command(tmp_path, command):
    onnx.save(dense(), tmp_path / "dense.onnx")
    planned = command("plan", tmp_path / "dense.onnx", "--dim", "n=2")
    assert memreuse.check(json.loads(planned.stdout), strict=True).arenas[0].size == 2400
    refused = command("plan", tmp_path / "dense.onnx")
    assert refused.returncode == 2
    assert "--dim n=N" in refused.stderr


def save_apart(path, threshold):
    onnx.save(dense(), path, save_as_external_data=True, location="w.bin", size_threshold=threshold)


def test_weights_may_be_absent(tmp_path):
    save_apart(tmp_path / "m.onnx", 1024)
    (tmp_path / "w.bin").unlink()
    assert read(tmp_path / "m.onnx", n=2) == read(dense(), n=2)


def test_an_external_shape_is_read_or_its_absence_is_named(tmp_path):
    path = tmp_path / "m.onnx"
    save_apart(path, 0)
    assert read(path, n=2) == read(dense(), n=2)
    assert "give the model by its path" in refusal(path.read_bytes(), n=2)
    (tmp_path / "w.bin").unlink()
    message = refusal(path, n=2)
    assert 'The numbers in "target" could not be read' in message
    assert "w.bin" in message


def test_weights_of_over_2_gib():
    proto = model("g (int64[3] x) => (float[] y) { y = Gather(table, x) }")
    table = proto.graph.initializer.add(
        name="table", data_type=TensorProto.FLOAT, dims=[2**22, 512]
    )
    table.data_location = TensorProto.EXTERNAL
    table.external_data.add(key="location", value="absent.bin")
    assert sizes(proto) == {"x": 24, "table": 2**33, "y": 6144}


def test_a_weight_that_is_also_an_input_is_a_constant():
    proto = dense()
    proto.graph.input.append(helper.make_tensor_value_info("target", TensorProto.INT64, ["k"]))
    found = document(proto, dims={"n": 2})
    assert tensors(found) == read(dense(), n=2)
    assert (
        found["graph"]["assumptions"][-1] == 'The caller keeps the default of the inputs "target".'
    )


def test_constant_nodes_and_sparse_weights_are_constants():
    proto = model("""g (float[2, 3] x) => (float[] y) {
      s = Constant<value_ints = [3, 2]>() i = Constant<value_int = 0>()
      f = Constant<value_floats = [1.0, 2.0]>() r = Reshape(x, s) g = Gather(r, i)
      a = Add(g, f) y = Add(a, sparse) }""")
    values = numpy_helper.from_array(np.float32([5]), "sparse")
    indices = numpy_helper.from_array(np.int64([3]))
    proto.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [50, 2]))
    constants = {id_ for id_, tensor in read(proto).items() if tensor.get("kind") == "constant"}
    assert {id_: sizes(proto)[id_] for id_ in constants} == {"s": 16, "i": 8, "f": 8, "sparse": 400}
    assert read(proto)["y"]["shape"] == [50, 2]


def test_omitted_inputs_and_outputs():
    proto = model("""g (float[5, 1, 3] x, float[1, 8, 3] w, float[1, 8, 2] r) => (float[] y)
      <float high = {0.1}> {
      "", h = LSTM<hidden_size = 2>(x, w, r, "", "") y = Clip(h, , high) }""")
    assert list(read(proto)) == ["x", "w", "r", "high", "h", "y"]
    prove(proto)


def test_repeated_node_names_and_nodes_out_of_order():
    proto = model("g (float[2] x) => (float[] y) { y = Add(a, b) a = Neg(x) b = Abs(x) }")
    for node, name in zip(proto.graph.node, ["n", "n", "n#2"]):
        node.name = name
    kernels = document(proto)["graph"]["kernels"]
    assert [(k["id"], k["op"]) for k in kernels] == [("n", "Neg"), ("n#2", "Abs"), ("n#3", "Add")]


FUNCTIONS = """
g (float[2, 3] x) => (float[] y, float[] z) <float top = {1}> {
  y = lib.Outer<along = 1>(x, top)
  z = lib.Outer(x)
}
<domain: "lib", opset_import: ["" : 21, "lib" : 1]>
Outer <along: int = 0> (a, high) => (b) { c = lib.Twice<axis: int = @along>(a) b = Clip(c, , high) }
<domain: "lib", opset_import: ["" : 21]>
Twice <axis> (a) => (b) { b = Concat<axis: int = @axis>(a, a) }"""


def test_functions_are_inlined_with_their_attributes_and_omitted_inputs():
    found = document(model(FUNCTIONS, domains='"lib" : 1'))
    assert [tensors(found)[id_]["shape"] for id_ in "yz"] == [[2, 6], [4, 3]]
    assert [(k["id"], k["inputs"]) for k in found["graph"]["kernels"]] == [
        ("Outer(y)/Twice(c)/Concat(b)", ["x", "x"]),
        ("Outer(y)/Clip(b)", ["Outer(y)/c", "top"]),
        ("Outer(z)/Twice(c)/Concat(b)", ["x", "x"]),
        ("Outer(z)/Clip(b)", ["Outer(z)/c"]),
    ]
    report = memreuse.check(found, planner="tight", strict=True)
    assert (report.passed, report.arenas[0].size) == (True, 96)


def calls(bodies):
    header = '<domain: "lib", opset_import: ["" : 21, "lib" : 1]>'
    functions = "".join(f"{header} F{i} (a) => (b) {{ {body} }}" for i, body in enumerate(bodies))
    return model("g (float[2] x) => (float[] y) { y = lib.F0(x) }" + functions, domains='"lib" : 1')


def test_functions_that_never_end_or_multiply_are_refused():
    assert "a function calls itself" in refusal(calls(["b = lib.F1(a)", "b = lib.F0(a)"]))
    doubling = [f"c = lib.F{i}(a) b = lib.F{i}(c)" for i in range(1, 40)]
    assert "over 2,000,000 nodes" in refusal(calls([*doubling, "b = Neg(a)"]))


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Neg(ghost)", '"ghost" is needed, but nothing defines it'),
        ("z = Neg(x)", '"y" is needed, but nothing defines it'),
        ("y = Neg(x) y = Abs(x)", '"y" is defined twice'),
        ("y = Neg(z) z = Neg(y)", "it waits for a cycle of nodes"),
        ("y = Add(x)", "the operator does not take 1 inputs"),
        ('y = Add(x, "")', 'its input "B" is missing'),
        ("y = acme.Foo(x)", 'imports no opset of its domain "acme"'),
        ("y = If(x)", 'it has no graph "then_branch"'),
    ],
)
def test_broken_graphs(nodes, message):
    assert message in refusal(model(f"g (float[2] x) => (float[] y) {{ {nodes} }}"))


def test_an_opset_from_the_future():
    assert "upgrade it" in refusal(model("g (float[2] x) => (float[] x) {}", 999))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read it: No such file or directory"),
        (b"", "it is not an ONNX model: it has no graph"),
        (dense().SerializeToString()[:900], "it is not a binary ONNX model, or is cut short"),
        (
            onnx.ModelProto(graph=dense().graph).SerializeToString(),
            "it imports no opset, so it may be cut short",
        ),
        (b"version https://git-lfs", "it is a Git LFS pointer, not the model; run git lfs pull"),
    ],
    ids=["absent", "empty", "cut", "cut after the graph", "pointer"],
)
def test_files_that_are_no_model(tmp_path, content, message):
    path = tmp_path / "m.onnx"
    if content is not None:
        path.write_bytes(content)
    assert refusal(path) == f"{path}: {message}"


def test_a_name_cannot_drive_the_terminal():
    proto = model("g (float[n] x) => (float[] x) {}")
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "\x1b[2J\u202e"
    assert refusal(proto).isprintable()


DAMAGED = """g (float[2, 3] x, bool c) => (float[] y) <int64 two = {2}, int64[1] all = {-1}> {
  parts = SplitToSequence<axis = 1>(x, two) p = SequenceAt(parts, all)
  r = If(c) <then_branch = t () => (float[] t1) { t1 = Reshape(p, all) },
             else_branch = e () => (float[] e1) { s = Shape<end = 1>(p) e1 = ConstantOfShape(s) }>
  h2, rows = Loop(two, c, r) <body = b (int64 i, bool go, float[] h)
    => (bool go, float[] n, float[] n) { n = Relu(h) }>
  y = Scan(rows) <num_scan_inputs = 1,
    body = d (float[] row) => (float[] o) { o = Add(row, h2) }> }"""


def test_a_damaged_file_gives_a_sound_document_or_a_refusal():
    data, choices, outcomes = model(DAMAGED).SerializeToString(), random.Random(0), set()
    for _ in range(600):
        damaged = bytearray(data)
        damaged[choices.randrange(len(data))] = choices.choice([0, 1, 2, 3, 0x6E, 0x7F, 0xFF])
        try:
            found = document(bytes(damaged))
        except memreuse.InputError:
            outcomes.add("refused")
        else:
            outcomes.add(memreuse.check(json.dumps(found).encode(), planner="first-fit").passed)
    assert outcomes == {"refused", True}
