"""An OpenPBS hook that has the site's agent watch every job; see docs/cluster.md.

It does at execjob_begin, execjob_launch and execjob_end what the scripts in deploy/slurm do. PBS
rejects a job whose hook raises or outlasts its alarm, so this one accepts whatever happens.
"""

import contextlib
import os
import pwd
import re
import time
from pathlib import Path
from typing import Any

import pbs

SITE = Path("/var/spool/chunkwatch")
LIBRARY = Path("/opt/chunkwatch/libexec/libchunkwatch.so")
TIMEOUT_SECONDS = 10
JOURNAL = re.compile(r"[0-9a-f]+-([0-9]+)-[0-9a-f]+\.[0-9]+\.journal")


def make_spool(spool: Path, uid: int) -> None:
    """Make the user's spool. On a node without the agent's folder, jobs run unwatched."""
    if SITE.is_dir():
        spool.mkdir(mode=0o700, exist_ok=True)
        os.chown(spool, uid, -1)


def export_capture(spool: Path, variables: Any) -> None:
    if not (spool.is_dir() and LIBRARY.is_file()):
        return
    variables["CHUNKWATCH_SITE"] = str(SITE)
    if variables.get("CHUNKWATCH_WATCH") == "no":
        return
    inherited = re.split("[: ]", variables.get("LD_PRELOAD") or "")
    others = [entry for entry in inherited if entry and not entry.endswith(LIBRARY.name)]
    variables["LD_PRELOAD"] = ":".join([str(LIBRARY), *others])
    if not (variables.get("CHUNKWATCH_RUN") and variables.get("CHUNKWATCH_ORIGIN")):
        variables["CHUNKWATCH_ORIGIN"] = "site"


def await_shipping(spool: Path) -> None:
    """Wait until dead writers' journals are shipped. Live writers belong to the user's other jobs."""
    end = time.monotonic() + TIMEOUT_SECONDS
    with contextlib.suppress(FileNotFoundError), os.scandir(spool) as files:
        for file in files:
            journal = JOURNAL.fullmatch(file.name)
            while journal and os.path.lexists(file) and not Path("/proc", journal[1]).exists():
                if time.monotonic() > end:
                    return
                time.sleep(0.1)


def handle(event: Any) -> None:
    uid = pwd.getpwnam(event.job.euser).pw_uid
    spool = SITE / str(uid)
    if event.type == pbs.EXECJOB_BEGIN:
        make_spool(spool, uid)
    elif event.type == pbs.EXECJOB_LAUNCH:
        export_capture(spool, event.env)
    elif event.type == pbs.EXECJOB_END:
        await_shipping(spool)


try:
    handle(pbs.event())
except Exception as error:
    pbs.logmsg(pbs.LOG_WARNING, f"chunkwatch: the job may be unwatched: {error}")
pbs.event().accept()
