"""Wraps zarr's functions so that each call runs inside a context manager."""

import functools
import inspect
from typing import Any, Callable


class CallContext:
    """The context of one call. It is created from the call's arguments; `subject` is the method's object."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.args = (*args, *kwargs.values())
        self.kwargs = kwargs
        self.subject = self.args[0] if self.args else None

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        pass


def wrap_in_context(owner: Any, names: str, context: "type[CallContext]") -> None:
    """Wrap each of these functions that the class or module defines itself. `names` is separated by spaces."""

    def wrap(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            with context(*args, **kwargs):
                return function(*args, **kwargs)

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            with context(*args, **kwargs):
                return await function(*args, **kwargs)

        return functools.wraps(function)(call_async if inspect.iscoroutinefunction(function) else call)

    for name in names.split():
        if name in getattr(owner, "__dict__", ()):
            setattr(owner, name, wrap(vars(owner)[name]))
