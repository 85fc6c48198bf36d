"""The user's own line, from the stack trace that PyTorch records for a node of a graph."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_FRAME = re.compile(r'^\s*File "(.+)", line (\d{1,9})\b', re.MULTILINE)
# A saved model may come from another machine, where PyTorch lay elsewhere.
_NOT_THE_USERS = re.compile(
    r"^<(eval_with_key|frozen |lambda>)|^torch[/\\]|-packages[/\\](torch|memreuse)[/\\]"
)


def innermost_first(traceback: str) -> list[tuple[str, str]]:
    """The files and lines in the text of a Python traceback."""
    return _FRAME.findall(traceback)[::-1]


def users_line(
    frames: Iterable[tuple[str, str]], packages: Sequence[Path] = ()
) -> dict[str, str | int] | None:
    """The first of the frames that is outside PyTorch and `packages`, as a `location`."""
    for file, line in frames:
        if _NOT_THE_USERS.search(file) or any(map(Path(file).is_relative_to, packages)):
            continue
        return {"file": file, "line": int(line)} if int(line) > 0 else {"file": file}
    return None
