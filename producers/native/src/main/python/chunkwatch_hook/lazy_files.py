"""Reports a NetCDF file that xarray reads lazily while it saves over that same file."""

import os
import time
from types import ModuleType
from typing import Any

from .data_actions import MISSED, report_file_action
from .observers import call_ignoring_errors, observe, put_bounded

# By path, for each file that is being saved: when it was created, and whether it has the old file's inode.
saving: "dict[str, tuple[float, bool]]" = {}


def inode_of(manager: Any) -> "int | None":
    status = call_ignoring_errors(os.stat, manager._args[0])
    return status and status.st_ino


def watch_file_manager(module: ModuleType) -> None:
    """Watch xarray's file managers. Each serves one dataset, and reopens its file by name if that was closed."""

    def made(manager: Any, *_: Any) -> None:
        manager._chunkwatch_opened = time.monotonic()

    def acquiring(manager: Any, _args: Any) -> "tuple[int | None] | None":
        return (inode_of(manager),) if manager._mode == "w" else None

    def acquired(manager: Any, _args: Any, result: Any, replaced: "tuple[int | None] | None") -> None:
        path, (_, was_open) = manager._args[0], result
        if replaced:
            put_bounded(saving, path, (time.monotonic(), replaced[0] is not None and replaced[0] == inode_of(manager)))
        elif manager._mode == "r" and path in saving:
            created, in_place = saving[path]
            # A deleted file that is still open keeps its old values, so nothing is lost.
            if manager._chunkwatch_opened < created and (in_place or not was_open):
                del saving[path]
                report_file_action(MISSED, path, manager._chunkwatch_opened)

    def closed(manager: Any, *_: Any) -> None:
        if manager._mode != "r":
            saving.pop(manager._args[0], None)

    manager = vars(module).get("CachingFileManager")
    observe(manager, "__init__", after=made)
    observe(manager, "_acquire_with_cache_info", acquiring, acquired)
    observe(manager, "close", after=closed)
