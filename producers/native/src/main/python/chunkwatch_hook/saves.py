"""Reports a save that ends in an exception. The file is still closed cleanly, and the job may exit with 0."""

import sys
from contextlib import suppress
from types import ModuleType
from typing import Any

from .call_contexts import CallContext, wrap_in_context
from .data_actions import SAVE_FAILED, ZarrNode, report_file_action
from .observers import observe


def is_failure(error: "BaseException | None") -> bool:
    return isinstance(error, (Exception, KeyboardInterrupt)) and not isinstance(error, StopIteration)


def watch_h5py(files: ModuleType) -> None:
    def leaving(file: Any, args: Any) -> None:
        if is_failure(args[1]) and file.mode != "r":
            report_file_action(SAVE_FAILED, file.filename)

    observe(files.File, "__exit__", leaving)


def report_failed(store: Any) -> None:
    """Take one of xarray's stores, of any format."""
    if hasattr(store, "zarr_group"):
        ZarrNode.of(store.zarr_group).report(SAVE_FAILED)
    elif store._manager._mode != "r":
        report_file_action(SAVE_FAILED, store._manager._args[0])


class Computing(CallContext):
    """A save with `compute=False` gives a delayed call of `_finalize_store`, whose last argument is the store."""

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        with suppress(Exception):
            if is_failure(error) and self.subject.key.startswith("_finalize_store"):
                task = self.subject.dask[self.subject.key]
                report_failed(getattr(task, "args", task)[-1])


def watch_dask(module: ModuleType) -> None:
    delayed = vars(module).get("Delayed")
    if delayed and "compute" not in vars(delayed):
        # The method is inherited, and dask's other collections are left alone.
        delayed.compute = delayed.compute
        wrap_in_context(delayed, "compute", Computing)


def watch_xarray(backends: ModuleType) -> None:
    def closing(store: Any, _args: Any) -> None:
        # A save closes its store in a `finally`. An exception from outside xarray is one that the job is handling.
        _, error, trace = sys.exc_info()
        if is_failure(error) and trace.tb_frame.f_globals["__name__"].startswith("xarray.backends."):
            report_failed(store)

    for name in ("NetCDF4DataStore", "H5NetCDFStore", "ScipyDataStore", "ZarrStore"):
        observe(vars(backends).get(name), "close", closing)
    if "dask.delayed" in sys.modules:
        watch_dask(sys.modules["dask.delayed"])
