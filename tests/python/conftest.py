"""Real daemons, each with a socket, a port and a database of its own."""

import http.client
import os
import re
import secrets
import signal
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import grpc
import numpy as np
import pytest
import scipy.sparse as sp

import sktune
from sktune.v1 import sktune_pb2 as v1

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(os.environ.get("SKTUNE_PROGRAMS", ROOT / "build/bin"))


def wait_until(condition, seconds=30):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.005)
    return result


class Daemon:
    def __init__(
        self, folder, *flags, device="cpu", database=None, environment=None, program=None, user=None
    ):
        self.folder = Path(folder)
        self.socket, self.database = (
            self.folder / "sktune.sock",
            database or self.folder / "plans.db",
        )
        self.unix, self.tcp = f"unix:{self.socket}", "127.0.0.1:0"
        self.command = [program or PROGRAMS / "sktuned", "--db", self.database, "--device", device]
        self.command += ["--metrics", "127.0.0.1:0", "--listen", self.unix, *map(str, flags)]
        self.setting = {"env": os.environ | (environment or {}), "user": user, "group": user}
        self.start()

    def start(self):
        self.folder.mkdir(exist_ok=True)
        with (self.folder / "log").open("w") as log:
            command = [*self.command, "--listen", self.tcp]
            self.process = subprocess.Popen(command, stderr=log, **self.setting)
        self.tcp = self.wait_for_log(r"listening on (127[\d.:]+)\D")[1]

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def wait_for_log(self, pattern):
        return wait_until(lambda: self.check_running() or re.search(pattern, self.log))

    def check_running(self):
        assert self.process.poll() is None, self.log

    def scrape(self):
        address = re.search(r"metrics are at http://([\d.:]+)", self.log)[1]
        with closing(http.client.HTTPConnection(address)) as connection:
            connection.request("GET", "/metrics")
            return connection.getresponse().read().decode()

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        series = re.findall(rf"^sktune_{name}({{.*}})? (\S+)$", self.scrape(), re.MULTILINE)
        wanted = [f'{label}="{value}"' for label, value in labels.items()]
        return sum(float(value) for own, value in series if all(each in own for each in wanted))

    def store(self, handle, variant, **fields):
        """Imports a plan that runs all of the handle's levels by one variant."""
        payload = f"levels 0..{handle.levels} {variant}".encode()
        key, levels = handle.report().key, {"count": handle.levels}
        record = v1.TuningRecord(key=key, levels=levels, payload=payload, **fields)
        with grpc.insecure_channel(self.unix) as channel:
            channel.unary_unary("/sktune.v1.Sktune/ImportPlans")(record.SerializeToString())

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait()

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


class RunningSum:
    """Ones on the diagonal and -1 below it, so that each size has a pattern and a known x."""

    def __init__(self, client, rows, **options):
        self.matrix = sp.diags_array([1.0, -1.0], offsets=[0, -1], shape=(rows, rows), format="csr")
        self.handle = client.triangular(self.matrix, **options)

    def solve(self, step=1):
        rows = self.handle.shape[0]
        x, info = self.handle.solve_with_info(np.full(rows, float(step)))
        assert np.array_equal(x, step * np.arange(1, rows + 1))
        return info


@pytest.fixture
def running_sum():
    return RunningSum


@pytest.fixture
def eventually():
    return wait_until


@pytest.fixture
def root():
    return ROOT


@pytest.fixture(scope="session")
def programs():
    return PROGRAMS


@pytest.fixture
def folder():
    """Shorter than `tmp_path`, as a socket's path must be."""
    with tempfile.TemporaryDirectory(prefix="sktune-") as name:
        yield Path(name)


@pytest.fixture
def refusal(folder):
    """What a daemon that fails to start says."""

    def run(*flags, status=1, device="cpu"):
        command = [PROGRAMS / "sktuned", "--db", folder / "plans.db", "--device", device, *flags]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert result.returncode == status
        return result.stderr

    return run


@pytest.fixture
def run_cli():
    def run(*words, status=0):
        command = [PROGRAMS / "sktune", *map(str, words)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert result.returncode == status, result.stderr
        return result.stderr if status else result.stdout

    return run


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    """A folder with `tokens`, NAME.token, and NAME.pem and NAME.key. `stranger` signed its own."""
    folder = tmp_path_factory.mktemp("keys")
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:false"]
    hosts = ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    everyone = {"ca": [], "stranger": [], "server": signed + hosts}
    for name, flags in (everyone | dict.fromkeys(("one", "two", "local"), signed)).items():
        command = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", f"/CN={name}"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
        command += ["-out", f"{name}.pem", "-keyout", f"{name}.key", *flags]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    tokens = {name: secrets.token_hex(16) for name in ("one", "two", "stranger")}
    for name, token in tokens.items():
        (folder / f"{name}.token").write_text(token + "\n")
    (folder / "tokens").write_text("# Clients\none {one}\n\ntwo\t{two}\n".format(**tokens))
    return folder


@pytest.fixture
def start_daemon():
    daemons = []

    def start(*arguments, **options):
        daemons.append(Daemon(*arguments, **options))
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
