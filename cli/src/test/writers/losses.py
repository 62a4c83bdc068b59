"""Ways of destroying finished data, and reruns that look like them.

Usage: losses.py OUT STEP CASES ORIGIN...
Each case has a target in OUT/ORIGIN, named after it. STEP "make" writes them, and "change" runs the
cases on them, after making those whose origin is "own". CASES are names with spaces between.
"""

import contextlib
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import zarr
from healthy import values

warnings.simplefilter("ignore")
LEVELS = [250, 500, 850, 1000]


def weather(times=range(8), levels=LEVELS):
    import xarray as xr

    dims = ("time", "level", "x")
    fields = {name: (dims, values(seed, len(times), 4, 50)) for seed, name in enumerate("ab")}
    return xr.Dataset(fields, {"time": list(times), "level": levels})


def opened(path, **options):
    import xarray as xr

    return xr.open_dataset(path, chunks={}, **options)


def save_group(path, names="ab", written="ab", rows=8, scale=1):
    """With zarr or h5py alone."""
    with h5py.File(path, "w") if ".h5" in path.suffixes else contextlib.nullcontext() as file:
        group = zarr.open_group(str(path), mode="w") if file is None else file
        for name in names:
            if file is None:
                array = group.zeros(name=name, shape=(rows, 200), chunks=(2, 200), dtype="f8")
            else:
                array = group.create_dataset(name, shape=(rows, 200), chunks=(2, 200), dtype="f8")
            if name in written:
                array[:] = scale * values(ord(name), rows, 200)


def in_child(work, *arguments):
    child = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    child.start()
    child.join()


def append_rows(path, mode, last, die):
    file = h5py.File(path, mode, rdcc_nbytes=0)
    x = file["x"] if "x" in file else file.create_dataset("x", (0, 1024), "f8", maxshape=(None, 1024), chunks=(1, 1024))
    for row in range(len(x), last):
        x.resize(row + 1, axis=0)
        x[row] = values(row, 1024)
        if row == 9:
            file.flush()
    if die:
        os.kill(os.getpid(), signal.SIGKILL)
    file.close()


def make(path):
    if path.stem.startswith("killed"):
        in_child(append_rows, path, "w", 50, True)
    elif path.suffix == ".nc":
        weather().to_netcdf(path, unlimited_dims=["time"])
    elif path.stem.startswith("xarray"):
        weather().chunk(time=2).to_zarr(path, mode="w", zarr_format=2 if "v2" in path.stem else 3)
    else:
        save_group(path)


def temporary(path):
    return path.with_name("new." + path.name)


def move_over(path):
    if path.is_dir():
        shutil.rmtree(path)
    os.replace(temporary(path), path)


def failing(data):
    def compute(block, block_info):
        if block_info[0]["chunk-location"][0] == 1:
            raise RuntimeError("bad input")
        return block

    lazy = data.chunk(time=2)
    return lazy.assign(b=lazy.b.copy(data=lazy.b.data.map_blocks(compute, meta=lazy.b.data._meta)))


def xarray_over_source(path):
    (opened(path) + 1).to_zarr(path, mode="w")


def xarray_v2_filled(path):
    opened(path).fillna(7).to_zarr(path, mode="w", zarr_format=2)


def xarray_one_lazy_twice(path):
    for _ in range(2):
        data = opened(path)
        data.a.load()
        data.to_zarr(path, mode="w")


def xarray_in_workers(path):
    opened(path).to_zarr(path, mode="w", chunkmanager_store_kwargs={"scheduler": "processes", "num_workers": 1})


def over_source(path):
    source = zarr.open_array(str(path / "a"))
    subprocess.run(["rm", "-r", path], check=True)
    save_group(path, written="b")
    zarr.open_array(str(path / "a"))[:] = source[:] + 1


def unwritten(path):
    save_group(path, written="a")


def unwritten_moved(path):
    unwritten(temporary(path))
    move_over(path)


def unwritten_swapped(path):
    unwritten(temporary(path))
    backup = path.with_name("old." + path.name)
    os.rename(path, backup)
    move_over(path)
    subprocess.run(["rm", "-r", backup], check=True)


def unwritten_variable(path):
    import netCDF4

    with netCDF4.Dataset(temporary(path), "w") as file:
        for name, size in ("time", None), ("level", 4), ("x", 50):
            file.createDimension(name, size)
        a, _ = (file.createVariable(name, "f8", ("time", "level", "x")) for name in "ab")
        a[:] = values(1, 8, 4, 50)
    move_over(path)


def xarray_never_computed(path):
    opened(path).to_zarr(temporary(path), compute=False)
    move_over(path)


def xarray_caught_later(path):
    with contextlib.suppress(RuntimeError):
        failing(weather()).to_zarr(path, mode="w", compute=False).compute()


def caught(path):
    with contextlib.suppress(RuntimeError):
        if path.suffix == ".h5":
            with h5py.File(path, "w") as file:
                file["a"] = values(1, 8, 200)
                raise RuntimeError("bad input")
        elif path.suffix == ".nc":
            import dask

            # Tasks go on after the failure. If one were still in HDF5 at a later fork, the child would hang.
            with ThreadPoolExecutor() as pool, dask.config.set(pool=pool):
                failing(weather()).to_netcdf(path, unlimited_dims=["time"])
        else:
            failing(weather()).to_zarr(path, mode="w")


xarray_caught = caught


def died(path):
    in_child(append_rows, path, "w", 20, True)


def died_moved(path):
    died(temporary(path))
    move_over(path)


def killed_tagged(path):
    with h5py.File(path, "r+") as file:
        file.attrs["seen"] = 1


def xarray_flipped(path):
    weather([8, 9], LEVELS[::-1]).to_zarr(path, append_dim="time")


def appended(path, levels=LEVELS):
    import netCDF4

    with netCDF4.Dataset(path, "a") as file:
        file["level"][:] = levels
        file["time"][8] = 8
        file["a"][8] = file["b"][8] = values(1, 4, 50)


def flipped(path):
    appended(path, LEVELS[::-1])


def xarray_appended(path):
    for start in 8, 10:
        weather([start, start + 1]).to_zarr(path, append_dim="time")


def xarray_relabelled(path):
    weather(levels=LEVELS[::-1])[["level"]].to_zarr(path, mode="a")


def killed_resumed(path):
    append_rows(path, "r+", 50, die=False)


def shorter(path):
    save_group(path, rows=2)


def all_fill(path):
    save_group(temporary(path), written="a")
    if path.is_dir():
        options = {"write_empty_chunks": False} if zarr.__version__ < "3" else {}
        zarr.open_array(str(temporary(path) / "b"), **options)[:] = 0
    else:
        save_group(temporary(path), scale=0)
    move_over(path)


def template(path):
    save_group(path, written="")


def template_moved(path):
    template(temporary(path))
    move_over(path)


def xarray_template(path):
    weather().chunk(time=2).assign(mask=("x", values(1, 50))).to_zarr(path, mode="w", compute=False)
    opened(path).load()


def dropped(path):
    save_group(path, names="a")


def xarray_dropped(path):
    opened(path).drop_vars("b").to_zarr(temporary(path))
    move_over(path)


def xarray_loaded_first(path):
    source = opened(path)
    source.where(source.time < 4).compute().chunk(time=2).to_zarr(path, mode="w")
    source.load()


def summed(path):
    """Reads chunks that it has just deleted, but through the array that it has made anew."""
    old = zarr.open_array(str(path / "a"))
    last = old[:]
    template(path)
    for name in "ab":
        zarr.open_array(str(path / name))[:] += last


def lazy_over_source(path):
    source = opened(path)
    source.close()
    source.to_netcdf(path, format="NETCDF3_64BIT")


def lazy_over_deleted(path):
    source = opened(path)
    path.unlink()
    source.to_netcdf(path)


def xarray_append_caught(path):
    def fail(block):
        if block.size:
            raise OSError("bad input")
        return block

    more = weather(range(8, 16)).chunk()
    more["a"] = more.a.copy(data=more.a.data.map_blocks(fail, dtype="f8"))
    with contextlib.suppress(OSError):
        more.to_zarr(path, append_dim="time", safe_chunks=False)


def chunks_cleaned(path):
    subprocess.run(["rm", "-r", path / "a" / "c" / "1"], check=True)


def array_cleaned(path):
    subprocess.run(["rm", "-r", path / "a"], check=True)


def chunks_unlinked(path):
    shutil.rmtree(path / "a" / "c" / "1")


def array_unlinked(path):
    shutil.rmtree(path / "a")


def metadata_cleaned(path):
    subprocess.run(["find", path, "-name", "*.json", "-delete"], check=True)


def store_cleaned_in_two_steps(path):
    metadata_cleaned(path)
    subprocess.run(["rm", "-r", path], check=True)


def refilled(path):
    """zarr deletes chunks to cut an array and to write the fill value."""
    array = zarr.open_array(str(path / "a"), mode="r+", write_empty_chunks=False)
    array.resize((4, 200))
    array.resize((8, 200))
    array[:2] = 0


def retried(path):
    caught(path)
    make(path)


def saved_while_handling(path):
    try:
        raise RuntimeError("bad input")
    except RuntimeError:
        weather(range(2)).to_netcdf(path)


if __name__ == "__main__":
    out, step, cases, *origins = sys.argv[1:]
    for origin in origins:
        Path(out, origin).mkdir(exist_ok=True)
        for case in cases.split():
            target = Path(out, origin, case)
            if step == "make" or origin == "own":
                make(target)
            if step == "change":
                globals()[target.stem](target)
