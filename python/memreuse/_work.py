"""Runs a compiled operation so that Ctrl-C can interrupt it.

Python handles a signal only between bytecodes of the main thread. So long work gets a thread of
its own, and the caller waits for it. To start a thread costs more than a small check, so short
work stays in the caller's thread, and moves only if it announces a search or a large table.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from memreuse import _core
from memreuse._errors import TooCostly

Result = TypeVar("Result")


def run(operation: Callable[[_core.Work | None], Result], *, short: bool = False) -> Result:
    if short:
        try:
            return operation(None)
        except TooCostly:
            pass
    work = _core.Work()
    pool = ThreadPoolExecutor(1, "memreuse")
    try:
        return pool.submit(operation, work).result()
    finally:
        work.cancel()
        pool.shutdown(wait=False)
