"""The capture library's functions, which c/hooks/python.c defines, and its clock."""

from ctypes import PyDLL, c_char_p, c_int, c_int64
from time import monotonic

# PyDLL keeps the GIL during a call. The calls are short, and taking the GIL again would cost more.
capture = PyDLL(None)
capture.chunkwatch_has_read.argtypes = [c_char_p, c_int64]
capture.chunkwatch_rewrites.argtypes = [c_char_p, c_int64, c_int64, c_int]
capture.chunkwatch_undecodable.argtypes = [c_char_p, c_int64, c_int64, c_char_p, c_char_p]


def now() -> int:
    return int(monotonic() * 1e9)
