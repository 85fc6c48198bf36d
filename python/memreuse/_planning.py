"""The operations that give a document."""

import json
import logging
from typing import Any, Literal, TypeAlias, Unpack, overload

from memreuse import _core, _work
from memreuse._errors import NoPlanError
from memreuse._inputs import Reader, ReadOptions, Sizes, Source, count, flag, sizes, text

Document: TypeAlias = dict[str, Any]
Format: TypeAlias = Literal["json", "csv", "tflite", "pte", "bpte"]

_log = logging.getLogger("memreuse")


class PlanOptions(ReadOptions, total=False):
    planner: str
    time_limit: float
    capacity: Sizes | None
    reorder: bool
    reproducible: bool
    threads: int


class FixOptions(ReadOptions, total=False):
    plan: Source | None
    syncs: bool
    moves: bool
    budget: Sizes | None
    time_limit: float


@overload
def plan(graph: Source, format: None = None, **options: Unpack[PlanOptions]) -> Document: ...
@overload
def plan(graph: Source, format: Format, **options: Unpack[PlanOptions]) -> bytes: ...
def plan(
    graph: Source,
    format: Format | None = None,
    *,
    planner: str = "tight",
    time_limit: float = 10,
    capacity: Sizes | None = None,
    reorder: bool = False,
    reproducible: bool = False,
    threads: int = 0,
    **read: Unpack[ReadOptions],
) -> Document | bytes:
    """The document with a new plan that has passed the check, or its bytes in `format`.

    Raises NoPlanError if the planner has no safe plan that fits.
    """
    reader = Reader(None, **read)
    arguments = (
        reader.input(graph, "graph"),
        reader.options,
        text("format", format) or "json",
        text("planner", planner),
        float(time_limit),
        sizes(capacity),
        flag("reorder", reorder),
        flag("reproducible", reproducible),
        count("threads", threads),
    )
    return _result(_work.run(lambda work: _core.plan(work, *arguments)), format)


@overload
def fix(document: Source, format: None = None, **options: Unpack[FixOptions]) -> Document: ...
@overload
def fix(document: Source, format: Format, **options: Unpack[FixOptions]) -> bytes: ...
def fix(
    document: Source,
    format: Format | None = None,
    *,
    plan: Source | None = None,
    syncs: bool = True,
    moves: bool = True,
    budget: Sizes | None = None,
    time_limit: float = 10,
    **read: Unpack[ReadOptions],
) -> Document | bytes:
    """The document with its plan repaired by few changes, or its bytes in `format`.

    Raises NoPlanError if the means that are allowed give no repair.
    """
    reader = Reader(None, **read)
    arguments = (
        reader.input(document, "document"),
        None if plan is None else reader.file(plan, "plan"),
        reader.options,
        text("format", format) or "json",
        flag("syncs", syncs),
        flag("moves", moves),
        sizes(budget),
        float(time_limit),
    )
    return _result(_work.run(lambda work: _core.fix(work, *arguments)), format)


@overload
def convert(source: Source, format: None = None, **read: Unpack[ReadOptions]) -> Document: ...
@overload
def convert(source: Source, format: Format, **read: Unpack[ReadOptions]) -> bytes: ...
def convert(
    source: Source, format: Format | None = None, **read: Unpack[ReadOptions]
) -> Document | bytes:
    """Any input as a document, or as bytes in `format`. It does not check the plan."""
    reader = Reader(None, **read)
    arguments = (reader.input(source, "document"), reader.options, text("format", format) or "json")
    return _result(_work.run(lambda work: _core.convert(work, *arguments)), format)


def compare(
    graph: Source,
    *,
    time_limit: float = 10,
    capacity: Sizes | None = None,
    reproducible: bool = False,
    **read: Unpack[ReadOptions],
) -> dict[str, Any]:
    """What every planner needs, as `memreuse plan --compare --format json` writes it."""
    reader = Reader(None, **read)
    file = reader.input(graph, "graph")
    arguments = (
        file,
        reader.options,
        float(time_limit),
        sizes(capacity),
        flag("reproducible", reproducible),
    )
    table: dict[str, Any] = json.loads(_work.run(lambda work: _core.compare(work, *arguments)))
    return table


def _result(written: _core.Written, format: Format | None) -> Document | bytes:
    output = written.output()
    if output is None:
        error = NoPlanError(written.messages.strip())
        error.status = written.status
        raise error
    for line in written.messages.splitlines():
        _log.info("%s", line)
    return output if format else dict(json.loads(output))
