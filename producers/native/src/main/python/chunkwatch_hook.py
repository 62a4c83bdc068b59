"""Tells the capture library what only zarr-python knows.

That is which reads are the first half of a read-modify-write, and which chunk failed in a codec
that C cannot see. Until zarr is imported this only compares module names. It runs on Python 3.6,
changes no result or exception, and leaves alone whatever a version of zarr does not have.
"""

import os
import sys
from time import monotonic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

CODECS = ("blosc", "zstd", "gzip", "zlib", "lz4", "bz2", "lzma", "crc32c", "crc32", "adler32", "fletcher32", "sharding")
NOT_THE_DATA = (MemoryError, TypeError, LookupError, AttributeError, NotImplementedError, ImportError, Warning)
IDLE, READING, ENCODING = range(3)  # enum rewriting_stage in reads.h

capture: "Any" = None


def now() -> int:
    return int(monotonic() * 1e9)


def local_file(store: "Any", key: str) -> bytes:
    """Return the file of a key, or nothing if the store is no local folder."""
    try:
        while hasattr(store, "_store"):
            store = store._store
        if hasattr(store, "fs") and "file" not in getattr(store.fs, "sync_fs", store.fs).protocol:
            return b""
        root = getattr(store, "root", None) or getattr(store, "path", None) or store.store.prefix
        return os.fsencode(os.path.join(root, key))
    except Exception:
        return b""


def frames_of(error: BaseException) -> "list[FrameType]":
    """Return the frames that an error has passed, innermost first."""
    frames, step = [], error.__traceback__
    while step:
        frames.append(step.tb_frame)
        step = step.tb_next
    return frames[::-1]


def is_undecodable(error: Exception, frames: "list[FrameType]") -> bool:
    if isinstance(error, NOT_THE_DATA) or getattr(error, "errno", None) or "shutdown" in str(error):
        return False
    names = (frame.f_code.co_name for frame in frames)
    stage = next((name for name in names if "decode" in name or "encode" in name), "")
    return "decode" in stage and "scatter" not in stage


def chunk_in(frame: "FrameType") -> bytes:
    """Return the file of the one chunk that a frame of zarr's works on, if there is one."""
    local = frame.f_locals if frame.f_globals.get("__name__", "").startswith("zarr.") else {}
    if "ckey" in local:
        return local_file(local["self"].chunk_store, local["ckey"])
    chunk = local.get("byte_getter") or local.get("byte_setter") or local.get("bs")
    batch = local.get("batch_info") or local.get("batch")
    if isinstance(batch, (list, tuple)) and len(batch) == 1:
        chunk = batch[0][0]
    return local_file(chunk.store, chunk.path) if hasattr(chunk, "store") else b""


def report(error: Exception, began: int) -> None:
    try:
        frames = frames_of(error)
        path = next(filter(None, map(chunk_in, frames)), b"") if is_undecodable(error, frames) else b""
        places = [os.path.basename(frame.f_code.co_filename) for frame in frames]
        codec = next((codec for place in places for codec in CODECS if codec in place), "")
        if path:
            detail = f"{type(error).__name__}: {error}"[:500].encode(errors="replace")
            capture.chunkwatch_undecodable(path, began, now(), codec.encode(), detail)
    except Exception:
        return


def around(owner: type, names: str, guard: "Callable[[Any], Any]") -> None:
    """Run each of these methods inside the context that `guard` makes of its object."""
    import functools
    import inspect

    def wrap(method: "Callable[..., Any]") -> "Callable[..., Any]":
        def call(self: "Any", *args: "Any", **kwargs: "Any") -> "Any":
            with guard(self):
                return method(self, *args, **kwargs)

        async def call_async(self: "Any", *args: "Any", **kwargs: "Any") -> "Any":
            with guard(self):
                return await method(self, *args, **kwargs)

        return functools.wraps(method)(call_async if inspect.iscoroutinefunction(method) else call)

    for name in names.split():
        if name in vars(owner):
            setattr(owner, name, wrap(vars(owner)[name]))


class Guard:
    def __init__(self, subject: "Any") -> None:
        self.subject = subject

    def __enter__(self) -> None:
        self.began = now()


class Decoding(Guard):
    def __exit__(self, kind: "Any", error: "Any", trace: "Any") -> None:
        if isinstance(error, Exception):
            report(error, self.began)


class ReadingOnThread(Guard):
    """zarr 2 reads a chunk, merges and writes it all on one thread."""

    def __enter__(self) -> None:
        capture.chunkwatch_thread_is(READING)

    def __exit__(self, *outcome: "Any") -> None:
        capture.chunkwatch_thread_is(ENCODING)


class WritingOnThread(Guard):
    def __exit__(self, *outcome: "Any") -> None:
        capture.chunkwatch_thread_is(IDLE)


class ReadingKey(Guard):
    """zarr 3 moves between threads, but reads and rewrites a chunk through one StorePath."""

    def __exit__(self, *outcome: "Any") -> None:
        self.subject._chunkwatch_read = (self.began, now())


class WritingKey(Guard):
    def __enter__(self) -> None:
        self.read = vars(self.subject).pop("_chunkwatch_read", None)
        self.path = local_file(self.subject.store, self.subject.path) if self.read else b""
        self.declare(rewriting=True)

    def __exit__(self, kind: "Any", error: "Any", trace: "Any") -> None:
        if error:
            self.declare(rewriting=False)

    def declare(self, rewriting: bool) -> None:
        if self.path:
            capture.chunkwatch_rewrites(self.path, *self.read, rewriting)


class DeletingKey(WritingKey):
    """Where there was no chunk to delete, no write has used the declaration up."""

    def __exit__(self, *outcome: "Any") -> None:
        self.declare(rewriting=False)


def connect() -> None:
    """Find the capture library in this process; raises AttributeError if it is not there."""
    from ctypes import CDLL, c_char_p, c_int, c_int64

    global capture
    capture = CDLL(None)
    capture.chunkwatch_rewrites.argtypes = [c_char_p, c_int64, c_int64, c_int]
    capture.chunkwatch_undecodable.argtypes = [c_char_p, c_int64, c_int64, c_char_p, c_char_p]


def instrument(zarr: "Any") -> None:
    connect()
    if hasattr(zarr.Array, "_process_for_setitem"):
        around(zarr.Array, "_chunk_getitem _chunk_getitems _process_for_setitem", Decoding)
        around(zarr.Array, "_process_for_setitem", ReadingOnThread)
        around(zarr.Array, "_chunk_setitem_nosync _chunk_setitems", WritingOnThread)
    else:
        for name, pipeline in vars(sys.modules["zarr.core.codec_pipeline"]).items():
            if name.endswith("CodecPipeline") and name != "CodecPipeline":
                around(pipeline, "read write", Decoding)
        if zarr.storage.StorePath.__dictoffset__:
            around(zarr.storage.StorePath, "get get_sync", ReadingKey)
            around(zarr.storage.StorePath, "set set_sync", WritingKey)
            around(zarr.storage.StorePath, "delete delete_sync", DeletingKey)
    capture.chunkwatch_expect_declarations()


class ZarrFinder:
    """Lets the other finders find zarr, and instruments it once it has been loaded."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name != "zarr" or self not in sys.meta_path:
            return None
        later = [finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec and type(spec.loader).__name__ == "SourceFileLoader":
            spec.loader.exec_module = self.loading(spec.loader)
        return spec

    @staticmethod
    def loading(loader: "Any") -> "Callable[[Any], None]":
        def exec_module(module: "Any") -> None:
            vars(loader).pop("exec_module", None)
            loader.exec_module(module)
            try:
                if capture is None:
                    instrument(module)
            except Exception:
                return

        return exec_module


sys.meta_path.insert(0, ZarrFinder())
