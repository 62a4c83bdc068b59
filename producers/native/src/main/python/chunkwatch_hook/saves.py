"""Reports a save that ends in an exception. The file is still closed cleanly, and the job may exit with 0."""

import sys
from types import ModuleType
from typing import Any

from .data_actions import SAVE_FAILED, ZarrNode, report_file_action
from .observers import observe


def is_failure(error: "BaseException | None") -> bool:
    return isinstance(error, (Exception, KeyboardInterrupt)) and not isinstance(error, StopIteration)


def watch_h5py(files: ModuleType) -> None:
    def leaving(file: Any, args: Any) -> None:
        if is_failure(args[1]) and file.mode != "r":
            report_file_action(SAVE_FAILED, file.filename)

    observe(files.File, "__exit__", leaving)


def watch_xarray(backends: ModuleType) -> None:
    def closing(store: Any, _args: Any) -> None:
        # A save closes its store in a `finally`. An exception from outside xarray is one that the job is handling.
        _, error, trace = sys.exc_info()
        if not is_failure(error) or not trace.tb_frame.f_globals["__name__"].startswith("xarray.backends."):
            return
        if hasattr(store, "zarr_group"):
            ZarrNode.of(store.zarr_group).report(SAVE_FAILED)
        elif store._manager._mode != "r":
            report_file_action(SAVE_FAILED, store._manager._args[0])

    for name in ("NetCDF4DataStore", "H5NetCDFStore", "ScipyDataStore", "ZarrStore"):
        observe(vars(backends).get(name), "close", closing)
