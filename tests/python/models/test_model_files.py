"""The command and the functions on files that the real frameworks wrote."""

import json
import subprocess
import sys

import pytest

import memreuse

torch = pytest.importorskip("torch")
onnx = pytest.importorskip("onnx")


def save_onnx(path, width):
    """x[batch, 8] @ w[8, width], then Relu in place."""
    helper, real = onnx.helper, onnx.TensorProto.FLOAT
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["x", "w"], ["y"]), helper.make_node("Relu", ["y"], ["z"])],
        "dense",
        [helper.make_tensor_value_info("x", real, ["batch", 8])],
        [helper.make_tensor_value_info("z", real, ["batch", width])],
        [helper.make_tensor("w", real, [8, width], [0.0] * 8 * width)],
    )
    onnx.save(helper.make_model(graph), path)
    return path


@pytest.fixture
def server(tmp_path):
    words = [sys.executable, "-m", "memreuse", "serve", "--port", "0", "--quiet"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as service:
        yield service.stdout.readline().split()[-1]
        service.terminate()


def test_an_onnx_model_is_sized_alike_by_the_command_and_the_function(command, tmp_path):
    model = save_onnx(tmp_path / "-dense model.bin", 32)
    (tmp_path / "onnx.py").write_text("raise SystemExit('this is not the framework')")
    options = ["--dim", "batch=4", "--planner", "tight", "--format", "json"]
    run = command("check", *options, "--", model.name, cwd=tmp_path)
    report = memreuse.check(model, dims={"batch": 4}, planner="tight")
    assert json.loads(run.stdout) == report.to_dict()
    assert report.arenas[0].size == 4 * 32 * 4


def test_a_model_needs_its_dimensions_and_a_planner(command, tmp_path):
    model = save_onnx(tmp_path / "dense.onnx", 32)
    for options, cause in ((["--planner", "tight"], "batch"), (["--dim", "batch=1"], "no plan")):
        run = command("check", model, *options)
        assert (run.returncode, run.stdout) == (2, "")
        assert cause in run.stderr
        assert run.stderr.count(str(model)) == 1


def test_a_model_with_dimensions_is_compared_with_a_stored_plan(tmp_path):
    dims = {"batch": 2}
    stored = memreuse.plan(save_onnx(tmp_path / "old.onnx", 32), dims=dims)
    model = save_onnx(tmp_path / "new.onnx", 64)
    assert memreuse.diff(stored, model, dims=dims, planner="tight").arenas[0].delta_bytes == 256
    assert memreuse.diff(model, stored, dims=dims, planner="tight").arenas[0].delta_bytes == -256
    with pytest.raises(memreuse.InputError, match="dims applies only"):
        memreuse.diff(stored, stored, dims=dims)


def test_dims_must_be_a_dict(tmp_path):
    program = torch.export.export(torch.nn.ReLU(), (torch.ones(2),))
    with pytest.raises(TypeError, match="dims must be a dict, not str"):
        memreuse.torch.document(program, dims="batch=1")
    with pytest.raises(TypeError, match="dims must be a dict, not list"):
        memreuse.check(save_onnx(tmp_path / "dense.onnx", 32), dims=["batch=1"])


def test_memreuse_toml_gives_dimensions(command, tmp_path):
    save_onnx(tmp_path / "dense.onnx", 32)
    config = '[[input]]\npath = "*.onnx"\nplanner = "tight"\ndim = ["batch=2"]\nbudget = %d\n'
    for budget, status in ((256, 0), (255, 1)):
        (tmp_path / "memreuse.toml").write_text(config % budget)
        assert command("check", cwd=tmp_path).returncode == status


def test_a_stored_plan_is_the_baseline_of_a_model_with_dimensions(command, tmp_path):
    model, stored = save_onnx(tmp_path / "dense.onnx", 32), tmp_path / "stored.json"
    assert command("plan", model, "--dim", "batch=1", "-o", stored).returncode == 0
    options = ["--dim", "batch=2", "--planner", "tight"]
    gate = command("diff", stored, model, *options, "--gate")
    check = command("check", model, "--baseline", stored, *options)
    assert (gate.returncode, check.returncode) == (1, 0)
    assert "128 to 256 bytes" in gate.stdout
    assert "128 to 256 bytes" in check.stdout


def test_a_model_in_a_folder_is_checked_or_named(command, tmp_path):
    wide = save_onnx(tmp_path / "wide.onnx", 64)
    save_onnx(tmp_path / "narrow.ONNX", 32)
    (tmp_path / "._wide.onnx").write_text("hidden")
    run = command("check", tmp_path, "--dim", "batch=1", "--planner", "tight", "--budget", "128")
    assert run.returncode == 1
    assert "2 inputs: 1 passed, 1 failed, 0 unreadable" in run.stderr

    planned = memreuse.plan(wide, "json", dims={"batch": 1})
    (tmp_path / "planned.json").write_bytes(planned)
    run = command("check", tmp_path)
    assert run.returncode == 0
    assert f"--planner checks {tmp_path}/narrow.ONNX and 1 more file" in run.stderr
    with pytest.raises(memreuse.InputError, match="name a file in the folder"):
        memreuse.check(tmp_path, planner="tight")


def test_submitting_a_model_tracks_its_memory(command, server, tmp_path):
    def submit(width, *revision):
        model = save_onnx(tmp_path / "dense.onnx", width)
        options = ["--dim", "batch=1", "--planner", "tight", "--gate", "--branch", "main"]
        service = ["--server", server, "--project", "zoo"]
        return command("submit", model, *options, *service, *revision, cwd=tmp_path)

    assert submit(32, "--commit", "first").returncode == 0
    grown = submit(64, "--commit", "second", "--base", "first")
    assert grown.returncode == 1
    assert "128 to 256 bytes" in grown.stdout


def test_a_pt2_file_gives_the_adapters_document(command, tmp_path):
    path = tmp_path / "dense.pt2"
    model = torch.nn.Sequential(torch.nn.Linear(8, 32), torch.nn.ReLU())
    torch.export.save(torch.export.export(model, (torch.ones(4, 8),)), path)
    run = command("convert", path)
    assert json.loads(run.stdout) == memreuse.convert(memreuse.torch.document(path))
    assert memreuse.check(path, planner="tight", strict=True).passed
