import array
import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import MappingProxyType

import pytest

import memreuse

ROOT = Path(__file__).parents[3]
CASES = sorted((ROOT / "tests/data/cases").glob("*.*.json"))
UNVERIFIED = {
    "graph": {
        "tensors": [{"id": "a", "size": 8}],
        "kernels": [{"id": "k", "outputs": ["a"]}],
        "outputs": ["a"],
        "unverified": [{"reason": "The scratch of k is unknown."}],
    },
    "plan": {"placements": [{"tensor": "a", "offset": 0}]},
}


def test_every_case_gets_the_report_of_the_command(command):
    reports = command("check", "--format", "json", *CASES).stdout.splitlines()
    assert len(reports) == len(CASES) > 50
    for case, expected in zip(CASES, reports, strict=True):
        report = memreuse.check(json.loads(case.read_text()))
        assert report.to_dict() == json.loads(expected), case.name
        assert report.passed == bool(report) == case.name.endswith(".good.json")


def test_a_report_has_its_fields(example):
    report = memreuse.check(example("two_streams_faulty"))
    assert (report.passed, report.verdict, report.counts) == (False, "fail", {"race": 1})
    [race] = report.findings
    assert (race.rule, race.severity, race.tensors) == ("race", "error", ["wide", "stem"])
    assert (race.arena, race.bytes, race.location) == ("device", [0, 401408], None)
    assert report.arenas == [memreuse.Arena("device", 1204224, 1204224, 1204224, 0)]
    assert "in-place" in report.assumptions[0]
    assert repr(report) == "<memreuse.Report fail: 1 error (race 1)>"


def test_every_kind_of_source_gives_one_report(examples, example):
    path = examples / "two_streams_faulty.json"
    text = path.read_text()
    expected = memreuse.check(path).to_dict()
    for source in (
        str(path),
        text.encode(),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        bytearray(gzip.compress(text.encode())),
        memoryview(text.encode()),
        MappingProxyType(example("two_streams_faulty")),
    ):
        assert memreuse.check(source).to_dict() == expected


def test_an_array_counts_as_its_numbers(example):
    document = example("two_streams")
    document["graph"]["tensors"].append(
        {"id": "w", "shape": array.array("q", [3, 5]), "dtype": "f32", "kind": "constant"}
    )
    assert memreuse.check(document).to_dict()["totals"]["constant_bytes"] == 60


@pytest.mark.parametrize("format", ["text", "markdown", "junit", "sarif", "html"])
def test_a_report_is_rendered_as_the_command_does(command, examples, format):
    path = examples / "attention_faulty.json"
    assert memreuse.check(path).render(format) == command("check", path, "--format", format).stdout


def test_a_report_is_exported_as_the_command_does(command, examples, tmp_path):
    path = examples / "attention.json"
    assert command("export", path, "--report", "trace", "-o", tmp_path).returncode == 0
    assert memreuse.check(path).render("trace") == (tmp_path / "trace.json").read_text()


@pytest.mark.parametrize(
    ("options", "passes"),
    [
        ({"budget": 1204224}, True),
        ({"budget": 1204223}, False),
        ({"budget": 0}, False),
        ({"budget": "1176KiB"}, True),
        ({"budget": {"device": "1175KiB"}}, False),
        ({"budget": ["2MB", "device=1MB"]}, False),
        ({"total_budget": 1204224}, True),
        ({"total_budget": 1204223}, False),
        ({"total_budget": 0}, False),
    ],
)
def test_budgets_bind_to_the_byte(example, options, passes):
    report = memreuse.check(example("two_streams"), **options)
    assert report.counts == ({} if passes else {"over-budget": 1})


def test_a_target_counts_the_whole_arena(examples):
    model = examples / "small_cnn.tflite"
    assert memreuse.check(model, target="tflm-cmsis-dsp").arenas[0].size == 34400


def test_a_separate_plan_replaces_the_documents(example):
    good, bad = example("residual_block"), example("residual_block_faulty")
    assert memreuse.check(good, plan=bad["plan"]).counts == {"overlap": 1}
    assert memreuse.check(good["graph"], plan=bad["plan"]).counts == {"overlap": 1}


def test_a_graph_with_no_plan_is_refused_unless_a_planner_is_named(example):
    graph = {"graph": example("attention")["graph"]}
    with pytest.raises(memreuse.InputError, match="no plan"):
        memreuse.check(graph)
    assert "made by the planner tight" in str(memreuse.check(graph, planner="tight").assumptions)


def test_a_folder_stands_only_for_its_one_plan(examples, tmp_path):
    with pytest.raises(memreuse.InputError, match="holds no plan"):
        memreuse.check(tmp_path)
    shutil.copy(examples / "attention.json", tmp_path)
    (tmp_path / "package.json").write_text('{"private": true}')
    assert memreuse.check(tmp_path).passed
    shutil.copy(examples / "attention_faulty.json", tmp_path)
    with pytest.raises(memreuse.InputError, match="holds 2 plans"):
        memreuse.check(tmp_path)


def test_a_name_that_is_not_utf8_opens(examples, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.json")
    with pytest.raises(memreuse.InputError, match="cannot be read"):
        memreuse.check(path)
    shutil.copy(examples / "attention.json", path)
    assert "pass: no errors" in str(memreuse.check(path))


def circular():
    document = {}
    document["graph"] = document
    return document


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ({"graph": {"tensors": [{"id": "a", "sise": 1}]}}, {}, r"/graph/tensors/0.*\"size\""),
        ({"graph": {"tensors": [{"id": "a", "size": 1 << 70}]}}, {}, "/graph/tensors/0/size"),
        ({"graph": {"tensors": [{"id": "a", "size": True}]}}, {}, "/graph/tensors/0/size"),
        ({"graph": {"tensors": [{"id": "a", "size": float("nan")}]}}, {}, "not JSON compliant"),
        ({"graph": {"outputs": {"a"}}}, {}, "is of type set"),
        (circular(), {}, "contains itself"),
        (b"", {}, "empty"),
        (b"\xff\xfe\x00\xd8", {}, "document"),
        ("", {}, "not a file's name"),
        ("plan.json\0.bak", {}, "not a file's name"),
        ("absent.json", {}, "absent.json: cannot be read"),
        (json.dumps(UNVERIFIED), {}, "a str is taken for a path"),
        (UNVERIFIED, {"budget": ""}, "budget"),
        (UNVERIFIED, {"budget": -1}, "budget"),
        (UNVERIFIED, {"budget": {"mian": 8}}, '"main"'),
        (UNVERIFIED, {"total_budget": ""}, "total_budget"),
        (UNVERIFIED, {"max_findings": -1}, "max_findings"),
        (UNVERIFIED, {"planner": "tihgt"}, '"tight"'),
        (UNVERIFIED, {"target": "tflm"}, "only to TFLite models"),
        (UNVERIFIED, {"dims": {"batch": 1}}, "ONNX or PyTorch"),
    ],
)
def test_a_refusal_names_its_cause(source, options, message):
    with pytest.raises(memreuse.InputError, match=message):
        memreuse.check(source, **options)


def test_a_misspelt_option_is_not_ignored():
    with pytest.raises(TypeError, match="there is no option 'stict'"):
        memreuse.assert_safe(UNVERIFIED, stict=True)
    with pytest.raises(TypeError, match="^strict must be True or False, not 'no'$"):
        memreuse.check(UNVERIFIED, strict="no")
    with pytest.raises(TypeError, match="not NoneType"):
        memreuse.check(None)


def test_assert_safe_raises_the_text_report(example):
    assert memreuse.assert_safe(example("attention")).passed
    with pytest.raises(AssertionError) as raised:
        memreuse.assert_safe(example("attention_faulty"))
    assert str(raised.value) == str(memreuse.check(example("attention_faulty")))


def test_assert_safe_holds_under_python_O(examples):
    script = "import memreuse, sys; memreuse.assert_safe(sys.argv[1])"
    run = subprocess.run(
        [sys.executable, "-O", "-c", script, examples / "attention_faulty.json"],
        capture_output=True,
        check=False,
    )
    assert b"AssertionError" in run.stderr


def test_what_is_unverified_does_not_pass_in_silence():
    with pytest.warns(memreuse.UnverifiedWarning, match="1 unverified"):
        memreuse.assert_safe(UNVERIFIED)
    with pytest.raises(AssertionError, match="scratch of k"):
        memreuse.assert_safe(UNVERIFIED, strict=True)


def test_a_diff_is_the_commands(command, examples):
    old, new = examples / "small_cnn_wider.tflite", examples / "small_cnn.tflite"
    change = memreuse.diff(old, new)
    assert change.to_dict() == json.loads(command("diff", old, new, "--format", "json").stdout)
    assert str(change) == command("diff", old, new).stdout
    assert change.arenas[0].delta_bytes == 4096
    assert change.passed
    assert not memreuse.diff(old, new, gate=True)
    assert memreuse.diff(new, old, gate=True)


def test_a_diff_fails_only_if_the_new_plan_does(example):
    good, bad = example("attention"), example("attention_faulty")
    assert memreuse.diff(bad, good).passed
    assert not memreuse.diff(good, bad).passed


def test_the_manuals_first_example_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    code = (ROOT / "docs/python.md").read_text().split("```python\n")[1].split("```")[0]
    names = {}
    exec(code, names)  # noqa: S102
    assert names["report"].counts == {"race": 1}
