"""Real daemons, each with a socket, a port and a database of its own."""

import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

import sktune

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(os.environ.get("SKTUNE_PROGRAMS", ROOT / "build/bin"))


class Daemon:
    def __init__(self, folder, device="cpu"):
        self.folder, self.device = Path(folder), device
        self.socket = self.folder / "sktune.sock"
        self.unix, self.tcp = f"unix:{self.socket}", "127.0.0.1:0"
        self.start()

    def start(self):
        flags = ["--db", self.folder / "plans.db", "--device", self.device]
        flags += ["--listen", self.unix, "--listen", self.tcp]
        self.process = subprocess.Popen(
            [PROGRAMS / "sktuned", *flags], stderr=subprocess.PIPE, text=True
        )
        log = ""
        while not (found := re.search(r"listening on (127\S+)", log)):
            line = self.process.stderr.readline()
            assert line, log
            log += line
        self.tcp = found[1]

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.communicate()
        return self.process.returncode

    def restart(self):
        self.stop()
        self.start()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def shared_regions(self):
        return Path(f"/proc/{self.process.pid}/maps").read_text().count("memfd:")

    def peak_virtual_bytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.search(r"VmPeak:\s*(\d+)", status)[1])


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def programs():
    return PROGRAMS


@pytest.fixture
def folder():
    """Shorter than `tmp_path`, as a socket's path must be."""
    with tempfile.TemporaryDirectory(prefix="sktune-") as name:
        yield Path(name)


@pytest.fixture
def start_daemon():
    daemons = []

    def start(*arguments):
        daemons.append(Daemon(*arguments))
        return daemons[-1]

    yield start
    for daemon in daemons:
        if daemon.process.returncode is None:
            daemon.stop()


@pytest.fixture
def daemon(folder, start_daemon):
    return start_daemon(folder)


@pytest.fixture(params=["shared", "stream"])
def transport(request):
    return request.param


@pytest.fixture
def client(daemon, transport):
    address = daemon.unix if transport == "shared" else daemon.tcp
    with sktune.connect(address, shared_memory=transport == "shared") as client:
        yield client
