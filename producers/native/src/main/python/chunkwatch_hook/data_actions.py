"""Tells the library what the job did to a file or an array; see c/core/data_actions.h."""

import os
import time
from ctypes import c_char_p, c_int, c_int64
from typing import Any

from .library import capture
from .observers import call_ignoring_errors
from .stores import local_file

# The ordinals of Entry.DataAction.
FILL_WRITTEN, MISSED, MISSED_BY_COPY, COPIED, COORDINATE_CHANGED, SAVE_FAILED = range(3, 9)
CHUNK_FILLED = 10

capture.chunkwatch_note_file.argtypes = [c_int, c_char_p, c_int64]
capture.chunkwatch_note_array.argtypes = [c_int, c_char_p, c_int, c_int64]


def nanos_since(since: "float | None") -> int:
    return 0 if since is None else int((time.monotonic() - since) * 1e9)


def report_file_action(action: int, name: Any, since: "float | None" = None) -> None:
    capture.chunkwatch_note_file(action, os.path.realpath(os.fsencode(name)), nanos_since(since))


class ZarrNode:
    """A group or an array in a local store. Its `folder` is empty if the store is not local."""

    def __init__(self, store: Any, path: str) -> None:
        self.store = local_file(store, "")
        self.folder = self.store and os.path.normpath(os.path.join(self.store, os.fsencode(path)))

    @staticmethod
    def of(subject: Any) -> "ZarrNode":
        place = getattr(subject, "store_path", None)
        return ZarrNode(place.store, place.path) if place else ZarrNode(subject.chunk_store, subject.path)

    def find(self, *names: bytes) -> "os.stat_result | None":
        return next(
            filter(None, (call_ignoring_errors(os.stat, os.path.join(self.folder, name)) for name in names)), None
        )

    def metadata(self) -> "os.stat_result | None":
        return self.find(b"zarr.json", b".zarray", b".zgroup")

    def report(self, action: int, since: "float | None" = None) -> None:
        if self.folder:
            folder = os.path.realpath(self.folder)
            known = folder if self.metadata() else os.path.realpath(self.store)
            if folder.startswith(known):
                capture.chunkwatch_note_array(action, folder, len(known), nanos_since(since))

    def report_filled(self, keys: "list[str]") -> None:
        """Report chunks, by their keys in the store, that hold only the fill value and so are not stored."""
        if self.folder and keys:
            self.report(FILL_WRITTEN)
            folder = os.path.realpath(self.folder)
            for key in keys:
                name = os.path.relpath(os.path.join(self.store, os.fsencode(key)), self.folder)
                capture.chunkwatch_note_array(CHUNK_FILLED, os.path.join(folder, name), len(folder), 0)
