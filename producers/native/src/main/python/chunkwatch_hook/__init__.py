"""Tells the capture library what only zarr-python, h5py and xarray know.

The library loads this package as a process begins to import one of them; see capture/python.c. It runs
on Python 3.6, changes no result or exception, and leaves alone whatever their version does not have.
"""

import sys
from contextlib import suppress
from types import ModuleType
from typing import Any, Callable

from . import coordinates, failures, lazy_files, rewrites, saves, sources, writes

# By the name of a module: what to do once it has been loaded.
INSTRUMENTS: "dict[str, list[Callable[[ModuleType], None]]]" = {
    "h5py._hl.files": [saves.watch_h5py],
    "xarray.backends": [saves.watch_xarray],
    "xarray.backends.file_manager": [lazy_files.watch_file_manager],
    "zarr.core": [
        failures.watch_array,
        writes.watch_array,
        rewrites.watch_array,
        sources.watch_array,
        coordinates.watch_array,
    ],
    "zarr.core.array": [sources.watch_async_array, coordinates.watch_array],
    "zarr.core.codec_pipeline": [failures.watch_pipelines, sources.watch_pipelines],
    "zarr.storage": [writes.watch_stores, rewrites.watch_store_path, sources.watch_store_path],
}


class InstrumentingLoader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        # After a failure nothing is declared, and the library reports that the hook is missing.
        with suppress(Exception):
            for instrument in INSTRUMENTS[module.__name__]:
                instrument(module)


class InstrumentingFinder:
    """Lets the other finders find those modules, and has them instrumented."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in INSTRUMENTS or self not in sys.meta_path:
            return None
        later = [finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = InstrumentingLoader(spec.loader)
        return spec


sys.meta_path.insert(0, InstrumentingFinder())
