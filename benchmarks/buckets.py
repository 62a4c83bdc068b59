#!/usr/bin/env python3
"""Times `chunkwatch verify` of a bucket against tensorstore reading it, with 20 ms added to each request.

Run it with the Python of environment.yml. The server is MinIO on loopback. Every figure is a whole
process, and the programs take turns. Chunkwatch gets a 256 MB heap.
"""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorstore as ts
from verify import Program, compare, field, ours

DELAY = 0.020
# The steps, of 1 MiB each, and the chunk shape. The last case is so short that it times the start.
CASES = {"large": (1024, [1, 512, 512]), "small": (128, [1, 64, 64]), "short": (192, [1, 512, 512])}
SETTINGS = {
    "AWS_ACCESS_KEY_ID": "benchmark",
    "AWS_SECRET_ACCESS_KEY": "benchmark",
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "MINIO_ROOT_USER": "benchmark",
    "MINIO_ROOT_PASSWORD": "benchmark",
    "MINIO_UPDATE": "off",
    "MINIO_BROWSER": "off",
}
# It reads the whole array at once, which lets it keep the most requests under way.
READER = "import tensorstore as ts; ts.open({}).result().read().result()"


def install_minio(folder: Path) -> Path:
    definition = Path(__file__).resolve().parent.parent / "testing/environments/s3.yml"
    subprocess.run(["micromamba", "create", "-q", "-y", "-p", folder, "-f", definition], check=True, stdout=sys.stderr)
    return folder / "bin/minio"


@contextlib.contextmanager
def s3_server(minio: Path, folder: Path) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "data/bucket").mkdir(parents=True)
    command = [minio, "server", "--quiet", "--address", f"127.0.0.1:{port}", folder / "data"]
    server = subprocess.Popen(command, env={**os.environ, "HOME": str(folder)}, stdout=sys.stderr)
    try:
        while server.poll() is None:
            with contextlib.suppress(OSError):
                urllib.request.urlopen(f"http://127.0.0.1:{port}/minio/health/cluster").close()
                break
            time.sleep(0.1)
        yield port
    finally:
        server.kill()
        server.wait()


def start_delaying_proxy(server_port: int) -> int:
    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float) -> None:
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(1 << 20):
                await asyncio.sleep(delay)
                writer.write(data)
                await writer.drain()

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answers, requests = await asyncio.open_connection("127.0.0.1", server_port, limit=1 << 20)
        await asyncio.gather(carry(reader, requests, DELAY), carry(answers, writer, 0))

    loop = asyncio.new_event_loop()
    proxy = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0, backlog=512))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return proxy.sockets[0].getsockname()[1]


def spec(port: int, name: str) -> dict:
    store = {"driver": "s3", "bucket": "bucket", "path": f"{name}/", "aws_region": "us-east-1"}
    store["endpoint"] = f"http://127.0.0.1:{port}"
    return {"driver": "zarr3", "kvstore": store}


def write(port: int, name: str, steps: int, chunk: list[int]) -> int:
    """Returns the number of chunks."""
    values = np.stack([field(step) for step in range(steps)])
    grid = {"name": "regular", "configuration": {"chunk_shape": chunk}}
    metadata = {"chunk_grid": grid, "codecs": ["bytes", {"name": "zstd", "configuration": {"level": 1}}]}
    array = ts.open({**spec(port, name), "metadata": metadata}, create=True, shape=values.shape, dtype=ts.float32)
    array.result().write(values).result()
    return values.size // int(np.prod(chunk))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minio", type=Path, help="the server's program (default: installed with micromamba)")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--case", action="append", choices=CASES, help="only this one; may be repeated")
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(SETTINGS)
    with tempfile.TemporaryDirectory() as temporary:
        minio = options.minio or install_minio(Path(temporary, "minio"))
        with s3_server(minio, Path(temporary)) as port:
            delayed = start_delaying_proxy(port)
            os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{delayed}"
            print("| Case | Program | Median s | Range s | CPU s | Time against the first |\n" + "| --- " * 6 + "|")
            for case in options.case or CASES:
                chunks = write(port, case, *CASES[case])
                os.sync()
                reader = Program("tensorstore", [sys.executable, "-c", READER.format(spec(delayed, case))])
                compare(case, [ours(f"s3://bucket/{case}", chunks), reader], options.rounds)


if __name__ == "__main__":
    main()
