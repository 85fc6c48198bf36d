"""Small programs, each of which makes Inductor write something that the others do not."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention.flex_attention import flex_attention


@dataclass
class Case:
    model: Callable[..., Any]
    args: tuple[Any, ...]
    grad: bool = False
    keywords: dict[str, Any] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)


CASES: dict[str, Callable[[], Case]] = {}


def case(make: Callable[[], Case]) -> Callable[[], Case]:
    CASES[make.__name__] = make
    return make


def squares(count: int, side: int = 16) -> tuple[Tensor, ...]:
    return tuple(torch.randn(side, side) / 2 for _ in range(count))


@torch.library.custom_op("memreuse_test::double_", mutates_args=["x"])
def double_(x: Tensor) -> None:
    x.mul_(2)


def perceptron() -> nn.Module:
    return nn.Sequential(
        nn.Linear(32, 64), nn.ReLU(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 8)
    )


@case
def mlp() -> Case:
    return Case(perceptron(), (torch.randn(16, 32),))


@case
def mlp_training() -> Case:
    return Case(perceptron(), (torch.randn(16, 32),), grad=True)


@case
def residual() -> Case:
    def model(x: Tensor, w: Tensor) -> Tensor:
        a = x @ w
        b = (a @ w).relu()
        c = b @ w
        d = (c + a) @ b
        return (d @ w).softmax(-1) @ d.t()

    return Case(model, squares(2))


@case
def cat() -> Case:
    def model(x: Tensor, w: Tensor) -> Tensor:
        a = x @ w
        inner = torch.cat([a.sin(), a @ w], 1)
        outer = torch.cat([inner, (a @ a).relu()], 1)
        return (outer @ outer.t()) @ w @ w

    return Case(model, squares(2))


@case
def complex_view() -> Case:
    def model(x: Tensor, w: Tensor) -> Tensor:
        z = torch.view_as_complex((x @ w).view(16, 8, 2))
        y = (x @ x) @ w
        return torch.view_as_real(z * z).flatten(1) @ y

    return Case(model, squares(2))


@case
def several_results() -> Case:
    def model(x: Tensor, w: Tensor) -> tuple[Tensor, ...]:
        values, order = (x @ w).sort(-1)
        top, _ = (values @ w).topk(4)
        return top.cumsum(0), order + 1, (values @ values).t()

    return Case(model, squares(2))


@case
def updates() -> Case:
    def model(cache: Tensor, x: Tensor, at: Tensor) -> Tensor:
        cache[at] = (x @ x)[:2]
        y = cache @ x
        y[:, 3:5] += 1
        x.mul_(2)
        return y @ y

    return Case(model, (*squares(2), torch.tensor([1, 5])))


@case
def in_place_fallbacks() -> Case:
    def model(x: Tensor, w: Tensor, at: Tensor) -> Tensor:
        y = x @ w
        double_(y)
        z = (y @ w).scatter_reduce(0, at, y, "amax")
        return z.index_put((z > 0,), y[0, 0], accumulate=True) @ w

    return Case(model, (*squares(2), torch.randint(16, (16, 16))))


@case
def uninitialised() -> Case:
    def model(x: Tensor, at: Tensor) -> tuple[Tensor, ...]:
        y = torch.empty_like(x)
        y[at] = x @ x
        return y @ x, torch.empty(4), x.new_zeros(0) + 1

    return Case(model, (*squares(1), torch.randperm(16)))


@case
def attention() -> Case:
    layer = nn.TransformerEncoderLayer(32, 4, 64, batch_first=True)
    return Case(layer.eval(), (torch.randn(2, 8, 32),))


@case
def attention_training() -> Case:
    return Case(nn.TransformerEncoderLayer(32, 4, 64), (torch.randn(8, 2, 32),), grad=True)


@case
def flex() -> Case:
    return Case(flex_attention, tuple(torch.randn(1, 2, 128, 16) for _ in "qkv"))


def convolutions() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(8, 8, 1)
    )


@case
def convolution_training() -> Case:
    return Case(convolutions(), (torch.randn(2, 3, 10, 10),), grad=True)


@case
def frozen() -> Case:
    return Case(convolutions().eval(), (torch.randn(2, 3, 10, 10),), config={"freezing": True})


@case
def recurrent() -> Case:
    cell = nn.GRUCell(8, 16)

    def model(steps: Tensor) -> Tensor:
        states = [torch.zeros(4, 16)]
        for step in steps:
            states.append(cell(step, states[-1]))
        return torch.stack(states[1:])

    return Case(model, (torch.randn(3, 4, 8),))


@case
def embedding_training() -> Case:
    table = nn.Embedding(50, 16)

    def model(words: Tensor) -> Tensor:
        return functional.cross_entropy(table(words) @ table.weight.t(), words)

    return Case(model, (torch.randint(50, (12,)),), grad=True)


@case
def mixed_types() -> Case:
    def model(x: Tensor, w: Tensor) -> Tensor:
        a = x.bfloat16() @ w.bfloat16()
        b = a.double() @ torch.tensor([[float(i)] * 3 for i in range(16)]).double()
        return (b.float().t() @ w).view(torch.int32) + (a > 0).sum()

    return Case(model, squares(2))


@case
def dynamic() -> Case:
    def model(x: Tensor, w: Tensor) -> Tensor:
        a = torch.cat([x @ w, x.sin()])
        return ((a @ a.t()).softmax(-1) @ a)[: len(x) // 2] @ w

    return Case(model, (torch.randn(10, 16), *squares(1)), keywords={"dynamic": True})


def with_break(x: Tensor, w: Tensor) -> Tensor:
    a = (x @ w).relu() @ w
    b = a @ a
    torch._dynamo.graph_break()
    return (b @ w).tanh() @ a


@case
def graph_break() -> Case:
    return Case(with_break, squares(2))


@case
def graph_break_training() -> Case:
    return Case(with_break, tuple(x.requires_grad_() for x in squares(2)), grad=True)


@case
def cond() -> Case:
    def model(x: Tensor, w: Tensor) -> Tensor:
        a = x @ w
        b = torch.cond(a.sum() > 0, lambda a: (a @ w).sin() @ a, lambda a: a @ a @ w @ a, (a,))
        return b @ w @ w

    return Case(model, squares(2))


@case
def while_loop() -> Case:
    def model(x: Tensor, w: Tensor) -> Tensor:
        _, y = torch.while_loop(
            lambda i, y: i < 3, lambda i, y: (i + 1, (y @ w).tanh() @ y), (torch.tensor(0), x @ w)
        )
        return y @ w @ w

    return Case(model, squares(2))
