"""The client's way to a server: gRPC channels, and when to try a call again."""

import os
import re
import threading
import time
import urllib.parse
from collections.abc import Callable
from typing import Any, TypeVar

import grpc

from sktune._credentials import Credentials
from sktune.errors import Error, UnavailableError, decode_failure, make_error
from sktune.v1 import sktune_pb2 as v1

Result = TypeVar("Result")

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


def _check_address(address: object) -> None:
    if isinstance(address, str):
        port = re.fullmatch("[^/]*:([0-9]+)", address)
        if address.startswith("unix:") or (port and int(port[1]) < 1 << 16):
            return
    is_path = isinstance(address, os.PathLike) or str(address).startswith(("/", "."))
    remedy = "; try unix:" if is_path else ", not "
    raise make_error("BAD_ADDRESS", f"an address is unix:PATH or HOST:PORT{remedy}{address}")


def _remedy_for(cause: str) -> str:
    """What to do about a connection that failed, from gRPC's words for it."""
    if "Permission denied" in cause:
        return "join the group that owns the socket, and log in again"
    if "andshake" in cause:
        return "check that it speaks TLS, and that its CA is given and its name used"
    if re.search("failed to connect.*(Socket closed|reset by peer)", cause):
        return "it hung up, so check whether it needs TLS or a client's certificate"
    return "start sktuned, or give the address that it listens on"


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


class Connection:
    def __init__(
        self,
        address: str,
        shared_memory: bool,
        connections: int,
        retry_seconds: float,
        credentials: Credentials,
    ) -> None:
        _check_address(address)
        if not 1 <= connections <= 16:
            raise make_error("BAD_OPTION", "a client has 1 to 16 connections")
        self.address = address
        self.unix_path: str | None = None
        target = address
        if address.startswith("unix:"):
            self.unix_path = address.removeprefix("unix:").removeprefix("//")
            target = "unix:" + urllib.parse.quote(os.fsencode(self.unix_path))
        tls = credentials.for_channel(address)
        self.headers = credentials.headers(address, tls is not None)
        # The first is for calls, and the others are for their stripes.
        self.channels = [
            grpc.insecure_channel(target, _CHANNEL_OPTIONS)
            if tls is None
            else grpc.secure_channel(target, tls, _CHANNEL_OPTIONS)
            for _ in range(connections)
        ]
        self.can_stripe = connections > 1
        # One request has them at a time, since a proxy may let a call hold up the others on its
        # connection, and two requests could then wait for each other.
        self.stripe_turn = threading.Lock()
        # Each takes three descriptors, of the 1,024 that a process commonly has.
        self.shared_lanes = threading.Semaphore(128 if shared_memory else 0)
        self.has_answered = False
        self._is_closed = False
        self._retry_seconds = retry_seconds
        self._process = os.getpid()

    @property
    def is_inherited(self) -> bool:
        return os.getpid() != self._process

    def close(self) -> None:
        self._is_closed = True
        for channel in self.channels:
            channel.close()

    def retrying(self, deadline: Deadline, attempt: Callable[[], Result]) -> Result:
        """Repeats `attempt`, which must be safe to repeat, while the server is away."""
        if self.is_inherited:
            raise RuntimeError("a client can't be used after a fork: connect in the new process")
        if self._is_closed:
            raise ValueError("the client is closed: connect again")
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
            remedy = _remedy_for(status.details())
            cause = f"no server answers at {self.address}: {remedy} ({status.details()})"
            return make_error("UNAVAILABLE", cause)
        return make_error("TRANSPORT_ERROR", status.details(), Error)
