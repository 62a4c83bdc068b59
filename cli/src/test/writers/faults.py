"""Ways of losing data. Usage: faults.py OUT FAULT [ARGUMENT...]"""

import asyncio
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import h5py
import numpy as np
from healthy import LEFT_OPEN, store, values, write


def leave_open(path):
    LEFT_OPEN.append(h5py.File(path, "w"))
    LEFT_OPEN[-1]["x"] = values(1)


def leave_netcdf_open(path, kind):
    import netCDF4

    LEFT_OPEN.append(netCDF4.Dataset(path, "w", format=kind))
    LEFT_OPEN[-1].createDimension("t")
    LEFT_OPEN[-1].createVariable("x", "f8", ("t",))[:] = values(2, 100_000)


def forget_and_leave(path):
    leave_open(path)
    os._exit(0)


def terminate(path, kind):
    leave_netcdf_open(path, kind)
    os.kill(os.getpid(), signal.SIGTERM)


def unclosed(out):
    for target, *arguments in [
        (leave_open, out / "child.dat"),
        (forget_and_leave, out / "no extension"),
        (terminate, out / "classic.nc", "NETCDF3_CLASSIC"),
        (terminate, out / "modern.nc", "NETCDF4"),
    ]:
        child = multiprocessing.get_context("fork").Process(target=target, args=arguments)
        child.start()
        child.join()


def die_with_many_open(out, count):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    for number in range(int(count)):
        LEFT_OPEN.append(h5py.File(out / f"{number}.h5", "w"))
    os.kill(os.getpid(), signal.SIGKILL)


def wait_unflushed(out):
    leave_open(out / "late.h5")
    signal.pause()


def outgrow_memory(out):
    leave_open(out / "greedy.h5")
    while not (out / "go").exists():
        time.sleep(0.01)
    np.ones(2**30)


def fail_half_way(out):
    store(out / "half.zarr")[:4] = values(3, 4, 64)
    with h5py.File(out / "half.h5", "w") as file, h5py.File(out / "contiguous.h5", "w") as other:
        other.create_dataset("x", shape=(2**17,), dtype="f8")[: 2**15] = values(3, 2**15)
        file.create_dataset("x", shape=(8, 64), chunks=(2, 64), dtype="f8")[:4] = values(3, 4, 64)
        raise RuntimeError("the model diverged")


def skip_some(out):
    for number in (0, 1, 3, 5):
        write(out / f"part_{number}.h5", number)
    child = multiprocessing.get_context("fork").Process(target=leave_open, args=(out / "part_4.h5",))
    child.start()
    child.join()


def two_writers(out):
    write(out / "both.h5", 4)
    other = "import h5py, sys; h5py.File(sys.argv[1], 'r+', locking=False)['other'] = range(1000)"
    with h5py.File(out / "both.h5", "r+", locking=False) as file:
        subprocess.run([sys.executable, "-c", other, out / "both.h5"], check=True)
        file["mine"] = values(5)


def threads_share_a_shard(out):
    import zarr

    barrier = threading.Barrier(2, timeout=30)

    class PausingStore(zarr.storage.LocalStore):
        async def set(self, key, value):
            await asyncio.to_thread(barrier.wait)
            await super().set(key, value)

    path = out / "shard.zarr"
    zarr.create_array(str(path), shape=(8, 64), shards=(8, 64), chunks=(1, 64), dtype="f8")[:] = 1
    array = zarr.open_array(PausingStore(path), mode="r+")
    threads = [threading.Thread(target=array.__setitem__, args=(row, values(row, 64))) for row in (0, 1)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def empty_own(out):
    write(out / "own.h5", 6)
    h5py.File(out / "own.h5", "w").close()


def empty_then_fail_on_lock(out):
    write(out / "locked.h5", 7)
    with h5py.File(out / "locked.h5", "r"):
        subprocess.run([sys.executable, "-c", "import h5py, sys; h5py.File(sys.argv[1], 'w')", out / "locked.h5"])


def compressed(out):
    import zarr

    data = np.round(values(8, 8, 512), 2)
    with h5py.File(out / "gzip.h5", "w") as file:
        file.create_dataset("x", data=data, chunks=(2, 512), compression="gzip")
    codecs = {"zstd": zarr.codecs.ZstdCodec(), "gzip": zarr.codecs.GzipCodec(), "crc32c": zarr.codecs.Crc32cCodec()}
    for name, codec in codecs.items():
        zarr.create_array(str(out / f"{name}.zarr"), data=data, chunks=(2, 512), compressors=codec)


def plain(out):
    import zarr

    write(out / "plain.h5", 9)
    zarr.create_array(str(out / "plain.zarr"), data=values(9, 8, 64), chunks=(2, 64), compressors=None)


def flip(path, offset):
    """Damages a byte as a disk would, with no new modification time."""
    was = path.stat()
    with open(path, "r+b") as file:
        file.seek(offset)
        byte = file.read(1)
        file.seek(offset)
        file.write(bytes([byte[0] ^ 0xFF]))
    os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))


def damage(out):
    """Flips the first byte of the second chunk of every target."""
    for path in out.iterdir():
        if path.is_dir():
            flip(path / "c/1/0", 0)
        else:
            with h5py.File(path, "r") as file:
                offset = file["x"].id.get_chunk_info(1).byte_offset
            flip(path, offset)


def read_all(out):
    import zarr

    for path in sorted(out.iterdir()):
        try:
            (zarr.open_array(str(path), mode="r") if path.is_dir() else h5py.File(path, "r")["x"])[:]
        except Exception:
            print(path.name)


def fill_slowly(out):
    with h5py.File(out / "growing.h5", "w") as file:
        for step in range(100):
            file[str(step)] = values(step, 32_768)
            time.sleep(0.1)


if __name__ == "__main__":
    globals()[sys.argv[2]](Path(sys.argv[1]), *sys.argv[3:])
