"""Keeping a server's memory from growing with each large file."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE_BYTES = 2**20


def give_back_large_blocks() -> None:
    """Have glibc return a large block to the system as soon as it is freed.

    Left alone, it keeps one for each thread that has held a file, and a file passes through five or more.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        libc.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE_BYTES)
