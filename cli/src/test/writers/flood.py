"""Usage: flood.py SOCKET. Keeps a test's site agent busy with idle connections, unread answers and nonsense."""

import collections
import contextlib
import itertools
import socket
import struct
import sys
import time

BUSY = b"\x04"
ALL_ALERTS = struct.pack(">B?iqi", 2, True, 0, -1, 0)
QUESTIONS = [
    b"",
    b"\x01r" + struct.pack(">i", len(ALL_ALERTS)) + ALL_ALERTS,
    b"\x01r" + struct.pack(">i", 2**31 - 1),
    b"\x01a" + struct.pack(">i", 8) + b"\x7f" * 8,
    b"\x01e" + struct.pack(">i", 30 << 20),
    b"nonsense",
]

held = collections.deque(maxlen=200)
told = False
for question in itertools.cycle(QUESTIONS):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(sys.argv[1])
    held.append(connection)
    with contextlib.suppress(OSError):
        connection.sendall(question)
    time.sleep(0.005)
    with contextlib.suppress(OSError):
        if not told and connection.recv(1, socket.MSG_DONTWAIT) == BUSY:
            told = True
            print("turned away", flush=True)
