"""Reports chunks that are missing under an array object, and how long ago that object was opened.

If the job has deleted the array since then, it has read fill values in place of the data that it deleted.
"""

import threading
import time
import weakref
from types import ModuleType
from typing import Any

from .data_actions import COPIED, MISSED, MISSED_BY_COPY, ZarrNode
from .observers import Observer, observe, put_bounded

# More than the clocks of a node and a file server can differ by.
MAX_CLOCK_SKEW_SECONDS = 3600


class ArrayObjects:
    """Tracks when each array object was opened. One that was unpickled here is a copy, and has no time."""

    def __init__(self) -> None:
        self.opened_at: dict[int, float] = {}
        self.writable_at: dict[bytes, float] = {}
        self.reported: dict[tuple[int, bytes], tuple[Any, float]] = {}

    def opened(self, array: Any, node: ZarrNode, *, read_only: bool) -> None:
        now = self.opened_at[id(array)] = time.monotonic()
        weakref.finalize(array, self.opened_at.pop, id(array), None).atexit = False
        if node.folder and not read_only:
            put_bounded(self.writable_at, node.folder, now)

    def unpickled(self, array: Any) -> None:
        self.opened_at.pop(id(array), None)

    def pickled(self, array: Any, node: ZarrNode) -> None:
        """Report an array that goes to another process, if it may have been recreated since it was opened."""
        opened, written = self.opened_at.get(id(array)), self.writable_at.get(node.folder, 0)
        if opened is not None and opened < written:
            self.report(COPIED, node, written, opened)

    def missed(self, array: Any, node: ZarrNode) -> None:
        """Report that a chunk read as the fill value, unless the stored array is much older than the object."""
        opened = self.opened_at.get(id(array))
        metadata = node.metadata() if node.folder else None
        opened_by_wall = time.time() - (0 if opened is None else time.monotonic() - opened)
        if not metadata or metadata.st_mtime > opened_by_wall - MAX_CLOCK_SKEW_SECONDS:
            version = metadata and (metadata.st_ino, metadata.st_mtime_ns)
            self.report(MISSED_BY_COPY if opened is None else MISSED, node, version, opened)

    def report(self, action: int, node: ZarrNode, version: Any, opened: "float | None") -> None:
        """Report each version of an array once, and again only for an object that was opened earlier."""
        known, oldest = self.reported.get((action, node.folder), (0, 0))
        if known != version or (opened or 0) < oldest:
            put_bounded(self.reported, (action, node.folder), (version, opened or 0))
            node.report(action, opened)


array_objects = ArrayObjects()


def watch_array(core: ModuleType) -> None:
    """zarr 2 decodes each chunk that it finds in `_process_chunk`, on the thread that asked."""
    array = vars(core).get("Array")
    if not hasattr(array, "_process_chunk"):
        return
    thread = threading.local()

    def count_decoded(*_: Any) -> None:
        thread.decoded = getattr(thread, "decoded", 0) + 1

    def expect(count: Observer) -> Observer:
        return lambda _, args: getattr(thread, "decoded", 0) + count(args)

    def read(self: Any, _args: Any, _result: Any, expected: int) -> None:
        if getattr(thread, "decoded", 0) < expected:
            array_objects.missed(self, ZarrNode.of(self))

    observe(
        array,
        "__init__",
        after=lambda self, *_: array_objects.opened(self, ZarrNode.of(self), read_only=self.read_only),
    )
    observe(array, "__setstate__", after=lambda self, *_: array_objects.unpickled(self))
    observe(array, "__getstate__", lambda self, _: array_objects.pickled(self, ZarrNode.of(self)))
    observe(array, "_process_chunk", count_decoded)
    observe(array, "_chunk_getitem", expect(lambda _: 1), read)
    observe(array, "_chunk_getitems", expect(lambda args: len(args[0])), read)
    # zarr 2 deletes a chunk only if it exists, so the library cannot see it write the fill value.
    observe(array, "_chunk_delitem", lambda self, args: ZarrNode.of(self).report_filled([args[0]]))
    observe(array, "_chunk_delitems", lambda self, args: ZarrNode.of(self).report_filled(args[0]))


def watch_async_array(module: ModuleType) -> None:
    """In zarr 3 each array object has its own codec pipeline, which is used to identify it."""

    def opened(array: Any, *_: Any) -> None:
        array_objects.opened(array.codec_pipeline, ZarrNode.of(array), read_only=array.read_only)

    array = vars(module).get("AsyncArray")
    observe(array, "__init__", after=opened)
    observe(array, "__reduce_ex__", lambda self, _: array_objects.pickled(self.codec_pipeline, ZarrNode.of(self)))


def watch_store_path(storage: ModuleType) -> None:
    def got(key: Any, _args: Any, result: Any, _seen: Any) -> None:
        if result is None:
            key._chunkwatch_missing = True

    observe(vars(storage).get("StorePath"), "get get_sync", after=got)


def watch_pipelines(module: ModuleType) -> None:
    def read(pipeline: Any, args: Any, *_: Any) -> None:
        for key, chunk, *_ in args[0] if isinstance(args[0], (list, tuple)) else ():
            if hasattr(key, "_chunkwatch_missing"):
                array_objects.missed(pipeline, ZarrNode(key.store, array_of(key.path, len(chunk.shape))))
                return

    for name, pipeline in vars(module).items():
        if name.endswith("CodecPipeline") and name != "CodecPipeline":
            observe(pipeline, "read", after=read)


def array_of(key: str, dimensions: int) -> str:
    """Return the array's part of a chunk's key, such as "a" for "a/c/0/1", "a/0/1" or "a/0.1"."""
    parts = key.split("/")
    if "." in parts[-1] or dimensions == 0:
        return "/".join(parts[:-1])
    parts = parts[:-dimensions]
    return "/".join(parts[:-1] if parts[-1:] == ["c"] else parts)
