# The compiled module: see ../bindings.cc and ../operations.h.

from typing import TypeAlias

_File: TypeAlias = tuple[bytes, bytes | None]

class Work:
    def cancel(self) -> None: ...

class ReadOptions:
    def __init__(
        self,
        input_format: str,
        in_place: list[str],
        inclusive_ends: bool,
        target: str,
        planner: str,
        /,
    ) -> None: ...

class Checked:
    def passed(self) -> bool: ...
    def headline(self) -> str: ...
    def unverified(self) -> int: ...
    def diff_passes(self, gate: bool, /) -> bool: ...

class Written:
    @property
    def status(self) -> str: ...
    @property
    def messages(self) -> str: ...
    def output(self) -> bytes | None: ...

def check(
    work: Work | None,
    input: _File,
    plan: _File | None,
    baseline: _File | None,
    read: ReadOptions,
    strict: bool,
    budgets: list[str],
    total_budget: str | None,
    max_findings: int,
    /,
) -> Checked: ...
def plan(
    work: Work | None,
    input: _File,
    read: ReadOptions,
    format: str,
    planner: str,
    time_limit: float,
    capacities: list[str],
    reorder: bool,
    reproducible: bool,
    threads: int,
    /,
) -> Written: ...
def fix(
    work: Work | None,
    input: _File,
    plan: _File | None,
    read: ReadOptions,
    format: str,
    syncs: bool,
    moves: bool,
    budgets: list[str],
    time_limit: float,
    /,
) -> Written: ...
def convert(work: Work | None, input: _File, read: ReadOptions, format: str, /) -> Written: ...
def compare(
    work: Work | None,
    input: _File,
    read: ReadOptions,
    time_limit: float,
    capacities: list[str],
    reproducible: bool,
    /,
) -> str: ...
def write(work: Work | None, checked: Checked, format: str, /) -> bytes: ...
def write_diff(work: Work | None, checked: Checked, format: str, /) -> bytes: ...
def framework_of_file(path: bytes, /) -> str: ...
def version() -> str: ...
