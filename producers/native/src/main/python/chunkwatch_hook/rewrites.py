"""Declares which reads are the first half of a read-modify-write."""

from types import ModuleType
from typing import Any

from .call_contexts import CallContext, wrap_in_context
from .library import capture, now
from .stores import local_file

IDLE, READING, ENCODING, NOT_REWRITING = range(4)  # enum rewriting_stage in c/zarr/chunk_reads.h


class ReadingOnThread(CallContext):
    """zarr 2 reads a chunk, merges and writes it all on one thread."""

    def __enter__(self) -> None:
        capture.chunkwatch_thread_is(READING)

    def __exit__(self, *outcome: Any) -> None:
        capture.chunkwatch_thread_is(ENCODING)


class NotRewritingOnThread(CallContext):
    """zarr reads or deletes chunks on this thread, and writes none."""

    def __enter__(self) -> None:
        capture.chunkwatch_thread_is(NOT_REWRITING)

    def __exit__(self, *outcome: Any) -> None:
        capture.chunkwatch_thread_is(IDLE)


class WritingOnThread(CallContext):
    def __exit__(self, *outcome: Any) -> None:
        capture.chunkwatch_thread_is(IDLE)


class ReadingKey(CallContext):
    """zarr 3 moves between threads, but reads and rewrites a chunk through one StorePath."""

    def __enter__(self) -> None:
        self.began = now()

    def __exit__(self, *outcome: Any) -> None:
        self.subject._chunkwatch_read = (self.began, now())
        capture.chunkwatch_has_read(self.subject.path.encode(errors="replace"), self.began)


class WritingKey(CallContext):
    def __enter__(self) -> None:
        self.read = vars(self.subject).pop("_chunkwatch_read", None)
        self.path = local_file(self.subject.store, self.subject.path) if self.read else b""
        self.declare(rewriting=True)

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        if error:
            self.declare(rewriting=False)

    def declare(self, rewriting: bool) -> None:
        if self.path:
            capture.chunkwatch_rewrites(self.path, *self.read, rewriting)


class DeletingKey(WritingKey):
    """Always withdraws the declaration: if there was no chunk to delete, no write has used it."""

    def __exit__(self, *outcome: Any) -> None:
        self.declare(rewriting=False)


def watch_array(core: ModuleType) -> None:
    array = vars(core).get("Array")
    if hasattr(array, "_process_for_setitem"):
        wrap_in_context(array, "_chunk_getitem _chunk_getitems _resize_nosync", NotRewritingOnThread)
        wrap_in_context(array, "_process_for_setitem", ReadingOnThread)
        wrap_in_context(array, "_chunk_setitem_nosync _chunk_setitems", WritingOnThread)
        capture.chunkwatch_expect_declarations()


def watch_store_path(storage: ModuleType) -> None:
    path = vars(storage).get("StorePath")
    if path and path.__dictoffset__:
        wrap_in_context(path, "get get_sync", ReadingKey)
        wrap_in_context(path, "set set_sync", WritingKey)
        wrap_in_context(path, "delete delete_sync", DeletingKey)
        wrap_in_context(path, "delete_sync", NotRewritingOnThread)
        capture.chunkwatch_expect_declarations()
