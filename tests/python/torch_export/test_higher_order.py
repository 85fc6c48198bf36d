"""Branches, loops and wrappers."""

import pytest

torch = pytest.importorskip("torch")

from programs import export
from real_run import check_program, kernels_of, tensors_of
from torch._higher_order_ops import scan, while_loop
from torch._higher_order_ops.map import map as map_rows
from torch.export import Dim

import memreuse
from memreuse.torch import document


def test_each_arm_makes_the_result_and_arms_share_bytes():
    def program(x, flag):
        y = x.cumsum(0)
        z = torch.cond(flag, lambda t: t.repeat(8, 1).sum(0), lambda t: t.repeat(9, 1)[3] + y, (y,))
        return z * y

    x = torch.randn(16)
    exported = export(program, x, torch.tensor(True))
    made = document(exported)
    [region] = made["graph"]["regions"]
    kernels = kernels_of(made)
    assert [kernels[arm["last"]]["outputs"] for arm in region["branch"]] == [["cond[0]"]] * 2
    assert memreuse.check(made, planner="tight").arenas[0].size == (1 + 9) * 64
    for flag in True, False:
        check_program(exported, made, x, torch.tensor(flag), reorder=False)


def test_nested_branches_and_a_result_that_is_a_slice():
    def program(x, a, b):
        def inner(t):
            return torch.cond(b, lambda u: u.repeat(2)[:4], lambda u: u.flip(0), (t,))

        return torch.cond(a, inner, lambda t: t.cumsum(0), (x.sin(),)) + x

    x = torch.randn(4)
    exported = export(program, x, torch.tensor(True), torch.tensor(True))
    made = document(exported)
    for a, b in (True, True), (True, False), (False, True):
        check_program(
            exported, made, x, torch.tensor(a), torch.tensor(b), exact=False, reorder=False
        )


def test_a_branch_on_a_dynamic_size():
    def program(x):
        return torch.cond(x.shape[0] > 4, lambda t: t.cumsum(0), lambda t: t.flip(0), (x.sin(),))

    exported = export(program, torch.randn(3), dynamic=({0: Dim("n", max=8)},))
    made = document(exported)
    assert tensors_of(made)["cond[0]"]["size"] == 32
    for size in 2, 8:
        check_program(exported, made, torch.randn(size), exact=False, reorder=False)


def test_a_while_loop_keeps_what_its_body_reads_through_every_trip():
    def program(x, n):
        weight = x.cumsum(0)

        def body(i, h):
            return i + 1, (h @ weight).tanh().repeat(2, 1).flip(0)[:4].cumsum(1)

        return while_loop(lambda i, h: i < n, body, (torch.tensor(0), x.sin()))[1] + 1

    x = torch.randn(4, 4)
    exported = export(program, x, torch.tensor(2))
    made = document(exported)
    assert list(made["graph"]["regions"][0]) == ["loop"]
    for trips in 0, 1, 3:
        check_program(exported, made, x, torch.tensor(trips), reorder=False)


@pytest.mark.parametrize(
    "loop",
    [
        lambda xs, w: map_rows(lambda row, w: (row @ w).flip(0).cumsum(0), xs, w),
        lambda xs, w: scan(lambda h, row: ((h @ w + row).tanh(), h.flip(0)), xs[0].sin(), xs),
    ],
)
def test_map_and_scan(loop):
    exported = export(lambda x: loop(x.cumsum(0), x.flip(0)[:4]), torch.randn(5, 4))
    check_program(exported, document(exported), reorder=False)


def test_no_grad_and_autocast_are_inlined():
    def program(x):
        with torch.no_grad():
            y = x.cumsum(0)
            row = y[1]
        with torch.autocast("cpu", torch.bfloat16):
            z = y @ y
        return z + row

    exported = export(program, torch.randn(4, 4))
    made = document(exported)
    kernels = made["graph"]["kernels"]
    assert [kernel["op"].split(".")[1] for kernel in kernels] == ["cumsum", "matmul", "add"]
    assert tensors_of(made)[kernels[1]["outputs"][0]]["dtype"] == "bfloat16"
    check_program(exported, made, reorder=False)


def test_another_higher_order_operator_is_refused():
    exported = export(lambda x: x.sin(), torch.randn(4))
    [node] = exported.graph.find_nodes(op="call_function", target=torch.ops.aten.sin.default)
    node.target = torch.ops.higher_order.associative_scan
    with pytest.raises(memreuse.InputError, match='"sin" is the higher-order operator associative'):
        document(exported)
