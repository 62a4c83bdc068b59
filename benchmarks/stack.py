"""An embedded stack for a benchmark, and what its processes use. CHUNKWATCH_DIST names another build."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

DIST = Path(os.environ.pop("CHUNKWATCH_DIST", Path(__file__).resolve().parent.parent / "cli/target/dist"))
CHUNKWATCH = str(DIST / "bin/chunkwatch")
RUN = [CHUNKWATCH, "run", "--"]


@dataclass
class Server:
    process: subprocess.Popen[str]
    ready: str

    def cpu_seconds(self) -> float:
        fields = self.read("stat").rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def max_resident_megabytes(self) -> float:
        return int(self.read("status").split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    def await_verdicts(self, count: int) -> None:
        """Waits until `up` has given so many intact verdicts in all. A command that asked would cause more work."""
        link = urlsplit(self.ready.partition("http=")[2].split()[0])
        token = parse_qs(link.query)["token"][0]
        request = Request(f"http://{link.netloc}/metrics", headers={"Authorization": f"Bearer {token}"})
        for _ in range(600):
            with build_opener(ProxyHandler({})).open(request) as metrics:
                given = re.search(rb'chunkwatch_verdicts_total{verdict="intact"} (\S+)', metrics.read())
            # Also gives the monitor time to commit the last.
            time.sleep(1)
            if given and float(given[1]) >= count:
                return
        sys.exit(f"the stack did not give {count} intact verdicts")

    def read(self, name: str) -> str:
        return Path(f"/proc/{self.process.pid}/{name}").read_text()


@contextmanager
def own_folder() -> Iterator[Path]:
    """Gives a temporary folder, whose `data` and `spool` all commands use from then on."""
    with tempfile.TemporaryDirectory() as name:
        os.environ.update(CHUNKWATCH_DATA=f"{name}/data", CHUNKWATCH_SPOOL=f"{name}/spool")
        yield Path(name)


@contextmanager
def serving(*words: str, under: Sequence[str] = ()) -> Iterator[Server]:
    with subprocess.Popen([*under, CHUNKWATCH, *words], stdout=subprocess.PIPE, text=True) as process:
        try:
            ready = process.stdout.readline() if process.stdout else ""
            if not ready.startswith("ready"):
                sys.exit(f"{words[0]} did not start")
            yield Server(process, ready)
        finally:
            process.terminate()


def digested_bytes(targets: list[Path]) -> int:
    """How much of these intact targets, which must have no checksums of their own, matches the digests of capture."""
    verdicts = subprocess.run([CHUNKWATCH, "revalidate", "--json", *targets], stdout=subprocess.PIPE, check=True)
    return sum(json.loads(line)["bytes_vouched"] for line in verdicts.stdout.splitlines())


def expect_flip_found(target: Path, file: Path, offset: int) -> None:
    """Flips a bit as decay would, leaving the file's time alone. Without checksums only a digest shows it."""
    before = file.stat()
    with file.open("r+b") as opened:
        flipped = os.pread(opened.fileno(), 1, offset)[0] ^ 1
        os.pwrite(opened.fileno(), bytes([flipped]), offset)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    verdict = subprocess.run([CHUNKWATCH, "revalidate", "--json", target], stdout=subprocess.PIPE, check=False)
    if b"content-mismatch" not in verdict.stdout:
        sys.exit(f"a flipped bit in {file} was not found")


def bytes_below(folder: Path, pattern: str = "**/*") -> int:
    """The room that the matching files take on the disk."""
    return sum(path.stat().st_blocks * 512 for path in folder.glob(pattern) if path.is_file())
