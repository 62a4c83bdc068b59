"""Reports a NetCDF file that xarray reads lazily while it saves over that same file."""

import os
import time
from types import ModuleType
from typing import Any

from .notes import MISSED, note_file
from .observers import observe, quietly, remember

# By path, for each file that is being saved: when it was created, and whether it has the old file's inode.
saving: "dict[str, tuple[float, bool]]" = {}


def inode_of(manager: Any) -> "int | None":
    status = quietly(os.stat, manager._args[0])
    return status and status.st_ino


def watch_file_manager(module: ModuleType) -> None:
    """A manager stands for one opened dataset, and opens its file again by name whenever that was closed."""

    def made(manager: Any, *_: Any) -> None:
        manager._chunkwatch_opened = time.monotonic()

    def acquiring(manager: Any, _args: Any) -> "tuple[int | None] | None":
        return (inode_of(manager),) if manager._mode == "w" else None

    def acquired(manager: Any, _args: Any, result: Any, replaced: "tuple[int | None] | None") -> None:
        path, (_, was_open) = manager._args[0], result
        if replaced:
            remember(saving, path, (time.monotonic(), replaced[0] is not None and replaced[0] == inode_of(manager)))
        elif manager._mode == "r" and path in saving:
            created, in_place = saving[path]
            # A deleted file that is still open has its values yet.
            if manager._chunkwatch_opened < created and (in_place or not was_open):
                del saving[path]
                note_file(MISSED, path, manager._chunkwatch_opened)

    def closed(manager: Any, *_: Any) -> None:
        if manager._mode != "r":
            saving.pop(manager._args[0], None)

    manager = vars(module).get("CachingFileManager")
    observe(manager, "__init__", after=made)
    observe(manager, "_acquire_with_cache_info", acquiring, acquired)
    observe(manager, "close", after=closed)
