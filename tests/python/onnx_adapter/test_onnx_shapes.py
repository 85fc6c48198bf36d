"""Where each size comes from, and what is refused."""

from types import SimpleNamespace

import pytest

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

import numpy as np
from onnx_support import model, prove, read, refusal, sizes

import memreuse

RELU = "g (float[batch, 3, height] x) => (float[] y) { y = Relu(x) }"


def assumptions(proto, **dims):
    return memreuse.onnx.document(proto, dims=dims)["graph"]["assumptions"][1:]


def test_named_dimensions_are_exact_and_reported():
    assert read(model(RELU), batch=2, height=np.int64(5))["y"]["shape"] == [2, 3, 5]
    assert assumptions(model(RELU), height=5, batch=2) == [
        "The inputs have exactly these dimensions: batch = 2, height = 5."
    ]


def test_every_missing_dimension_is_named_at_once():
    assert refusal(model(RELU)) == (
        'dimension 0 of input "x" and dimension 2 of input "x" are dynamic; give them with '
        '--dim batch=N --dim height=N, or dims={"batch": N, "height": N}'
    )


@pytest.mark.parametrize("stated", [{}, {"dim_value": -1}, {"dim_param": "?"}])
def test_an_unnamed_dimension_goes_by_its_position(stated):
    proto = model("g (float[1, 3] x) => (float[] y) { y = Relu(x) }")
    proto.graph.input[0].type.tensor_type.shape.dim[0].CopyFrom(
        onnx.TensorShapeProto.Dimension(**stated)
    )
    assert refusal(proto) == (
        'dimension 0 of input "x" is dynamic; '
        """give it with --dim 'x[0]=N', or dims={"x[0]": N}"""
    )
    assert read(proto, **{"x[0]": 7})["y"]["shape"] == [7, 3]


def test_an_input_without_a_shape_is_no_scalar():
    proto = model("g (float[] x) => (float[] y) { y = Relu(x) }")
    assert 'the shape of "x" is unknown' in refusal(proto)
    assert read(proto, **{"x[0]": 2, "x[1]": 3})["y"]["shape"] == [2, 3]
    assert '"x[3]"' in refusal(proto, **{"x[0]": 2, "x[1]": 3, "x[3]": 4})


@pytest.mark.parametrize(
    ("text", "dims", "size"),
    [
        ("2*h", {"h": 4}, 8),
        ("2*h", {"2*h": 6}, 6),
        ("h*((((w - 1)//2)) + 1)", {"h": 3, "w": 9}, 15),
        ("Max(1, h**2 - 20)", {"h": 5}, 5),
        ("batch size", {"batch size": 3}, 3),
        ("batch-size", {"batch-size": 3}, 3),
    ],
)
def test_expressions(text, dims, size):
    proto = model("g (float[n] x) => (float[] y) { y = Relu(x) }")
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = text
    assert read(proto, **dims)["y"]["shape"] == [size]
    assert "is dynamic" in refusal(proto)


@pytest.mark.parametrize(
    ("dims", "message"),
    [
        (
            {"bach": 1},
            'no dimension "bach"; did you mean "batch"? Its inputs have "batch", "height"',
        ),
        ({"z[0]": 1}, 'no dimension "z[0]"; its inputs have "batch", "height"'),
        ({"batch": -1}, '"batch" must be a whole number below 2^53, not -1'),
        ({"batch": 1.5}, "must be a whole number"),
        ({"batch": True}, "must be a whole number"),
        ({"batch": 1, "height": 1, "x[1]": 4}, "given as 4, but the model fixes it at 3"),
        ({"batch": 1, "height": 1, "x[0]": 4}, 'but it is "batch", which is given as 1'),
        ({"batch": 1, "height": 1, "y[0]": 4}, 'follows from the inputs: dimension 0 of "y" is 1'),
        ({"batch": 1, "height": 1, "x[3]": 4}, '"x[3]" is given, but "x" has 3 dimensions'),
        ({"batch": 2**40, "height": 2**40}, "past the limit of 2^53 - 1 bytes"),
    ],
)
def test_wrong_dims(dims, message):
    assert message in refusal(model(RELU), **dims)


def test_shape_computations_are_followed():
    prove(
        model("""
        g (float[n, 6, 4] x) => (float[] reshaped, float[] sum, int64[] steps, float[] part,
                                 float[] tiled, float[] resized)
        <int64 zero = {0}, int64 two = {2}, int64[1] first = {0}, int64[1] rest = {-1},
         int64[1] down = {-2}, float half = {1.5}> {
          shape = Shape(x)
          n = Gather(shape, zero)
          row = Unsqueeze(n, first)
          target = Concat<axis = 0>(row, rest)
          reshaped = Reshape(x, target)
          filled = ConstantOfShape(shape)
          ones = ConstantOfShape<value = int64[1] {1}>(row)
          open = Equal(target, rest)
          wanted = Where(open, row, target)
          column = Cast<to = 1>(ones)
          sum = Expand(column, wanted)
          steps = Range(zero, n, two)
          end = Div(row, down)
          part = Slice(filled, first, end)
          remainder = Mod(shape, row)
          tiled = Tile(x, remainder)
          real = Cast<to = 1>(shape)
          scaled = Mul(real, half)
          floored = Floor(scaled)
          sizes = Cast<to = 7>(floored)
          resized = Resize(x, , , sizes)
        }"""),
        {"n": 5},
    )


@pytest.mark.parametrize("opset", [12, 19, 22])
@pytest.mark.parametrize("op", ["MaxPool", "AveragePool"])
def test_a_window_that_starts_in_the_padding_is_dropped(op, opset):
    text = f"""g (float[1, 1, 5] x) => (float[] y) {{
      y = {op}<kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1>(x) }}"""
    assert read(model(text, opset))["y"]["shape"] == [1, 1, 3]
    prove(model(text, opset))


def test_a_scale_is_applied_in_single_precision():
    proto = model(
        "g (float[1, 1, 30] x) => (float[] y) <float[3] s = {1, 1, 0.9}> { y = Resize(x, , s) }"
    )
    assert read(proto)["y"]["shape"] == [1, 1, 27]


def test_stft_is_one_sided_by_default():
    text = """g (float[1, 128, 1] x) => (float[] y) <int64 step = {8}, int64 length = {16}> {
      y = STFT(x, step, , length) }"""
    assert read(model(text))["y"]["shape"] == [1, 15, 9, 2]


def test_stale_declarations_give_way_to_inference():
    text = "g (float[n, 3] x) => (float[1, 3] y) <float[1, 9, 9] t> { t = Relu(x) y = Neg(t) }"
    assert sizes(model(text), n=4) == {"x": 48, "t": 48, "y": 48}


def test_a_batch_that_the_export_fixed_in_a_reshape_is_refused():
    text = "g (float[n, 2, 3] x) => (float[] y) <int64[2] s = {1, 6}> { y = Reshape(x, s) }"
    assert sizes(model(text), n=1)["y"] == 24
    assert refusal(model(text), n=4) == (
        'node "Reshape(y)" (Reshape): it cannot make float[1, 6] of float[4, 2, 3]; '
        "the model does not run with these dimensions"
    )


def test_a_bound_that_cannot_hold_a_reshaped_tensor_is_refused():
    proto = model("g (float[6] x, int64[2] s) => (float[a, b] y) { y = Reshape(x, s) }")
    assert sizes(proto, a=6, b=6)["y"] == 24
    assert "cannot make float[at most 2, at most 2] of float[6]" in refusal(proto, a=2, b=2)


def test_dimensions_that_do_not_fit_are_refused():
    add = model("g (float[a] x, float[b] w) => (float[] y) { y = Add(x, w) }")
    assert "it cannot take float[2] and float[3]" in refusal(add, a=2, b=3)
    conv = model("g (float[1, 1, n] x, float[1, 1, 5] w) => (float[] y) { y = Conv(x, w) }")
    assert "negative dimension" in refusal(conv, n=2)


def test_a_random_number_decides_no_size():
    text = """g () => (float[] y) {
      r = RandomUniform<shape = [1], high = 9.0>() n = Cast<to = 7>(r) y = ConstantOfShape(n) }"""
    assert 'dimension 0 of "y" depends on the data' in refusal(model(text))


NONZERO = "g (float[8] x) => (int64[1, {}] y) {{ y = NonZero(x) }}"


def test_a_size_that_depends_on_the_data_needs_a_bound():
    assert refusal(model(NONZERO.format("found"))) == (
        'node "NonZero(y)" (NonZero): dimension 1 of "y" depends on the data; '
        'give its upper bound with --dim found=N, or dims={"found": N}'
    )
    assert read(model(NONZERO.format("found")), found=6)["y"]["shape"] == [1, 6]
    assert assumptions(model(NONZERO.format("found")), found=6) == [
        "The data keeps within these bounds: found <= 6."
    ]


def test_the_count_of_one_traced_run_is_no_bound():
    assert "declares 3, which may hold for one run only" in refusal(model(NONZERO.format(3)))
    assert read(model(NONZERO.format(3)), **{"y[1]": 8})["y"]["shape"] == [1, 8]


def test_an_inputs_name_on_a_result_is_no_bound():
    proto = model("g (float[batch, 9] x) => (int64[2, batch] y) { y = NonZero(x) }")
    assert "--dim 'y[1]=N'" in refusal(proto, batch=1)
    assert read(proto, batch=1, **{"y[1]": 9})["y"]["shape"] == [2, 9]


def test_nonzero_of_constants_needs_no_bound():
    text = "g () => (int64[] y) <int64[3] c = {1, 0, 2}> { y = NonZero(c) }"
    assert read(model(text))["y"]["shape"] == [1, 2]


SELECTED = """
g (float[8] x, float[8, 4] rows) => (float[] y)
<int64[1, n] found, int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] two = {{2}},
 int64[1] rest = {{-1}}, int64[1] back = {{-3}}, int64[1] five = {{5}}, int64[1] end = {{99}},
 int64 start = {{0}}, int64 step = {{1}}> {{
  found = NonZero(x)
  indices = Squeeze(found, zero)
  picked = Gather(rows, indices)
  shape = Shape(picked)
  count = Slice(shape, zero, one)
  {}
}}"""
EVERY_COUNT = [{"x": np.arange(8) < count} for count in range(1, 9)]


@pytest.mark.parametrize(
    ("nodes", "shape"),
    [
        ("y = Concat<axis = 0>(picked, rows)", [16, 4]),
        ("y = Flatten<axis = 0>(picked)", [1, 32]),
        ("s = Concat<axis = 0>(count, two, rest) y = Reshape(picked, s)", [8, 2, 2]),
        ("s = Concat<axis = 0>(rest, two) y = Reshape(picked, s)", [16, 2]),
        ("s = Mul(shape, two) y = ConstantOfShape(s)", [16, 8]),
        ("c = Squeeze(count) r = Range(start, c, step) y = Cast<to = 1>(r)", [8]),
        ("y = Slice(rows, zero, count)", [8, 4]),
        ("y = Slice(rows, count, end)", [8, 4]),
        ("y = Slice(picked, back, five)", [3, 4]),
        ("y = Slice(picked, one, end)", [7, 4]),
        ("k = Min(count, five) y, i = TopK<axis = 0>(picked, k)", [5, 4]),
        ("k = ReduceMin(shape) y, i = TopK<axis = 0>(rows, k)", [4, 4]),
        ("w = Slice(shape, one, two) y = ConstantOfShape(w)", [4]),
        ("a = Slice(picked, zero, one) b = Neg(picked) y = Add(a, b)", [8, 4]),
    ],
)
def test_one_bound_serves_what_follows_from_it(nodes, shape):
    proto = model(SELECTED.format(nodes))
    assert read(proto, n=8)["y"]["shape"] == shape
    prove(proto, {"n": 8}, runs=EVERY_COUNT, bounded=True)


@pytest.mark.parametrize(
    "nodes",
    [
        "left = Sub(end, count) y = ConstantOfShape(left)",
        "left = Mul(count, rest) y = Slice(rows, zero, left)",
        "s = Concat<axis = 0>(rest, count) y = Reshape(rows, s)",
    ],
)
def test_a_size_that_shrinks_as_the_bound_grows_is_not_taken_at_the_bound(nodes):
    assert 'dimension 0 of "y" depends on the data' in refusal(model(SELECTED.format(nodes)), n=8)


def custom(declared, more=""):
    text = f"g (float[n, 4] x) => (float[] y) <{declared}> {{ t = acme.Foo(x) y = Relu(t) {more} }}"
    return model(text, domains='"acme" : 1')


def test_a_custom_operator_has_its_declared_shape():
    assert read(custom("float[n, 7] t"), n=2)["y"]["shape"] == [2, 7]
    assert assumptions(custom("float[n, 7] t"), n=2)[1] == (
        'The shapes that the model declares are right for "t", which onnx cannot infer.'
    )
    assert "--dim m=N" in refusal(custom("float[m, 7] t"), n=2)
    assert "'t[0]=N'" in refusal(custom("float[] t"), n=2)
    assert "add its type and shape to the graph's value_info" in refusal(custom("float u"), n=2)


def test_a_custom_operators_shape_is_not_trusted_among_stale_ones():
    proto = custom("float[1, 7] t, float[1, 4] u", "u = Neg(x)")
    assert read(proto, n=1)["y"]["shape"] == [1, 7]
    assert 'declarations are stale: dimension 0 of "u" is 2, not 1' in refusal(proto, n=2)
    assert read(proto, n=2, **{"t[0]": 2, "t[1]": 7})["y"]["shape"] == [2, 7]


@pytest.mark.parametrize(
    ("element", "size"),
    [
        *[("BOOL", 5), ("FLOAT16", 10), ("BFLOAT16", 10), ("DOUBLE", 40), ("COMPLEX128", 80)],
        *[("FLOAT8E4M3FN", 5), ("FLOAT8E5M2FNUZ", 5), ("INT4", 3), ("UINT4", 3)],
        *[("FLOAT4E2M1", 3), ("INT2", 2)],
    ],
)
def test_element_types(element, size):
    proto = model("g (float[5] x) => (float[] y) { y = Transpose(x) }", 25)
    proto.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.DataType.Value(element)
    assert sizes(proto) == {"x": size, "y": size}
    assert memreuse.check(memreuse.onnx.document(proto), planner="tight").arenas[0].size == size


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g (float[2] x) => (string[] y) { y = Cast<to = 8>(x) }", '"y" holds strings'),
        ("g (string[n] x) => (string[] y) { y = Identity(x) }", '"x" holds strings'),
        ("g (seq(float[2]) x) => (int64 y) { y = SequenceLength(x) }", "its type is sequence"),
        ("g (float[2] x) => (optional(float[2]) y) { y = Optional(x) }", "its type is optional"),
    ],
)
def test_types_without_a_size_are_refused(text, message):
    assert message in refusal(model(text))


def test_sequences_of_known_length():
    proto = model("""
    g (float[n, 3] x) => (float[] last, float[] joined, float[] stacked, float[] any)
    <int64 two = {2}, int64 back = {-1}, int64 zero = {0}> {
      parts = SplitToSequence(x, two)
      last = SequenceAt(parts, back)
      more = SequenceInsert(parts, x, zero)
      fewer = SequenceErase(more)
      joined = ConcatFromSequence<axis = 0>(fewer)
      rows = SplitToSequence<keepdims = 0>(x)
      same = Identity(rows)
      stacked = ConcatFromSequence<axis = -1, new_axis = 1>(same)
      length = SequenceLength(parts)
      pair = SequenceConstruct(x, x)
      index = ArgMax<keepdims = 0>(last)
      smallest = ReduceMin<keepdims = 0>(index)
      any = SequenceAt(pair, smallest)
    }""")
    assert read(proto, n=5)["last"]["view"] == {"of": "parts", "offset": 48}
    prove(proto, {"n": 5})


def test_the_mask_of_an_old_dropout():
    proto = model("g (float[2, 3] x) => (float[] y) { y, mask = Dropout(x) }", 9)
    assert sizes(proto)["mask"] == 24


@pytest.mark.parametrize("form", ["QOperator", "QDQ"])
def test_what_onnxruntimes_quantizer_writes(tmp_path, form):
    quantization = pytest.importorskip("onnxruntime.quantization")
    proto = model("""g (float[n, 1, 9, 9] x) => (float[n, 2] y)
    <float[2, 1, 1, 1] w = {1, -2}, float[2, 3] v = {1, 2, 3, 4, 5, 6}, float[2] bias = {1, 2}> {
      c = Conv(x, w) s = Sigmoid(c) l = LeakyRelu(x) a = Add(l, s) m = Mul(l, a)
      j = Concat<axis = 1>(m, l) p = AveragePool<kernel_shape = [2, 2], strides = [2, 2]>(j)
      q = GlobalAveragePool(p) f = Flatten(q) d = Gemm<transB = 1>(f, v, bias) y = Softmax(d) }""")
    for node in proto.graph.node:
        node.name = node.op_type
    samples = iter([{"x": np.linspace(-1, 1, 81, dtype=np.float32).reshape(1, 1, 9, 9)}])
    quantization.quantize_static(
        proto,
        tmp_path / "q.onnx",
        SimpleNamespace(get_next=lambda: next(samples, None)),
        quant_format=quantization.QuantFormat[form],
        activation_type=quantization.QuantType.QUInt8,
    )
    quantized = onnx.load(tmp_path / "q.onnx")
    own = {node.op_type for node in quantized.graph.node if node.domain}
    assert len(own) == (9 if form == "QOperator" else 0)
    prove(quantized, {"n": 3})
