"""A lane carries one handle's vectors to the server and back, one request at a time.

A call that raises leaves the lane unusable. A reply with a `failure` does not.
"""

import socket
import weakref
from typing import Protocol

import numpy as np

from sktune._arrays import ELEMENT_TYPES, copy_into, describe
from sktune._connection import Deadline, Route, Stream, out_of_time
from sktune._shared import Region, address_of, region_of
from sktune.errors import LimitError, UnavailableError, decode_failure, make_error
from sktune.v1 import sktune_pb2 as v1


class Lane(Protocol):
    is_shared: bool

    def solve(
        self, request: v1.SolveRequest, b: np.ndarray, x: np.ndarray, deadline: Deadline
    ) -> v1.SolveReply:
        """x lies column after column, in the handle's precision. b has its shape and is apart."""

    def update_values(self, values: np.ndarray, deadline: Deadline) -> v1.SolveReply: ...

    def close(self) -> None: ...


class StreamLane:
    is_shared = False

    def __init__(self, route: Route, handle: str) -> None:
        self._route = route
        self._handle = handle
        self._solves = Stream(route, "Solve")

    def solve(
        self, request: v1.SolveRequest, b: np.ndarray, x: np.ndarray, deadline: Deadline
    ) -> v1.SolveReply:
        request.handle = self._handle
        request.b.CopyFrom(describe(x))
        with self._solves.limited_by(deadline):
            self._solves.write(request, [np.asfortranarray(b, x.dtype)])
            reply = self._solves.read(v1.SolveReply)
            if not reply.HasField("failure"):
                self._solves.read_array(reply, x)
        return reply

    def update_values(self, values: np.ndarray, deadline: Deadline) -> v1.SolveReply:
        request = v1.UpdateValuesRequest(handle=self._handle, values=describe(values))
        self._route.send("UpdateValues", request, [values], v1.UpdateValuesReply, deadline)
        return v1.SolveReply()

    def close(self) -> None:
        self._solves.close()


class SharedLane:
    is_shared = True

    def __init__(self, route: Route) -> None:
        """Takes over one of the connection's `shared_lanes`."""
        self._connection = route.connection
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._max_regions = 0
        self._attached: dict[int, weakref.ref[Region]] = {}  # The least recently used comes first.
        self._staging: Region | None = None

    def connect(self, invitation: v1.ShareMemoryReply, deadline: Deadline) -> bool:
        path = self._connection.unix_path
        self._max_regions = invitation.max_regions
        self._socket.setblocking(False)
        try:
            self._socket.connect(f"{path}.shm" if path else f"\0sktune-{invitation.socket_suffix}")
        except OSError:
            return False
        try:
            greeting = self._exchange(v1.SharedRequest(token=invitation.token), deadline)
        except UnavailableError:
            return False
        return greeting.data == invitation.proof

    def solve(
        self, request: v1.SolveRequest, b: np.ndarray, x: np.ndarray, deadline: Deadline
    ) -> v1.SolveReply:
        source, result = b, x
        if b.dtype != x.dtype or region_of(b) is None:
            source = self._stage(x, 0)
            copy_into(source, b)
        # The server finishes a solve that has timed out, and must not write the caller's x then.
        if region_of(x) is None or deadline.seconds_left() is not None:
            result = self._stage(x, 1)

        packet = v1.SharedRequest()
        solve = packet.solve
        solve.use.CopyFrom(request.use)
        solve.measure_error, solve.verify = request.measure_error, request.verify
        self._locate(source, solve.b, deadline)
        self._locate(result, solve.x, deadline)
        self._detach_unused(deadline)
        reply = self._exchange(packet, deadline)
        if result is not x and not reply.HasField("failure"):
            copy_into(x, result)
        return reply

    def update_values(self, values: np.ndarray, deadline: Deadline) -> v1.SolveReply:
        source = values
        if region_of(values) is None:
            source = self._reserve(values.nbytes).array(values.shape, values.dtype)
            copy_into(source, values)
        packet = v1.SharedRequest()
        self._locate(source, packet.update_values, deadline)
        self._detach_unused(deadline)
        return self._exchange(packet, deadline)

    def close(self) -> None:
        self._socket.close()
        self._connection.shared_lanes.release()

    def _reserve(self, size: int) -> Region:
        if self._staging is None or len(self._staging) < size:
            self._staging = Region.allocate(size)
        return self._staging

    def _stage(self, like: np.ndarray, half: int) -> np.ndarray:
        stride = -(-like.nbytes // 4096) * 4096
        return self._reserve(2 * stride).array(like.shape, like.dtype, half * stride)

    def _locate(self, array: np.ndarray, place: v1.SharedArray, deadline: Deadline) -> None:
        region = region_of(array)
        assert region is not None
        if self._attached.pop(region.number, None) is None:
            if len(self._attached) >= self._max_regions:
                self._detach(next(iter(self._attached)), deadline)
            reply = self._exchange(v1.SharedRequest(attach=region.number), deadline, region)
            if reply.HasField("failure"):
                raise decode_failure(reply.failure)
        self._attached[region.number] = weakref.ref(region)
        place.region, place.offset_bytes = region.number, address_of(array) - region.address
        place.type, place.length = ELEMENT_TYPES[array.dtype], array.size

    def _detach(self, number: int, deadline: Deadline) -> None:
        del self._attached[number]
        self._exchange(v1.SharedRequest(detach=number), deadline)

    def _detach_unused(self, deadline: Deadline) -> None:
        """The server's mapping keeps a freed array's memory alive."""
        for number in [number for number, region in self._attached.items() if region() is None]:
            self._detach(number, deadline)

    def _exchange(
        self, packet: v1.SharedRequest, deadline: Deadline, attached: Region | None = None
    ) -> v1.SolveReply:
        seconds = deadline.seconds_left()
        if seconds != self._socket.gettimeout():
            self._socket.settimeout(seconds)
        try:
            if attached is None:
                self._socket.send(packet.SerializeToString(), socket.MSG_NOSIGNAL)
            else:
                socket.send_fds(self._socket, [packet.SerializeToString()], [attached.descriptor])
            answer = self._socket.recv(4096)
        except TimeoutError:
            raise out_of_time() from None
        except ConnectionError:
            answer = b""
        if not answer:
            raise make_error("UNAVAILABLE", "the server has closed the connection")
        return v1.SolveReply.FromString(answer)


def open_shared_lane(route: Route, handle: str, deadline: Deadline) -> Lane | None:
    """None if the server can't be reached that way."""
    if not route.connection.shared_lanes.acquire(blocking=False):
        return None
    lane = SharedLane(route)
    is_connected = False
    try:
        request = v1.ShareMemoryRequest(handle=handle)
        invitation = route.ask("ShareMemory", request, v1.ShareMemoryReply, deadline)
        is_connected = lane.connect(invitation, deadline)
    except LimitError:
        return None
    finally:
        if not is_connected:
            lane.close()
    return lane if is_connected else None
