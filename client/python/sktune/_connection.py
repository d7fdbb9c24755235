"""The client's way to a server: a gRPC channel, calls on it, and when to try one again."""

import os
import queue
import re
import threading
import time
import urllib.parse
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import grpc
import numpy as np
from google.protobuf.message import Message

from sktune._credentials import Credentials
from sktune.errors import Error, UnavailableError, decode_failure, make_error
from sktune.v1 import sktune_pb2 as v1

Result = TypeVar("Result")
Reply = TypeVar("Reply", bound=Message)

_CHUNK_BYTES = 1 << 20
_INLINE_BYTES = 64 << 10
_CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", 16 << 20),
    ("grpc.http2.lookahead_bytes", 32 << 20),
    ("grpc.http2.max_frame_size", 4 << 20),
    # gRPC's own retries would buffer every request, and know nothing of lost handles.
    ("grpc.enable_retries", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 250),
    ("grpc.use_local_subchannel_pool", 1),
    # $http_proxy would otherwise capture even loopback.
    ("grpc.enable_http_proxy", 0),
)
# A server cancels the calls that are left when it stops. The last two are how a proxy ends a call
# whose server has died.
_SERVER_HAS_GONE = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
)


def default_address() -> str:
    folder = os.environ.get("XDG_RUNTIME_DIR") or os.path.expanduser("~/.local/state/sktune")
    return os.environ.get("SKTUNE_SERVER") or f"unix:{folder}/sktune.sock"


def out_of_time() -> Error:
    return make_error("DEADLINE_EXCEEDED", "the call ran out of time")


class Deadline:
    def __init__(self, timeout: float | None) -> None:
        self._end = None if timeout is None else time.monotonic() + timeout

    def seconds_left(self) -> float | None:
        """None without a limit. Raises once the time has passed."""
        if self._end is None:
            return None
        left = self._end - time.monotonic()
        if left <= 0:
            raise out_of_time()
        return min(left, 1e9)


def _bytes_of(array: np.ndarray) -> memoryview:
    """Column after column; the array must be laid out so."""
    return array.reshape(-1, order="F").view(np.uint8).data


def _data_prefix(size: int) -> bytes:
    """What precedes that many bytes of `data`, which is field 15 wherever it appears."""
    prefix = [15 << 3 | 2]
    while size >= 0x80:
        prefix.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*prefix, size])


def _frames(message: Message, arrays: Iterable[np.ndarray]) -> Iterator[bytes]:
    """Frames `data` by hand, because protobuf would copy it twice more."""
    views = [_bytes_of(array) for array in arrays]
    total = sum(map(len, views))
    if 0 < total <= _INLINE_BYTES:
        yield b"".join((message.SerializeToString(), _data_prefix(total), *views))
        return
    yield message.SerializeToString()
    for view in views:
        for start in range(0, len(view), _CHUNK_BYTES):
            chunk = view[start : start + _CHUNK_BYTES]
            yield _data_prefix(len(chunk)) + chunk


class Connection:
    def __init__(
        self, address: str, shared_memory: bool, retry_seconds: float, credentials: Credentials
    ) -> None:
        if address.startswith(("/", ".")):
            raise make_error(
                "BAD_ADDRESS", f"an address is unix:PATH or HOST:PORT; try unix:{address}"
            )
        self.address = address
        self.unix_path: str | None = None
        target = address
        if address.startswith("unix:"):
            self.unix_path = address.removeprefix("unix:").removeprefix("//")
            target = "unix:" + urllib.parse.quote(os.fsencode(self.unix_path))
        tls = credentials.for_channel(address)
        self.headers = credentials.headers(address, tls is not None)
        if tls is None:
            self.channel = grpc.insecure_channel(target, _CHANNEL_OPTIONS)
        else:
            self.channel = grpc.secure_channel(target, tls, _CHANNEL_OPTIONS)
        # Each takes three descriptors, of the 1,024 that a process commonly has.
        self.shared_lanes = threading.Semaphore(128 if shared_memory else 0)
        self.has_answered = False
        self._retry_seconds = retry_seconds
        self._process = os.getpid()

    @property
    def is_inherited(self) -> bool:
        return os.getpid() != self._process

    def retrying(self, deadline: Deadline, attempt: Callable[[], Result]) -> Result:
        """Repeats `attempt`, which must be safe to repeat, while the server is away."""
        if self.is_inherited:
            raise RuntimeError("a client can't be used after a fork: connect in the new process")
        give_up = None
        while True:
            try:
                return attempt()
            except UnavailableError:
                give_up = give_up or time.monotonic() + self._retry_seconds
                if not self.has_answered or time.monotonic() >= give_up:
                    raise
            time.sleep(min(0.01, deadline.seconds_left() or 1))

    def error_of(self, status: Any) -> Error:
        for key, value in status.trailing_metadata() or ():
            if key == "grpc-status-details-bin":
                for detail in v1.Status.FromString(value).details:
                    failure = v1.Failure()
                    if detail.Unpack(failure) and failure.reason != "CANCELLED":
                        return decode_failure(failure)
        if status.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
            return out_of_time()
        if status.code() in _SERVER_HAS_GONE:
            # A proxy that is there has other servers to try.
            self.has_answered |= not re.search("failed to connect|resol", status.details())
            remedy = "start sktuned, or give the address that it listens on"
            cause = f"no server answers at {self.address}: {remedy} ({status.details()})"
            return make_error("UNAVAILABLE", cause)
        return make_error("TRANSPORT_ERROR", status.details(), Error)


class Route:
    """Makes the calls about one pattern, each with the header that a proxy hashes."""

    def __init__(self, connection: Connection, routing_key: str) -> None:
        self.connection = connection
        self.headers = (("sktune-routing-key", routing_key), *connection.headers)

    def ask(self, method: str, request: Message, reply: type[Reply], deadline: Deadline) -> Reply:
        """A call without arrays. It starts no thread, so it also works as the program exits."""
        call: Any = self.connection.channel.unary_unary(f"/sktune.v1.Sktune/{method}")
        try:
            answer = call(request.SerializeToString(), deadline.seconds_left(), self.headers)
        except grpc.RpcError as status:
            raise self.connection.error_of(status) from None
        return reply.FromString(answer)

    def send(
        self,
        method: str,
        request: Message,
        arrays: Iterable[np.ndarray],
        reply: type[Reply],
        deadline: Deadline,
    ) -> Reply:
        """A call with one request and its arrays."""
        with self.open(method, request, arrays, deadline) as stream:
            return stream.read(reply)

    @contextmanager
    def open(
        self, method: str, request: Message, arrays: Iterable[np.ndarray], deadline: Deadline
    ) -> Iterator["Stream"]:
        stream = Stream(self, method)
        try:
            with stream.limited_by(deadline):
                stream.write(request, arrays)
                stream.end_writes()
                yield stream
                stream.finish()
        finally:
            stream.close()


class Stream:
    """A call of any method. A thread of gRPC's sends what is written."""

    def __init__(self, route: Route, method: str) -> None:
        self._connection = route.connection
        self._requests = requests = queue.SimpleQueue[Iterator[bytes] | None]()
        frames = (frame for request in iter(requests.get, None) for frame in request)
        call: Any = self._connection.channel.stream_stream(f"/sktune.v1.Sktune/{method}")
        self._replies = call(frames, metadata=route.headers)

    @contextmanager
    def limited_by(self, deadline: Deadline) -> Iterator[None]:
        """A gRPC deadline would bound the stream's whole life, and can't end a blocked write."""
        seconds = deadline.seconds_left()
        if seconds is None:
            yield
            return
        timer = threading.Timer(seconds, self._replies.cancel)
        timer.start()
        try:
            yield
        except UnavailableError:
            deadline.seconds_left()
            raise
        finally:
            timer.cancel()

    def write(self, message: Message, arrays: Iterable[np.ndarray]) -> None:
        self._requests.put(_frames(message, arrays))

    def end_writes(self) -> None:
        self._requests.put(None)

    def read(self, reply: type[Reply]) -> Reply:
        try:
            answer = next(self._replies)
        except grpc.RpcError as status:
            raise self._connection.error_of(status) from None
        self._connection.has_answered = True
        return reply.FromString(answer)

    def read_array(self, first: v1.SolveReply | v1.GetFactorsReply, array: np.ndarray) -> None:
        rest, data = _bytes_of(array), first.data
        while True:
            rest[: len(data)] = data
            rest = rest[len(data) :]
            if not rest:
                return
            data = self.read(v1.SolveReply).data

    def finish(self) -> None:
        """Waits for the call's end: a server undoes an upload that it sees cancelled."""
        self._replies.code()

    def close(self) -> None:
        self.end_writes()
        self._replies.cancel()
