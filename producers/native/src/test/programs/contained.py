"""Does, in a container with a folder bound to /data, each thing whose journal entry names a path."""

import contextlib
import os
import resource
import socket
import sys

SIGNATURE = b"\x89HDF\r\n\x1a\n".ljust(100, b"\0")


def write(path: str, copies: int = 1) -> None:
    with open(path, "wb", buffering=0) as file:
        for _ in range(copies):
            file.write(SIGNATURE)


# Any package of this name brings the hook in.
os.makedirs("/tmp/modules/zarr")
write("/tmp/modules/zarr/__init__.py", copies=0)
sys.path.insert(0, "/tmp/modules")
__import__("zarr")

print(
    f"{os.confstr('CS_GNU_LIBC_VERSION')} on {socket.gethostname()},",
    f"task {os.environ.get('SLURM_ARRAY_TASK_ID')}, hooked {'chunkwatch_hook' in sys.modules}",
    flush=True,
)
write("/data/a.h5")
write("/tmp/own.h5")
os.rename("/data/a.h5", "/data/b.h5")
os.truncate("/data/b.h5", 0)
for _ in range(100):
    os.stat("/data/b.h5")

resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
with contextlib.suppress(OSError):
    write("/data/large.h5", copies=3)
os.remove("/data/large.h5")
