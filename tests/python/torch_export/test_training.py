"""A traced step must do what the user's own loop does, in an arena and in another order."""

import copy
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

from programs import Decoder, Recurrent, Residual, transformer
from real_run import check_program, check_step, tensors_of
from torch import nn, optim
from torch.export.experimental import _export_forward_backward
from torch.nn.functional import cross_entropy, mse_loss
from torch.utils.checkpoint import checkpoint

import memreuse
from memreuse.torch import document, training_document


@pytest.fixture
def batch():
    return torch.randn(2, 3, 8, 8), torch.tensor([1, 3])


@pytest.mark.parametrize(
    "optimizer",
    [
        lambda _: None,
        lambda parameters: optim.SGD(parameters, lr=0.1),
        lambda parameters: optim.SGD(parameters, lr=0.1, momentum=0.9, foreach=True),
        optim.AdamW,
    ],
)
def test_a_step_gives_the_gradients_and_weights_of_the_real_one(batch, optimizer):
    model = Residual()
    check_step(model, *batch, cross_entropy, optimizer(model.parameters()))


@pytest.mark.sweep
@pytest.mark.parametrize(
    "kind", ["Adam", "RMSprop", "Adagrad", "Adadelta", "Adamax", "NAdam", "RAdam", "Rprop", "ASGD"]
)
def test_other_optimizers(batch, kind):
    model = Residual()
    check_step(model, *batch, cross_entropy, getattr(optim, kind)(model.parameters()))


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_a_recurrent_step(kind):
    check_step(Recurrent(kind), torch.randn(2, 2, 6), torch.tensor([1, 3]), cross_entropy, None)


def test_a_transformer_step():
    check_step(transformer(), torch.randn(2, 5, 16), torch.randn(2, 5, 16), mse_loss, None)


def test_the_model_and_the_optimizer_are_left_alone(batch):
    model = Residual()
    optimizer = optim.Adam(model.parameters())
    cross_entropy(model(batch[0]), batch[1]).backward()
    optimizer.step()

    def everything():
        gradients = [parameter.grad for parameter in model.parameters()]
        return model.state_dict(), optimizer.state_dict(), gradients, torch.get_rng_state()

    before = copy.deepcopy(everything())
    made = training_document(model, *batch, loss=cross_entropy, optimizer=optimizer)
    torch.testing.assert_close(everything(), before, rtol=0, atol=0)
    assert tensors_of(made)["s_head_weight_exp_avg"]["kind"] == "state"
    assert made["graph"]["name"] == "Residual.train"


def test_an_optimizer_of_ones_own_with_a_scheduler(batch):
    class Shrink(optim.Optimizer):
        def __init__(self, parameters):
            super().__init__(parameters, {"lr": 0.1})
            self.decay = 0.5

        @torch.no_grad()
        def step(self):
            for parameter in self.param_groups[0]["params"]:
                parameter.mul_(self.decay).sub_(parameter.grad)

    model = Residual()
    optimizer = Shrink(model.parameters())
    optim.lr_scheduler.StepLR(optimizer, 1)
    check_step(model, *batch, cross_entropy, optimizer)


def test_a_backward_kernel_has_its_forward_kernels_line(batch):
    model = Residual()
    optimizer = optim.SGD(model.parameters())
    made = training_document(model, *batch, loss=cross_entropy, optimizer=optimizer)
    kernels = made["graph"]["kernels"]
    convolutions = [kernel for kernel in kernels if "convolution" in kernel["op"]]
    assert [kernel["scope"] for kernel in convolutions] == [
        *("stem/0", "left/0", "right/0"),
        *("backward/right/0", "backward/left/0", "backward/stem/0"),
    ]
    place = convolutions[-1]["location"]
    assert "self.stem(x)" in Path(place["file"]).read_text().splitlines()[place["line"] - 1]
    assert kernels[-1]["scope"] == "optimizer"


def test_reordering_updates_each_weight_as_soon_as_it_can():
    with torch.device("meta"):
        model = nn.Sequential(*(nn.Linear(64, 64, bias=False) for _ in range(8)))
        x = torch.empty(1, 64)
    made = training_document(model, x, x, loss=mse_loss, optimizer=optim.SGD(model.parameters()))
    plans = [memreuse.plan(made, reorder=reorder, reproducible=True) for reorder in (False, True)]
    assert [memreuse.check(plan).arenas[0].size // (64 * 64 * 4) for plan in plans] == [8, 1]


def test_checkpointing_recomputes():
    class Checkpointed(nn.Linear):
        def forward(self, x):
            return checkpoint(
                lambda y: y.sin().sin(), super().forward(x), use_reentrant=False
            ).sum()

    made = training_document(Checkpointed(4, 4), {"x": torch.randn(2, 4)})
    assert [kernel["op"] for kernel in made["graph"]["kernels"]].count("aten.sin.default") == 3


def test_frozen_and_tied_parameters_have_no_gradient_of_their_own():
    model = Decoder()
    model.qkv.requires_grad_(False)
    inputs = torch.tensor([[3, 5]]), torch.tensor([4, 5])
    made = training_document(model, inputs, loss=lambda logits: logits.sum())
    shapes = [tensors_of(made)[id]["shape"] for id in made["graph"]["outputs"]]
    assert shapes == [[], [20, 16], [16], [16]]


def test_pytorchs_own_joint_graph():
    class WithLoss(nn.Linear):
        def forward(self, x):
            return super().forward(x).tanh().square().mean()

    program = _export_forward_backward(torch.export.export(WithLoss(4, 4), (torch.randn(2, 4),)))
    check_program(program, document(program))


def test_refusals(batch):
    class Branching(nn.Linear):
        def forward(self, x):
            return super().forward(x).sum() if x.sum() > 0 else x

    other = optim.SGD(Residual().parameters())
    for call, message in [
        (lambda: training_document(Residual(), batch[0]), "the loss must be one number"),
        (lambda: training_document(nn.ReLU(), batch[0]), "no parameter of the model"),
        (lambda: training_document(Residual(), batch[0], optimizer=other), "not the model's"),
        (lambda: training_document(torch.sin, batch[0]), "must be a torch.nn.Module"),
        (lambda: training_document(Residual(), batch[0], optimizer=optim.SGD), "must be an object"),
        (lambda: training_document(Branching(8, 8), batch[0]), "cannot be traced without data"),
    ]:
        with pytest.raises(memreuse.InputError, match=message):
            call()
