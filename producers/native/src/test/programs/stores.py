"""Zarr scenarios for zarr-python 2 and 3. Usage: stores.py SCENARIO"""

import os
import shutil
import sys
import threading
from pathlib import Path

import numcodecs
import numpy as np
import zarr

ZARR_3 = zarr.__version__ >= "3"


def new_array(path, compressor=None, **options):
    if ZARR_3 and compressor:
        options["zarr_format"] = 2
    if compressor:
        options["compressor"] = compressor
    options = {"shape": 40, "chunks": 10, "dtype": "<i8", "fill_value": 0, **options}
    return zarr.open_array(path, mode="w", **options)


def life():
    """A nested store is made, changed, renamed, replaced and deleted."""
    group = zarr.open_group("s.zarr", mode="w")
    create = group.create_array if ZARR_3 else group.create_dataset
    options = {} if ZARR_3 else {"write_empty_chunks": False}
    array = create("a/b/x", shape=(20,), chunks=(10,), dtype="<i8", fill_value=0, **options)
    array[:] = np.arange(1, 21)
    array[10:] = 0
    Path("s.zarr/a/b/x/notes.txt").write_text("no chunk")
    os.rename("s.zarr", "t.zarr")
    zarr.open_group("t.zarr", mode="r+")["a/b/x"][:10] = 5
    new_array("u.zarr")[:] = 1
    shutil.rmtree("u.zarr")


def alone():
    """One writer updates chunks in every innocent way."""
    array = new_array("s.zarr")
    for i in range(10):
        array[i] = i + 1
    array[:10]
    array[3] = 30
    array[:10] = 7
    array[10:20]
    array[10:20] = 8


def race(array):
    """Two threads update halves of the first chunk, and both read before either writes."""
    both_read = threading.Barrier(2, timeout=20)
    replace = os.replace

    def replace_late(*args, **kwargs):
        both_read.wait()
        return replace(*args, **kwargs)

    os.replace = replace_late
    halves = [threading.Thread(target=array.__setitem__, args=(slice(i, i + 5), 9)) for i in (0, 5)]
    for thread in halves:
        thread.start()
    for thread in halves:
        thread.join()
    assert (array[:10] == 9).sum() == 5


def threads():
    array = new_array("s.zarr")
    array[:] = 1
    race(array)


def shards():
    race(zarr.create_array("s.zarr", shape=(20,), chunks=(5,), shards=(10,), dtype="<i8"))


def damaged():
    """Each array has a bad third chunk, and the job prints what reading it raises."""
    codecs = {"blosc": numcodecs.Blosc(), "zstd": numcodecs.Zstd(), "gzip": numcodecs.GZip()}
    arrays = {name: (new_array(name, codec), "2") for name, codec in codecs.items()}
    if ZARR_3:
        for name, options in {"crc32c": {}, "shard": {"shards": (10,)}}.items():
            codec = zarr.codecs.Crc32cCodec()
            array = zarr.create_array(name, shape=(40,), chunks=(10,), dtype="<i8", compressors=codec, **options)
            arrays[name] = (array, "c/2")
    for name, (array, key) in arrays.items():
        array[:] = np.arange(1, 41)
        chunk = Path(name, key)
        chunk.write_bytes(b"\xff" * 4 + chunk.read_bytes()[4:])
        try:
            array[:]
        except (RuntimeError, ValueError, OSError) as error:
            print(name, type(error).__name__)
    try:
        arrays["zstd"][0][:5] = np.zeros((3, 3))
    except ValueError:
        print("a mistake of the job's")


def tensorstore():
    import tensorstore as ts

    spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": "s.zarr"}}
    layout = ts.ChunkLayout(chunk_shape=[10])
    ts.open(spec, create=True, dtype=ts.int64, shape=[20], chunk_layout=layout).result()
    writers = [ts.open(spec, context=ts.Context()).result() for _ in range(20)]
    for write in [writer[i].write(i + 1) for i, writer in enumerate(writers)]:
        write.result()
    assert writers[0].read().result().tolist() == list(range(1, 21))


globals()[sys.argv[1]]()
