"""How the CPU time of reading an ONNX model grows with its nodes."""

import time

from onnx import TensorProto, ValueInfoProto, helper

import memreuse


def activation(x, y):
    return [helper.make_node("Relu", [x], [y])]


def computed_reshape(x, y):
    return [
        helper.make_node("Shape", [x], [f"{x}.shape"]),
        helper.make_node("Abs", [f"{x}.shape"], [f"{x}.target"]),
        helper.make_node("Reshape", [x, f"{x}.target"], [y]),
    ]


def branch(x, y):
    arm = helper.make_graph(activation(x, "r"), "arm", [], [ValueInfoProto(name="r")])
    return [helper.make_node("If", ["c"], [y], then_branch=arm, else_branch=arm)]


def seconds(link, links):
    nodes = [node for index in range(links) for node in link(f"v{index}", f"v{index + 1}")]
    inputs = [
        helper.make_tensor_value_info("v0", TensorProto.FLOAT, ["batch", 8]),
        helper.make_tensor_value_info("c", TensorProto.BOOL, []),
    ]
    graph = helper.make_graph(nodes, "chain", inputs, [ValueInfoProto(name=f"v{links}")])
    model = helper.make_model(graph)
    start = time.process_time()
    memreuse.onnx.document(model, dims={"batch": 4})
    return time.process_time() - start


if __name__ == "__main__":
    print("chain of           3,000 nodes  30,000 nodes  ratio")
    for link, nodes in ((activation, 1), (computed_reshape, 3), (branch, 3)):
        seconds(link, 1)  # The first call imports the evaluator's operators.
        small, large = (seconds(link, total // nodes) for total in (3_000, 30_000))
        print(f"{link.__name__:18} {small:9.2f} s {large:11.2f} s {large / small:6.1f}")
