"""Functions that are called from outside compiled code."""

import inspect
import typing
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, TypeVar

from domino_env._compiler.jit import compiled

Function = TypeVar("Function", bound=Callable[..., Any])

Wide: TypeAlias = Annotated[int, "64 bits"]


class Entries(dict[str, Any]):
    """Compiled functions by name. Each takes and gives `float`, `Wide`, or an `int` of 32 bits."""

    def add(self, function: Function) -> Function:
        self[function.__name__] = dispatcher = compiled(function)
        return dispatcher

    def described(self) -> list[dict[str, Any]]:
        """Each function's name, docstring and C types, for a header."""
        names = {int: "int32_t", Wide: "int64_t", type(None): "void"}
        calls = []
        for name, entry in self.items():
            hints = typing.get_type_hints(entry.py_func, include_extras=True)
            types = {each: names[hint] for each, hint in hints.items()}
            about = {
                "name": name,
                "says": inspect.getdoc(entry.py_func),
                "gives": types.pop("return"),
            }
            calls.append(about | {"takes": types})
        return calls
