import copy
import json
import logging

import pytest

import memreuse


@pytest.mark.parametrize("planner", ["tight", "wic", "first-fit"])
def test_a_plan_is_the_commands(command, examples, example, planner):
    graph = example("attention")
    given = copy.deepcopy(graph)
    run = command("plan", examples / "attention.json", "--planner", planner, "--reproducible")
    assert memreuse.plan(graph, planner=planner, reproducible=True) == json.loads(run.stdout)
    assert graph == given


def test_a_plan_goes_back_into_a_model(examples):
    options = {"target": "tflm-cmsis-dsp"}
    model = memreuse.plan(examples / "small_cnn.tflite", "tflite", **options)
    assert model[4:8] == b"TFL3"
    assert memreuse.assert_safe(model, **options).arenas[0].size == 26208


def test_reordering_goes_below_the_listed_bound():
    kernels = [("a", []), ("b", []), ("small_a", ["a"]), ("small_b", ["b"])]
    graph = {
        "tensors": [{"id": name, "size": 1 if inputs else 100} for name, inputs in kernels],
        "kernels": [{"id": name, "inputs": inputs, "outputs": [name]} for name, inputs in kernels],
        "outputs": ["small_a", "small_b"],
    }
    for reorder, size in ((False, 201), (True, 102)):
        planned = memreuse.plan({"graph": graph}, reorder=reorder)
        assert memreuse.assert_safe(planned).arenas[0].size == size


def test_no_plan_that_fits_is_an_exception(example):
    with pytest.raises(memreuse.NoPlanError, match="1,000") as raised:
        memreuse.plan(example("attention"), capacity=1000)
    assert raised.value.status == "cannot-fit"


def test_a_repair_is_the_commands(command, examples, example, caplog):
    run = command("fix", examples / "residual_block_faulty.json")
    with caplog.at_level(logging.INFO, "memreuse"):
        fixed = memreuse.fix(example("residual_block_faulty"))
    assert fixed == json.loads(run.stdout)
    assert caplog.messages == run.stderr.splitlines()
    assert memreuse.check(fixed).passed


def test_no_repair_is_an_exception(example):
    with pytest.raises(memreuse.NoPlanError) as raised:
        memreuse.fix(example("two_streams_faulty"), syncs=False, moves=False)
    assert raised.value.status == "not-fixed"


def test_any_input_converts(command, examples):
    model = examples / "small_cnn.tflite"
    assert memreuse.convert(model) == json.loads(command("convert", model).stdout)
    with pytest.raises(memreuse.InputError, match="only a TFLite model"):
        memreuse.convert(examples / "attention.json", "tflite")


def test_a_comparison_has_what_each_planner_takes(example):
    graph = example("residual_block")
    rows = {row["name"]: row for row in memreuse.compare(graph)["planners"]}
    for planner in ("wic", "tight"):
        size = memreuse.check(memreuse.plan(graph, planner=planner)).arenas[0].size
        assert rows[planner]["arenas"][0]["size"] == size


def test_the_example_catches_a_planner_that_frees_too_early(examples):
    source = (examples / "test_small_planner.py").read_text()

    def run(text):
        names = {"__name__": "example"}
        exec(compile(text, "example", "exec"), names)  # noqa: S102
        names["test_every_plan_is_safe"]()

    run(source)
    for fault in (
        ("last_use[tensor] >= step", "last_use[tensor] > step"),
        ('graph["outputs"]', "()"),
    ):
        assert fault[0] in source
        with pytest.raises(AssertionError, match=r"error\[overlap\]"):
            run(source.replace(*fault))
