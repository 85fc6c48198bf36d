"""Models written as text, and the proof that a document is right."""

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx_arena import Machine, graphs, same, session, size_of

import memreuse

# It remarks on the graph itself, whatever its plan.
ABOUT_THE_GRAPH = {"idle-at-peak"}


def model(text, opset=21, domains=""):
    return onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : {opset}{domains and ", "}{domains}]> {text}'
    )


def tensors(document):
    return {tensor["id"]: tensor for tensor in document["graph"]["tensors"]}


def read(proto, **dims):
    return tensors(memreuse.onnx.document(proto, dims=dims))


def sizes(proto, **dims):
    return {id_: size_of(tensor) for id_, tensor in read(proto, **dims).items()}


def random_inputs(document, proto):
    random = np.random.default_rng(0)
    types = {info.name: info.type.tensor_type.elem_type for info in proto.graph.input}
    return {
        id_: (
            random.integers(0, 2, tensor["shape"])
            if tensor["dtype"][0] in "iub"
            else random.normal(size=tensor["shape"])
        ).astype(helper.tensor_dtype_to_np_dtype(types[id_]))
        for id_, tensor in tensors(document).items()
        if tensor.get("kind") == "input"
    }


def planned(document, reorder):
    plan = memreuse.plan(document, reorder=reorder, time_limit=1, reproducible=True)
    report = memreuse.check(plan, strict=True)
    assert report.passed or {f.rule for f in report.findings} <= ABOUT_THE_GRAPH, str(report)
    return plan


def prove(proto, dims=None, *, runs=({},), bounded=False, compare=same):
    """Plans the model in both orders, and runs each plan in its arena against onnxruntime.

    Each of `runs` has the inputs that are not to be random. Returns the last Machine.
    """
    for index, node in enumerate(n for graph in graphs(proto.graph) for n in graph.node):
        node.name = node.name or f"node{index}"
    document = memreuse.onnx.document(proto, dims=dims)
    whole = session(proto)
    cases = []
    for given in runs:
        feeds = random_inputs(document, proto)
        feeds.update({name: np.asarray(value, feeds[name].dtype) for name, value in given.items()})
        cases.append((feeds, whole.run(None, feeds)))
    plans = [planned(document, reorder) for reorder in (False, True)]
    for plan in plans[: 1 if plans[0] == plans[1] else 2]:
        for feeds, expected in cases:
            machine = Machine(proto, plan, bounded)
            results = machine.run(feeds)
            for info, value in zip(proto.graph.output, expected, strict=True):
                compare(results[info.name], value)
    return machine


def refusal(source, **dims):
    with pytest.raises(memreuse.InputError) as caught:
        memreuse.onnx.document(source, dims=dims)
    return str(caught.value)
