"""Ways of writing that look odd and are fine. Usage: healthy.py OUT PATTERN..."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import h5py
import numpy as np

LEFT_OPEN = []


def values(seed, *shape):
    return np.random.RandomState(seed).random_sample(shape or (4096,))


def write(path, seed):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values(seed), chunks=(512,), maxshape=(None,))


def store(path, mode="w"):
    import zarr

    if mode != "w":
        return zarr.open_array(str(path), mode=mode)
    return zarr.open_array(str(path), mode="w", shape=(8, 64), chunks=(2, 64), dtype="f8", fill_value=0)


def no_close(out):
    file = h5py.File(out / "no_close.h5", "w")
    file["x"] = values(1)
    LEFT_OPEN.append(file)


def idle_children(out):
    with h5py.File(out / "idle_children.h5", "w") as file:
        file["x"] = values(2)
        child = os.fork()
        if child == 0:
            os._exit(0)
        os.waitpid(child, 0)
        sleeper = subprocess.Popen(["sleep", "60"], close_fds=False)
        sleeper.kill()
        sleeper.wait()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            pool.map(abs, range(4))


def temporary_then_rename(out):
    write(out / "a.tmp", 3)
    os.replace(out / "a.tmp", out / "renamed.h5")
    with h5py.File(out / "b.tmp", "w") as file:
        file["x"] = values(4)
        os.replace(out / "b.tmp", out / "renamed_open.h5")
        file["y"] = values(5)
    write(out / "c.tmp", 6)
    subprocess.run(["mv", out / "c.tmp", out / "moved.h5"], check=True)
    store(out / "d.tmp")[:] = values(7, 8, 64)
    os.replace(out / "d.tmp", out / "renamed.zarr")


def checkpoints(out):
    for step in range(5):
        write(out / "checkpoint.tmp", 10 + step)
        if step:
            os.replace(out / "checkpoint.h5", out / "checkpoint.old.h5")
        os.replace(out / "checkpoint.tmp", out / "checkpoint.h5")
        write(out / "in_place.h5", 20 + step)


def scratch(out):
    write(out / "scratch.h5", 30)
    os.remove(out / "scratch.h5")
    file = h5py.File(out / "unlinked.h5", "w")
    os.remove(out / "unlinked.h5")
    file["x"] = values(31)
    LEFT_OPEN.append(file)
    store(out / "scratch.zarr")[:] = values(32, 8, 64)
    shutil.rmtree(out / "scratch.zarr")


def delete_and_write_again(out):
    for rows in (8, 4):
        subprocess.run(["rm", "-rf", out / "again.zarr"], check=True)
        store(out / "again.zarr")[:] = np.vstack([values(rows, rows, 64), np.zeros((8 - rows, 64))])


def all_fill(out):
    array = store(out / "all_fill.zarr")
    array[:6] = values(40, 6, 64)
    array[6:] = 0
    array[2:4] = 0
    array[0] = 0
    array[1] = 0
    array[0] = 1


def one_chunk_many_times(out):
    array = store(out / "updated.zarr")
    for step in range(10):
        array[step % 2] = array[0] + values(50 + step, 64)
    array[:2] = values(49, 2, 64)
    array[2:] = 0


def fill_rows(path, part):
    store(path, "r+")[2 * part : 2 * part + 2] = values(60 + part, 2, 64)


def disjoint_chunks(out):
    store(out / "processes.zarr")
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        pool.starmap(fill_rows, [(out / "processes.zarr", part) for part in range(4)])
    store(out / "threads.zarr")
    threads = [threading.Thread(target=fill_rows, args=(out / "threads.zarr", part)) for part in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def template(out):
    store(out / "template.zarr")
    with h5py.File(out / "template.h5", "w") as file:
        file.create_dataset("x", shape=(8, 512), chunks=(1, 512), dtype="f8")


def fill_template(out):
    fill_rows(out / "template.zarr", 1)
    with h5py.File(out / "template.h5", "r+") as file:
        file["x"][3] = values(70, 512)


def appends(out):
    write(out / "appended.h5", 80)
    for step in range(3):
        with h5py.File(out / "appended.h5", "a") as file:
            file["x"].resize((4096 + 100 * (step + 1),))
            file["x"][-100:] = values(81 + step, 100)


def swmr_with_reader_and_long_compute(out):
    read = "import h5py, sys; h5py.File(sys.argv[1], 'r', swmr=True)['x'][:]"
    with h5py.File(out / "swmr.h5", "w", libver="latest") as file:
        x = file.create_dataset("x", shape=(4096,), chunks=(512,), dtype="f8")
        file.swmr_mode = True
        x[:] = values(90)
        x.flush()
        subprocess.run([sys.executable, "-c", read, out / "swmr.h5"], check=True)
        time.sleep(5)


def hard_link(out):
    write(out / "first_name.h5", 95)
    os.link(out / "first_name.h5", out / "second_name.h5")
    with h5py.File(out / "second_name.h5", "r+") as file:
        file["x"][:] = values(96)


def copies(out):
    write(out / "original.h5", 100)
    for number in range(3):
        subprocess.run(["cp", out / "original.h5", out / f"cp{number}.h5"], check=True)
        subprocess.run(["rsync", out / "original.h5", out / f"rsync{number}.h5"], check=True)
        shutil.copy(out / "original.h5", out / f"shutil{number}.h5")
    store(out / "original.zarr")[:] = values(101, 8, 64)
    subprocess.run(["cp", "-r", out / "original.zarr", out / "cp.zarr"], check=True)
    subprocess.run(["rsync", "-a", f"{out}/original.zarr/", out / "rsync.zarr"], check=True)


def netcdf(out):
    import netCDF4

    for seed, kind in enumerate(["NETCDF3_CLASSIC", "NETCDF4"]):
        with netCDF4.Dataset(out / f"{kind}.nc", "w", format=kind) as file:
            file.createDimension("t")
            file.createVariable("x", "f8", ("t",))[:] = values(110 + seed)
    subprocess.run(["nccopy", "-d", "1", out / "NETCDF4.nc", out / "nccopy.nc"], check=True)
    subprocess.run(["ncks", "-d", "t,0,99", out / "NETCDF3_CLASSIC.nc", out / "ncks.nc"], check=True)


def xarray_with_dask(out):
    import xarray as xr

    data = xr.Dataset({"x": (("t", "y"), values(120, 8, 64))}, coords={"t": np.arange(8)}).chunk(t=2)
    data.to_zarr(out / "xarray.zarr", mode="w", consolidated=False)
    data.assign_coords(t=np.arange(8, 16)).to_zarr(out / "xarray.zarr", append_dim="t", consolidated=False)
    data.to_netcdf(out / "xarray.nc")


def tensorstore_shards(out):
    import tensorstore as ts

    layout = ts.ChunkLayout(write_chunk_shape=[8, 64], read_chunk_shape=[1, 64])
    spec = {"driver": "zarr3", "kvstore": f"file://{out}/tensorstore.zarr"}
    ts.open(spec, create=True, dtype=ts.float64, shape=[8, 64], chunk_layout=layout).result()
    writes = [ts.open(spec).result()[row].write(values(130 + row, 64)) for row in range(8)]
    for pending in writes:
        pending.result()


def many_small_writes(out):
    with h5py.File(out / "small.h5", "w", rdcc_nbytes=0) as file:
        file.create_dataset("x", data=values(140, 40_000), chunks=(2,))


if __name__ == "__main__":
    for pattern in sys.argv[2:]:
        globals()[pattern](Path(sys.argv[1]))
