import itertools
import socket
import threading
from contextlib import suppress


class Balancer:
    """Deals whole connections to some addresses in turn, and counts the bytes that each brings."""

    def __init__(self, *addresses):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.sent_bytes = []
        threading.Thread(target=self.accept, args=[addresses], daemon=True).start()

    def accept(self, addresses):
        for address in itertools.cycle(addresses):
            near = self.listener.accept()[0]
            far = socket.create_connection(address.split(":"))
            self.sent_bytes.append(count := [0])
            for ends in (near, far, count), (far, near, [0]):
                threading.Thread(target=self.forward, args=ends, daemon=True).start()

    @staticmethod
    def forward(source, sink, count):
        with source, suppress(OSError):
            while data := source.recv(1 << 20):
                count[0] += len(data)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
