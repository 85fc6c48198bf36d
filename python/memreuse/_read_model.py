"""`python -m memreuse._read_model PATH NAME=N...`, which the command runs for a framework's model.

Standard output gets the document or, with exit status 2, why there is none.
"""

import os
import re
import sys

from memreuse import _core, _frameworks, _inputs
from memreuse._errors import InputError


def _parse_dims(texts: list[str]) -> dict[str, int]:
    dims: dict[str, int] = {}
    for text in texts:
        match = re.fullmatch(r"\s*(\S.*?)\s*=\s*([0-9]{1,16})\s*", text)
        if not match:
            raise InputError(f"--dim: {text!r} is not a name and a whole number, as in batch=1")
        name, size = match[1], int(match[2])
        if dims.setdefault(name, size) != size:
            raise InputError(f"--dim: {name!r} is given as both {dims[name]} and {size}")
    return dims


def main(path: str, *dims: str) -> int:
    with open(os.dup(1), "wb") as out:
        os.dup2(2, 1)  # What a framework prints must not get into the document.
        try:
            framework = _core.framework_of_file(os.fsencode(path))
            graph = _frameworks.document(framework, path, _parse_dims(list(dims)))
        except InputError as error:
            cause = _frameworks.cause(path, error)
        except ModuleNotFoundError as error:
            cause = str(error)
        else:
            out.write(_inputs.encode(graph))
            return 0
        out.write(cause.encode(errors="backslashreplace"))
        return 2


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
