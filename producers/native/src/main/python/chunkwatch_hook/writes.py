"""Declares each write of a key, and reports the store as unwatched if the library saw no file receive it.

There is no list of local store classes: a store counts as watched if its data reaches a watched file.
"""

import threading
from contextlib import suppress
from types import ModuleType
from typing import Any

from . import stores
from .call_contexts import CallContext, wrap_in_context
from .library import capture

MAX_REPORTED = 16
MAX_NAME_LENGTH = 100

reported: "set[str]" = set()
thread = threading.local()


def report_if_unwatched(store: Any) -> None:
    if len(reported) >= MAX_REPORTED or stores.stays_in_memory(store):
        return
    # Python may still hold a small zip entry in its buffer.
    if capture.chunkwatch_zip_written(stores.zip_descriptor(store)):
        return
    name = "".join(filter(str.isprintable, stores.name_of(store)))[:MAX_NAME_LENGTH]
    if name not in reported:
        reported.add(name)
        capture.chunkwatch_store_unseen(name.encode())


class Writing(CallContext):
    """A store's method whose first argument is the key."""

    def store(self) -> Any:
        return self.subject

    def keys(self) -> "list[str]":
        return [self.kwargs.get("key", self.args[1])]

    def has_stored(self) -> bool:
        return True

    def __enter__(self) -> None:
        self.tickets = []
        with suppress(Exception):
            for key in self.keys():
                self.tickets.append(capture.chunkwatch_write_begins(key.encode(errors="surrogateescape")))

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        seen = [capture.chunkwatch_write_ends(ticket) for ticket in self.tickets]
        if seen and not any(seen) and not error and self.has_stored():
            with suppress(Exception):
                report_if_unwatched(self.store())


class WritingThrough(Writing):
    """A wrapper store's write to the store inside it, and not to a cache."""

    def store(self) -> Any:
        return self.subject._store


class WritingPath(Writing):
    def store(self) -> Any:
        return self.subject.store

    def keys(self) -> "list[str]":
        return [self.subject.path]


class WritingMetadata(Writing):
    def keys(self) -> "list[str]":
        return [".zarray", ".zgroup"]


class WritingChunks(Writing):
    def store(self) -> Any:
        return self.subject.chunk_store

    def keys(self) -> "list[str]":
        return [self.subject._chunk_key(coordinates) for coordinates in self.args[1]]

    def has_stored(self) -> bool:
        """zarr 2 may delete a chunk of fill values instead, and then encodes nothing."""
        return thread.has_encoded

    def __enter__(self) -> None:
        thread.has_encoded = False
        super().__enter__()


class WritingChunk(WritingChunks):
    def keys(self) -> "list[str]":
        return [self.subject._chunk_key(self.args[1])]


class Encoding(CallContext):
    def __enter__(self) -> None:
        thread.has_encoded = True


def watch_array(core: ModuleType) -> None:
    array = vars(core).get("Array")
    wrap_in_context(array, "_chunk_setitem_nosync", WritingChunk)
    wrap_in_context(array, "_chunk_setitems", WritingChunks)
    wrap_in_context(array, "_encode_chunk", Encoding)


def watch_stores(storage: ModuleType) -> None:
    """Wrap only zarr's classes: a user's class may be pickled by value, and our wrappers cannot be."""
    own = vars(storage)
    wrap_in_context(own.get("StorePath"), "set set_sync", WritingPath)
    wrap_in_context(own.get("WrapperStore"), "set set_sync", WritingThrough)
    wrap_in_context(storage, "_init_array_metadata _init_group_metadata", WritingMetadata)
    # Tools that copy a store call these directly.
    for kind in ("Fsspec", "Object", "KV", "FS", "DBM", "LMDB", "SQLite", "MongoDB", "Redis"):
        wrap_in_context(own.get(f"{kind}Store"), "set __setitem__", Writing)
