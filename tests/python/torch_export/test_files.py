"""Saved programs, and files that are none."""

import io
import json
import pickle
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

from programs import Decoder, Residual, export, functional
from real_run import kernels_of, tensors_of
from torch.export import Dim

from memreuse import InputError
from memreuse.torch import document


def saved(program):
    file = io.BytesIO()
    torch.export.save(program, file)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def edited(data, suffix, edit):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    [name] = (name for name in members if name.endswith(suffix))
    return zipped(members | {name: edit(members[name])})


def with_graph(data, change):
    def edit(text):
        graph = json.loads(text)
        change(graph)
        return json.dumps(graph)

    return edited(data, "models/model.json", edit)


@pytest.fixture(scope="module")
def small():
    return saved(export(lambda x: x.sin(), torch.randn(3), dynamic=({0: Dim("n", max=8)},)))


def decoder():
    length = Dim("length", max=12)
    args = torch.tensor([[3, 5, 7]]), torch.arange(3)
    return torch.export.export(Decoder(), args, dynamic_shapes=({1: length}, {0: length}))


def overlapping():
    data = torch.randn(100)
    return export(lambda a, b: (b.add_(1), a[2:].cumsum(0)), data[8:16], data[12:20])


def branching():
    def program(x):
        return torch.cond(x.sum() > 0, lambda t: t.sin(), lambda t: t.cos(), (x,)), x[x > 0]

    return export(program, torch.randn(6))


@pytest.mark.parametrize("make", [decoder, lambda: functional(decoder()), overlapping, branching])
def test_a_saved_program_gives_the_same_graph(make):
    program = make()
    graphs = [document(source)["graph"] for source in (program, saved(program))]
    for graph in graphs:
        graph.pop("assumptions", None)  # A file does not keep the name of a Dim.
    # Nor, in every version, that of a node with several results.
    assert graphs[0] == json.loads(re.sub("_default|_tensor", "", json.dumps(graphs[1])))


def test_a_graph_is_named_for_its_file_and_class(tmp_path):
    program = torch.export.export(Residual(), (torch.randn(2, 3, 8, 8),))
    torch.export.save(program, tmp_path / "small.pt2")
    made = [document(program), document(tmp_path / "small.pt2"), document(program, name="mine")]
    assert [each["graph"]["name"] for each in made] == ["Residual", "small.Residual", "mine"]


@pytest.mark.parametrize("source", [lambda program: program, saved, functional])
def test_kernels_have_the_users_line_and_module(source):
    made = document(source(torch.export.export(Residual(), (torch.randn(2, 3, 8, 8),))))
    kernel = kernels_of(made)["conv2d_1"]
    line = Path(kernel["location"]["file"]).read_text().splitlines()[kernel["location"]["line"] - 1]
    assert (line.strip(), kernel["scope"]) == ("x = self.left(x) + self.right(x)", "left/0")
    assert tensors_of(made)["p_left_0_weight"]["scope"] == "left/0"


def test_the_command_plans_a_file(small, command, tmp_path):
    (tmp_path / "m.pt2").write_bytes(small)
    words = "check", tmp_path / "m.pt2", "--planner", "tight", "--format", "json"
    result = command(*words, "--dim", "args_0.0=5")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["arenas"][0]["size"] == 20


def test_a_file_has_no_names_of_dims(small):
    with pytest.raises(InputError, match='called "n"; the program has "args_0.0"'):
        document(small, dims={"n": 4})


@dataclass
class Touch:
    """Unpickling one creates a file."""

    path: Path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_no_pickle_is_run(small, tmp_path):
    inputs = zipped({"archive/data.pkl": pickle.dumps(((Touch(tmp_path / "ran"),), {}))})
    data = edited(small, "sample_inputs/model.pt", lambda _: inputs)
    assert document(data) == document(small)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("formula", ["open({!r}, 'w')", "Add(\"open({!r}, 'w')\")", "Integer(1).p"])
def test_no_size_is_run_as_code(small, tmp_path, formula):
    def change(graph):
        size = graph["graph_module"]["graph"]["tensor_values"]["sin"]["sizes"][0]
        size["as_expr"]["expr_str"] = formula.format(str(tmp_path / "ran"))

    with pytest.raises(InputError, match="is not a plain formula"):
        document(with_graph(small, change))
    assert not (tmp_path / "ran").exists()


def torch_saved(**options):
    file = io.BytesIO()
    torch.save({"weight": torch.ones(2)}, file, **options)
    return file.getvalue()


def first_node(graph):
    return graph["graph_module"]["graph"]["nodes"][0]


def newer(graph):
    graph["torch_version"] = "3.7.0"
    first_node(graph)["inputs"][0]["arg"] = {"as_novelty": 1}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda _: b"", "it is empty"),
        (lambda _: b"{}", "it is no zip archive"),
        (lambda data: data.replace(b"graph_module", b"graph_modulo"), "the archive is damaged"),
        (lambda _: zipped({"m/é": ""}).replace("é".encode(), b"\xff\xff"), "archive is damaged"),
        (lambda _: torch_saved(), "it is a torch.save file"),
        (lambda _: torch_saved(_use_new_zipfile_serialization=False), "it is a pickle"),
        (lambda _: zipped({"m/constants.pkl": "", "m/data.pkl": ""}), "it is a TorchScript file"),
        (lambda _: zipped({"m/data/aotinductor/model/a.so": ""}), "it is an AOTInductor package"),
        (lambda _: zipped({"serialized_exported_program.json": ""}), "PyTorch 2.7 or earlier"),
        (lambda _: zipped({"m/models/a.json": "", "m/models/b.json": ""}), "several programs"),
        (lambda data: edited(data, "models/model.json", lambda text: text[:99]), "is not JSON"),
        (lambda data: edited(data, "models/model.json", lambda _: "[]"), "cannot read this"),
        (lambda data: with_graph(data, newer), "cannot read this program of PyTorch 3.7.0"),
        (
            lambda data: with_graph(data, lambda graph: graph["schema_version"].update(major=99)),
            "saved it in schema 99",
        ),
        (
            lambda data: with_graph(
                data, lambda graph: first_node(graph).update(target="torch.ops.mine.f.default")
            ),
            "it uses torch.ops.mine.f.default, which is not registered",
        ),
    ],
)
def test_what_is_no_readable_program_is_refused_by_name(small, tmp_path, spoil, message):
    (tmp_path / "bad.pt2").write_bytes(spoil(small))
    with pytest.raises(InputError, match=f"bad.pt2: .*{message}"):
        document(tmp_path / "bad.pt2")


def test_a_file_that_is_cut_off_anywhere_is_called_so(small):
    for size in range(4, len(small), 37):
        with pytest.raises(InputError, match="it is cut off"):
            document(small[:size])


def test_a_missing_file_and_a_model_are_refused(tmp_path):
    with pytest.raises(InputError, match="none.pt2: No such file"):
        document(tmp_path / "none.pt2")
    with pytest.raises(InputError, match="a Residual is no exported program"):
        document(Residual())
