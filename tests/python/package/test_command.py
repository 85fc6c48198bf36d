import os
import subprocess
import sys
from pathlib import Path

import pytest

import memreuse

PROGRAM = Path(memreuse._core.__file__).parent / "bin/memreuse"
MODELS = {
    "onnx": ("model.onnx", b"\x08\x0a\x3a\x02\x0a\x00"),
    "torch": ("model.pt2", b"PK\3\4" + bytes(22) + b"\x10\0\0\0m/archive_format"),
}


def test_the_exit_status_is_the_programs(command, examples):
    assert command("--version").stdout == f"memreuse {memreuse.__version__}\n"
    assert command("check", "-", input=(examples / "attention.json").read_text()).returncode == 0
    assert command("check", examples / "attention_faulty.json").returncode == 1
    assert command("check", examples / "absent.json").returncode == 2


def test_importing_the_package_imports_no_framework():
    script = "import memreuse, sys; sys.exit(bool({'onnx', 'torch', 'numpy'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("framework", MODELS)
def test_the_plain_program_names_the_line_to_run(tmp_path, framework):
    name, content = MODELS[framework]
    (tmp_path / name).write_bytes(content)
    run = subprocess.run([PROGRAM, "check", tmp_path / name], capture_output=True, check=False)
    assert run.returncode == 2
    assert f"`python -m memreuse submit {name} --planner tight`" in run.stderr.decode()


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        ("raise ModuleNotFoundError(name=__name__)", "needs the package {0}: pip install {0}"),
        ("import os; print('{}', flush=True); os.abort()", "Python failed while it read the model"),
    ],
)
@pytest.mark.parametrize("framework", MODELS)
def test_a_missing_or_broken_framework_is_a_refusal(
    command, tmp_path, framework, behaviour, message
):
    name, content = MODELS[framework]
    (tmp_path / name).write_bytes(content)
    (tmp_path / f"{framework}.py").write_text(behaviour)
    path = os.pathsep.join([str(tmp_path), *filter(None, sys.path)])
    run = command(
        "check", name, "--planner", "tight", cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}
    )
    assert (run.returncode, run.stdout) == (2, "")
    assert message.format(framework) in run.stderr


@pytest.mark.parametrize(
    ("dims", "message"),
    [
        ([""], "is not a name and a whole number"),
        (["batch"], "is not a name and a whole number"),
        (["batch=-1"], "is not a name and a whole number"),
        (["batch=2", "batch = 3"], "is given as both 2 and 3"),
    ],
)
def test_a_mistyped_dimension_is_refused(command, tmp_path, dims, message):
    name, content = MODELS["onnx"]
    (tmp_path / name).write_bytes(content)
    run = command("convert", tmp_path / name, *(word for dim in dims for word in ("--dim", dim)))
    assert run.returncode == 2
    assert message in run.stderr


def test_a_dimension_is_refused_where_it_would_change_nothing(command, examples):
    run = command("check", examples / "small_cnn.tflite", "--dim", "batch=8")
    assert run.returncode == 2
    assert "--dim applies only to ONNX and PyTorch models" in run.stderr
