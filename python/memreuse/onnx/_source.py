"""The module and the line that a node comes from, as PyTorch's two exporters record them."""

import re

from onnx import NodeProto

from memreuse._location import innermost_first, users_line

_TORCHSCRIPT_FRAME = re.compile(r"^(.+)\((\d{1,9})\): ", re.MULTILINE)
_NO_MODULE = "_empty_nn_module_stack"


def _recorded(node: NodeProto, key: str) -> str:
    return next((p.value for p in node.metadata_props if p.key == f"pkg.torch.onnx.{key}"), "")


def location(node: NodeProto) -> dict[str, str | int] | None:
    """The innermost frame outside PyTorch. TorchScript lists frames only with `verbose=True`."""
    frames = innermost_first(_recorded(node, "stack_trace"))
    return users_line(frames or _TORCHSCRIPT_FRAME.findall(node.doc_string))


def scope(node: NodeProto) -> str | None:
    """A path such as `layer1/0/conv1`, the same from both exporters."""
    # The dynamo exporter: ['', 'layer1', 'layer1.0', 'layer1.0.conv1', 'conv2d'].
    if names := re.findall(r"'([^']*)'", _recorded(node, "name_scopes"))[:-1]:
        return None if names[-1].startswith(_NO_MODULE) else names[-1].replace(".", "/") or None
    # TorchScript: /layer1/layer1.0/conv1/Conv, where a numbered module repeats its parent's name.
    if not node.name.startswith("/"):
        return None
    path: list[str] = []
    previous = ""
    for part in node.name.split("/")[1:-1]:
        path += part.removeprefix(f"{previous}.").split(".")
        previous = part
    return "/".join(path) or None
