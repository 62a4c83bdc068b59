"""Presses Ctrl-C on a job under `run` in a terminal, and prints what the job prints. Usage: terminal.py RUN"""

import os
import pty
import sys

JOB = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("ready", flush=True)
senders = [signal.sigwaitinfo([signal.SIGINT])]
while more := signal.sigtimedwait([signal.SIGINT], 0.5):
    senders.append(more)
print("interrupts:", len(senders), "from the terminal" if senders[0].si_pid == 0 else "from run", flush=True)
"""

child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[1], [sys.argv[1], "--wait", "0", sys.executable, "-c", JOB])
with open(terminal, "r+b", buffering=0) as screen:
    screen.readline()
    screen.write(b"\x03")
    print(screen.readline().decode())
os.wait()
