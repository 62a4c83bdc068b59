"""Wraps methods to observe their arguments and results. An observer's exception never reaches the job."""

import functools
import inspect
from typing import Any, Callable

Observer = Callable[..., Any]
MAX_TABLE_ENTRIES = 10_000


def call_ignoring_errors(observer: "Observer | None", *args: Any) -> Any:
    try:
        return observer(*args) if observer else None
    except Exception:
        return None


def observe(owner: Any, names: str, before: "Observer | None" = None, after: "Observer | None" = None) -> None:
    """Call `before(self, args)` ahead of each method, and `after(self, args, result, what before returned)`."""

    def wrap(method: Observer) -> Observer:
        def call(self: Any, *args: Any, **kwargs: Any) -> Any:
            seen = call_ignoring_errors(before, self, args)
            result = method(self, *args, **kwargs)
            call_ignoring_errors(after, self, args, result, seen)
            return result

        async def call_async(self: Any, *args: Any, **kwargs: Any) -> Any:
            seen = call_ignoring_errors(before, self, args)
            result = await method(self, *args, **kwargs)
            call_ignoring_errors(after, self, args, result, seen)
            return result

        return functools.wraps(method)(call_async if inspect.iscoroutinefunction(method) else call)

    for name in names.split():
        if owner and hasattr(owner, name):
            setattr(owner, name, wrap(getattr(owner, name)))


def put_bounded(table: "dict[Any, Any]", key: Any, value: Any) -> None:
    if len(table) >= MAX_TABLE_ENTRIES:
        table.clear()
    table[key] = value
