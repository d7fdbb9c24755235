"""A lane carries one handle's vectors to the server and back, one request at a time.

A call that raises leaves the lane unusable. A reply with a `failure` does not.
"""

import socket
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from sktune._arrays import ELEMENT_TYPES, copy_into, describe
from sktune._calls import Route, Stream
from sktune._connection import Deadline, out_of_time
from sktune._shared import Region, address_of, region_of
from sktune.errors import LimitError, UnavailableError, decode_failure, make_error
from sktune.v1 import sktune_pb2 as v1


@dataclass(slots=True)
class Cargo:
    """What goes with a request, and what comes back."""

    b: np.ndarray
    x: np.ndarray
    """Column after column, in the handle's precision, and apart from the others."""
    initial: np.ndarray | None = None
    on_progress: Callable[[v1.TaskProgress], None] | None = None
    values: np.ndarray | None = None
    """New ones for the matrix. They never come with `initial`."""

    def takes_progress(self, reply: v1.SolveReply) -> bool:
        """Says whether the reply only reports progress, and passes that on."""
        if self.on_progress and reply.HasField("progress"):
            self.on_progress(reply.progress)
        return reply.HasField("progress")


class Lane(Protocol):
    is_shared: bool

    def solve(self, request: v1.SolveRequest, cargo: Cargo, deadline: Deadline) -> v1.SolveReply:
        """`request` lacks the handle and the arrays."""

    def update_values(self, values: np.ndarray, deadline: Deadline) -> v1.SolveReply: ...

    def close(self) -> None: ...


class StreamLane:
    is_shared = False

    def __init__(self, route: Route, handle: str) -> None:
        self._route = route
        self._handle = handle
        self._solves = Stream(route, "Solve")

    def solve(self, request: v1.SolveRequest, cargo: Cargo, deadline: Deadline) -> v1.SolveReply:
        request.handle = self._handle
        inputs = [np.asfortranarray(cargo.b, cargo.x.dtype)]
        request.b.CopyFrom(describe(inputs[0]))
        if cargo.initial is not None:
            inputs.append(np.asfortranarray(cargo.initial, cargo.x.dtype))
            request.initial.CopyFrom(describe(cargo.x))
        if cargo.values is not None:
            inputs.append(cargo.values)
            request.values.CopyFrom(describe(cargo.values))
        with self._solves.exchange(request, inputs, deadline, cargo.x.nbytes):
            while cargo.takes_progress(reply := self._solves.read(v1.SolveReply)):
                pass
            if not reply.HasField("failure"):
                self._solves.read_array(reply, cargo.x)
        return reply

    def update_values(self, values: np.ndarray, deadline: Deadline) -> v1.SolveReply:
        request = v1.UpdateValuesRequest(handle=self._handle, values=describe(values))
        self._route.send("UpdateValues", request, [values], v1.UpdateValuesReply, deadline)
        return v1.SolveReply()

    def close(self) -> None:
        self._solves.close()


class _Slots(NamedTuple):
    """How one request divides a lane's own region, for arrays that lie in ordinary memory."""

    number: int
    length: int
    dtype: np.dtype


class _InPlace(NamedTuple):
    """A solve on shared arrays. A loop repeats it, and making the packet is half of its cost."""

    request: bytes
    b: weakref.ref[np.ndarray]
    x: weakref.ref[np.ndarray]
    packet: bytes


class SharedLane:
    is_shared = True

    def __init__(self, route: Route) -> None:
        """Takes over one of the connection's `shared_lanes`."""
        self._connection = route.connection
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._max_regions = 0
        self._attached: dict[int, weakref.ref[Region]] = {}  # The least recently used comes first.
        self._staging: Region | None = None
        self._latest: _InPlace | None = None

    def connect(self, invitation: v1.ShareMemoryReply, deadline: Deadline) -> bool:
        path = self._connection.unix_path
        self._max_regions = invitation.max_regions
        self._socket.setblocking(False)
        try:
            self._socket.connect(f"{path}.shm" if path else f"\0sktune-{invitation.socket_suffix}")
        except OSError:
            return False
        try:
            greeting = self._exchange(
                v1.SharedRequest(token=invitation.token).SerializeToString(), deadline
            )
        except UnavailableError:
            return False
        return greeting.data == invitation.proof

    def solve(self, request: v1.SolveRequest, cargo: Cargo, deadline: Deadline) -> v1.SolveReply:
        # The server finishes a solve that was given up, and must not write the caller's x then.
        may_end_early = deadline.seconds_left() is not None or cargo.on_progress is not None
        is_plain = not may_end_early and cargo.initial is None and cargo.values is None
        asked, last, result = request.SerializeToString(), self._latest, cargo.x
        if (
            is_plain
            and last
            and last.b() is cargo.b
            and last.x() is result
            and last.request == asked
        ):
            packet = last.packet
        else:
            packet, b, result = self._pack(request, cargo, may_end_early, deadline)
            if is_plain:
                self._latest = _InPlace(asked, weakref.ref(b), weakref.ref(result), packet)
        self._detach_unused(deadline)
        reply = self._exchange(packet, deadline)
        while cargo.takes_progress(reply):
            reply = self._exchange(b"", deadline)
        if result is not cargo.x and not reply.HasField("failure"):
            copy_into(cargo.x, result)
        return reply

    def update_values(self, values: np.ndarray, deadline: Deadline) -> v1.SolveReply:
        packet = v1.SharedRequest()
        source = self._offer(values, _Slots(1, values.size, values.dtype), 0)
        self._locate(source, packet.update_values, deadline)
        self._detach_unused(deadline)
        return self._exchange(packet.SerializeToString(), deadline)

    def close(self) -> None:
        self._socket.close()
        self._connection.shared_lanes.release()

    def _pack(
        self, request: v1.SolveRequest, cargo: Cargo, stages_x: bool, deadline: Deadline
    ) -> tuple[bytes, np.ndarray, np.ndarray]:
        """The packet, with b and x as the server finds them."""
        x = cargo.x
        third = cargo.initial if cargo.values is None else cargo.values
        length = max(cargo.b.size, x.size, 0 if third is None else third.size)
        slots = _Slots(2 if third is None else 3, length, x.dtype)
        if stages_x or region_of(x) is None:
            x = self._stage(x.shape, slots, 1)

        packet = v1.SharedRequest()
        solve = packet.solve
        solve.use.CopyFrom(request.use)
        solve.measure_error, solve.verify = request.measure_error, request.verify
        if request.HasField("task"):
            solve.task.CopyFrom(request.task)
        self._locate(b := self._offer(cargo.b, slots, 0), solve.b, deadline)
        if third is not None:
            place = solve.initial if cargo.values is None else solve.values
            self._locate(self._offer(third, slots, 2), place, deadline)
        self._locate(x, solve.x, deadline)
        return packet.SerializeToString(), b, x

    def _stage(self, shape: tuple[int, ...], slots: _Slots, slot: int) -> np.ndarray:
        stride = -(-slots.length * slots.dtype.itemsize // 4096) * 4096
        if self._staging is None or len(self._staging) < slots.number * stride:
            self._staging = Region.allocate(slots.number * stride)
        return self._staging.array(shape, slots.dtype, slot * stride)

    def _offer(self, array: np.ndarray, slots: _Slots, slot: int) -> np.ndarray:
        """The array itself if the server can read it where it lies, and otherwise a copy."""
        if array.dtype == slots.dtype and region_of(array) is not None:
            return array
        staged = self._stage(array.shape, slots, slot)
        copy_into(staged, array)
        return staged

    def _locate(self, array: np.ndarray, place: v1.SharedArray, deadline: Deadline) -> None:
        region = region_of(array)
        assert region is not None
        if self._attached.pop(region.number, None) is None:
            if len(self._attached) >= self._max_regions:
                self._detach(next(iter(self._attached)), deadline)
            reply = self._exchange(
                v1.SharedRequest(attach=region.number).SerializeToString(), deadline, region
            )
            if reply.HasField("failure"):
                raise decode_failure(reply.failure)
        self._attached[region.number] = weakref.ref(region)
        place.region, place.offset_bytes = region.number, address_of(array) - region.address
        place.type, place.length = ELEMENT_TYPES[array.dtype], array.size

    def _detach(self, number: int, deadline: Deadline) -> None:
        del self._attached[number]
        self._latest = None
        self._exchange(v1.SharedRequest(detach=number).SerializeToString(), deadline)

    def _detach_unused(self, deadline: Deadline) -> None:
        """The server's mapping keeps a freed array's memory alive."""
        for number in [number for number, region in self._attached.items() if region() is None]:
            self._detach(number, deadline)

    def _exchange(
        self, packet: bytes, deadline: Deadline, attached: Region | None = None
    ) -> v1.SolveReply:
        """With an empty packet it only waits for the next reply."""
        seconds = deadline.seconds_left()
        if seconds != self._socket.gettimeout():
            self._socket.settimeout(seconds)
        try:
            if attached is not None:
                socket.send_fds(self._socket, [packet], [attached.descriptor])
            elif packet:
                self._socket.send(packet, socket.MSG_NOSIGNAL)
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
