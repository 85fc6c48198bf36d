"""Views and in-place permissions, held against real kernels in one arena."""

import pytest

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

import numpy as np
from onnx_arena import Machine, same, session
from onnx_support import model, prove, random_inputs, read, tensors

import memreuse
from memreuse.onnx._sharing import IN_PLACE

ELEMENTS = {"Bitwise": "int32", "BitShift": "uint32", "Less": "uint8", "Greater": "uint8"}
ELEMENTS |= dict.fromkeys(("And", "Or", "Xor", "Not", "Equal"), "bool")
CALLS = {
    "BatchNormalization": "(a, c, c, c, c)",
    "BitShift": '<direction = "LEFT">(a, b)',
    "Cast": "<to = 6>(a)",
    "Clip": "(a, low, high)",
    "Mod": "<fmod = 1>(a, b)",
    "Where": "(mask, a, b)",
}


@pytest.mark.parametrize("op", sorted(IN_PLACE))
def test_onnxruntimes_kernel_gives_the_same_on_each_input_that_it_may_overwrite(op):
    element = next((e for start, e in ELEMENTS.items() if op.startswith(start)), "float")
    call = CALLS.get(op, "(a)" if onnx.defs.get_schema(op).min_input == 1 else "(a, b)")
    proto = model(f"""
    g ({element}[2, 3, 67] x, {element}[2, 3, 67] w, bool[2, 3, 67] mask) => (float[] y)
    <float[3] c = {{1, 2, 3}}, float low = {{-0.5}}, float high = {{0.5}}> {{
      a = Transpose<perm = [0, 1, 2]>(x)
      b = Transpose<perm = [0, 1, 2]>(w)
      y = {op}{call}
    }}""")
    proto.graph.output[0].ClearField("type")
    document = memreuse.onnx.document(proto)
    feeds = random_inputs(document, proto)
    [expected] = session(proto).run(None, feeds)
    assert tensors(document)["y"]["may_overwrite"]
    for victim in tensors(document)["y"]["may_overwrite"]:
        offsets = {"a": 0, "b": 4096}
        offsets["y"] = offsets[victim]
        placements = [{"tensor": id_, "offset": offset} for id_, offset in offsets.items()]
        plan = {**document, "plan": {"placements": placements}}
        memreuse.assert_safe(plan)
        machine = Machine(proto, plan)
        same(machine.run(feeds)["y"], expected)
        assert machine.ran_in_place == 1


@pytest.mark.parametrize(
    ("nodes", "permitted"),
    [
        ("y = Add(a, b)", ["a", "b"]),
        ("y = Mul(a, a)", ["a"]),
        ("y = Add(row, a)", ["a"]),
        ("column = Transpose(row) y = Add(row, column)", []),
        ("flat = Squeeze(row) y = Add(flat, row)", ["flat", "row"]),
        ("y = Add(x, a)", ["a"]),
        ("v = Identity(x) y = Relu(v)", []),
        ("v = Flatten(weight) y = Relu(v)", []),
        ("c = Constant<value_floats = [1.0]>() y = Relu(c)", []),
        ("y = Cast<to = 11>(a)", []),
        ("y = Cast<to = 10>(a)", []),
        ("y = Less(a, b)", []),
        ("y = PRelu(a, b)", ["a"]),
        ("y = Sum(a, b, a)", []),
        ("y = Max(a, b)", []),
        ("y = Softmax(a)", []),
        ("y = Transpose(a)", []),
        ("y, mask = Dropout(a)", []),
        ("y = acme.Relu(a)", []),
    ],
)
def test_what_may_be_overwritten(nodes, permitted):
    text = f"""g (float[4, 4] x) => (float[4, 4] z) <float[1] weight = {{1}}, float[4, 4] y,
                                                    int64[1] first = {{0}}> {{
      a = Neg(x) b = Abs(x) row = ReduceSum(x, first) {nodes} z = Neg(x) }}"""
    assert read(model(text, domains='"acme" : 1'))["y"].get("may_overwrite", []) == permitted


def test_two_dimensions_with_one_bound_may_still_broadcast():
    text = """g (float[4] x, float[4] w) => (int64[] y, int64[] z) {
      a = NonZero(x) b = NonZero(w) y = Add(a, b) c = Neg(y) z = Add(c, y) }"""
    found = read(model(text), **{"a[1]": 4, "b[1]": 4})
    assert "may_overwrite" not in found["y"]
    assert found["z"]["may_overwrite"] == ["c", "y"]


def test_a_chain_of_reshapes_and_activations_needs_one_buffer():
    proto = model("""g (float[2, 8] x) => (float[] y) <int64[1] s = {16}, int64[1] first = {0}> {
      a = Relu(x) b = Reshape(a, s) c = Tanh(b) d = Unsqueeze(c, first) e = Flatten(d)
      f = Squeeze(e) g = Identity(f) y = Neg(g) }""")
    machine = prove(proto)
    assert (len(machine.arena), machine.ran_in_place) == (64, 2)


def test_a_view_keeps_its_base_from_being_overwritten():
    proto = model("""g (float[4, 4] x) => (float[] y, float[] v) {
      a = Neg(x) v = Flatten<axis = 0>(a) y = Relu(a) }""")
    assert len(prove(proto).arena) == 128
    document = memreuse.onnx.document(proto)
    document["plan"] = {"placements": [{"tensor": id_, "offset": 0} for id_ in "ay"]}
    assert [finding.rule for finding in memreuse.check(document).findings] == ["overlap"]
    feeds = random_inputs(document, proto)
    assert not np.array_equal(Machine(proto, document).run(feeds)["v"], -feeds["x"].reshape(1, 16))


def test_no_plan_may_reuse_the_callers_input():
    document = memreuse.onnx.document(
        model("g (float[4] x) => (float[] y) { a = Neg(x) y = Abs(a) }")
    )
    offsets = {"x": 0, "a": 16, "y": 0}
    document["plan"] = {"placements": [{"tensor": t, "offset": at} for t, at in offsets.items()]}
    assert [finding.rule for finding in memreuse.check(document).findings] == ["overlap"]


def test_outputs_that_are_inputs_weights_or_views_of_them():
    prove(
        model("""g (float[2, 2] x) => (float[] x, float[] w, float[] v, float[] u, float[] c,
                                       float[] y, float[] y) <float[2] w = {1, 2}> {
          v = Flatten(x) u = Identity(w) c = Constant<value_float = 2.0>() y = Neg(x) }""")
    )


def test_tensors_are_aligned_for_their_elements():
    text = "g (float[3] x) => (bool[] b, double[] y) { b = IsNaN(x) y = Cast<to = 11>(x) }"
    document = memreuse.onnx.document(model(text))
    document["plan"] = {"placements": [{"tensor": "b", "offset": 0}, {"tensor": "y", "offset": 4}]}
    assert [finding.rule for finding in memreuse.check(document).findings] == ["misaligned"]
