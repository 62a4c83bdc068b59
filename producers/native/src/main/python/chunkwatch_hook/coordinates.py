"""Reports a coordinate whose values change while an array in the same group is appended to."""

import os
import re
import time
from types import ModuleType
from typing import Any

from .data_actions import COORDINATE_CHANGED, ZarrNode
from .library import capture
from .observers import observe, put_bounded

# An append grows its arrays and rewrites its coordinates within this time.
APPEND_SECONDS = 60
# A coordinate is read twice to see whether a write changes it, so large ones are left out.
MAX_COORDINATE_CHUNKS, MAX_COORDINATE_ELEMENTS = 64, 1 << 20
AUXILIARY_COORDINATE = re.compile("(x|nav_)?(lat|latitude|lon|long|longitude)$", re.IGNORECASE)


def read_for_hook(array: Any) -> Any:
    """Read an array without reporting decode failures: another writer may be half-way through a chunk."""
    capture.chunkwatch_hook_reads(1)
    try:
        return array[...]
    finally:
        capture.chunkwatch_hook_reads(-1)


class Appends:
    def __init__(self) -> None:
        self.grown_at: dict[bytes, float] = {}
        self.changed: dict[bytes, list[tuple[ZarrNode, float]]] = {}

    def resized(self, array: Any, _args: Any, _result: Any, old_size: int) -> None:
        if array.size > old_size > 0:
            folder = ZarrNode.of(array).folder
            put_bounded(self.grown_at, folder, time.monotonic())
            put_bounded(self.grown_at, os.path.dirname(folder), time.monotonic())
            self.report(os.path.dirname(folder))

    def read_coordinate(self, array: Any, args: Any) -> Any:
        """Return the stored values of a coordinate that is about to be written whole."""
        name = array.path.rpartition("/")[2]
        auxiliary = AUXILIARY_COORDINATE.match(name)
        if not (array.ndim == 1 or auxiliary) or getattr(args[1], "shape", (len(args[1]),)) != array.shape:
            return None
        if array.size > MAX_COORDINATE_ELEMENTS or array.nchunks > MAX_COORDINATE_CHUNKS:
            return None
        node = ZarrNode.of(array)
        if not node.folder or self.has_grown(node.folder) or not node.find(b"c", b"0", b"0.0", b"c.0"):
            return None
        names = getattr(getattr(array, "metadata", None), "dimension_names", None)
        is_coordinate = auxiliary or list(names or array.attrs.get("_ARRAY_DIMENSIONS", ())) == [name]
        return read_for_hook(array) if is_coordinate else None

    def written(self, array: Any, _args: Any, _result: Any, old: Any) -> None:
        if old is None:
            return
        new = read_for_hook(array)
        if ((old != new) & ((old == old) | (new == new))).any():  # NaN differs from itself
            node = ZarrNode.of(array)
            group = os.path.dirname(node.folder)
            put_bounded(self.changed, group, [*self.changed.get(group, ())[-20:], (node, time.monotonic())])
            self.report(group)

    def has_grown(self, folder: bytes) -> bool:
        return folder in self.grown_at and time.monotonic() - self.grown_at[folder] < APPEND_SECONDS

    def report(self, group: bytes) -> None:
        for node, changed_at in self.changed.pop(group, ()) if self.has_grown(group) else ():
            if time.monotonic() - changed_at < APPEND_SECONDS and not self.has_grown(node.folder):
                node.report(COORDINATE_CHANGED)


def watch_array(module: ModuleType) -> None:
    appends, array = Appends(), vars(module).get("Array")
    if array and array.__module__ == module.__name__:
        observe(array, "resize append", lambda self, _: self.size, appends.resized)
        observe(array, "__setitem__", appends.read_coordinate, appends.written)
