"""The protocol as a client written from sktune.proto meets it, well-formed or not."""

import fcntl
import mmap
import os
import queue
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from google.protobuf import descriptor_pb2, message_factory

import sktune
from sktune._shared import F_ADD_SEALS, F_SEAL_SHRINK, create_memfd
from sktune.v1 import sktune_pb2 as v1

SERVICE = v1.DESCRIPTOR.services_by_name["Sktune"]
F64 = v1.ELEMENT_TYPE_F64
MATRIX = {  # [2 0; 2 4]
    "rows": 2,
    "columns": 2,
    "outer": {"numbers": [0, 1, 3]},
    "inner": {"numbers": [0, 0, 1]},
    "values": {"numbers": [2, 2, 4]},
}


class Stub:
    def __init__(self, channel):
        self.channel = channel

    def stream(self, name, *requests):
        """Takes each request as a dict or as bytes."""
        method = SERVICE.methods_by_name[name]
        request, reply = map(
            message_factory.GetMessageClass, (method.input_type, method.output_type)
        )
        frames = [r if isinstance(r, bytes) else request(**r).SerializeToString() for r in requests]
        call = self.channel.stream_stream(f"/{SERVICE.full_name}/{name}", None, reply.FromString)
        return call(iter(frames), timeout=30)

    def call(self, name, *requests):
        return list(self.stream(name, *requests))

    def refusal(self, name, *requests):
        with pytest.raises(grpc.RpcError) as caught:
            self.call(name, *requests)
        trailer = dict(caught.value.trailing_metadata())["grpc-status-details-bin"]
        failure = v1.Failure()
        assert v1.Status.FromString(trailer).details[0].Unpack(failure)
        assert failure.code == caught.value.code().value[0]
        return failure.reason


@pytest.fixture
def stub(daemon):
    with grpc.insecure_channel(daemon.unix) as channel:
        yield Stub(channel)


@pytest.fixture
def handle(stub):
    return stub.call("Upload", {"matrix": MATRIX, "triangular": {}})[0].handle


class StripedSolve:
    """A request for 3 MiB of x, whose second block travels on a stripe."""

    ROWS = 3 << 17

    def __init__(self, stub, client):
        self.stub, self.handle = stub, client.triangular(2 * sp.eye_array(self.ROWS))
        self.blocks = [part.tobytes() for part in np.split(2.0 * np.arange(self.ROWS), 3)]
        self.to_stripe = queue.SimpleQueue()
        self.to_stripe.put(v1.StripeMessage())
        call = stub.channel.stream_stream(
            f"/{SERVICE.full_name}/Stripe",
            v1.StripeMessage.SerializeToString,
            v1.StripeMessage.FromString,
        )
        self.stripe = call(iter(self.to_stripe.get, None), timeout=30)
        self.name = next(self.stripe).name

    def messages(self, *stripes):
        b = {"type": F64, "length": self.ROWS}
        first = {"handle": self.handle._remote.summary.handle, "b": b, "stripes": stripes}
        return first, {"data": self.blocks[0]}, {"data": self.blocks[2]}


@pytest.fixture
def striped(stub, daemon):
    with sktune.connect(daemon.unix) as client:
        solve = StripedSolve(stub, client)
        yield solve
        solve.to_stripe.put(None)


def test_blocks_are_dealt_to_the_call_and_its_stripe(stub, striped):
    striped.to_stripe.put(v1.StripeMessage(data=striped.blocks[1][:5]))
    striped.to_stripe.put(v1.StripeMessage(data=striped.blocks[1][5:]))
    own = b"".join(reply.data for reply in stub.call("Solve", *striped.messages(striped.name)))
    middle = b""
    while len(middle) < 1 << 20:
        middle += next(striped.stripe).data
    assert own[: 1 << 20] + middle + own[1 << 20 :] == np.arange(1.0 * striped.ROWS).tobytes()


def test_stripes_that_cannot_carry_their_share_end_the_call(stub, striped):
    assert stub.refusal("Solve", *striped.messages("nonsense")) == "UNKNOWN_STRIPE"
    assert stub.refusal("Solve", *striped.messages(striped.name, striped.name)) == "BAD_OPTION"
    striped.to_stripe.put(v1.StripeMessage(data=striped.blocks[1][:5]))
    striped.to_stripe.put(None)
    assert stub.refusal("Solve", *striped.messages(striped.name)) == "UNAVAILABLE"


def doubles(*numbers):
    return np.array(numbers, float).tobytes()


def test_generated_module_matches_the_proto(root, folder):
    command = ["protoc", "-I", root / "proto", "-o", folder / "set", "sktune/v1/sktune.proto"]
    subprocess.run(command, check=True)
    [current] = descriptor_pb2.FileDescriptorSet.FromString((folder / "set").read_bytes()).file
    for message in current.message_type:
        for field in message.field:
            field.ClearField("json_name")
    assert current == descriptor_pb2.FileDescriptorProto.FromString(v1.DESCRIPTOR.serialized_pb)


def test_every_method_is_served_and_refuses_nonsense(stub):
    for method in SERVICE.methods:
        assert stub.refusal(method.name, b"\xff") == "BAD_MESSAGE"


def test_health(stub):
    check = stub.channel.unary_unary("/grpc.health.v1.Health/Check")
    for request in (b"", b"\n\x10sktune.v1.Sktune"):
        assert check(request) == b"\x08\x01"  # status: SERVING


def test_requests_are_pipelined_and_cut_anywhere(stub, handle):
    typed = {"handle": handle, "b": {"type": F64, "length": 2}}
    data = doubles(2, 10)
    replies = stub.call(
        "Solve",
        *(typed | {"data": data[:3]}, {}, {"data": data[3:9]}, {"data": data[9:]}),
        typed | {"data": doubles(1.7e308, -1.7e308)},
        {"handle": handle, "b": {"numbers": [4, 8]}, "use": {"transposed": True}},
    )
    assert replies[0].data == doubles(1, 2)
    assert (replies[1].failure.reason, replies[1].failure.row) == ("OVERFLOW", 1)
    assert replies[2].x.numbers == [0, 2]


def test_pipelined_large_replies_keep_their_own_bytes(daemon, stub):
    rows = 400_000
    indices = np.arange(rows + 1, dtype=np.int32)
    array = {"type": v1.ELEMENT_TYPE_I32, "length": rows + 1}
    matrix = {"rows": rows, "columns": rows, "outer": array, "inner": array | {"length": rows}}
    matrix["values"] = {"type": F64, "length": rows}
    data = indices.tobytes() + indices[:-1].tobytes() + np.ones(rows).tobytes()
    [identity] = stub.call("Upload", {"matrix": matrix, "triangular": {}, "data": data})

    vectors = [np.full(rows, step, float).tobytes() for step in range(12)]
    requests = [{"handle": identity.handle, "b": matrix["values"], "data": b} for b in vectors]
    assert b"".join(reply.data for reply in stub.call("Solve", *requests)) == b"".join(vectors)


def test_malformed_requests(stub, handle):
    def upload(*more, **changes):
        return stub.refusal("Upload", {"matrix": MATRIX | changes, "triangular": {}}, *more)

    assert stub.refusal("Upload") == "BAD_MESSAGE"
    assert stub.refusal("Upload", {"matrix": MATRIX}) == "BAD_OPTION"
    assert upload(format=7) == "BAD_OPTION"
    assert upload(inner={"numbers": [0, 0.5, 1]}) == "BAD_TYPE"
    assert upload(inner={"type": F64, "length": 3}) == "BAD_TYPE"
    assert upload(values={"type": F64, "length": -3}) == "BAD_SHAPE"
    assert upload(values={"type": F64, "length": 2**62}) == "TOO_LARGE"
    assert upload({"data": b"extra"}) == "LENGTH_MISMATCH"

    typed = {"handle": handle, "b": {"type": F64, "length": 2}}
    assert stub.refusal("Solve", typed | {"data": doubles(1)}) == "LENGTH_MISMATCH"
    assert stub.refusal("Solve", typed | {"data": doubles(1, 2, 3)}) == "LENGTH_MISMATCH"
    assert stub.refusal("Solve", typed, typed | {"data": doubles(1, 2)}) == "LENGTH_MISMATCH"
    assert stub.refusal("Solve", typed | {"use": {"rhs_count": 0}}) == "BAD_SHAPE"
    assert stub.refusal("Solve", typed | {"use": {"rhs_count": 2**62}}) == "TOO_LARGE"
    assert stub.refusal("ForgetPlans", {}) == "BAD_OPTION"

    stub.call("Release", {"handle": handle})
    assert stub.refusal("Solve", typed) == "UNKNOWN_HANDLE"


@pytest.mark.parametrize(
    ("budget", "reason"), [("64GiB", "LENGTH_MISMATCH"), ("1GiB", "OVER_BUDGET")]
)
def test_a_declared_size_takes_no_memory(folder, start_daemon, budget, reason):
    daemon = start_daemon(folder, "--host-memory", budget)
    before = daemon.peak_virtual_bytes()
    array = {"type": v1.ELEMENT_TYPE_I64, "length": 2_000_000_000}  # 16 GB
    matrix = {"format": v1.FORMAT_COO, "rows": 9, "columns": 9, "outer": array, "inner": array}
    request = {"matrix": matrix, "triangular": {}, "data": bytes(1000)}
    with grpc.insecure_channel(daemon.unix) as channel:
        assert Stub(channel).refusal("Upload", request) == reason
    assert daemon.peak_virtual_bytes() - before < 1e9  # New threads reserve stacks and arenas.


class Shared:
    """A connection to the shared-memory socket."""

    def __init__(self, daemon, token):
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.socket.connect(f"{daemon.socket}.shm")
        self.greeting = self.ask(token=token)

    def send(self, *files, **request):
        socket.send_fds(self.socket, [v1.SharedRequest(**request).SerializeToString()], files)

    def ask(self, *files, **request):
        self.send(*files, **request)
        packet = self.socket.recv(4096)
        return v1.SolveReply.FromString(packet) if packet else None

    def refusal(self, *files, **request):
        return self.ask(*files, **request).failure.reason


@pytest.fixture
def shared(daemon, stub, handle):
    shared = Shared(daemon, stub.call("ShareMemory", {"handle": handle})[0].token)
    with shared.socket:
        yield shared


def memfd(size=4096, allocate=os.posix_fallocate, seals=F_SEAL_SHRINK):
    file = create_memfd()
    allocate(file, 0, size)
    fcntl.fcntl(file, F_ADD_SEALS, seals)
    return file


def at(offset, length=2, region=1):
    return {"region": region, "offset_bytes": offset, "type": F64, "length": length}


def test_a_token_works_once(daemon, stub, handle):
    [invitation] = stub.call("ShareMemory", {"handle": handle})
    assert Shared(daemon, bytes(16)).greeting is None
    assert Shared(daemon, invitation.token).greeting.data == invitation.proof
    assert Shared(daemon, invitation.token).greeting is None
    assert stub.refusal("ShareMemory", {"handle": "guess"}) == "UNKNOWN_HANDLE"


def test_only_sealed_and_allocated_memfds_are_mapped(shared, folder):
    (folder / "file").write_bytes(bytes(4096))
    sparse = memfd(1 << 40, lambda file, _, size: os.ftruncate(file, size))
    for file in (memfd(seals=0), sparse, os.open(folder / "file", os.O_RDWR)):
        assert shared.refusal(file, attach=1) == "BAD_REGION"
        os.close(file)
    assert shared.refusal(attach=1) == "BAD_REGION"

    file = memfd()
    assert [shared.refusal(file, attach=number) for number in (1, 1)] == ["", "BAD_REGION"]
    assert [shared.refusal(file, attach=number) for number in range(2, 66)][-2:] == [
        "",
        "TOO_MANY_REGIONS",
    ]


def test_every_offset_is_checked(shared, stub, handle):
    shared.ask(memfd(), attach=1)
    assert shared.refusal(solve={"b": at(0), "x": at(4080)}) == ""
    for x in (at(4088), at(17), at(8), at(2**64 - 8)):
        assert shared.refusal(solve={"b": at(0), "x": x}) == "BAD_OFFSET"
    for length in (-1, 2**61, 513):
        assert shared.refusal(update_values=at(0, length)) == "BAD_OFFSET"
    assert shared.refusal(solve={"b": at(0), "x": at(16, 3)}) == "LENGTH_MISMATCH"
    assert shared.refusal(solve={"b": at(0), "x": at(0, region=2)}) == "BAD_REGION"
    stub.call("Release", {"handle": handle})
    assert shared.refusal(solve={"b": at(0), "x": at(16)}) == "UNKNOWN_HANDLE"


def test_rewriting_the_memory_never_gets_bad_values_in(shared, stub, handle):
    file = memfd()
    shared.ask(file, attach=1)
    memory = np.frombuffer(mmap.mmap(file, 4096))
    done = threading.Event()

    def rewrite():
        while not done.is_set():
            for values in ([2, 2, 4], [0, np.nan, 0]):
                memory[:3] = values
                time.sleep(0)

    with ThreadPoolExecutor() as threads:
        threads.submit(rewrite)
        try:
            for _ in range(200):
                shared.ask(update_values=at(0, 3))
                shared.ask(solve={"b": at(0), "x": at(16)})
                [reply] = stub.call("Solve", {"handle": handle, "b": {"numbers": [2, 2]}})
                assert np.isfinite(reply.x.numbers).sum() == 2
        finally:
            done.set()


def test_a_client_that_dies_in_mid_solve_leaves_nothing(daemon, shared, stub, handle):
    file = memfd(1 << 17)
    shared.ask(file, attach=1)
    daemon.freeze()
    shared.send(solve={"use": {"rhs_count": 4096}, "b": at(0, 8192), "x": at(1 << 16, 8192)})
    shared.socket.close()
    os.close(file)
    daemon.thaw()
    give_up = time.monotonic() + 30
    while daemon.shared_regions() > 0:
        assert time.monotonic() < give_up
        time.sleep(0.01)
    assert stub.call("Solve", {"handle": handle, "b": {"numbers": [2, 10]}})[0].x.numbers == [1, 2]


class Proxy(grpc.GenericRpcHandler):
    """Forwards every call, and notes its routing key."""

    def __init__(self, channel):
        self.channel, self.keys = channel, {}

    def service(self, details):
        key = dict(details.invocation_metadata).get("sktune-routing-key")
        self.keys.setdefault(details.method.rpartition("/")[2], set()).add(key)
        forward = self.channel.stream_stream(details.method)
        return grpc.stream_stream_rpc_method_handler(lambda requests, _: forward(requests))


def test_both_clients_send_one_routing_key_and_work_through_a_proxy(stub, folder, programs):
    proxy, address = Proxy(stub.channel), f"unix:{folder}/proxy.sock"
    server = grpc.server(ThreadPoolExecutor(8), [proxy])
    server.add_insecure_port(address)
    server.start()
    matrix = sp.csc_array([[2.0, 0], [2, 4]])
    scipy.io.mmwrite(folder / "a.mtx", matrix)
    try:
        with sktune.connect(address) as client:
            handle = client.triangular(matrix)
            handle.update_values(2 * matrix)
            handle.tune(effort="quick")
            x, info = handle.solve_with_info([4, 20])
            assert (x.tolist(), info.used_shared_memory, handle.plan_source) == (
                [1, 2],
                False,
                "tuned",
            )
        command = [programs / "sktune", "solve", folder / "a.mtx", "--server", address]
        subprocess.run(command, check=True, capture_output=True)
    finally:
        server.stop(0).wait()
    methods = ["Upload", "UpdateValues", "Tune", "ShareMemory", "Solve", "GetPlan", "Release"]
    assert proxy.keys == {method: {"2x2-3"} for method in methods}
