"""What `check` and `diff` return. The fields are those of their JSON forms."""

import dataclasses
import html
import json
from functools import cached_property
from typing import Any, Literal, TypeVar

from memreuse import _core, _work

Record = TypeVar("Record")


@dataclasses.dataclass(frozen=True)
class Finding:
    rule: str
    severity: Literal["error", "warning"]
    message: str
    fix: str
    tensors: list[str]
    """In a clash: the one written, then the one harmed."""
    kernels: list[str]
    notes: list[str]
    arena: str | None = None
    bytes: list[int] | None = None
    steps: list[int] | None = None
    location: dict[str, Any] | None = None
    scope: str | None = None

    def __str__(self) -> str:
        return f"{self.severity}[{self.rule}]: {self.message}"


@dataclasses.dataclass(frozen=True)
class Arena:
    id: str
    size: int
    peak_live: int
    lower_bound: int
    waste: int
    waste_known: bool = True
    name: str | None = None
    capacity: int | None = None
    budget: int | None = None


@dataclasses.dataclass(frozen=True)
class ArenaChange:
    id: str
    delta_bytes: int
    lower_bound_delta_bytes: int
    waste_delta_bytes: int
    causes: list[dict[str, Any]]


def _records(record: type[Record], rows: list[dict[str, Any]]) -> list[Record]:
    names = record.__annotations__
    return [record(**{name: row[name] for name in names if name in row}) for row in rows]


def _page(checked: _core.Checked) -> str:
    """The page in a frame, where its style and script cannot reach the notebook's."""
    page = _work.run(lambda work: _core.write(work, checked, "html")).decode()
    # Otherwise the page's links to its own views would lead to the notebook's address.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return (
        '<iframe title="memreuse report" sandbox="allow-scripts allow-downloads"'
        f' style="width: 100%; height: 900px; border: 0" srcdoc="{html.escape(page)}"></iframe>'
    )


class Report:
    """The verdict on a plan. It is true if the plan passed, and `str()` gives the text report."""

    def __init__(self, checked: _core.Checked, *, short: bool) -> None:
        self._checked = checked
        self._short = short

    @property
    def passed(self) -> bool:
        return self._checked.passed()

    @property
    def verdict(self) -> Literal["pass", "fail"]:
        return "pass" if self.passed else "fail"

    @property
    def counts(self) -> dict[str, int]:
        """The number of findings of each rule that has any."""
        return dict(self._fields["counts"])

    @cached_property
    def findings(self) -> list[Finding]:
        """Errors first; at most `max_findings`."""
        return _records(Finding, self._fields["findings"])

    @cached_property
    def arenas(self) -> list[Arena]:
        return _records(Arena, self._fields["arenas"])

    @property
    def assumptions(self) -> list[str]:
        """What a pass rests on."""
        return list(self._fields["assumptions"])

    def to_dict(self) -> dict[str, Any]:
        """The whole report, as `memreuse check --format json` writes it."""
        fields: dict[str, Any] = json.loads(self.render("json"))
        return fields

    def render(self, format: str = "text") -> str:
        """One of the forms of `check --format` or `export --report`, such as "html" or "trace"."""
        return _work.run(
            lambda work: _core.write(work, self._checked, format), short=self._short
        ).decode(errors="replace")

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return self.to_dict()

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"<memreuse.Report {self._checked.headline()}>"

    def _repr_html_(self) -> str:
        return _page(self._checked)


class Diff:
    """What changed between two plans. It is true if it passed, and `str()` explains the change."""

    def __init__(self, checked: _core.Checked, *, gate: bool) -> None:
        self._checked = checked
        self._gate = gate

    @property
    def passed(self) -> bool:
        """The new plan passes and, with `gate`, no arena grew."""
        return self._checked.diff_passes(self._gate)

    @cached_property
    def arenas(self) -> list[ArenaChange]:
        return _records(ArenaChange, self.to_dict()["arenas"])

    def to_dict(self) -> dict[str, Any]:
        """As `memreuse diff --format json` writes it."""
        fields: dict[str, Any] = json.loads(self.render("json"))
        return fields

    def render(self, format: Literal["text", "json", "markdown"] = "text") -> str:
        return _work.run(lambda work: _core.write_diff(work, self._checked, format)).decode(
            errors="replace"
        )

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        change = sum(arena.delta_bytes for arena in self.arenas)
        return f"<memreuse.Diff {'pass' if self.passed else 'fail'}: {change:+,} bytes>"

    def _repr_markdown_(self) -> str:
        return self.render("markdown")
