"""Usage: private_run.py FILE DATASET close|die. A writer that dies leaves chunks, but no metadata for them."""

import os
import signal
import sys

import h5py
import numpy as np

path, name, end = sys.argv[1:]
file = h5py.File(path, "w", rdcc_nbytes=0)
file.create_dataset(name, data=np.arange(40_000), chunks=(10_000,))
if end == "die":
    os.kill(os.getpid(), signal.SIGKILL)
file.close()
