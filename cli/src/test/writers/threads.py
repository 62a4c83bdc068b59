"""Writes a store while it runs THREADS threads, and exits 1 if one of them cannot start.

Usage: python3 threads.py STORE THREADS
"""

import sys
import threading

import zarr

done = threading.Event()
for _ in range(int(sys.argv[2])):
    threading.Thread(target=done.wait, daemon=True).start()
zarr.open(sys.argv[1], mode="w", shape=(100,), chunks=(10,), dtype="i4", compressor=zarr.Zlib())[:] = 7
done.set()
