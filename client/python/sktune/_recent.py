"""The matrices that calls in SciPy's style leave in the server, in case they come again."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar, cast

import numpy as np

from sktune._arrays import Matrix
from sktune._connection import Deadline
from sktune.handle import Handle

Made = TypeVar("Made", bound=Handle)

_MOST_KEPT = 4


class RecentMatrices:
    """Thread-safe."""

    def __init__(self) -> None:
        self._kept: list[tuple[bytes, Handle]] = []  # The latest comes first.
        self._lock = threading.Lock()

    @contextmanager
    def borrow(
        self, options: bytes, matrix: Matrix, upload: Callable[[], Made], deadline: Deadline
    ) -> Iterator[Made]:
        """A handle with the matrix's values: a recent one if one has its options and layout."""
        handle = self._take(options, matrix)
        if handle is None:
            handle = upload()
        try:
            remote = handle._remote
            if remote.copy and not np.array_equal(remote.copy.values, matrix.values):
                remote.update_values(matrix.values, deadline)
            yield cast(Made, handle)
        finally:
            with self._lock:
                self._kept.insert(0, (options, handle))
                self._kept, dropped = self._kept[:_MOST_KEPT], self._kept[_MOST_KEPT:]
            for _, old in dropped:
                old.close()

    def _take(self, options: bytes, matrix: Matrix) -> Handle | None:
        """Takes it off the list, so that no other thread changes its values meanwhile."""
        with self._lock:
            for index, (own_options, handle) in enumerate(self._kept):
                copy = handle._remote.copy
                if own_options == options and copy and copy.has_layout_of(matrix):
                    return self._kept.pop(index)[1]
        return None
