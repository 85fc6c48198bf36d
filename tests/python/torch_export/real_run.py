"""Holds a document against PyTorch itself, by running its graph on real tensors in one arena.

It shares no logic with the adapter. Each kernel runs in the document's order, and each storage
that it allocates is moved to its planned address. So a size that is too small, an alias or a write
that was missed, or an order that the graph should have forbidden changes the results.
"""

import copy
import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only, tree_unflatten

import memreuse
from memreuse.torch._graph import graph_document
from memreuse.torch._training import trace

Document = dict[str, Any]

# As PyTorch's allocator aligns. Its matrix products round differently at other addresses.
_ALIGNED = {"plan": {"arenas": [{"id": "main", "alignment": 64}]}}


def tensors_of(document: Document) -> dict[str, Any]:
    return {tensor["id"]: tensor for tensor in document["graph"]["tensors"]}


def kernels_of(document: Document) -> dict[str, Any]:
    return {kernel["id"]: kernel for kernel in document["graph"]["kernels"]}


def check_program(
    program: Any, document: Document, *args: Any, exact: bool = True, reorder: bool = True
) -> None:
    """Runs an exported program on `args`, or on its examples, plainly and in an arena."""
    weights = {**program.state_dict, **program.constants}
    users = iter(tree_leaves(args or program.example_inputs))
    specs = program.graph_signature.input_specs
    inputs = [weights[spec.target] if spec.target else next(users) for spec in specs]
    index_of = {spec.target or spec.arg.name: index for index, spec in enumerate(specs)}
    write_backs = {
        specs[index_of[spec.target]].arg.name: index
        for index, spec in enumerate(program.graph_signature.output_specs)
        if spec.kind.name.endswith("_MUTATION")
    }
    check_graph(program.graph_module, document, inputs, write_backs, exact, reorder)


def check_step(model: Any, x: Any, y: Any, loss: Any, optimizer: Any) -> None:
    """Runs a traced step in an arena, and then the usual loop, which must give the same."""

    def usual_step() -> torch.Tensor:
        model.zero_grad()
        torch.manual_seed(1)
        value = loss(model(x), y)
        value.backward()
        if optimizer:
            optimizer.step()
        return value

    def stored() -> dict[str, Any]:
        tensors = dict(model.named_parameters()) | dict(model.named_buffers())
        for name, parameter in model.named_parameters() if optimizer else ():
            tensors |= {f"{name}.{k}": v for k, v in optimizer.state.get(parameter, {}).items()}
        return tensors

    step = trace(model, x, y, loss, optimizer)
    usual_step()  # The optimiser makes its state.
    names = [step.weights.get(node.name) for node in step.module.graph.find_nodes(op="placeholder")]
    data, tensors = iter((x, y)), stored()
    inputs = [tensors[name] if name else next(data) for name in names]
    actual = check_graph(step.module, graph_document(step, {}), inputs, {})
    expected = [usual_step()] + ([] if optimizer else [p.grad for p in model.parameters()])
    torch.testing.assert_close(actual, expected + inputs, rtol=1e-4, atol=1e-5)


def check_graph(
    module: GraphModule,
    document: Document,
    inputs: Sequence[Any],
    write_backs: dict[str, int],
    exact: bool = True,
    reorder: bool = True,
) -> list[Any]:
    """Returns the results and then the inputs, as the last run in an arena left them."""
    names = [node.name for node in module.graph.find_nodes(op="placeholder")]
    given = _copies(inputs)
    torch.manual_seed(1)
    with torch.no_grad():
        expected = tree_leaves(torch.fx.Interpreter(module).run(*given, enable_io_processing=False))
        for name, index in write_backs.items():
            given[names.index(name)].copy_(expected[index])
    expected = [x for n, x in enumerate(expected) if n not in write_backs.values()] + given
    for reordered in (False, True) if reorder else (False,):
        planned = memreuse.plan(
            document | _ALIGNED, reorder=reordered, time_limit=0.2, reproducible=True
        )
        memreuse.assert_safe(planned)
        torch.manual_seed(1)
        with torch.no_grad():
            actual = _Arena(document, planned, exact).run(module, _copies(inputs), write_backs)
        torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)
    return actual


def _copies(inputs: Sequence[Any]) -> list[Any]:
    """Copies that share storages as the originals do."""
    return copy.deepcopy(tree_map_only(torch.Tensor, torch.Tensor.detach, list(inputs)))


def _address(tensor: torch.Tensor) -> int:
    return tensor.untyped_storage()._cdata


class _Arena:
    def __init__(self, document: Document, planned: Document, exact: bool) -> None:
        self.tensors, self.kernels, self.exact = tensors_of(document), kernels_of(planned), exact
        self.offsets = {p["tensor"]: p["offset"] for p in planned["plan"]["placements"]}
        size = max((at + self.tensors[id]["size"] for id, at in self.offsets.items()), default=0)
        self.bytes = torch.full((size,), 0xFF, dtype=torch.uint8).untyped_storage()
        # For each real storage, the document's tensor that owns it, and how far into it that lies.
        self.owners: dict[int, tuple[str, int]] = {}
        self.results: dict[str, torch.Tensor] = {}
        self.kept: list[Any] = []

    def run(self, module: GraphModule, inputs: list[Any], write_backs: dict[str, int]) -> list[Any]:
        placeholders = module.graph.find_nodes(op="placeholder")
        for node, value in zip(placeholders, inputs, strict=True):
            if torch.is_tensor(value):
                self.check_window(node.name, value, is_input=True)
        made = dict(zip(placeholders, inputs, strict=True))
        nodes = {node.name: node for node in module.graph.nodes}
        outputs = tree_leaves(nodes["output"].args)
        for id in self.kernels:
            name, _, rest = id.partition(".")
            if rest == "update":
                made[nodes[name]].copy_(self.value(outputs[write_backs[name]], made, ""))
            elif nodes[name] not in made:
                self.compute(nodes[name], made, "")
        outputs = [node for n, node in enumerate(outputs) if n not in write_backs.values()]
        return [self.value(node, made, "") for node in outputs] + inputs

    def value(self, node: Any, made: dict[Node, Any], prefix: str) -> Any:
        """A node that is no kernel is worked out when it is first needed."""
        if not isinstance(node, Node):
            return node
        if node not in made:
            assert prefix + node.name not in self.kernels, f"{node} is used before it has run"
            self.compute(node, made, prefix)
        return made[node]

    def walk(self, module: GraphModule, operands: Sequence[Any], prefix: str) -> list[Any]:
        made = dict(zip(module.graph.find_nodes(op="placeholder"), operands, strict=True))
        *nodes, output = module.graph.nodes
        for node in nodes:
            if node not in made:
                self.compute(node, made, prefix)
        return [self.value(node, made, prefix) for node in tree_leaves(output.args)]

    def compute(self, node: Node, made: dict[Node, Any], prefix: str) -> None:
        id, op = prefix + node.name, node.target
        args, kwargs = map_arg((node.args, node.kwargs), lambda n: self.value(n, made, prefix))
        if node.op == "get_attr":
            made[node] = operator.attrgetter(op)(node.graph.owning_module)
        elif op is operator.getitem:
            made[node] = op(*args)
        elif hasattr(self, f"run_{op.__name__}"):
            made[node] = getattr(self, f"run_{op.__name__}")(id, *args)
        else:
            made[node] = self.run_operator(id, op, args, kwargs)

    def run_operator(self, id: str, op: Any, args: Any, kwargs: Any) -> Any:
        args = tree_map_only(torch.Tensor, torch.Tensor.detach, args)
        operands = [t for t in tree_leaves((args, kwargs)) if torch.is_tensor(t)]
        before = [tensor.clone() for tensor in operands]
        operands = [tensor.detach() for tensor in operands]  # `t_` changes what it is given.
        leaves, structure = tree_flatten(op(*args, **kwargs))
        if op is torch.ops.aten.mse_loss.default:  # It returns one number in its scratch buffer.
            leaves = [leaves[0].clone()]
        outputs = [self.tensors[name] for name in self.kernels.get(id, {}).get("outputs", ())]
        for permitted in outputs[0].get("may_overwrite", ()) if outputs else ():
            if permitted in self.results:
                self.check_in_place(op, args, kwargs, self.results[permitted], leaves[0])
        refs = {tensor["ref"]["of"] for tensor in outputs if "ref" in tensor}
        for old, new in zip(before, operands, strict=True):
            changed = old.shape == new.shape and not torch.equal(old, new)
            if changed and not torch.equal(old.nan_to_num(), new.nan_to_num()):
                assert self.owners[_address(new)][0] in refs, f"{id} writes an operand unannounced"
        old = {_address(t) for t, was in zip(operands, before, strict=True) if was.numel()}
        moved: dict[int, Any] = {}
        for number, leaf in enumerate(leaves):
            if not torch.is_tensor(leaf) or not leaf.numel():
                continue
            name = id if structure.is_leaf() else f"{id}[{number}]"
            if _address(leaf) not in old:
                if _address(leaf) not in moved:
                    self.kept.append(leaf)
                    moved[_address(leaf)] = self.allocate(name, leaf.untyped_storage())
                leaf = leaves[number] = self.on(moved[_address(leaf)], leaf)
            if name not in self.tensors and len(outputs) == 1:
                name = outputs[0]["id"]
            if name in self.tensors:
                self.check_window(name, leaf)
        return tree_unflatten(leaves, structure)

    def check_in_place(self, op: Any, args: Any, kwargs: Any, operand: Any, expected: Any) -> None:
        """The operator's `out=` form, where it has one, must give the same over its operand."""
        formals = [(formal.name, str(formal.type)) for formal in op._schema.arguments]
        out = operand.clone()
        args = tree_map_only(torch.Tensor, lambda t: out if t.is_set_to(operand) else t, args)
        for name in op.overloadpacket.overloads():
            overload = getattr(op.overloadpacket, name)
            *first, last = overload._schema.arguments
            if last.is_out and [(formal.name, str(formal.type)) for formal in first] == formals:
                overload(*args, **kwargs, **{last.name: out})
                torch.testing.assert_close(out, expected, rtol=0, atol=0, equal_nan=True)

    def allocate(self, name: str, storage: Any) -> Any:
        """Moves a new storage into the arena."""
        if name not in self.tensors:  # An arm makes it under the name of the branch's result.
            kernel = self.kernels[name.partition("[")[0] if name.endswith("]") else name]
            name = kernel["outputs"][int(name[:-1].rpartition("[")[2]) if name[-1] == "]" else 0]
        tensor = self.tensors[name]
        assert "view" not in tensor and "ref" not in tensor, f"{name} is really a copy"
        assert storage.nbytes() <= tensor["size"], f"{name} is really {storage.nbytes()} bytes"
        assert not self.exact or storage.nbytes() == tensor["size"], name
        at = self.offsets[name]
        place = self.bytes[at : at + storage.nbytes()]
        place.copy_(storage)
        self.kept.append(place)
        self.owners[place._cdata] = (name, 0)
        return place

    def on(self, storage: Any, like: torch.Tensor) -> torch.Tensor:
        empty = torch.empty(0, dtype=like.dtype)
        return empty.set_(storage, like.storage_offset(), like.shape, like.stride())

    def check_window(self, name: str, real: torch.Tensor, is_input: bool = False) -> None:
        """Every element must lie in the window that the document gives, on the same storage."""
        self.results[name] = real
        if not real.numel():
            return
        tensor = self.tensors[name]
        alias = tensor.get("view") or tensor.get("ref") or {"of": name, "offset": 0}
        first = real.storage_offset() * real.itemsize
        if is_input:
            self.owners[_address(real)] = (alias["of"], first - alias["offset"])
        owner, start = self.owners.get(_address(real), (alias["of"], 0))
        if owner != alias["of"]:
            others = [
                t for id, t in self.tensors.items() if id.startswith((f"{name}.", f"{name}~"))
            ]
            ofs = [(t.get("view") or t.get("ref") or {}).get("of") for t in others]
            assert not self.exact and owner in ofs, f"{name} really lies in {owner}"
            return
        if real.is_contiguous():
            offsets = torch.tensor([0, real.nbytes - real.itemsize])
        else:
            offsets = torch.zeros((), dtype=torch.int64)
            for size, step in zip(real.shape, real.stride(), strict=True):
                offsets = offsets.unsqueeze(-1) + torch.arange(size) * step * real.itemsize
        offsets = offsets + first - start - alias["offset"]
        rows = alias.get("rows", 1)
        run, stride = tensor["size"] // rows, alias.get("stride", tensor["size"])
        inside = (offsets >= 0) & (offsets < rows * stride) & (offsets % stride < run)
        assert inside.all(), f"{name} has elements outside its window"

    def store(self, name: str, value: torch.Tensor) -> torch.Tensor:
        value = value.clone()
        return self.on(self.allocate(name, value.untyped_storage()), value)

    def run_wrap_with_set_grad_enabled(self, id: str, _: bool, body: Any, *operands: Any) -> Any:
        return self.walk(body, operands, f"{id}.")

    def run_wrap_with_autocast(
        self, id: str, device: str, dtype: Any, on: bool, _: bool, body: Any, *operands: Any
    ) -> Any:
        with torch.autocast(device, dtype, on):
            return self.walk(body, operands, f"{id}.")

    def run_cond(self, id: str, predicate: Any, true: Any, false: Any, operands: Any) -> Any:
        arm = "true" if predicate else "false"
        results = self.walk(true if predicate else false, operands, f"{id}.{arm}.")
        copied = self.kernels.get(f"{id}.{arm}", {}).get("outputs", ())
        return [
            self.store(f"{id}[{n}]", result) if f"{id}[{n}]" in copied else result
            for n, result in enumerate(results)
        ]

    def run_while_loop(self, id: str, test: Any, body: Any, carried: Any, others: Any) -> Any:
        state = [self.store(f"{id}[{n}]", value) for n, value in enumerate(carried)]
        while self.walk(test, [*state, *others], f"{id}.test.")[0]:
            for old, new in zip(
                state, self.walk(body, [*state, *others], f"{id}.body."), strict=True
            ):
                old.copy_(new)
        return state

    def run_scan(self, id: str, body: Any, carried: Any, stacked: Any, others: Any) -> Any:
        state = [self.store(f"{id}[{n}]", value) for n, value in enumerate(carried)]
        trips = len(stacked[0])
        rows = body(*state, *(x[0] for x in stacked), *others)[len(state) :]
        results = [
            self.store(f"{id}[{n}]", row.new_zeros(trips, *row.shape))
            for n, row in enumerate(rows, len(state))
        ]
        for trip in range(trips):
            made = self.walk(body, [*state, *(x[trip] for x in stacked), *others], f"{id}.body.")
            for old, new in zip(state + [result[trip] for result in results], made, strict=True):
                old.copy_(new)
        return state + results

    def run_map_impl(self, id: str, body: Any, stacked: Any, others: Any) -> Any:
        return self.run_scan(id, body, [], stacked, others)
