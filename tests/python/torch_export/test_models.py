"""Whole models, run in their planned arenas."""

import pytest

torch = pytest.importorskip("torch")

from programs import Recurrent, functional, transformer
from real_run import check_program, check_step
from torch import nn
from torch.export import Dim

from memreuse.torch import document

FORMS = {
    "exported": lambda program: program,
    "functional": functional,
    "core": lambda program: program.run_decompositions(),
}
VISION = [
    "resnet18",
    "mobilenet_v3_small",
    "shufflenet_v2_x0_5",
    "squeezenet1_1",
    "swin_t",
    "vit_b_32",
]


def swept(values, but):
    return [v if v in but else pytest.param(v, marks=pytest.mark.sweep) for v in values]


def vision(name):
    model = pytest.importorskip("torchvision").models.get_model(name, weights=None, num_classes=10)
    side = 224 if name.startswith("vit") else 64
    return model, torch.randn(2, 3, side, side)


@pytest.mark.parametrize("form", swept(FORMS, but=["exported"]))
@pytest.mark.parametrize("name", swept(VISION, but=["resnet18"]))
def test_a_vision_model(name, form):
    model, x = vision(name)
    program = FORMS[form](torch.export.export(model.eval(), (x,)))
    check_program(program, document(program))


@pytest.mark.parametrize("name", swept(VISION, but=["resnet18"]))
def test_a_vision_models_step(name):
    model, x = vision(name)
    optimizer = torch.optim.SGD(model.parameters(), momentum=0.9)
    check_step(model, x, torch.tensor([1, 7]), nn.functional.cross_entropy, optimizer)


@pytest.mark.parametrize("form", swept(FORMS, but=["exported"]))
@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN])
def test_a_recurrent_model(kind, form):
    program = FORMS[form](torch.export.export(Recurrent(kind), (torch.randn(2, 3, 6),)))
    check_program(program, document(program))


@pytest.mark.parametrize("form", swept(FORMS, but=["exported"]))
@pytest.mark.parametrize("training", swept([False, True], but=[True]))
def test_a_transformer_at_several_sizes(training, form):
    shapes = ({0: Dim("batch", max=4), 1: Dim("length", max=9)},)
    model = transformer().train(training)
    program = FORMS[form](
        torch.export.export(model, (torch.randn(2, 5, 16),), dynamic_shapes=shapes)
    )
    made = document(program)
    for batch, length in (1, 1), (1, 6), (3, 1), (4, 9):
        check_program(program, made, torch.randn(batch, length, 16), exact=False)
