"""The package's exceptions and its warning."""


class InputError(ValueError):
    """An input or an option cannot be understood. The message names the place and the cause."""

    __module__ = "memreuse"


class NoPlanError(Exception):
    """`plan` or `fix` has no safe plan that fits. The message says why."""

    __module__ = "memreuse"

    status: str
    """One of too-large, cannot-fit, timed-out, graph-fault and not-fixed."""


class UnverifiedWarning(UserWarning):
    """`assert_safe` passed a plan, though the input neither proves nor refutes a part of it."""

    __module__ = "memreuse"


class TooCostly(Exception):
    """An operation that was tried in the caller's thread would take long. See _work.py."""
