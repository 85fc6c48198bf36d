"""Finds which tensors of a `torch.save` file share a storage, without running its pickle's code."""

import collections
import pickle
import zipfile
from typing import IO, Any

from memreuse._errors import InputError
from memreuse.torch._program import Stored


def stored_tensors(name: str, file: IO[bytes]) -> Any:
    """The file's lists, tuples and dicts, with a `Stored` for each tensor. No data is read."""
    with zipfile.ZipFile(file) as archive:
        for member in archive.namelist():
            if member.endswith("/data.pkl"):
                with archive.open(member) as data:
                    return _Reader(name, data).load()
    raise InputError(f"{name} is not a torch.save file")


class _Object:
    """Stands for every class and function that a pickle names, and for what they would make."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def _ignore(self, *args: Any) -> None:
        pass

    __setstate__ = __setitem__ = __call__ = append = extend = _ignore


class _Reader(pickle.Unpickler):
    def __init__(self, name: str, file: IO[bytes]) -> None:
        super().__init__(file)
        self._name = name

    def persistent_load(self, id: Any) -> Any:
        """The id of a storage is ("storage", type, key, device, size)."""
        return self._name, id[2]

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return collections.OrderedDict
        if module == "torch._utils" and name.startswith("_rebuild_tensor"):
            return lambda storage, offset, *_: Stored(storage, offset)
        if module == "torch._utils" and name.startswith("_rebuild_parameter"):
            return lambda tensor, *_: tensor
        if (module, name) == ("torch._tensor", "_rebuild_from_type_v2"):
            return lambda rebuild, kind, args, state: rebuild(*args)
        return type("Object", (_Object,), {})
