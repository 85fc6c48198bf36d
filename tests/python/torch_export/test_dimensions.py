"""One plan must be safe at every size that the dynamic dimensions allow."""

import itertools
import random

import pytest

torch = pytest.importorskip("torch")

import sympy
from programs import Decoder, export, functional
from real_run import check_program, kernels_of, tensors_of
from torch.export import Dim
from torch.utils._sympy.functions import FloorDiv, Max, Min, PythonMod

from memreuse import InputError
from memreuse.torch import document
from memreuse.torch._maximum import maximum


@pytest.fixture(scope="module")
def unbounded():
    return export(lambda x: x.cumsum(0), torch.randn(3, 4), dynamic=({0: Dim("batch")},))


def at_each_size(program, sizes, inputs, dims=None):
    made = document(program, dims=dims)
    for size in sizes:
        check_program(program, made, *inputs(size), exact=False, reorder=False)
    return made


def test_a_dimension_is_taken_at_its_bound():
    program = export(lambda x: x.repeat(2, 1), torch.randn(3, 4), dynamic=({0: Dim("n", max=9)},))
    made = document(program)
    assert tensors_of(made)["repeat"]["shape"] == [18, 4]
    runtime, ranges = made["graph"]["assumptions"]
    assert "no scratch memory" in runtime
    assert ranges == "Sizes are the largest for 0 <= n <= 9."
    check_program(program, made, torch.randn(9, 4))


def test_an_unbounded_dimension_is_refused_by_name(unbounded):
    with pytest.raises(InputError, match=r'"batch" \(or "args_0.0", "s\d+"\) has no upper bound'):
        document(unbounded)


def test_dims_takes_each_name(unbounded):
    [symbol] = unbounded.range_constraints
    for name in "batch", "args_0.0", str(symbol):
        assert tensors_of(document(unbounded, dims={name: 7}))["cumsum"]["shape"] == [7, 4]


@pytest.mark.parametrize(
    ("dims", "message"),
    [
        ({"bach": 1}, 'no dynamic dimension is called "bach"; the program has "batch"'),
        ({"batch": -1}, '"batch" cannot be -1'),
        ({"batch": (5, 4)}, '"batch" cannot be'),
        ({"batch": "4"}, "must be a whole number"),
        ({"batch": 2.5}, "must be a whole number"),
    ],
)
def test_bad_dims_are_refused(unbounded, dims, message):
    with pytest.raises(InputError, match=message):
        document(unbounded, dims=dims)


def test_a_derived_dimension_is_bounded_through_its_root():
    half = Dim("half", max=10)
    program = export(lambda x: x.cumsum(0), torch.randn(7), dynamic=({0: 2 * half + 1},))
    sizes = [
        tensors_of(document(program, dims=dims))["cumsum"]["shape"]
        for dims in ({}, {"half": 4}, {"args_0.0": 12})
    ]
    assert sizes == [[21], [9], [11]]
    with pytest.raises(InputError, match=r"cannot be 23: the program takes it from \d to 21"):
        document(program, dims={"args_0.0": 23})


def test_sizes_that_fall_or_peak_inside_the_range():
    def program(x):
        rest = x.new_ones(20 - x.shape[0])
        return torch.outer(x, rest)

    exported = export(program, torch.randn(4), dynamic=({0: Dim.DYNAMIC},))
    dims = {"args_0.0": (3, 17)}
    tensors = tensors_of(at_each_size(exported, (3, 10, 17), lambda n: [torch.randn(n)], dims))
    assert (tensors["new_ones"]["size"], tensors["outer"]["size"]) == (17 * 4, 10 * 10 * 4)


def test_the_greatest_size_is_that_found_by_trying_all():
    a, b = sympy.symbols("a b", integer=True, positive=True)
    sizes = [a * (40 - a) * b, PythonMod(-a, 8) + b, FloorDiv(a * 7, b) * b, (a - b) ** 2 + a]
    for size in sizes:
        points = itertools.product(range(1, 31), range(2, 8))
        most = max(size.xreplace({a: sympy.Integer(x), b: sympy.Integer(y)}) for x, y in points)
        assert maximum(size, {a: (1, 30), b: (2, 7)}) == most, size


@pytest.mark.sweep
def test_the_greatest_of_random_formulas():
    a, b = sympy.symbols("a b", integer=True, positive=True)
    choices = random.Random(1)

    def formula(depth):
        if not depth:
            return choices.choice([a, b, sympy.Integer(choices.randint(-9, 9))])
        left, right = formula(depth - 1), formula(depth - 1)
        divisor = choices.choice([b, sympy.Integer(choices.randint(2, 8))])
        sums = [left + right, left - right, left * right, Min(left, right), Max(left, right)]
        return choices.choice([*sums, FloorDiv(left, divisor), PythonMod(left, divisor)])

    for size in (formula(3) for _ in range(300)):
        points = itertools.product(range(1, 13), range(1, 6))
        most = max(size.xreplace({a: sympy.Integer(x), b: sympy.Integer(y)}) for x, y in points)
        assert maximum(size, {a: (1, 12), b: (1, 5)}) == most, size


def test_a_window_that_moves_keeps_its_whole_storage():
    def program(x):
        last = x.cumsum(0)[-1]
        return last + x.flip(0)[1:].cumsum(0).sum()

    exported = export(program, torch.randn(4, 8), dynamic=({0: Dim("n", min=3, max=6)},))
    made = at_each_size(exported, range(3, 7), lambda n: [torch.randn(n, 8)])
    assert tensors_of(made)["select"]["size"] == 6 * 8 * 4
    pinned = document(exported, dims={"n": (5, 5)})
    assert tensors_of(pinned)["select"]["view"] == {"of": "cumsum", "offset": 4 * 8 * 4}
    check_program(exported, pinned, torch.randn(5, 8))


@pytest.mark.parametrize(("least", "reads"), [(1, ["reshape", "reshape.view"]), (3, ["reshape"])])
def test_a_reshape_that_copies_unless_the_batch_is_one_keeps_its_source(least, reads):
    def program(x):
        rows = x.cumsum(1).transpose(1, 2).reshape(-1, 3)
        return x.flip(1).sum(), rows.cumsum(0)

    exported = export(program, torch.randn(4, 3, 5), dynamic=({0: Dim("n", min=least, max=5)},))
    made = at_each_size(exported, (least, 5), lambda n: [torch.randn(n, 3, 5)])
    assert kernels_of(made)["cumsum_1"]["inputs"] == reads


def test_a_reshape_that_always_copies_or_never_does_is_just_that():
    def program(x):
        y = x.cumsum(1)
        return y.transpose(1, 2).flatten(1).sum(), y.flatten(1).sum()

    exported = export(program, torch.randn(4, 3, 5), dynamic=({0: Dim("n", max=5)},))
    made = at_each_size(exported, (1, 5), lambda n: [torch.randn(n, 3, 5)])
    assert [kernel["inputs"] for kernel in made["graph"]["kernels"][1:]] == [
        ["transpose"],
        ["flatten"],
        ["flatten_1"],
    ]


def test_a_reshape_that_is_a_view_only_at_both_ends_of_the_range():
    def program(x, table):
        return table.cumsum(0)[:, : x.shape[0]].reshape(-1).cumsum(0)

    exported = export(program, torch.randn(5), torch.randn(3, 8), dynamic=({0: Dim.DYNAMIC}, None))
    made = at_each_size(
        exported, range(1, 9), lambda n: [torch.randn(n), torch.randn(3, 8)], {"args_0.0": 8}
    )
    assert kernels_of(made)["cumsum_1"]["inputs"] == ["reshape", "reshape.view"]


def test_a_write_to_a_slice_in_the_functional_ir():
    def program(x):
        y = x.cumsum(0)
        y[-1, 2:4] = 0
        return y.flip(0)

    exported = functional(export(program, torch.randn(4, 8), dynamic=({0: Dim("n", max=6)},)))
    made = at_each_size(exported, (1, 3, 6), lambda n: [torch.randn(n, 8)])
    assert "unverified" not in made["graph"]


def test_a_data_dependent_size_needs_a_bound():
    def program(x, n):
        count = n.item()
        torch._check(count >= 0)
        return x.new_ones(count, 4).sum(0)

    exported = export(program, torch.randn(4), torch.tensor(3))
    with pytest.raises(InputError, match=r'"new_ones" is not known.*"u0"\) depends on the data'):
        document(exported)
    made = at_each_size(exported, (0, 6), lambda n: [torch.randn(4), torch.tensor(n)], {"u0": 6})
    assert tensors_of(made)["new_ones"]["shape"] == [6, 4]


def test_a_split_by_sizes_in_the_data():
    def program(x, sizes):
        return [part.cumsum(0) for part in x.flip(0).split(sizes.tolist())]

    exported = export(program, torch.randn(9), torch.tensor([2, 3, 4]))
    dims = dict.fromkeys(("u0", "u1", "u2"), 9)
    splits = [2, 3, 4], [9, 0, 0], [0, 1, 8]
    at_each_size(exported, splits, lambda sizes: [torch.randn(9), torch.tensor(sizes)], dims)


def test_a_mask_selects_at_most_everything():
    exported = export(lambda x: (x[x > 0].cumsum(0), x.nonzero()), torch.randn(3, 4))
    made = at_each_size(exported, (-9, 0, 9), lambda shift: [torch.randn(3, 4) + shift])
    assert [tensors_of(made)[id]["shape"] for id in ("cumsum", "nonzero")] == [[12], [12, 2]]


def test_a_decoder_at_each_length():
    def inputs(n):
        return torch.randint(20, (1, n)), torch.arange(n)

    length = Dim("length", max=12)
    program = torch.export.export(Decoder(), inputs(3), dynamic_shapes=({1: length}, {0: length}))
    at_each_size(program, (1, 2, 7, 12), inputs)
