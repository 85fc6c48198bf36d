"""`python -m memreuse` and `memreuse`: the program, told of a Python that can read models."""

import os
import signal
import sys
from typing import NoReturn

from memreuse import _core


def main() -> NoReturn:
    # Python ignores these two, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(_core.__file__), "bin", "memreuse")
    os.execve(
        program, ["memreuse", *sys.argv[1:]], os.environ | {"MEMREUSE_PYTHON": sys.executable}
    )


if __name__ == "__main__":
    main()
