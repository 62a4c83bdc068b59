"""Zarr written to more than folders, and past zarr's stores. Usage: other_stores.py SCENARIO"""

import http.client
import http.server
import os
import sys
import threading
import warnings
import zipfile
from pathlib import Path

import fsspec
import numpy as np
import zarr
from fsspec.implementations.memory import MemoryFileSystem
from zarr import storage

ZARR_3 = zarr.__version__ >= "3"
warnings.simplefilter("ignore")


def fill(store, **options):
    array = zarr.open_array(store, mode="a", shape=40, chunks=10, dtype="<i8", fill_value=0, **options)
    array[:] = np.arange(1, 41)
    array[3] = 7
    return array


def on_fsspec(files, path):
    return storage.FsspecStore.from_mapper(files.get_mapper(path)) if ZARR_3 else storage.FSStore(path, fs=files)


def wrapped(store):
    return storage.WrapperStore(store) if ZARR_3 else storage.LRUStoreCache(store, None)


def zip_store(path, mode):
    return storage.ZipStore(path, mode=mode)


class Bucket(MemoryFileSystem):
    protocol = "bucket"


class Server(http.server.BaseHTTPRequestHandler):
    def do_PUT(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *args):
        pass


class Uploading(storage.MemoryStore):
    address = None

    def __repr__(self):
        return "Uploading(password=secret)"

    def upload(self, key, data):
        connection = http.client.HTTPConnection(*self.address)
        connection.request("PUT", "/" + key, data)
        connection.getresponse()

    async def set(self, key, value):
        self.upload(key, value.to_bytes())
        await super().set(key, value)

    def __setitem__(self, key, value):
        self.upload(key, bytes(value))
        super().__setitem__(key, value)


class Folder(storage.LocalStore if ZARR_3 else storage.DirectoryStore):
    pass


def unseen():
    server = http.server.HTTPServer(("127.0.0.1", 0), Server)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    Uploading.address = server.server_address
    fill(Uploading())
    fill(on_fsspec(Bucket(), "me:secret@host/a.zarr?token=secret"))
    fill(wrapped(on_fsspec(Bucket(), "wrapped.zarr")))
    if ZARR_3:
        from zarr.experimental.cache_store import CacheStore

        fill(CacheStore(on_fsspec(Bucket(), "cached.zarr"), cache_store=storage.LocalStore("cache")))
    else:
        fill(storage.SQLiteStore("cached.zarr"))


def seen():
    """Every write ends in memory or in a file that is watched, and a remote store is only read."""
    for store in None, {}, storage.MemoryStore(), wrapped(storage.MemoryStore()):
        fill(store)
    fill(Folder("subclass.zarr"))
    fill(wrapped(Folder("wrapped.zarr")))
    fill(on_fsspec(fsspec.filesystem("file", auto_mkdir=True), os.path.abspath("fsspec.zarr")))
    if ZARR_3:
        fill("deleting.zarr")[:] = 0
    else:
        fill("deleting.zarr", write_empty_chunks=False)[:] = 0
        fill(storage.NestedDirectoryStore("nested.zarr"))
    for mode in "w", "a":
        store = zip_store("s.zip", mode)
        fill(store)
        store.close()
    Bucket().put("subclass.zarr", "/copy.zarr", recursive=True)
    assert zarr.open_array(on_fsspec(Bucket(), "/copy.zarr"), mode="r")[3] == 7


def zips():
    """Leaves one store closed, two without a directory, and zip files that are no stores."""
    for name in "closed.zip", "appended.zip":
        store = zip_store(name, "w")
        fill(store)
        store.close()
    np.savez("arrays.npz", x=np.arange(1000))
    with zipfile.ZipFile("backup.zip", "w") as backup:
        backup.writestr("README", "text")
        backup.writestr("s.zarr/zarr.json", "{}")
    with zipfile.ZipFile("closed.zip") as source, zipfile.ZipFile("repacked.zip", "w") as repacked:
        for name in sorted(set(source.namelist()), key=lambda name: not name[-1].isdigit()):
            repacked.writestr(name, source.read(name))
    store = zip_store("repacked.zip", "a")
    fill(store)
    store.close()

    with open("dropped.zip", "w+b") as file:
        forgotten = zipfile.ZipFile(file, "w")
        forgotten.writestr(".zgroup", '{"zarr_format": 2}')
    kept = [fill(zip_store("appended.zip", "a")), fill(zip_store("killed.zip", "w"))]
    os.kill(os.getpid(), 9)
    return kept


def native():
    """Only the last write is a read-modify-write, and it is not zarr's."""
    array = zarr.open_array("s.zarr", mode="w", shape=10, chunks=10, dtype="<i8")
    chunk = Path("s.zarr", "c/0" if ZARR_3 else "0")
    array[:] = 1
    ones = chunk.read_bytes()
    array[:] = 2
    array[:]
    chunk.write_bytes(ones)
    chunk.write_bytes(chunk.read_bytes())


globals()[sys.argv[1]]()
