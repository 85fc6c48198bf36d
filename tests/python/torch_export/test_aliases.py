"""Views, writes and order, each as the document states it and as PyTorch really runs it."""

import pytest

torch = pytest.importorskip("torch")

from programs import Decoder, Residual, export, functional
from real_run import check_program, kernels_of, tensors_of

import memreuse
from memreuse.torch import document


def checked(program):
    made = document(program)
    check_program(program, made)
    return made


@pytest.mark.parametrize(
    ("view", "size", "window"),
    [
        (lambda x: x.view(-1), 384, {"offset": 0}),
        (lambda x: x.permute(2, 0, 1), 384, {"offset": 0}),
        (lambda x: x.reshape(24, 4), 384, {"offset": 0}),
        (lambda x: x.view(torch.int16), 384, {"offset": 0}),
        (lambda x: x[2], 96, {"offset": 192}),
        (lambda x: x[:, 1:3], 128, {"offset": 16, "rows": 4, "stride": 96}),
        (lambda x: x[..., 1], 96, {"offset": 4, "rows": 24, "stride": 16}),
        (lambda x: x[1, 0].expand(50, 4), 16, {"offset": 96}),
        (lambda x: x[0].diagonal(), 16, {"offset": 0, "rows": 4, "stride": 20}),
        (lambda x: x[1].flatten().unfold(0, 4, 2), 96, {"offset": 96}),
        (lambda x: x.as_strided((2, 2), (8, 1), 3), 16, {"offset": 12, "rows": 2, "stride": 32}),
        (lambda x: x.split([1, 3])[1], 288, {"offset": 96}),
        (lambda x: x.unbind(1)[5], 64, {"offset": 80, "rows": 4, "stride": 96}),
        (lambda x: torch.dropout(x, 0.5, train=False), 384, {"offset": 0}),
        (lambda x: x.to(torch.float32), 384, {"offset": 0}),
        (lambda x: x.unsqueeze_(0), 384, {"offset": 0}),
        # Two levels of stride: the window also has the gaps of the inner one.
        (lambda x: x[:, :2, :2], 96, {"offset": 0, "rows": 4, "stride": 96}),
    ],
)
def test_a_view_is_a_window_and_no_kernel(view, size, window):
    made = checked(export(lambda x: view(x.cumsum(0)).sum(), torch.randn(4, 6, 4)))
    first, last = made["graph"]["kernels"]
    [read] = (tensors_of(made)[id] for id in last["inputs"])
    assert (read["size"], read["view"]) == (size, {"of": first["id"]} | window)


@pytest.mark.parametrize(
    ("copy", "size"),
    [
        (lambda x: x.t().reshape(-1), 96),
        (lambda x: x.t().contiguous(), 96),
        (lambda x: x[:, :2].flatten(), 32),
        (lambda x: x.to(torch.float64), 192),
        (lambda x: x.to(torch.float32, copy=True), 96),
        (lambda x: x[0].expand(5, 6).contiguous(), 120),
        (lambda x: x.new_empty_strided((2, 3), (10, 2)).zero_(), 60),
    ],
)
def test_a_copy_has_its_own_storage(copy, size):
    made = checked(export(copy, torch.randn(4, 6)))
    result = tensors_of(made)[made["graph"]["kernels"][0]["outputs"][0]]
    assert (result["size"], "view" in result) == (size, False)


@pytest.mark.parametrize(
    ("view", "size"), [(lambda x: x[2:4, 1:5], 192), (lambda x: x[0].expand(3, 8), 96)]
)
def test_a_scatter_copies_the_whole_storage_or_all_of_an_expanded_tensor(view, size):
    made = checked(
        export(lambda x: view(x).slice_scatter(view(x)[:1] * 2, end=1), torch.ones(6, 8))
    )
    assert tensors_of(made)["slice_scatter"]["size"] == size


def test_a_storage_is_aligned_for_its_widest_element():
    def program(x):
        return (x > 0).cumsum(0), x.cumsum(0).view(torch.float64)

    tensors = tensors_of(checked(export(program, torch.randn(6))))
    assert [tensors[id].get("alignment") for id in ("gt", "cumsum", "cumsum_1")] == [None, 8, 8]


def test_reuse_under_a_live_view_fails():
    made = document(export(lambda x: x.cumsum(0)[2:] @ x.flip(0).t(), torch.randn(4, 4)))

    def rules(flip):
        offsets = {"cumsum": 64, "flip": flip, "matmul": 256}
        placements = [{"tensor": id, "offset": at} for id, at in offsets.items()]
        report = memreuse.check(made | {"plan": {"placements": placements}})
        return [finding.rule for finding in report.findings if finding.severity == "error"]

    assert rules(flip=32) == []
    assert rules(flip=36) == ["overlap"]


def test_an_in_place_operator_on_a_view_updates_its_window():
    def program(x):
        y = x.cumsum(0)
        before = y.sum()
        y[1].add_(1)
        return before, y * 2

    made = checked(export(program, torch.randn(3, 4)))
    assert tensors_of(made)["add_"]["ref"] == {"of": "cumsum", "offset": 16}


@pytest.mark.parametrize("shape", [(4,), (0,)])
def test_an_out_argument_is_written(shape):
    made = checked(export(lambda x: torch.add(x, x, out=x.new_empty(shape)) * 2, torch.randn(4)))
    result = tensors_of(made)["add"]
    assert (result["size"], "ref" in result) == (16, shape == (4,))


def test_operators_that_write_several_tensors():
    def program(x):
        a, b = x.cumsum(0), x.flip(0)
        torch._foreach_add_([a, b], 1.0)
        top, where = x.new_empty(()), x.new_empty((), dtype=torch.int64)
        torch.max(a * b, 0, out=(top, where))
        return top + where

    made = checked(export(program, torch.randn(4)))
    refs = [tensor["ref"]["of"] for tensor in made["graph"]["tensors"] if "ref" in tensor]
    assert refs == ["cumsum", "flip", "new_empty", "new_empty_1"]


@pytest.mark.parametrize("convert", [lambda program: program, functional])
def test_a_written_input_is_an_output_and_the_others_are_preserved(convert):
    made = checked(convert(export(lambda x, y: x.mul_(y).sum(), torch.randn(4), torch.randn(4))))
    tensors = tensors_of(made)
    assert [tensors[id].get("preserve") for id in ("args_0", "args_1")] == [None, True]
    assert made["graph"]["outputs"] == ["sum_1", "args_0"]


@pytest.mark.parametrize("convert", [lambda program: program, functional])
@pytest.mark.parametrize("training", [True, False])
def test_batch_norm_updates_its_statistics_in_training(convert, training):
    program = convert(torch.export.export(Residual().train(training), (torch.randn(2, 3, 8, 8),)))
    state = [t["id"] for t in checked(program)["graph"]["tensors"] if t.get("kind") == "state"]
    names = ["running_mean", "running_var", "num_batches_tracked"] if training else []
    assert state == [f"b_stem_1_{name}" for name in names]


def test_instance_norm_updates_its_statistics():
    model = torch.nn.InstanceNorm1d(3, track_running_stats=True)
    made = checked(torch.export.export(model, (torch.randn(2, 3, 5),)))
    assert tensors_of(made)["b_running_var"]["kind"] == "state"


@pytest.mark.parametrize("convert", [lambda program: program, functional])
def test_a_cache_is_state_and_tied_weights_are_one(convert):
    args = torch.tensor([[3, 5]]), torch.tensor([4, 5])
    tensors = tensors_of(checked(convert(torch.export.export(Decoder(), args))))
    assert [tensors[id]["kind"] for id in ("b_keys", "b_values")] == ["state", "state"]
    assert tensors["p_head_weight"]["view"] == {"of": "p_embed_weight", "offset": 0}


def test_inputs_that_overlap_share_a_storage():
    data = torch.randn(100)

    def program(a, b):
        return a.sum(), b.add_(1), a * 2

    tensors = tensors_of(checked(export(program, data[8:16], data[12:20])))
    assert tensors["args_0.storage"]["size"] == 48
    assert tensors["args_1"]["view"] == {"of": "args_0.storage", "offset": 16}
    apart = tensors_of(document(export(program, data[8:16], data[16:24])))
    assert [apart[id]["kind"] for id in ("args_0", "args_1")] == ["input", "input"]


def test_only_an_element_wise_kernel_with_the_same_layout_may_run_in_place():
    def program(x):
        a, row, flipped = x.cumsum(0), x.sum(0), x.flip(0)
        return a + row, a * flipped.t(), a.double(), a.softmax(0), x.sin()

    tensors = tensors_of(checked(export(program, torch.randn(4, 4)))).values()
    permitted = {t["id"]: t["may_overwrite"] for t in tensors if "may_overwrite" in t}
    assert permitted == {"add": ["cumsum"], "mul": ["cumsum"]}


def test_random_operators_keep_their_order_whatever_their_names():
    def program(x):
        large = x.new_empty(1000).cauchy_()
        small = x.new_empty(500).geometric_(0.5).sum()
        return large * small

    made = checked(export(program, torch.randn(1)))
    assert made["graph"]["syncs"] == [{"from": "cauchy_", "to": "geometric_"}]


@torch.library.custom_op("memreuse_test::bump", mutates_args=["x"])
def bump(x: torch.Tensor, by: torch.Tensor) -> None:
    x.add_(by)


@pytest.mark.parametrize("convert", [lambda program: program, functional])
def test_a_custom_operator_writes_what_it_declares_and_keeps_its_order(convert):
    def program(x):
        a, b = x.cumsum(0), x.flip(0)
        bump(a, x)
        bump(b, x)
        return a * b

    made = checked(convert(export(program, torch.randn(4))))
    assert len(made["graph"]["syncs"]) == 1


def test_a_number_read_from_a_tensor_is_read_before_it_is_used():
    def program(x, n):
        start = (n + 1).item()
        torch._check(start >= 0)
        torch._check(start <= 4)
        return x.cumsum(0).narrow(0, start, 4).sum()

    made = checked(export(program, torch.randn(8), torch.tensor(2)))
    [sync] = made["graph"]["syncs"]
    assert (kernels_of(made)[sync["from"]]["inputs"], sync["to"]) == (["add"], "sum_1")
    assert tensors_of(made)[kernels_of(made)["sum_1"]["inputs"][0]]["size"] == 32


def test_a_program_that_computes_nothing_needs_nothing():
    made = document(export(lambda x: (x, x[1], 3, None), torch.randn(2, 4)))
    assert made["graph"]["outputs"] == ["args_0", "select"]
    report = memreuse.check(made, planner="tight", strict=True)
    assert (report.passed, sum(arena.size for arena in report.arenas)) == (True, 0)


def test_a_collective_is_unverified():
    ops = torch.ops._c10d_functional
    program = export(lambda x: ops.wait_tensor(ops.all_reduce(x, "sum", "0")), torch.randn(4))
    report = memreuse.check(document(program), planner="tight", strict=True)
    assert {finding.rule for finding in report.findings} == {"unverified"}


def test_a_sparse_tensor_is_refused():
    with pytest.raises(memreuse.InputError, match='"to_sparse" is a sparse'):
        document(export(lambda x: x.to_sparse(), torch.randn(3, 3)))
