"""Functions that are called from outside compiled code."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, TypeVar

from domino_env._engine.jit import compiled

Function = TypeVar("Function", bound=Callable[..., Any])

Wide: TypeAlias = Annotated[int, "64 bits"]


class Entries(dict[str, Any]):
    """Compiled functions by name. Each takes and gives `float`, `Wide`, or an `int` of 32 bits."""

    def add(self, function: Function) -> Function:
        self[function.__name__] = dispatcher = compiled(function)
        return dispatcher
