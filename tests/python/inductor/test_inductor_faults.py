"""Faults that are put into real wrappers are found."""

import re
from collections import Counter

import pytest

pytest.importorskip("torch")

import inductor_edits as edits
import torch
from inductor_harness import compiled, edited, load, run
from inductor_models import CASES, Case, squares

import memreuse


def report(made, source, index=0):
    with edited(made, index, source):
        return memreuse.check(made.document("edited"))


def rules(made, source, index=0):
    return {f.rule for f in report(made, source, index).findings} - {"unused-tensor"}


def sources(made):
    assert memreuse.check(made.document("original")).passed
    return [graph.wrapper.source for graph in made.graphs]


def substituted(pattern, replacement, source):
    result, count = re.subn(pattern, replacement, source, count=1)
    assert count == 1, source
    return result


@pytest.mark.parametrize("name", ["residual", "cat", "mixed_types", "mlp_training"])
def test_reusing_a_buffer_that_is_used_later(name):
    with compiled(CASES[name](), False, allow_buffer_reuse=False) as made:
        found = [
            "overlap" in rules(made, edit, index)
            for index, source in enumerate(sources(made))
            for edit, used_later in edits.reuses(source)
            if used_later
        ]
    assert found
    assert all(found)


def test_reuse_under_an_alias_that_an_operator_returned():
    with compiled(CASES["complex_view"](), False) as made:
        (source,) = sources(made)
        # buf0 is needed only through the result of view_as_complex.
        early = r"\1\2extra = buf0  # reuse\n\2extern_kernels.mm(arg0_1, arg0_1, out=extra)\n"
        edit = substituted(r"(( +)buf1 = .*view_as_complex.*\n)", early, source)
        (finding,) = [f for f in report(made, edit).findings if f.severity == "error"]
    assert (finding.rule, list(finding.tensors)) == ("overlap", ["graph1/extra", "graph1/buf0"])


@pytest.mark.parametrize("name", ["residual", "cat", "recurrent", "mixed_types"])
def test_pools_that_are_too_small_or_freed_too_early(name):
    with compiled(CASES[name](), True) as made:
        found = {
            kind: {
                frozenset(rules(made, edit, index))
                for index, source in enumerate(sources(made))
                for edit in kind(source)
            }
            for kind in (edits.small_pools, edits.early_frees)
        }
    assert {"out-of-bounds" in broken for broken in found[edits.small_pools]} == {True}
    assert found[edits.early_frees] == {frozenset({"undefined-read"})}


@pytest.mark.parametrize("memory_planning", [False, True])
def test_slices_that_meet(memory_planning):
    with compiled(CASES["cat"](), memory_planning) as made:
        (source,) = sources(made)
        assert ["overlap" in rules(made, edit) for edit in edits.slices(source)] == [True] * 4


def test_an_offset_that_splits_an_element():
    with compiled(CASES["residual"](), True) as made:
        (source,) = sources(made)
        assert "misaligned" in rules(made, substituted(r"(pool\d), 0,", r"\1, 2,", source))


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [(r"buf1 = empty_strided_cpu.*", "buf1 = arg1_1  # reuse"), ("out=buf1", "out=arg1_1")],
)
def test_writing_over_an_argument(pattern, replacement):
    with compiled(Case(lambda x, w: (w @ x) @ x @ x, squares(2)), False) as made:
        (source,) = sources(made)
        edit = substituted(pattern, replacement, source.replace("del arg", "pass  # arg"))
        assert "overlap" in rules(made, edit)


@pytest.mark.parametrize("arm", ["true_graph_0", "false_graph_0"])
def test_either_arm_of_a_cond(arm):
    with compiled(CASES["cond"](), False) as made:
        (source,) = sources(made)
        edit = substituted(rf"({arm}_buf0) = empty.*", rf"\1 = {arm}_arg0_1  # reuse", source)
        assert "overlap" in rules(made, edit)


def test_an_arm_that_returns_its_operand_is_unverified():
    with compiled(CASES["cond"](), False) as made:
        (source,) = sources(made)
        kept = re.sub(r"del \w+_graph_0_arg.*", "pass", source)
        edit = re.sub(r"return \((\w+_graph_0)_buf\d", r"return (\1_arg0_1", kept)
        assert "unverified" in rules(made, edit)


def test_a_loop_that_destroys_what_the_next_trip_needs():
    with compiled(CASES["while_loop"](), False) as made:
        (source,) = sources(made)
        body = "while_loop_body_graph_0"
        kept = source.replace(f"del {body}_arg", "pass  # ")
        edit = substituted(rf"({body}_buf2) = empty.*", rf"\1 = {body}_arg2_1  # reuse", kept)
        assert "overlap" in rules(made, edit)


def test_a_kernel_that_cannot_run_in_place_is_unverified():
    with compiled(CASES["residual"](), False, vectors=False) as made:
        (source,) = sources(made)
        backwards = "= in_out_ptr0[static_cast<int64_t>(255L - x0)]"
        edit = substituted(r"= in_out_ptr0\[.*\]", backwards, source)
        assert rules(made, edit) == {"unverified"}


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"),
    [
        ("  # reuse", "", "nothing says whether this is a new buffer or a view"),
        (r"cpp_fused_relu_0\(", "triton_poi_fused_0.run(", "`triton_poi_fused_0.run` is not"),
        ("cpp_pybinding", "halide", "`cpp_fused_relu_0` is not recognised"),
        (r"cpp_fused_relu_0\(", "cpp_fused_relu_0(1, ", "the arguments do not fit"),
        ("del arg0_1", "arg0_1.resize_(0)", "the method `resize_` is not recognised"),
        ("del arg0_1", "aten.resize_(buf0, [999])", "it resizes an argument"),
        ("del arg0_1", "aten.set_(buf0, arg0_1)", "what aten::set_"),
        ("del arg0_1", "with stream: pass", "the statement is not recognised"),
    ],
)
def test_what_is_not_recognised_is_refused(pattern, replacement, cause):
    with compiled(CASES["residual"](), False) as made:
        (source,) = sources(made)
        message = rf"^line \d+ of Inductor's wrapper for graph1: {re.escape(cause)}"
        with pytest.raises(memreuse.InputError, match=message):
            report(made, substituted(pattern, replacement, source))


@pytest.mark.parametrize("memory_planning", [False, True])
@pytest.mark.parametrize(
    "name",
    [
        "cat",
        "complex_view",
        *(
            pytest.param(name, marks=pytest.mark.sweep)
            for name in ("residual", "mlp_training", "recurrent", "graph_break_training")
        ),
    ],
)
def test_every_edit_that_changes_a_real_run_fails(name, memory_planning):
    outcomes = Counter()
    torch.manual_seed(0)
    with compiled(CASES[name](), memory_planning, vectors=False, allow_buffer_reuse=False) as made:
        originals = sources(made)
        modules = [load(graph.wrapper) for graph in made.graphs]
        expected = run(made, modules)
        torch.testing.assert_close(expected, made.step(), atol=1e-3, rtol=1e-3)
        for index, source in enumerate(originals):
            for edit in edits.every(source):
                with edited(made, index, edit):
                    results = run(made, modules)
                same = results is not None and all(map(torch.equal, results, expected))
                passed = report(made, edit, index).passed
                assert same or not passed, edit
                outcomes["harmless" if same else "harmful", "passed" if passed else "failed"] += 1
    print(name, memory_planning, dict(outcomes))
    assert outcomes["harmful", "failed"] > 0


def test_the_verdict_on_a_fault_of_inductors_own_is_that_of_a_real_run():
    """Some versions reuse a result's bytes, if it is returned as a view of another type."""

    def model(x, w):
        return (x @ w).view(torch.int16), x @ x @ w @ w @ x

    args = squares(2)
    with compiled(Case(model, args), True) as made:
        report = memreuse.check(made.document("bits"))
        bits, _ = torch.compile(model, options={"memory_planning": True})(*args)
    assert set(report.counts) == (set() if torch.equal(bits, model(*args)[0]) else {"overlap"})
