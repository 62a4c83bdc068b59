"""Runs zarr's functions inside context managers of ours."""

import functools
import inspect
from typing import Any, Callable


class Guard:
    """Is made of a call's arguments, of which the first is the method's object."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.args = (*args, *kwargs.values())
        self.kwargs = kwargs
        self.subject = self.args[0] if self.args else None

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        pass


def around(owner: Any, names: str, guard: "type[Guard]") -> None:
    """Guard each of these functions that a class or a module defines itself."""

    def wrap(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            with guard(*args, **kwargs):
                return function(*args, **kwargs)

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            with guard(*args, **kwargs):
                return await function(*args, **kwargs)

        return functools.wraps(function)(call_async if inspect.iscoroutinefunction(function) else call)

    for name in names.split():
        if name in getattr(owner, "__dict__", ()):
            setattr(owner, name, wrap(vars(owner)[name]))
