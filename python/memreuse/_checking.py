"""The operations that judge a plan."""

import warnings
from typing import Unpack

from memreuse import _core, _work
from memreuse._errors import UnverifiedWarning
from memreuse._inputs import Reader, ReadOptions, Size, Sizes, Source, count, flag, sizes
from memreuse._report import Diff, Report


class JudgeOptions(ReadOptions, total=False):
    """The options that `check` and `diff` share."""

    strict: bool
    budget: Sizes | None
    total_budget: Size | None
    max_findings: int
    planner: str | None


class CheckOptions(JudgeOptions, total=False):
    plan: Source | None
    baseline: Source | None


def check(
    document: Source,
    *,
    plan: Source | None = None,
    baseline: Source | None = None,
    strict: bool = False,
    budget: Sizes | None = None,
    total_budget: Size | None = None,
    max_findings: int = 1000,
    planner: str | None = None,
    **read: Unpack[ReadOptions],
) -> Report:
    """Checks a plan, as `memreuse check` does with the options of these names.

    A faulty plan gives a report that has not passed. Input that cannot be understood, such as a
    graph with no plan and no `planner`, raises InputError.
    """
    reader = Reader(planner, **read)
    arguments = (
        reader.input(document, "document", baseline),
        None if plan is None else reader.file(plan, "plan"),
        None if baseline is None else reader.input(baseline, "baseline", document),
        reader.options,
        flag("strict", strict),
        sizes(budget),
        None if total_budget is None else str(total_budget),
        count("max_findings", max_findings),
    )
    checked = _work.run(lambda work: _core.check(work, *arguments), short=reader.short)
    return Report(checked, short=reader.short)


def assert_safe(document: Source, **options: Unpack[CheckOptions]) -> Report:
    """As `check`, but a plan that fails raises AssertionError with the text report."""
    __tracebackhide__ = True  # pytest then points at the caller.
    report = check(document, **options)
    if not report.passed:
        raise AssertionError(str(report))
    if unverified := report._checked.unverified():
        warnings.warn(
            f"the plan passes with {unverified:,} unverified; strict=True fails it and says why",
            UnverifiedWarning,
            stacklevel=2,
        )
    return report


def diff(old: Source, new: Source, *, gate: bool = False, **options: Unpack[JudgeOptions]) -> Diff:
    """Says why memory changed. With `gate`, the result does not pass if an arena grew."""
    if old is None:
        raise TypeError("old must be a dict, bytes or a path, not NoneType")
    return Diff(check(new, baseline=old, **options)._checked, gate=flag("gate", gate))
