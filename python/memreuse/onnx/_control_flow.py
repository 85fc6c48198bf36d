"""If, Loop and Scan, as the document's branches and loops.

A static plan gives each result and each carried value one address, so a `Copy` kernel puts it
there. The copy may run in place, and costs nothing where the planner gives both ends one address.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from onnx import GraphProto

from memreuse._errors import InputError
from memreuse.onnx import _sequences
from memreuse.onnx._loop import COUNTER, FLAG, Loop
from memreuse.onnx._node import Node, reads
from memreuse.onnx._values import (
    Bound,
    Dim,
    Operands,
    SequenceType,
    Value,
    axis_of,
    limit,
    operand,
    quote,
    required,
)

if TYPE_CHECKING:
    from memreuse.onnx._frame import Frame

_MAX_UNROLLED_NODES = 20_000


def _require_count(what: str, found: int, wanted: int) -> None:
    if found != wanted:
        raise InputError(f"it has {found} {what}, where {wanted} are needed")


def _if(frame: Frame, node: Node, inputs: Operands) -> None:
    builder, id_, names = frame.builder, frame.prefix + node.name, node.proto.output
    condition = required(inputs, 0)
    graphs = {"then": node.graph("then_branch"), "else": node.graph("else_branch")}
    for arm, graph in graphs.items():
        _require_count(f"results of its {arm} branch", len(graph.output), max(len(names), 1))

    def run(graph: GraphProto) -> list[Value]:
        # Read inside the arm, the condition lasts until the branch in any order of the kernels.
        builder.kernel(id_, "If", node, [condition])
        inner = frame.inside(graph)
        inner.run(graph)
        return inner.results(graph)

    # Exporters test ranks and sizes so, and the other arm need not be valid for these shapes.
    if condition.numbers in ([True], [False]):
        frame.stand_for(names, run(graphs["then" if condition.numbers == [True] else "else"]))
        return
    spans, copies = [], []
    for arm, graph in graphs.items():
        first = len(builder.kernels)
        copies.append([(v, builder.kernel(f"{id_}/{arm}", "Copy", node, [v])) for v in run(graph)])
        spans.append(builder.span_from(first))
    builder.regions.append({"branch": spans})
    for name, (first_value, first_copy), (second_value, second_copy) in zip(names, *copies):
        values = [first_value, second_value]
        type_ = first_value.type
        if second_value.type != type_:
            type_ = _sequences.any_of([value.tensor for value in values])
        result = builder.intermediate(frame.id_of(name), type_, over=values)
        first_copy["outputs"], second_copy["outputs"] = [result.id], [result.id]
        frame.define(name, result)


def _appended(graph: GraphProto, initial: Operands) -> dict[int, str]:
    """For each carried sequence that only collects one tensor a trip, that tensor's name."""
    uses = Counter(name for node in graph.node for name in reads(node))
    uses.update(info.name for info in graph.output)
    inserts = {
        (node.input[0], node.output[0]): node.input[1]
        for node in graph.node
        if node.op_type == "SequenceInsert" and len(node.input) == 2 and node.output
    }
    ends = ((old.name, new.name) for old, new in zip(graph.input[2:], graph.output[1:]))
    return {
        index: inserts[pair]
        for index, (pair, value) in enumerate(zip(ends, initial))
        if value and value.type == SequenceType(()) and pair in inserts
        if uses[pair[0]] == uses[pair[1]] == 1
    }


def _loop(frame: Frame, node: Node, inputs: Operands) -> None:
    graph, carried = node.graph("body"), len(inputs[2:])
    _require_count("inputs of its body", len(graph.input), carried + 2)
    _require_count(
        "results of its body", len(graph.output), max(len(node.proto.output), carried) + 1
    )
    mark = frame.builder.mark()
    try:
        _rolled(frame, node, inputs)
    except InputError:
        # Sizes may differ from trip to trip and yet be known, as in dynamo's as_strided.
        frame.builder.drop_since(mark)
        frame.forget(node.proto.output)
        if not _unrolled(frame, node, inputs):
            raise


def _unrolled(frame: Frame, node: Node, inputs: Operands) -> bool:
    """Lists each trip's kernels in turn. Returns False if the trips are unknown or too many."""
    graph, builder, id_ = node.graph("body"), frame.builder, frame.prefix + node.name
    most, condition = operand(inputs, 0), operand(inputs, 1)
    allowed = _allowed_trips(most)
    if most is not None and (most.data is None or isinstance(allowed, Bound)):
        return False
    carried = [required(inputs, index) for index in range(2, len(inputs))]
    goes_on = condition.numbers if condition else [True]
    trips: list[list[Value]] = []
    while len(trips) != allowed and goes_on != [False]:
        if goes_on != [True] or builder.unrolled_nodes > _MAX_UNROLLED_NODES:
            return False
        inner = replace(frame.inside(graph), prefix=f"{id_}/trip{len(trips)}/", unrolled=True)
        for info, type_, data in zip(graph.input, (COUNTER, FLAG), (np.int64(len(trips)), True)):
            inner.define(info.name, builder.constant(inner.id_of(info.name), type_, np.array(data)))
        for info, value in zip(graph.input[2:], carried):
            inner.define(info.name, value)
        inner.run(graph)
        flag, *results = inner.results(graph)
        goes_on, carried = flag.numbers, results[: len(carried)]
        trips.append(results[len(carried) :])
    if not trips:
        return False
    frame.stand_for(node.proto.output[: len(carried)], carried)
    for name, rows in zip(node.proto.output[len(carried) :], zip(*trips)):
        row = _sequences.any_of([value.tensor for value in rows])
        stacked = builder.intermediate(
            frame.id_of(name), replace(row, shape=(len(rows), *row.shape))
        )
        builder.kernel(f"{id_}/stack", "Stack", node, rows, [stacked])
        frame.define(name, stacked)
    return True


def _rolled(frame: Frame, node: Node, inputs: Operands) -> None:
    loop = Loop(frame, node)
    graph, inner = loop.graph, loop.inner
    most, condition, initial = operand(inputs, 0), operand(inputs, 1), inputs[2:]
    names = [*node.proto.output, *[""] * (len(initial) - len(node.proto.output))]
    counter_name, flag_name, *carried_names = (info.name for info in graph.input)
    appended = _appended(graph, initial)
    kept = [index for index in range(len(initial)) if index not in appended]
    for index in kept:
        name = carried_names[index]
        inner.define(name, loop.carry(name, required(initial, index), names[index]))
    if condition is None:
        counter, flag = loop.start(counter_name, flag_name)
    else:
        flag = loop.carry(flag_name, condition)
        [counter] = loop.start(counter_name)
    inner.define(counter_name, counter)
    # A trip runs only if the condition holds.
    inner.define(flag_name, replace(flag, data=np.ones(flag.tensor.limits[:1], np.bool_)))

    loop.begin_trip([counter, most, flag])
    results = [info.name for info in graph.output[1:]]
    inner.run(graph, skip=[results[index] for index in appended])
    goes_on = inner.read(graph.output[0].name)
    starts = condition is None or condition.numbers == [True]
    allowed = _allowed_trips(most)
    trips = allowed
    if allowed is not None and not (starts and goes_on.numbers == [True]):
        trips = Bound(limit(allowed))
    for index, name in enumerate(names):
        if name and index in appended:
            row = inner.read(appended[index])
            if not isinstance(trips, int) or not row.tensor.exact:
                raise InputError(f"the size of the sequence {quote(name)} depends on the data")
            loop.write_row(name, SequenceType(_sequences.repeated(row.tensor, trips)), row, counter)
        elif name and index >= len(initial):
            row = inner.read(results[index])
            loop.write_row(name, loop.stacked_type(name, row, trips), row, counter)
    at_least_once = starts and (most is None or (isinstance(allowed, int) and allowed > 0))
    nexts = [*(inner.read(results[index]) for index in kept), goes_on]
    loop.end_trip(counter, nexts, optional=not at_least_once)


def _allowed_trips(most: Value | None) -> Dim | None:
    match most and most.numbers:
        case [int(count)] if count < 2**31 - 1:  # Exporters write "no limit" as the largest number.
            return max(count, 0)
        case [Bound() as bound]:
            return bound
    return None


def _scan(frame: Frame, node: Node, inputs: Operands) -> None:
    if node.opsets.get("", 0) < 9:
        raise InputError("the Scan of opset 8 is not read; convert the model to a later opset")
    loop = Loop(frame, node)
    graph, inner, names = loop.graph, loop.inner, node.proto.output
    scanned = node.integer("num_scan_inputs", 0)
    states = len(inputs) - scanned
    if scanned < 1 or not 0 <= states <= len(names):
        raise InputError(f"it cannot scan {scanned} of its {len(inputs)} inputs")
    _require_count("inputs of its body", len(graph.input), len(inputs))
    _require_count("results of its body", len(graph.output), len(names))
    input_axes = node.integers("scan_input_axes") or [0] * scanned
    output_axes = node.integers("scan_output_axes") or [0] * (len(names) - states)
    _require_count("scan_input_axes", len(input_axes), scanned)
    _require_count("scan_output_axes", len(output_axes), len(names) - states)
    for index, info in enumerate(graph.input[:states]):
        inner.define(info.name, loop.carry(info.name, required(inputs, index), names[index]))
    [counter] = loop.start(None)

    loop.begin_trip([counter])
    lengths = []
    for index, axis in enumerate(input_axes, states):
        source = required(inputs, index)
        axis = axis_of(axis, len(source.tensor.shape))
        lengths.append(source.tensor.shape[axis])
        loop.read_row(graph.input[index].name, source, axis, counter)
    if len({length for length in lengths if isinstance(length, int)}) > 1:
        raise InputError("the inputs that it scans differ in length")
    inner.run(graph)
    results, trips = inner.results(graph), lengths[0]
    for name, row, axis in zip(names[states:], results[states:], output_axes):
        if name:
            loop.write_row(name, loop.stacked_type(name, row, trips, axis), row, counter)
    loop.end_trip(counter, results[:states], optional=isinstance(trips, Bound) or trips == 0)


OPERATORS: dict[str, Callable[[Frame, Node, Operands], None]] = {
    "If": _if,
    "Loop": _loop,
    "Scan": _scan,
}
