"""Calls of the server's methods, and the arrays that travel in them."""

import copy
import queue
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import grpc
import numpy as np
from google.protobuf.message import Message

from sktune._connection import Connection, Deadline
from sktune.errors import Error, UnavailableError, make_error
from sktune.v1 import sktune_pb2 as v1

Reply = TypeVar("Reply", bound=Message)

_BLOCK_BYTES = 1 << 20  # As the protocol deals them to stripes.
_INLINE_BYTES = 256 << 10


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


def _blocks(views: Iterable[memoryview]) -> Iterator[tuple[int, memoryview]]:
    """The parts of some arrays, each with the number of its block."""
    position = 0
    for rest in views:
        while rest:
            number, offset = divmod(position, _BLOCK_BYTES)
            part, rest = rest[: _BLOCK_BYTES - offset], rest[_BLOCK_BYTES - offset :]
            position += len(part)
            yield number, part


def _frames(views: list[memoryview], call: int, calls: int) -> Iterator[bytes]:
    """One call's share. It frames `data` by hand, because protobuf would copy it twice more."""
    for number, part in _blocks(views):
        if number % calls == call:
            yield _data_prefix(len(part)) + part


class Route:
    """Makes the calls about one pattern, each with the header that a proxy hashes."""

    def __init__(self, connection: Connection, routing_key: str) -> None:
        self.connection = connection
        self.headers = (("sktune-routing-key", routing_key), *connection.headers)

    def ask(self, method: str, request: Message, reply: type[Reply], deadline: Deadline) -> Reply:
        """A call without arrays. It starts no thread, so it also works as the program exits."""
        call: Any = self.connection.channels[0].unary_unary(f"/sktune.v1.Sktune/{method}")
        try:
            answer = call(request.SerializeToString(), deadline.seconds_left(), self.headers)
        except grpc.RpcError as status:
            raise self.connection.error_of(status) from None
        return reply.FromString(answer)

    def send(
        self,
        method: str,
        request: Message,
        arrays: Sequence[np.ndarray],
        reply: type[Reply],
        deadline: Deadline,
    ) -> Reply:
        """A call with one request and its arrays."""
        with self.open(method, request, arrays, deadline) as stream:
            return stream.read(reply)

    @contextmanager
    def open(
        self, method: str, request: Message, arrays: Sequence[np.ndarray], deadline: Deadline
    ) -> Iterator["Stream"]:
        with closing(Stream(self, method)) as stream, stream.exchange(request, arrays, deadline):
            stream.end_writes()
            yield stream
            stream.finish()


class Stream:
    """A call of any method. A thread of gRPC's sends what is written.

    One connection is drained by one thread, so large arrays are spread over several. Their stripes
    open for the first large request, and stay for later ones.
    """

    def __init__(self, route: Route, method: str, channel: int = 0) -> None:
        self._route = route
        self._connection = route.connection
        self._requests = requests = queue.SimpleQueue[Iterable[bytes] | None]()
        frames = (frame for request in iter(requests.get, None) for frame in request)
        call: Any = self._connection.channels[channel].stream_stream(f"/sktune.v1.Sktune/{method}")
        self._replies = call(frames, metadata=route.headers)
        # Opening them for a single request pays only if that is larger.
        self._worthwhile_bytes = 2 << 20 if method == "Solve" else 64 << 20
        self._stripes: list[Stream] = []
        self._names: list[str] = []  # Theirs.
        self._is_striped = False  # For the present request.

    @contextmanager
    def exchange(
        self, request: Any, arrays: Sequence[np.ndarray], deadline: Deadline, reply_bytes: int = 0
    ) -> Iterator[None]:
        """Writes a request. Its reply is to be read meanwhile."""
        connection, are_new = self._connection, not self._stripes
        views = [_bytes_of(array) for array in arrays]
        is_large = max(sum(map(len, views)), reply_bytes) > self._worthwhile_bytes
        self._is_striped = (
            is_large and connection.can_stripe and connection.stripe_turn.acquire(False)
        )
        try:
            if self._is_striped and are_new:
                self._open_stripes()
            with self._limited_by(deadline):
                if self._is_striped:
                    if are_new:
                        self._names = [own.read(v1.StripeMessage).name for own in self._stripes]
                    request = copy.copy(request)
                    request.stripes.extend(self._names)
                self._write(request, views)
                yield
        except Error as error:
            if are_new and error.reason == "UNKNOWN_STRIPE":
                connection.can_stripe = False  # A balancer has sent them to other nodes.
            raise
        finally:
            if self._is_striped:
                connection.stripe_turn.release()

    def end_writes(self) -> None:
        self._requests.put(None)

    def read(self, reply: type[Reply]) -> Reply:
        try:
            answer = next(self._replies, None)
        except grpc.RpcError as status:
            raise self._connection.error_of(status) from None
        if answer is None:
            raise make_error("UNAVAILABLE", "the server has ended the call before its reply")
        self._connection.has_answered = True
        return reply.FromString(answer)

    def read_array(self, first: v1.SolveReply | v1.GetFactorsReply, array: np.ndarray) -> None:
        whole, data, calls = _bytes_of(array), first.data, self._calls
        whole[: len(data)] = data
        for number, rest in _blocks([whole[len(data) :]]):
            while rest:
                data = calls[number % len(calls)].read(v1.StripeMessage).data
                rest[: len(data)] = data
                rest = rest[len(data) :]

    def finish(self) -> None:
        """Waits for the call's end: a server undoes an upload that it sees cancelled."""
        self._replies.code()

    def close(self) -> None:
        for call in self, *self._stripes:
            call.end_writes()
            call._replies.cancel()

    @property
    def _calls(self) -> list["Stream"]:
        return [self, *self._stripes] if self._is_striped else [self]

    @contextmanager
    def _limited_by(self, deadline: Deadline) -> Iterator[None]:
        """A gRPC deadline would bound the stream's whole life, and can't end a blocked write."""
        seconds = deadline.seconds_left()
        if seconds is None:
            yield
            return
        timer = threading.Timer(seconds, self.close)
        timer.start()
        try:
            yield
        except UnavailableError:
            deadline.seconds_left()
            raise
        finally:
            timer.cancel()

    def _open_stripes(self) -> None:
        for channel in range(1, len(self._connection.channels)):
            self._stripes.append(stripe := Stream(self._route, "Stripe", channel))
            stripe._requests.put([b""])

    def _write(self, message: Message, views: list[memoryview]) -> None:
        first, total = message.SerializeToString(), sum(map(len, views))
        if total <= _INLINE_BYTES:
            self._requests.put([b"".join((first, _data_prefix(total), *views)) if total else first])
            return
        self._requests.put([first])
        for index, call in enumerate(calls := self._calls):
            call._requests.put(_frames(views, index, len(calls)))
