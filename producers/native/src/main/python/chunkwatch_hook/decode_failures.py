"""Reports which chunk failed to decode, for the codecs that the C library does not hook."""

import os
from types import FrameType, ModuleType
from typing import Any

from .call_contexts import CallContext, wrap_in_context
from .library import capture, now
from .stores import local_file

CODECS = ("blosc", "zstd", "gzip", "zlib", "lz4", "bz2", "lzma", "crc32c", "crc32", "adler32", "fletcher32", "sharding")
NON_DATA_ERRORS = (MemoryError, TypeError, LookupError, AttributeError, NotImplementedError, ImportError, Warning)


def frames_of(error: BaseException) -> "list[FrameType]":
    """Return the frames that an error has passed, innermost first."""
    frames, step = [], error.__traceback__
    while step:
        frames.append(step.tb_frame)
        step = step.tb_next
    return frames[::-1]


def is_undecodable(error: Exception, frames: "list[FrameType]") -> bool:
    if isinstance(error, NON_DATA_ERRORS) or getattr(error, "errno", None) or "shutdown" in str(error):
        return False
    names = (frame.f_code.co_name for frame in frames)
    stage = next((name for name in names if "decode" in name or "encode" in name), "")
    return "decode" in stage and "scatter" not in stage


def chunk_in(frame: FrameType) -> bytes:
    """Return the file of the chunk that this frame of zarr's is working on, if it is a single chunk."""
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


class Decoding(CallContext):
    def __enter__(self) -> None:
        self.began = now()

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        if isinstance(error, Exception):
            report(error, self.began)


def watch_array(core: ModuleType) -> None:
    wrap_in_context(vars(core).get("Array"), "_chunk_getitem _chunk_getitems _process_for_setitem", Decoding)


def watch_pipelines(module: ModuleType) -> None:
    for name, pipeline in vars(module).items():
        if name.endswith("CodecPipeline") and name != "CodecPipeline":
            wrap_in_context(pipeline, "read write", Decoding)
