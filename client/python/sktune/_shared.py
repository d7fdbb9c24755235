"""Memory that a server on this host can map."""

import ctypes
import fcntl
import itertools
import math
import mmap
import os
import weakref
from typing import Self

import numpy as np

from sktune.errors import LimitError, make_error

# Pythons built for old systems, such as conda's, lack these names, though the kernel has them.
F_ADD_SEALS = 1033
F_SEAL_SHRINK = 2
_MFD_CLOEXEC = 1
_MFD_ALLOW_SEALING = 2
_libc = ctypes.CDLL(None, use_errno=True)

_numbers = itertools.count(1)


def create_memfd() -> int:
    descriptor: int = _libc.memfd_create(b"sktune", _MFD_CLOEXEC | _MFD_ALLOW_SEALING)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def address_of(array: np.ndarray) -> int:
    return int(array.__array_interface__["data"][0])


class Region(mmap.mmap):
    """A sealed memfd. Its arrays keep it alive."""

    number: int
    descriptor: int
    address: int

    @classmethod
    def allocate(cls, size: int) -> Self:
        # A memfd is not refused for being absurd: it is filled until the kernel kills something.
        if size > os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE:
            raise make_error(
                "TOO_LARGE", "the array is larger than this machine's memory", LimitError
            )
        size = max(size, 1)
        descriptor = create_memfd()
        try:
            os.posix_fallocate(descriptor, 0, size)
            fcntl.fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK)
            region = cls(descriptor, size, mmap.MAP_SHARED | mmap.MAP_POPULATE)
        except BaseException:
            os.close(descriptor)
            raise
        weakref.finalize(region, os.close, descriptor)
        region.number, region.descriptor = next(_numbers), descriptor
        region.address = address_of(np.frombuffer(region, np.uint8))
        return region

    def array(self, shape: tuple[int, ...], dtype: np.dtype, offset: int = 0) -> np.ndarray:
        return np.ndarray(shape, dtype, self, offset, order="F")


def shared_array(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    return Region.allocate(math.prod(shape) * dtype.itemsize).array(shape, dtype)


def region_of(array: np.ndarray) -> Region | None:
    """The region in which the server can use that array as it lies, if there is one."""
    owner: object = array.base
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, Region) and array.flags.f_contiguous and array.flags.aligned:
        return owner
    return None
