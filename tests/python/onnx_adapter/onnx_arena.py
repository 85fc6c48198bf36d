"""Runs a planned document in one byte arena, with onnxruntime's kernels.

Every kernel reads its inputs from their planned addresses. A view writes nothing, and a kernel
whose output lies on an input really runs there. Each result's shape is held against the document's.
"""

import math
import re

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

onnxruntime.set_default_logger_severity(4)


def session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def graphs(graph):
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from graphs(attribute.g)


BITS = {"bool": 8, "bf16": 16}
TRIP = re.compile(r".*/trip(\d+)/")


def model_name(id_):
    return TRIP.sub("", id_)


def size_of(tensor):
    if "size" in tensor:
        return tensor["size"]
    bits = BITS.get(tensor["dtype"]) or int(tensor["dtype"][1:])
    return (math.prod(tensor["shape"]) * bits + 7) // 8


class Kernels:
    """One session for each distinct node."""

    def __init__(self):
        self.sessions = {}

    def prepare(self, model, node, values):
        lone = onnx.NodeProto(op_type=node.op_type, domain=node.domain, attribute=node.attribute)
        lone.input.extend(name and f"i{i}" for i, name in enumerate(node.input))
        lone.output.extend(name and f"o{i}" for i, name in enumerate(node.output))
        feeds = dict(zip(filter(None, lone.input), values, strict=True))
        inputs = []
        for name, value in feeds.items():
            listed = isinstance(value, list)
            dtype = (value or values[1:])[0].dtype if listed else value.dtype
            make = (
                helper.make_tensor_sequence_value_info if listed else helper.make_tensor_value_info
            )
            inputs.append(make(name, helper.np_dtype_to_tensor_dtype(dtype), None))
        outputs = [onnx.ValueInfoProto(name=name) for name in lone.output if name]
        graph = helper.make_graph([lone], "lone", inputs, outputs)
        proto = helper.make_model(graph, opset_imports=model.opset_import, ir_version=10)
        key = proto.SerializeToString()
        if key not in self.sessions:
            self.sessions[key] = session(proto)
        return self.sessions[key], feeds


KERNELS = Kernels()


def run_in_place(runner, feeds, target):
    binding = runner.io_binding()
    for name, array in feeds.items():
        binding.bind_input(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
    binding.bind_output("o0", "cpu", 0, target.dtype, target.shape, target.ctypes.data)
    runner.run_with_iobinding(binding)


class Machine:
    """The model's values need distinct names. With `bounded`, a result may be below its size."""

    def __init__(self, model, planned, bounded=False):
        self.model, self.bounded = model, bounded
        graph = planned["graph"]
        self.kernels, self.outputs = graph["kernels"], graph["outputs"]
        self.tensors = {tensor["id"]: tensor for tensor in graph["tensors"]}
        self.offsets = {p["tensor"]: p["offset"] for p in planned["plan"]["placements"]}
        ends = [offset + size_of(self.tensors[id_]) for id_, offset in self.offsets.items()]
        self.arena = np.full(max(ends, default=0), 0xFF, np.uint8)
        self.steps = {kernel["id"]: step for step, kernel in enumerate(self.kernels)}
        self.regions, self.carried = {}, {}
        for region in graph.get("regions", []):
            self.regions[self.steps[(region.get("loop") or region["branch"][0])["first"]]] = region
            self.carried.update({c["from"]: c["to"] for c in region.get("carries", [])})
        self.outside, self.layouts, self.nodes = {}, {}, {}
        self.checked, self.ran_in_place = set(), 0
        weights = {}
        for inner in graphs(model.graph):
            weights.update({weight.name: weight for weight in inner.initializer})
            self.nodes.update({name: node for node in inner.node for name in node.output})
        for id_, tensor in self.tensors.items():
            if tensor.get("kind") == "constant":
                self.supply(id_, self.constant(id_, weights.get(model_name(id_))))

    def constant(self, id_, value):
        if value is None and model_name(id_) in self.nodes:
            value = helper.get_attribute_value(self.nodes[model_name(id_)].attribute[0])
        elif value is None:  # The counter or the condition of an unrolled trip.
            value = int(TRIP.match(id_)[1])
        if isinstance(value, onnx.TensorProto):
            return numpy_helper.to_array(value)
        dtype = self.tensors[id_]["dtype"]
        return np.asarray(
            True if dtype == "bool" else value, np.float32 if dtype == "f32" else None
        )

    def supply(self, id_, array):
        self.outside[id_] = np.frombuffer(array.tobytes(), np.uint8)  # So it is read-only.
        self.record(id_, array)

    def memory(self, id_):
        tensor = self.tensors[id_]
        if alias := tensor.get("view") or tensor.get("ref"):
            return self.memory(alias["of"])[alias.get("offset", 0) :][: size_of(tensor)]
        if id_ in self.outside:
            return self.outside[id_]
        start = self.offsets.get(self.carried.get(id_, id_), 0)
        return self.arena[start : start + size_of(tensor)]

    def read(self, id_):
        named = id_
        while named not in self.layouts:  # A view that has no kernel.
            named = self.tensors[named]["view"]["of"]
        listed, layouts = self.layouts[named]
        memory, arrays = self.memory(id_), []
        for dtype, shape in layouts:
            size = math.prod(shape) * dtype.itemsize
            arrays.append(memory[:size].view(dtype).reshape(shape))
            memory = memory[size:]
        return arrays if listed else arrays[0]

    def record(self, id_, value, whole=True):
        arrays = value if isinstance(value, list) else [value]
        tensor, size = self.tensors[id_], sum(array.nbytes for array in arrays)
        if self.bounded or not whole:
            assert size <= size_of(tensor), tensor
        else:
            assert size == size_of(tensor), (tensor, [array.shape for array in arrays])
        if "shape" in tensor and self.bounded:
            assert all(a <= b for a, b in zip(value.shape, tensor["shape"], strict=True)), tensor
        elif "shape" in tensor and whole:
            assert list(value.shape) == tensor["shape"], (tensor, value.shape)
        self.layouts[id_] = isinstance(value, list), [(a.dtype, a.shape) for a in arrays]
        self.checked.add(id_)

    def write(self, id_, value, whole=True):
        arrays = [np.array(array) for array in (value if isinstance(value, list) else [value])]
        self.record(id_, arrays if isinstance(value, list) else arrays[0], whole)
        if "view" not in self.tensors[id_]:
            data = b"".join(array.tobytes() for array in arrays)
            self.memory(id_)[: len(data)] = np.frombuffer(data, np.uint8)

    def run(self, feeds):
        for name, array in feeds.items():
            self.supply(name, array)
        self.run_steps(0, len(self.kernels))
        return {id_: self.read(id_) for id_ in self.outputs}

    def span(self, span):
        return self.steps[span["first"]], self.steps[span["last"]] + 1

    def first_in(self, span, op):
        return next(
            kernel for kernel in self.kernels[slice(*self.span(span))] if kernel["op"] == op
        )

    def run_steps(self, step, end, entered=None):
        while step < end:
            region = self.regions.get(step)
            if region is None or region is entered:
                self.run_kernel(self.kernels[step])
                step += 1
            elif "branch" in region:
                [condition] = self.first_in(region["branch"][0], "If")["inputs"]
                arm = region["branch"][0 if self.read(condition).all() else 1]
                self.run_steps(*self.span(arm), region)
                step = self.span(region["branch"][1])[1]
            else:
                self.run_loop(region)
                step = self.span(region["loop"])[1]

    def run_loop(self, region):
        trips = 0
        while self.goes_on(region["loop"]):
            self.run_steps(*self.span(region["loop"]), region)
            self.layouts.update({c["to"]: self.layouts[c["from"]] for c in region["carries"]})
            trips += 1
        assert trips > 0 or region.get("optional")
        self.layouts.update({c["from"]: self.layouts[c["to"]] for c in region["carries"]})

    def goes_on(self, span):
        counter, *tested = map(self.read, self.first_in(span, "LoopTest")["inputs"])
        if not tested:
            return counter < len(self.scanned(self.first_in(span, "ScanRead")))
        return tested[-1].all() and (len(tested) == 1 or (counter < tested[0]).all())

    def scan_order(self, kernel, side, name):
        """The axis that a Scan reads or writes this value along, and whether backwards."""
        for node in self.nodes.values():
            if node.op_type == "Scan" and kernel["id"].startswith(f"{node.name}/"):
                given = {a.name: helper.get_attribute_value(a) for a in node.attribute}
                values = [v.name for v in given["body"].input] if side == "input" else node.output
                index = list(values).index(name) - len(node.input) + given["num_scan_inputs"]
                zeros = [0] * len(values)
                axes, directions = (
                    given.get(f"scan_{side}_{key}", zeros) for key in ("axes", "directions")
                )
                return axes[index], directions[index]
        return 0, 0

    def scanned(self, kernel):
        axis, backwards = self.scan_order(kernel, "input", kernel["outputs"][0])
        return np.moveaxis(self.read(kernel["inputs"][0]), axis, 0)[:: -1 if backwards else 1]

    def run_kernel(self, kernel):
        values = [self.read(id_) for id_ in kernel.get("inputs", [])]
        outputs = kernel.get("outputs", [])
        match kernel["op"]:
            case "If" | "LoopTest":
                pass
            case "Copy":
                self.write(outputs[0], values[0])
            case "Loop" | "Scan":
                self.write(outputs[0], np.int64(0))
                for id_ in outputs[1:]:
                    self.layouts[id_] = False, [(np.dtype(np.uint8), (0,))]
                    if model_name(id_) not in self.nodes:
                        self.write(id_, np.bool_(True))
            case "Stack":
                self.write(outputs[0], np.stack(values))
            case "LoopCount":
                self.write(outputs[0], values[0] + 1)
            case "ScanRead":
                self.write(outputs[0], self.scanned(kernel)[int(values[1])])
            case "ScanWrite":
                self.write_row(kernel, values[0], int(values[1]))
            case _:
                self.run_node(self.nodes[model_name(outputs[0])], values, outputs)

    def write_row(self, kernel, row, trip):
        id_ = self.tensors[kernel["outputs"][0]]["ref"]["of"]
        tensor = self.tensors[id_]
        if "shape" not in tensor:
            self.write(id_, [*(self.read(id_) if trip else []), row], whole=False)
            return
        axis, backwards = self.scan_order(kernel, "output", id_)
        axis %= row.ndim + 1
        count = trip + 1 if self.bounded else tensor["shape"][axis]
        shape = (*row.shape[:axis], count, *row.shape[axis:])
        self.record(id_, np.empty(shape, row.dtype))
        np.moveaxis(self.read(id_), axis, 0)[-1 - trip if backwards else trip] = row

    def run_node(self, node, values, outputs):
        runner, feeds = KERNELS.prepare(self.model, node, values)
        for id_, result in zip(outputs, runner.run(None, feeds), strict=True):
            permitted = self.tensors[id_].get("may_overwrite", [])
            if any(np.shares_memory(self.memory(id_), self.memory(i)) for i in permitted):
                self.record(id_, result)
                run_in_place(runner, feeds, self.read(id_))
                self.ran_in_place += 1
            else:
                self.write(id_, result)


def same(actual, expected):
    if isinstance(expected, list):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected):
            same(*pair)
    elif expected.size or actual.size:
        np.testing.assert_array_equal(actual, expected, strict=True)
