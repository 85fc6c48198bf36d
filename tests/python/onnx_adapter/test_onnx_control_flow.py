"""If, Loop and Scan: each plan runs in its arena, through every arm and for several trips."""

import pytest

pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

from onnx_support import model, prove, read, refusal

import memreuse

BOTH_ARMS = [{"c": True}, {"c": False}]
TRIPS = [{"trips": count} for count in (0, 1, 2, 3)]


def regions(proto, **dims):
    return memreuse.onnx.document(proto, dims=dims)["graph"].get("regions", [])


def test_arms_read_outer_values_and_share_bytes():
    proto = model("""g (float[8, 8] x, bool c) => (float[] y) {
      a = Neg(x)
      r = If(c) <
        then_branch = t () => (float[] t2) { t1 = MatMul(a, x) t2 = Relu(t1) },
        else_branch = e () => (float[] e2) { e1 = Transpose(a) e2 = Tanh(e1) }>
      y = Add(r, a) }""")
    assert len(prove(proto, runs=BOTH_ARMS).arena) == 2 * 256


def test_arms_that_return_inputs_weights_outer_values_and_one_value_twice():
    proto = model("""g (float[2] x, bool c) => (float[] y, float[] z, float[] a) {
      a = Neg(x)
      p, q, r = If(c) <
        then_branch = t () => (float[] t1, float[] t2, float[] t3) <float[2] w = {1, 2}> {
          t1 = Identity(x) t2 = Identity(w) t3 = Identity(a) },
        else_branch = e () => (float[] e1, float[] e2, float[] e3) {
          e1 = Abs(a) e2 = Identity(e1) e3 = Exp(e1) }>
      u = Exp(p) v = Tanh(r) y = Sub(u, q) z = Mul(v, q) }""")
    prove(proto, runs=BOTH_ARMS)


def test_arms_of_different_sizes_give_the_larger():
    proto = model("""g (float[2, 3] x, bool c) => (float[] y) {
      r = If(c) <
        then_branch = t () => (float[] t1) { t1 = Concat<axis = 0>(x, x) },
        else_branch = e () => (float[] e1) { e1 = Neg(x) }>
      y = Concat<axis = 0>(r, x) }""")
    assert read(proto)["y"]["shape"] == [6, 3]
    prove(proto, runs=BOTH_ARMS, bounded=True)


SQUEEZE = """g (float[n, 3] x, bool c) => (float[] y)
<int64[1] one = {{1}}, int64[1] first = {{0}}> {{
  n = Shape<end = 1>(x)
  single = Equal(n, one)
  r = If({}) <
    then_branch = t () => (float[] t1) {{ t1 = Squeeze(x, first) }},
    else_branch = e () => (float[] e1) {{ e1 = Neg(x) }}>
  y = Relu(r) }}"""


@pytest.mark.parametrize(("n", "shape"), [(1, [3]), (4, [4, 3])])
def test_a_condition_on_shapes_leaves_one_arm(n, shape):
    proto = model(SQUEEZE.format("single"))
    assert read(proto, n=n)["y"]["shape"] == shape
    assert regions(proto, n=n) == []
    prove(proto, {"n": n})


def test_arms_of_different_ranks_are_refused():
    assert "may be float[3] or float[1, 3]" in refusal(model(SQUEEZE.format("c")), n=1)


def test_arms_may_use_the_same_names():
    proto = model("""g (float[2] x, bool c) => (float[] y) {
      y = If(c) <then_branch = t () => (float[] v) { v = Neg(x) },
                 else_branch = e () => (float[] v) { v = Abs(x) }> }""")
    assert list(read(proto)) == ["x", "c", "v", "v#2", "y"]


def test_a_loop_keeps_what_it_reads_from_outside():
    proto = model("""g (float[8, 8] x, int64 trips) => (float[] y) {
      outer = Neg(x)
      first = Abs(x)
      last = Loop(trips, , first) <body = b (int64 i, bool go, float[] h) => (bool on, float[] n) {
        on = Identity(go) s = Sigmoid(outer) p = MatMul(h, s) t = Transpose(p) n = Tanh(t) }>
      y = Add(last, first) }""")
    assert regions(proto)[0]["optional"]
    prove(proto, runs=TRIPS)


def test_carried_values_that_swap_stay_or_are_replaced():
    proto = model("""g (float[4] x, int64 trips) => (float[] a2, float[] b2, float[] c2, float[] d2,
                                                    float[] e2, int64 k2) <int64 k0 = {9}> {
      m = Neg(x) p = Abs(x)
      a2, b2, c2, d2, e2, k2 = Loop(trips, , x, m, m, p, p, k0) <body =
        b (int64 i, bool go, float[] a, float[] b, float[] c, float[] d, float[] e, int64 k)
          => (bool on, float[] a1, float[] b1, float[] c1, float[] d1, float[] e1, int64 k1) {
          on = Identity(go) a1 = Identity(b) b1 = Identity(a) c1 = Identity(c)
          d1 = Add(d, a) e1 = Identity(d) k1 = Identity(i) }> }""")
    prove(proto, runs=TRIPS)


COLLECT = """g (float[3] x, int64 trips) => (float[] y)
<int64 four = {{4}}, bool yes = {{1}}, float most = {{20}}> {{
  last, rows, olds = Loop({}, yes, x) <body =
    b (int64 i, bool go, float[] h) => (bool on, float[] n, float[] row, float[] old) {{
      n = Add(h, h) row = Neg(n) old = Identity(h) top = ReduceMax<keepdims = 0>(n) {} }}>
  y = Add(rows, olds) }}"""


def test_scan_outputs_have_a_row_for_each_trip():
    proto = model(COLLECT.format("four", "on = Identity(go)"))
    assert read(proto)["rows"]["shape"] == [4, 3]
    assert "optional" not in regions(proto)[0]
    prove(proto)


def test_a_loop_that_may_stop_early_has_rows_for_its_limit():
    proto = model(COLLECT.format("four", "on = Less(top, most)"))
    assert read(proto)["rows"]["shape"] == [4, 3]
    prove(proto, runs=[{"x": [start] * 3} for start in (0, 6, 30)], bounded=True)


def test_an_unknown_number_of_trips_needs_a_bound_for_the_rows():
    proto = model(COLLECT.format("trips", "on = Identity(go)"))
    assert 'dimension 0 of "rows" depends on the data' in refusal(proto)
    prove(proto, {"rows[0]": 3, "olds[0]": 3}, runs=TRIPS[1:], bounded=True)


def test_a_carried_value_that_grows_needs_a_bound():
    proto = model("""g (float[1, 4] x, int64 trips) => (float[] y) {
      all = Loop(trips, , x) <body = b (int64 i, bool go, float[] h) => (bool on, float[] n) {
        on = Identity(go) t = Tanh(h) n = Concat<axis = 0>(t, x) }>
      y = Neg(all) }""")
    assert refusal(proto).endswith(
        '"all" changes in a trip from float[1, 4] to float[2, 4]; '
        """give its upper bound with --dim 'all[0]=N', or dims={"all[0]": N}"""
    )
    assert read(proto, **{"all[0]": 4})["y"]["shape"] == [4, 4]
    prove(proto, {"all[0]": 4}, runs=TRIPS, bounded=True)


def test_a_carried_number_is_not_taken_for_its_first_value():
    proto = model("""g (int64 trips) => (int64[] last) <int64[1] one = {1}> {
      last = Loop(trips, , one) <body = b (int64 i, bool go, int64[] n) => (bool on, int64[] m) {
        on = Identity(go) block = ConstantOfShape(n) m = Add(n, one) }> }""")
    assert 'dimension 0 of "block" depends on the data' in refusal(proto)


def test_a_list_that_a_loop_appends_to():
    text = """g (float[3] x, int64 trips) => (float[] y) <int64 four = {{4}}> {{
      empty = SequenceEmpty()
      last, list = Loop({}, , x, empty) <body =
        b (int64 i, bool go, float[] h, seq(float[]) s) => (bool on, float[] n, seq(float[]) t) {{
          on = Identity(go) n = Tanh(h) t = SequenceInsert(s, n) }}>
      y = ConcatFromSequence<axis = 1, new_axis = 1>(list) }}"""
    assert read(model(text.format("four")))["y"]["shape"] == [3, 4]
    prove(model(text.format("four")))
    assert 'the size of the sequence "list"' in refusal(model(text.format("trips")))


GROWING = """g (float[6, 2] x) => (float[] y, float[] sums)
<int64 most = {{{}}}, int64 four = {{4}}, int64[1] zero = {{0}}, bool yes = {{1}}> {{
  first = Neg(x)
  y, sums = Loop(most, yes, first) <body =
    b (int64 i, bool go, float[] h) => (bool on, float[] n, float[] sum) {{
      end = Unsqueeze(i, zero) part = Slice(x, zero, end) t = Tanh(h)
      n = Concat<axis = 0>(t, part) sum = ReduceSum(n, zero) {} }}> }}"""


@pytest.mark.parametrize(
    ("most", "condition", "trips"),
    [(3, "on = Identity(go)", 3), (2**63 - 1, "on = Less(i, four)", 5)],
)
def test_known_trips_of_different_sizes_are_unrolled(most, condition, trips):
    proto = model(GROWING.format(most, condition))
    assert regions(proto) == []
    assert read(proto)["y"]["shape"] == [6 + sum(range(trips)), 2]
    prove(proto)


def test_unrolling_has_a_limit(monkeypatch):
    monkeypatch.setattr("memreuse.onnx._control_flow._MAX_UNROLLED_NODES", 100)
    endless = model(GROWING.format(2**63 - 1, "on = Identity(go)"))
    assert 'dimension 0 of "part" depends on the data' in refusal(endless)


def test_branches_and_loops_nest():
    proto = model("""g (float[4, 4] x, int64 trips, bool c) => (float[] y) <int64 two = {2}> {
      outer = Neg(x)
      y = Loop(trips, , outer) <body = b (int64 i, bool go, float[] h) => (bool on, float[] n) {
        on = Identity(go)
        u = Tanh(h)
        r = If(c) <
          then_branch = t () => (float[] t1) {
            t0, rows = Loop(two, , u) <body =
              bb (int64 j, bool go2, float[] k) => (bool on2, float[] k1, float[] row) {
                on2 = Identity(go2) p = MatMul(k, outer) k1 = Add(p, h) row = Sin(p) }>
            top = ReduceMax<keepdims = 0>(rows)
            t1 = Add(t0, top) },
          else_branch = e () => (float[] e1) { e1 = Identity(h) }>
        n = Sub(r, u) }> }""")
    prove(proto, runs=[{**arm, **trips} for arm in BOTH_ARMS for trips in TRIPS])


def test_scan_along_other_axes_and_backwards():
    proto = model("""g (float[2, n, 3] x, float[n, 3] w, float[2, 3] h0)
        => (float[] last, float[] y) {
      steps = Neg(x)
      last, rows, columns = Scan(h0, steps, w) <
        num_scan_inputs = 2, scan_input_axes = [1, 0], scan_input_directions = [0, 1],
        scan_output_axes = [0, 2], scan_output_directions = [1, 0],
        body = b (float[] h, float[] a, float[] b)
            => (float[] n, float[2, 3] row, float[2, 3] column) {
          s = Mul(a, b) n = Add(h, s) row = Tanh(n) column = Abs(h) }>
      turned = Transpose<perm = [2, 0, 1]>(columns)
      y = Add(rows, turned) }""")
    assert read(proto, n=5)["columns"]["shape"] == [2, 3, 5]
    prove(proto, {"n": 5})
