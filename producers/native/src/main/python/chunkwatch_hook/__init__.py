"""Tells the capture library what zarr-python, h5py and xarray are doing, where system calls do not show it.

The library loads this package as a process begins to import one of them; see c/python/hook_loader.c.
It runs on Python 3.6, changes no result or exception, and skips whatever their version does not have.
"""

import sys
from contextlib import suppress
from types import ModuleType
from typing import Any, Callable

from . import coordinates, decode_failures, lazy_files, missing_chunks, rewrites, saves, writes

# For each module name, the functions that instrument the module once it has been loaded.
INSTRUMENTS: "dict[str, list[Callable[[ModuleType], None]]]" = {
    "dask.delayed": [saves.watch_dask],
    "h5py._hl.files": [saves.watch_h5py],
    "xarray.backends": [saves.watch_xarray],
    "xarray.backends.file_manager": [lazy_files.watch_file_manager],
    "zarr.core": [
        decode_failures.watch_array,
        writes.watch_array,
        rewrites.watch_array,
        missing_chunks.watch_array,
        coordinates.watch_array,
    ],
    "zarr.core.array": [missing_chunks.watch_async_array, coordinates.watch_array],
    "zarr.core.codec_pipeline": [decode_failures.watch_pipelines, missing_chunks.watch_pipelines],
    "zarr.storage": [writes.watch_stores, rewrites.watch_store_path, missing_chunks.watch_store_path],
}


class InstrumentingLoader:
    """Wraps a module's loader, to instrument the module after it has run."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        # If this fails, the hook declares nothing, and the library reports it as missing.
        with suppress(Exception):
            for instrument in INSTRUMENTS[module.__name__]:
                instrument(module)


class InstrumentingFinder:
    """Delegates to the other finders, and wraps the loaders of the modules in INSTRUMENTS."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in INSTRUMENTS or self not in sys.meta_path:
            return None
        later = [finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = InstrumentingLoader(spec.loader)
        return spec


sys.meta_path.insert(0, InstrumentingFinder())
