"""Inductor's own plans pass, and their peak is what a real run holds."""

import pytest

pytest.importorskip("torch")

import ast
import re
from unittest.mock import patch

import torch
from inductor_harness import compiled, real_peak
from inductor_models import CASES
from torch._inductor.graph import GraphLowering

import memreuse

# Both arms are counted, and with kernels that do nothing a real run takes other paths.
BY_DATA = ("cond", "while_loop")


@pytest.mark.parametrize("memory_planning", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_passes_with_the_real_peak(name, memory_planning):
    with compiled(CASES[name](), memory_planning) as made:
        document = made.document(name)
        # PyTorch 2.8 writes a loop so, and returns its operands after no trip.
        doubtful = "while True:" in made.graphs[0].wrapper.source
        assert memreuse.check(document).counts == ({"unverified": 1} if doubtful else {})
        (arena,) = document["plan"]["arenas"]
        assert arena["size"] == arena["attrs"]["peak_allocated"]
        if name not in BY_DATA:
            assert arena["size"] == real_peak(made)


def statements(source):
    """Those of `call`. PyTorch 2.8 numbers the arguments of an inlined function otherwise."""
    (call,) = [n for n in ast.walk(ast.parse(source)) if getattr(n, "name", "") == "call"]
    lines = [line for line in ast.unparse(call).splitlines() if "assert_" not in line]
    return [re.sub(r"arg\d+_1", "arg", line) for line in lines]


@pytest.mark.parametrize("name", ["mlp", "convolution_training", "updates", "graph_break"])
def test_the_wrapper_is_the_one_that_torch_compile_writes(name):
    case, written = CASES[name](), []

    def stop(graph):
        written.append(graph.codegen()[0].value)
        raise InterruptedError

    with compiled(case, True) as made:
        made.document(name)
        options = {"memory_planning": True, "fx_graph_cache": False}
        with (
            patch.object(GraphLowering, "compile_to_module", stop),
            pytest.raises(Exception, match="InterruptedError"),
        ):
            torch.compile(case.model, options=options)(*case.args)
    assert statements(written[0]) == statements(made.graphs[0].wrapper.source)
