"""The one exception of the package."""


class InputError(ValueError):
    """An input or an option cannot be understood. The message names the place and the cause."""

    __module__ = "memreuse"
