"""What PyTorch's two exporters really write, run in its arena against onnxruntime."""

import inspect

import pytest

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")
pytest.importorskip("onnxscript")
torch = pytest.importorskip("torch")
torchvision = pytest.importorskip("torchvision")

import numpy as np
from onnx_support import prove, read, refusal
from torch import nn

import memreuse

pytestmark = pytest.mark.filterwarnings("ignore")
both_exporters = pytest.mark.parametrize("dynamo", [False, True], ids=["torchscript", "dynamo"])


@pytest.fixture
def export(tmp_path):
    def run(module, examples, dynamo, axes=None, **options):
        """`examples` has the inputs by name, and `axes` the dynamic axes of the first."""
        first, *others = examples
        if axes and dynamo:
            options["dynamic_shapes"] = (axes, *[None] * len(others))
        elif axes:
            options["dynamic_axes"] = {first: axes}
        path = tmp_path / "exported.onnx"
        arguments = tuple(examples.values())
        options.setdefault("verbose", False)
        torch.onnx.export(
            module.eval(), arguments, path, input_names=list(examples), dynamo=dynamo, **options
        )
        proto = onnx.load(path)
        path.unlink()
        return proto

    torch.manual_seed(0)
    return run


def close(actual, expected):
    """onnxruntime packs a whole model's weights, and then adds in another order."""
    scale = np.abs(expected).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4 * scale, strict=True)


def prove_every_tensor(proto, dims=None):
    machine = prove(proto, dims, compare=close)
    made = {id_ for kernel in machine.kernels for id_ in kernel.get("outputs", [])}
    assert all("ref" in machine.tensors[id_] for id_ in made - machine.checked)
    return machine


def check_vision(export, name, dynamo, dynamic, side=64, free_sides=True):
    options = {"init_weights": True} if name in ("googlenet", "inception_v3") else {}
    if name.startswith(("deeplab", "fcn", "lraspp")):
        options["weights_backbone"] = None
    module = torchvision.models.get_model(name, weights=None, num_classes=10, **options)
    axes = {0: "batch", 2: "height", 3: "width"} if free_sides else {0: "batch"}
    proto = export(module, {"x": torch.rand(2, 3, side, side)}, dynamo, dynamic and axes)
    sizes = {"batch": 3, "height": side + 11, "width": side + 32}
    return prove_every_tensor(proto, {n: sizes[n] for n in axes.values()} if dynamic else None)


@both_exporters
@pytest.mark.parametrize(("name", "dynamic"), [("squeezenet1_1", False), ("resnet18", True)])
def test_torchvision(export, name, dynamo, dynamic):
    assert check_vision(export, name, dynamo, dynamic).ran_in_place > 0


@pytest.mark.sweep
@both_exporters
@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize(
    ("name", "side", "free_sides"),
    [
        *[(name, 64, True) for name in ("convnext_tiny", "efficientnet_b0")],
        *[(name, 64, True) for name in ("googlenet", "mnasnet0_5", "mobilenet_v2", "resnet18")],
        *[(name, 64, True) for name in ("mobilenet_v3_small", "regnet_y_400mf", "squeezenet1_1")],
        ("shufflenet_v2_x0_5", 64, True),
        ("lraspp_mobilenet_v3_large", 64, True),
        ("swin_t", 64, False),
        ("vit_b_32", 224, False),
    ],
)
def test_torchvision_widely(export, name, side, free_sides, dynamo, dynamic):
    check_vision(export, name, dynamo, dynamic, side, free_sides)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.qkv = nn.LayerNorm(16), nn.Linear(16, 48)
        self.mlp = nn.Sequential(nn.Linear(16, 64), nn.GELU(), nn.Linear(64, 16))

    def forward(self, x, mask):
        batch, length, _ = x.shape
        q, k, v = (
            self.qkv(self.norm(x)).view(batch, length, 3, 2, 8).permute(2, 0, 3, 1, 4).unbind()
        )
        scores = (q @ k.transpose(-1, -2)).masked_fill(mask, -1e9)
        x = x + (scores.softmax(-1) @ v).transpose(1, 2).reshape(batch, length, -1)
        return x + self.mlp(x)


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.places = nn.Embedding(10, 16), nn.Embedding(64, 16)
        self.start = nn.Parameter(torch.rand(1, 1, 16))
        self.blocks = nn.ModuleList([Block(), Block()])

    def forward(self, tokens):
        x = torch.cat([self.start.expand(tokens.shape[0], -1, -1), self.words(tokens)], 1)
        length = x.shape[1]
        x = x + self.places(torch.arange(length))
        mask = torch.ones(length, length).triu(1).bool()
        for block in self.blocks:
            x = block(x, mask)
        first, second = x[:, 1 : length // 2].split(8, -1)
        return first * second


@both_exporters
@pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])
def test_a_transformer(export, dynamo, dynamic):
    tokens = torch.ones(2, 11, dtype=torch.long)
    proto = export(Transformer(), {"tokens": tokens}, dynamo, dynamic and {0: "batch", 1: "length"})
    for dims in ({"batch": 1, "length": 40}, {"batch": 3, "length": 6}) if dynamic else [None]:
        prove_every_tensor(proto, dims)


@both_exporters
def test_scopes_and_lines(export, dynamo):
    tokens = torch.ones(2, 11, dtype=torch.long)
    proto = export(Transformer(), {"tokens": tokens}, dynamo, verbose=not dynamo)
    kernels = memreuse.onnx.document(proto)["graph"]["kernels"]
    lines, first = inspect.getsourcelines(Block)

    def places(op):
        found = [kernel for kernel in kernels if kernel["op"] == op]
        assert {kernel["location"]["file"] for kernel in found} == {__file__}
        return [(k["scope"], lines[k["location"]["line"] - first].strip()) for k in found]

    assert places("Gelu") == [(f"blocks/{i}/mlp/1", "return x + self.mlp(x)") for i in (0, 1)]
    assert [scope for scope, line in places("Softmax") if "softmax" in line] == [
        "blocks/0",
        "blocks/1",
    ]


def test_modules_exported_as_functions(export):
    def planned(**options):
        proto = export(Transformer(), {"tokens": tokens}, False, opset_version=17, **options)
        return len(proto.functions), memreuse.check(memreuse.onnx.document(proto), planner="tight")

    tokens = torch.ones(2, 11, dtype=torch.long)
    (_, flat), (functions, nested) = planned(), planned(export_modules_as_functions={Block})
    assert functions > 0
    assert nested.passed
    assert nested.arenas[0].size == flat.arenas[0].size


class Strided(nn.Module):
    def forward(self, x):
        return x.as_strided((2, 3, 2), (6, 1, 3)) + 1


def test_the_loop_that_dynamo_writes_for_as_strided(export):
    proto = export(Strided(), {"x": torch.randn(4, 3)}, True)
    assert "Loop" in {node.op_type for node in proto.graph.node}
    prove_every_tensor(proto)


class Select(nn.Module):
    def forward(self, x):
        kept = x[x[:, 0] > 0]
        return torch.cat([kept.relu(), kept], 0).reshape(-1, 2) + 1


@both_exporters
def test_one_bound_is_enough_for_a_mask(export, dynamo):
    proto = export(Select(), {"x": torch.randn(8, 4)}, dynamo)
    key = refusal(proto).partition('dims={"')[2].partition('"')[0]
    assert read(proto, **{key: 8})[proto.graph.output[0].name]["shape"] == [32, 2]
    runs = [{"x": np.outer(np.arange(8) < count, [1, -2, 3, 4])} for count in (1, 5, 8)]
    prove(proto, {key: 8}, runs=runs, bounded=True)


class Scripted(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.Linear(4, 4)

    def forward(self, x):
        state = torch.zeros(x.size(1), 4)
        states = []
        for step in range(x.size(0)):
            if x[step].sum() > 0:
                state = torch.tanh(self.cell(state) + x[step])
            else:
                state = state - x[step]
            states.append(state)
        return torch.stack(states), state


def test_a_scripted_loop_with_a_branch(export):
    module = torch.jit.script(Scripted())
    proto = export(module, {"x": torch.randn(3, 2, 4)}, False, {0: "steps", 1: "batch"})
    assert (
        len(memreuse.onnx.document(proto, dims={"steps": 7, "batch": 3})["graph"]["regions"]) == 2
    )
    prove_every_tensor(proto, {"steps": 7, "batch": 3})


class Conditional(nn.Module):
    def forward(self, x):
        y = x.exp()
        return (
            torch.cond(x.sum() > 0, lambda: torch.cat([y, x]).sum(0) * x, lambda: y.cos() + x) * y
        )


def test_torch_cond(export):
    proto = export(Conditional(), {"x": torch.randn(3, 4)}, True, {0: "rows"})
    assert len(memreuse.onnx.document(proto, dims={"rows": 5})["graph"]["regions"]) == 1
    prove(proto, {"rows": 5}, runs=[{"x": np.full((5, 4), sign)} for sign in (-1, 1)])
