"""Writers for kills.py, and how each one's own library reads its file.

A writer is a generator that yields once it has opened its file, and after each step. A reader returns the arrays by
name. Step N adds rows N * ROWS and on to the arrays d1 and d2, unless the kind says otherwise.
"""

import ctypes
import datetime
import importlib
import os
from collections import namedtuple

import h5py
import numpy as np

ROWS, COLUMNS, CHUNK_ROWS, EARLIER_STEPS = 24, 8, 10, 3
PATH = "killed.h5"
NAMES = ("d1", "d2")

# `steps_in` counts the whole steps in the arrays. `prepare` writes what is there before the job.
Kind = namedtuple("Kind", "write read steps_in prepare modules")


def rows(name, start, stop):
    """No two cells of a file are equal, and none is a fill value."""
    cells = np.arange(start * COLUMNS, stop * COLUMNS).reshape(-1, COLUMNS)
    return np.sqrt(cells + 2.0) + 1000 * int(name[1:])


def step_rows(name, step):
    return rows(name, step * ROWS, (step + 1) * ROWS)


def appended_steps(arrays):
    return min(len(arrays.get(name, ())) for name in NAMES) // ROWS


def updated_steps(arrays):
    assert appended_steps(arrays) >= EARLIER_STEPS, "what the file held before is lost"
    return appended_steps(arrays) - EARLIER_STEPS


def named_steps(arrays):
    return max((int(name[1:]) + 1 for name in arrays), default=0)


def create(file, name, **options):
    options = {"chunks": (CHUNK_ROWS, COLUMNS), "dtype": "f8", **options}
    return file.create_dataset(name, (0, COLUMNS), maxshape=(None, COLUMNS), **options)


def append(*datasets):
    """Extends all before it writes any, so that a careless commit shows rows of fill."""
    start = len(datasets[0])
    for dataset in datasets:
        dataset.resize(start + ROWS, axis=0)
    for dataset in datasets:
        values = rows("d" + dataset.name[-1], start, start + ROWS)
        dataset[start:] = values.astype(str).astype(object) if dataset.dtype == object else values


def appending(mode="w", libver=None, swmr=False, flush_every=0, userblock=None, **options):
    def job(steps):
        with h5py.File(PATH, mode, libver=libver, rdcc_nbytes=2048, userblock_size=userblock) as file:
            datasets = [file[name] if name in file else create(file, name, **options) for name in NAMES]
            if swmr:
                file.swmr_mode = True
            yield
            for step in range(1, steps + 1):
                append(*datasets)
                if flush_every and step % flush_every == 0:
                    file.flush()
                yield

    return job


def replacing(steps):
    """Each step's dataset takes the space of one that is deleted."""
    with h5py.File(PATH, "w") as file:
        yield
        for step in range(steps):
            file[f"d{step}"] = rows(f"d{step}", 0, 600)
            file.attrs["note"] = "step " * step
            if step > 1:
                del file[f"d{step - 2}"]
            yield


def copying(steps):
    with h5py.File(PATH, "w") as file, h5py.File("source", "w", driver="core", backing_store=False) as source:
        yield
        for step in range(steps):
            source.create_dataset(f"d{step}", data=rows(f"d{step}", 0, 60), compression="gzip")
            source.copy(f"d{step}", file)
            yield


def shrinking(steps):
    with h5py.File(PATH, "w", rdcc_nbytes=2048) as file:
        datasets, scratch = [create(file, name) for name in NAMES], create(file, "scratch9")
        yield
        for _ in range(steps):
            append(*datasets)
            append(scratch)
            scratch.resize(0, axis=0)
            yield


def read_h5py(**options):
    def read():
        with h5py.File(PATH, "r", **options) as file:
            return {name: file[name][:].astype(float) for name in file if name.startswith("d")}

    return read


def netcdf(version, **options):
    def job(steps):
        with importlib.import_module("netCDF4").Dataset(PATH, "w", format=version) as file:
            file.createDimension("time", None)
            file.createDimension("x", COLUMNS)
            variables = [file.createVariable(name, "f8", ("time", "x"), **options) for name in NAMES]
            yield
            for step in range(steps):
                for variable in variables:
                    variable[step * ROWS : (step + 1) * ROWS] = step_rows(variable.name, step)
                yield

    return job


def netcdf_in_c(steps):
    library, size = ctypes.CDLL(os.environ["NETCDF_STEPS"]), ctypes.c_size_t
    library.begin(PATH.encode(), size(COLUMNS))
    yield
    for step in range(steps):
        for index, name in enumerate(NAMES):
            library.put(index, size(step * ROWS), size(ROWS), size(COLUMNS), step_rows(name, step).tobytes())
        yield
    library.end()


def read_netcdf():
    with importlib.import_module("netCDF4").Dataset(PATH) as file:
        return {name: np.ma.filled(variable[:], 0) for name, variable in file.variables.items()}


def pandas_store(steps):
    pandas = importlib.import_module("pandas")
    with pandas.HDFStore(PATH, "w", complevel=1, complib="zlib") as store:
        for step in range(steps + 1):
            for name in NAMES:
                store.append(name, pandas.DataFrame(step_rows(name, step), range(step * ROWS, (step + 1) * ROWS)))
            yield


def read_pandas():
    with importlib.import_module("pandas").HDFStore(PATH, "r") as store:
        return {key[1:]: store[key].to_numpy() for key in store}


def new_session(data):
    pynwb = importlib.import_module("pynwb")
    session = pynwb.NWBFile("a session", "id", datetime.datetime(2026, 1, 1, tzinfo=datetime.timezone.utc))
    for name in NAMES:
        stored = pynwb.H5DataIO(data(name), compression="gzip", maxshape=(None, COLUMNS), chunks=(CHUNK_ROWS, COLUMNS))
        session.add_acquisition(pynwb.TimeSeries(name=name, unit="V", rate=1.0, data=stored))
    return session


def prepare_nwb():
    with importlib.import_module("pynwb").NWBHDF5IO(PATH, "w") as io:
        io.write(new_session(lambda name: rows(name, 0, EARLIER_STEPS * ROWS)))


def nwb_appending(steps):
    with importlib.import_module("pynwb").NWBHDF5IO(PATH, "r+") as io:
        session = io.read()
        yield
        for step in range(EARLIER_STEPS, EARLIER_STEPS + steps):
            for name in NAMES:
                data = session.acquisition[name].data
                data.id.extend(((step + 1) * ROWS, COLUMNS))
                data[step * ROWS :] = step_rows(name, step)
            yield


def read_nwb():
    with importlib.import_module("pynwb").NWBHDF5IO(PATH, "r") as io:
        return {name: series.data[:] for name, series in io.read().acquisition.items()}


def kind(write, read=None, steps_in=appended_steps, prepare=None, modules=()):
    return Kind(write, read or read_h5py(), steps_in, prepare, modules)


def earlier(**options):
    return lambda: list(appending(compression="gzip", **options)(EARLIER_STEPS))


KINDS = {
    "gzip": kind(appending(compression="gzip")),
    "gzip-latest": kind(appending(libver="latest", userblock=512, compression="gzip")),
    "strings": kind(appending(dtype=h5py.string_dtype())),
    "updated": kind(appending("r+"), steps_in=updated_steps, prepare=earlier()),
    "updated-latest": kind(appending("r+", "latest"), steps_in=updated_steps, prepare=earlier(libver="latest")),
    "self-flushed": kind(appending(compression="gzip", flush_every=2)),
    "replacing": kind(replacing, steps_in=named_steps),
    "copying": kind(copying, steps_in=named_steps),
    "shrinking": kind(shrinking),
    "netcdf4": kind(netcdf("NETCDF4", zlib=True, chunksizes=(CHUNK_ROWS, COLUMNS)), read_netcdf, modules=["netCDF4"]),
    "netcdf4-c": kind(netcdf_in_c, read_netcdf, modules=["netCDF4"]),
    "netcdf3": kind(netcdf("NETCDF3_64BIT_OFFSET"), read_netcdf, modules=["netCDF4"]),
    "pandas": kind(pandas_store, read_pandas, lambda arrays: appended_steps(arrays) - 1, modules=["tables", "pandas"]),
    "pynwb": kind(nwb_appending, read_nwb, updated_steps, prepare_nwb, ["pynwb"]),
}
