"""A matrix that stays in a server: when it is lost, it is sent again with its latest values."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from sktune._arrays import Matrix, copy_of
from sktune._calls import Route
from sktune._connection import Connection, Deadline, Result, out_of_time
from sktune._lanes import Lane, StreamLane, open_shared_lane
from sktune.errors import DeadlineError, Error, UnavailableError, decode_failure
from sktune.v1 import sktune_pb2 as v1

_MAX_LOSSES = 3  # A server that loses a matrix this often in one call is not going to keep it.


class Session:
    """One upload's life in one server: its handle and its lanes."""

    def __init__(self, route: Route, handle: str) -> None:
        self.route = route
        self.handle = handle
        # The server has lost the matrix, or may hold other values than the caller believes.
        self.is_stale = False
        self._can_share = True
        self._idle_lanes: list[Lane] = []

    def on_lane(
        self, deadline: Deadline, body: Callable[[Lane], v1.SolveReply]
    ) -> tuple[v1.SolveReply, bool]:
        """Runs `body` on a lane that no one else is using. Also says whether the lane is shared."""
        try:
            lane = self._idle_lanes.pop()
        except IndexError:
            lane = self._open_lane(deadline)
        try:
            reply = body(lane)
        except BaseException:
            lane.close()
            raise
        self._idle_lanes.append(lane)
        if self.is_stale:
            self._close_lanes()
        if reply.HasField("failure"):
            raise decode_failure(reply.failure)
        return reply, lane.is_shared

    def send_values(self, values: np.ndarray | Matrix, deadline: Deadline) -> None:
        if isinstance(values, Matrix):
            request = v1.UpdateValuesRequest(handle=self.handle, matrix=values.describe())
            self.route.send("UpdateValues", request, values.arrays, v1.UpdateValuesReply, deadline)
        else:
            self.on_lane(deadline, lambda lane: lane.update_values(values, deadline))

    def release(self) -> None:
        self.is_stale = True
        self._close_lanes()
        with suppress(Error):  # A server that has gone has released everything.
            request = v1.ReleaseRequest(handle=self.handle)
            self.route.ask("Release", request, v1.ReleaseReply, Deadline(1))

    def _open_lane(self, deadline: Deadline) -> Lane:
        lane = open_shared_lane(self.route, self.handle, deadline) if self._can_share else None
        self._can_share = lane is not None
        return lane or StreamLane(self.route, self.handle)

    def _close_lanes(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle_lanes.pop().close()


class RemoteMatrix:
    def __init__(
        self,
        connection: Connection,
        request: v1.UploadRequest,
        matrix: Matrix,
        keep_copy: bool,
        deadline: Deadline,
    ) -> None:
        """`request` has all but the matrix."""
        self._route = Route(connection, matrix.routing_key)
        self._request = request
        self.dtype = np.float32 if request.precision == v1.PRECISION_F32 else np.float64
        # Held through an update or a new upload, so that the copies and the server stay in step.
        self._change = threading.RLock()
        self._keeps_copy = keep_copy
        self.copy: Matrix | None = None
        self._newer_values: Matrix | None = None  # If the last update came in another layout.
        self.summary = connection.retrying(deadline, lambda: self._upload(matrix, deadline))
        self._session = Session(self._route, self.summary.handle)
        self._is_closed = False

    @property
    def latest(self) -> Matrix | None:
        """The private copy with the newest values. It is another object after each update."""
        return self._newer_values or self.copy

    def with_session(self, deadline: Deadline, body: Callable[[Session], Result]) -> Result:
        """Runs `body`, which must be safe to repeat, until it meets a server with the matrix."""

        def attempt() -> Result:
            losses = 0
            while True:
                session = self._session
                try:
                    if session.is_stale:
                        session = self._restore(deadline)
                    return body(session)
                except Error as error:
                    losses += 1
                    if error.reason != "UNKNOWN_HANDLE" or not self.copy or losses > _MAX_LOSSES:
                        raise
                    session.is_stale = True

        return self._route.connection.retrying(deadline, attempt)

    def without_known_layout(self, values: np.ndarray | Matrix) -> np.ndarray | Matrix:
        """Only the values of a matrix whose entries are those that were first sent."""
        if (copy := self.copy) and isinstance(values, Matrix) and values.has_layout_of(copy):
            return values.values
        return values

    def update_values(self, values: np.ndarray | Matrix, deadline: Deadline) -> None:
        values = self.without_known_layout(values)
        self.change_values(values, deadline, lambda session: session.send_values(values, deadline))

    def change_values(
        self, values: np.ndarray | Matrix, deadline: Deadline, carry: Callable[[Session], Result]
    ) -> Result:
        """`carry` sends a request that holds the values."""

        def send(session: Session) -> Result:
            try:
                return carry(session)
            except (DeadlineError, UnavailableError, KeyboardInterrupt):
                # The update may yet land. Starting over from the copy makes sure that it didn't.
                session.is_stale |= self.copy is not None
                raise

        with self._changing(deadline):
            result = self.with_session(deadline, send)
            if self.copy and isinstance(values, Matrix):
                self._newer_values = values.copy()
            elif self.copy and not isinstance(values, Matrix):
                self.copy, self._newer_values = replace(self.copy, values=copy_of(values)), None
            return result

    def close(self) -> None:
        if self._route.connection.is_inherited:
            return  # The parent process is still using it.
        with self._change:
            self._is_closed = True
            self._session.release()
            self.copy = self._newer_values = None

    def _upload(self, matrix: Matrix, deadline: Deadline) -> v1.UploadReply:
        self._request.matrix.CopyFrom(matrix.describe())
        with self._route.open("Upload", self._request, matrix.arrays, deadline) as stream:
            if self._keeps_copy and self.copy is None:
                self.copy = matrix.copy()  # While the matrix is sent and analysed.
            return stream.read(v1.UploadReply)

    @contextmanager
    def _changing(self, deadline: Deadline) -> Iterator[None]:
        if not self._change.acquire(timeout=deadline.seconds_left() or -1):
            raise out_of_time()
        try:
            if self._is_closed:
                raise ValueError("the handle is closed")
            yield
        finally:
            self._change.release()

    def _restore(self, deadline: Deadline) -> Session:
        with self._changing(deadline):
            if self._session.is_stale and self.copy:  # Another thread may have come first.
                session = Session(self._route, self._upload(self.copy, deadline).handle)
                try:
                    if self._newer_values:
                        session.send_values(self._newer_values, deadline)
                    session, self._session = self._session, session
                finally:
                    session.release()  # The old one, or the new one if it lacks its values.
            return self._session
