"""`compiled_document` as a user calls it."""

import copy
import dataclasses
import inspect
import json

import pytest

pytest.importorskip("torch")

import torch
from inductor_models import CASES, convolutions, perceptron, squares, with_break
from torch._dynamo.testing import CompileCounter

import memreuse
from memreuse.torch import compiled_document


@pytest.fixture(autouse=True)
def _no_compiler():
    with torch._inductor.config.patch({"cpp.vec_isa_ok": True}):
        yield


def graphs(document):
    return list(dict.fromkeys(k["id"].split("/")[0] for k in document["graph"]["kernels"]))


def chain(x):
    return x @ x @ x @ x


def test_the_whole_plan_of_three_products():
    document = json.loads(json.dumps(compiled_document(chain, *squares(1))))
    x, first, second, third = (f"graph1/{name}" for name in ("arg0_1", "buf0", "buf1", "buf2"))
    assert document["graph"]["name"] == "chain"
    assert document["graph"]["outputs"] == [third]
    assert [(k["op"], k["inputs"], k.get("outputs")) for k in document["graph"]["kernels"]] == [
        ("mm", [x], [first]),
        ("mm", [first, x], [second]),
        ("mm", [second, x], [third]),
        ("return", [third], None),
    ]
    offsets = {p["tensor"]: p["offset"] for p in document["plan"]["placements"]}
    assert offsets[first] == offsets[third] != offsets[second]
    assert document["plan"]["arenas"][0]["size"] == 2048


def test_options_and_the_global_config_are_both_honoured():
    model, args = (case := CASES["cat"]()).model, case.args
    plain = compiled_document(model, *args)
    pooled = compiled_document(model, *args, options={"memory_planning": True})
    with torch._inductor.config.patch(memory_planning=True):
        assert compiled_document(model, *args) == pooled != plain
        assert compiled_document(model, *args, options={"memory_planning": False}) == plain


def test_the_backward_pass_follows_the_grad_mode():
    model, x = perceptron(), torch.randn(4, 32)
    training = compiled_document(model, x)
    assert graphs(training) == ["graph1", "backward1"]
    assert len(training["graph"]["outputs"]) == 1 + len(list(model.parameters()))
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert graphs(compiled_document(model, x)) == ["graph1"]


@dataclasses.dataclass(slots=True)
class Output:
    logits: torch.Tensor


class Outputs(dict):
    pass


@pytest.mark.parametrize(
    "wrap",
    [
        Output,
        lambda y: [Outputs(logits=y)],
        lambda y: torch.distributions.Bernoulli(logits=y, validate_args=False),
    ],
    ids=["dataclass", "subclass", "distribution"],
)
def test_a_result_inside_an_object_has_its_backward_pass(wrap):
    model, x = torch.nn.Linear(32, 8), torch.randn(4, 32)
    document = compiled_document(lambda x: wrap(model(x)), x)
    assert graphs(document) == ["graph1", "backward1"]
    assert len(document["graph"]["outputs"]) == 3


def test_a_step_may_run_its_own_backward_pass_and_return_its_loss():
    model = torch.nn.Linear(32, 8)

    def step(x):
        loss = model(x).sum()
        loss.backward()
        return loss

    document = compiled_document(step, torch.randn(4, 32))
    assert graphs(document) == ["graph1", "backward1"]
    memreuse.assert_safe(document, strict=True)


@pytest.mark.parametrize("role", ["an argument of graph2", "a result"])
def test_a_tensor_from_an_eager_part_is_unverified(role):
    eager = torch.compiler.disable(lambda x: x.repeat(100))

    def model(x):
        wide = eager(x.sin())
        return wide if role == "a result" else wide.sum()

    report = memreuse.check(compiled_document(model, torch.ones(4)), strict=True, budget=1024)
    assert (report.passed, report.counts) == (False, {"unverified": 1})
    assert f"{role}, of 1,600 bytes" in report.findings[0].message


def test_the_report_says_that_what_runs_eagerly_is_not_counted():
    report = memreuse.check(compiled_document(with_break, *squares(2)))
    assert any("graph break" in line for line in report.assumptions)


def test_an_argument_may_be_updated_in_inference_mode():
    case = CASES["updates"]()
    with torch.inference_mode():
        memreuse.assert_safe(compiled_document(case.model, *case.args), strict=True)


@pytest.mark.parametrize(("sign", "products"), [(1, 3), (-1, 2)])
def test_the_data_chooses_the_path_after_a_graph_break(sign, products):
    def model(x, *, sign):
        y = x @ x
        return y @ y @ y if y.abs().sum() * sign > 0 else y @ x

    document = compiled_document(model, *squares(1), kwargs={"sign": sign})
    assert graphs(document) == ["graph1", "graph2"]
    assert [k["op"] for k in document["graph"]["kernels"]].count("mm") == products


def test_tensors_have_the_users_line_and_module():
    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.blocks = torch.nn.ModuleList([torch.nn.Linear(16, 16)])

        def forward(self, x):
            return self.blocks[0](x)

    with torch.no_grad():
        tensors = compiled_document(Net(), *squares(1))["graph"]["tensors"]
    (result,) = [tensor for tensor in tensors if "kind" not in tensor and "view" not in tensor]
    assert result["location"] == {
        "file": __file__,
        "line": inspect.getsourcelines(Net.forward)[1] + 1,
    }
    assert result["scope"] == "blocks/0"


@pytest.mark.parametrize("in_a_function", [False, True])
def test_the_model_and_the_random_state_are_left_alone(in_a_function):
    model = torch.nn.Sequential(torch.nn.Dropout(inplace=True), convolutions()[:2])
    x = torch.randn(2, 3, 4, 4)
    before = copy.deepcopy((model.state_dict(), x, torch.get_rng_state()))
    document = compiled_document((lambda x: model(x)) if in_a_function else model, x)
    assert [t.get("kind") for t in document["graph"]["tensors"]].count("state") == 4
    after = (model.state_dict(), x, torch.get_rng_state())
    torch.testing.assert_close(after, before, atol=0, rtol=0)
    assert all(parameter.grad is None for parameter in model.parameters())


def test_calls_and_the_users_own_compilations_do_not_affect_each_other():
    first = compiled_document(with_break, *squares(2))
    # More sizes than Dynamo would compile one function for, or leave static.
    with torch._dynamo.config.patch(recompile_limit=2):
        for side in (4, 5, 6):
            assert graphs(compiled_document(with_break, *squares(2, side))) == graphs(first)
        symbolic = []

        def backend(module, inputs):
            symbolic.append(any(isinstance(value, torch.SymInt) for value in inputs))
            return module

        torch.compile(with_break, backend=backend)(*squares(2, 7))
    assert symbolic == [False, False]
    assert compiled_document(with_break, *squares(2)) == first


def test_what_the_user_has_compiled_stays_compiled():
    counter, (x,) = CompileCounter(), squares(1)
    own = torch.compile(chain, backend=counter)
    own(x)
    compiled_document(chain, x)
    own(x)
    assert counter.frame_count == 1


def test_a_warm_cache_gives_the_same_document_and_stays_usable(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    (x,) = squares(1)
    cold = compiled_document(chain, x)
    for _ in range(2):
        torch._dynamo.reset()
        torch.testing.assert_close(torch.compile(chain)(x), chain(x))
        assert compiled_document(chain, x) == cold


@pytest.mark.parametrize(
    ("model", "keywords", "cause"),
    [
        (lambda x: x, {}, "compiled no part of the model"),
        ("model.pt", {}, "must be a module or a function, not str"),
        (chain, {"options": {"memory_planing": True}}, "option memory_planing$"),
        (chain, {"options": {"cpp_wrapper": True}}, "turn off cpp_wrapper"),
        (lambda x: x.to("meta") + 1, {}, 'runs on "meta"'),
        (torch.nn.Linear(16, 16, device="meta"), {}, 'runs on "meta"'),
        (lambda x: x.nonzero() + 1, {"fullgraph": True}, "cannot be told from shapes alone"),
    ],
)
def test_refusals(model, keywords, cause):
    with (
        torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True),
        pytest.raises(memreuse.InputError, match=cause),
    ):
        compiled_document(model, *squares(1), **keywords)


def test_a_model_that_is_compiled_already_is_refused():
    for model in (chain, perceptron()):
        with pytest.raises(memreuse.InputError, match="pass the model itself"):
            compiled_document(torch.compile(model), *squares(1))
