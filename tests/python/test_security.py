"""Who may connect, and what each client may touch."""

import json
import os
import subprocess

import grpc
import numpy as np
import pytest

import sktune
from sktune.v1 import sktune_pb2 as v1

OPEN_TO_ANYONE = "--insecure-anyone-can-connect-and-eavesdrop"


@pytest.fixture
def tls(keys):
    return ["--tls-cert", keys / "server.pem", "--tls-key", keys / "server.key"]


@pytest.fixture(params=["token", "certificate"])
def way(request):
    return request.param


@pytest.fixture
def guarded(folder, start_daemon, keys, tls, way):
    proof = ["--tokens", keys / "tokens"] if way == "token" else ["--client-ca", keys / "ca.pem"]
    return start_daemon(
        folder, *tls, *proof, "--admin", "one", environment={"SPDLOG_LEVEL": "debug"}
    )


@pytest.fixture
def credentials(keys, way):
    def of(name):
        token = {"token_file": keys / f"{name}.token"}
        certificate = {"client_cert": keys / f"{name}.pem", "client_key": keys / f"{name}.key"}
        return {"server_ca": keys / "ca.pem"} | (token if way == "token" else certificate)

    return of


def reason_of(address, **options):
    with pytest.raises(sktune.Error) as caught, sktune.connect(address, **options) as client:
        client.triangular([[2]])
    return caught.value.reason


def flags_of(options):
    return [f"--{name.replace('_', '-')}={file}" for name, file in options.items()]


def test_only_known_clients_get_in(guarded, credentials, keys, way):
    for shared in (True, False):
        with sktune.connect(guarded.tcp, shared_memory=shared, **credentials("one")) as client:
            x, info = client.triangular([[2]]).solve_with_info([1])
        assert (x, info.used_shared_memory) == (0.5, shared)

    assert reason_of(guarded.tcp) == "UNAVAILABLE"
    assert reason_of(guarded.tcp, server_ca=keys / "ca.pem") == "UNAUTHENTICATED"
    assert (
        reason_of(guarded.tcp, **credentials("one") | {"server_ca": keys / "stranger.pem"})
        == "UNAVAILABLE"
    )
    if way == "token":
        assert reason_of(guarded.tcp, **credentials("stranger")) == "UNAUTHENTICATED"
        assert reason_of(guarded.unix) == "UNAUTHENTICATED"
    else:
        assert reason_of(guarded.tcp, **credentials("stranger")) == "UNAVAILABLE"
        assert reason_of(guarded.tcp, **credentials("local")) == "UNAUTHENTICATED"


def test_a_matrix_is_its_owners_alone(guarded, credentials):
    with (
        sktune.connect(guarded.tcp, **credentials("two")) as owner,
        sktune.connect(guarded.tcp, **credentials("one")) as other,
    ):
        lu = owner.splu([[2.0]], keep_copy=False)
        name, number = lu._remote.summary.handle, {"numbers": [8]}

        def ask(method, **request):
            message = getattr(v1, f"{method}Request")(**request).SerializeToString()
            call = other._connection.channels[0].unary_stream(f"/sktune.v1.Sktune/{method}")
            return list(call(message, metadata=other._connection.headers))

        fields = {"Solve": {"b": number}, "UpdateValues": {"values": number}}
        for method in ("Solve", "UpdateValues", "Tune", "GetPlan", "GetFactors", "ShareMemory"):
            with pytest.raises(grpc.RpcError) as caught:
                ask(method, handle=name, **fields.get(method, {}))
            assert caught.value.code() == grpc.StatusCode.NOT_FOUND
        ask("Release", handle=name)

        mine, task = other.matrix([[2.0]]), {"iteration": {"preconditioner": name}}
        [reply] = ask("Solve", handle=mine._remote.summary.handle, b=number, task=task)
        assert v1.SolveReply.FromString(reply).failure.reason == "UNKNOWN_PRECONDITIONER"
        assert lu.solve([1]) == 0.5


def test_plans_change_only_for_an_administrator(guarded, credentials, run_cli, folder):
    one, two = (["--server", guarded.tcp, *flags_of(credentials(name))] for name in ("one", "two"))
    with sktune.connect(guarded.tcp, **credentials("two")) as client:
        client.triangular([[2]]).tune(effort="quick")
    run_cli("export", folder / "plans.json", *two)
    for words in (["forget", "--all"], ["import", folder / "plans.json"]):
        assert "administrator" in run_cli(*words, *two, status=1)
        run_cli(*words, *one)


def test_without_authentication_the_socket_administers_and_tcp_does_not(daemon, run_cli):
    run_cli("forget", "--all", "--server", daemon.unix)
    assert "administrator" in run_cli("forget", "--all", "--server", daemon.tcp, status=1)


def test_both_clients_read_the_environment(guarded, credentials, run_cli, monkeypatch):
    for name, file in credentials("two").items():
        monkeypatch.setenv(f"SKTUNE_{name.upper()}", str(file))
    run_cli("list", "--server", guarded.tcp)
    with sktune.connect(guarded.tcp) as client:
        assert client.triangular([[2]]).solve([1]) == 0.5


def test_no_secret_or_value_is_logged(guarded, credentials, keys):
    with sktune.connect(guarded.tcp, **credentials("one")) as client:
        handle = client.triangular([[271828.0]])
        handle.solve([314159.0])
        with pytest.raises(sktune.Error):
            handle.update_values(np.array([np.inf]))
        secrets = ["271828", "314159", handle._remote.summary.handle]
    reason_of(guarded.tcp, **credentials("stranger"))
    secrets += [(keys / f"{name}.token").read_text().strip() for name in ("one", "stranger")]
    assert "NOT_FINITE" in guarded.log
    assert not [secret for secret in secrets if secret in guarded.log + guarded.scrape()]


def test_the_libraries_messages_join_the_log(folder, start_daemon, tls):
    daemon = start_daemon(folder, *tls, "--log-format", "json")
    assert reason_of(daemon.tcp) == "UNAVAILABLE"
    daemon.wait_for_log("Handshake failed")
    assert {json.loads(line)["level"] for line in daemon.log.splitlines()} == {"info", "warning"}


def test_a_tls_mistake_is_not_blamed_on_an_absent_server(folder, start_daemon, tls, run_cli):
    address = start_daemon(folder, *tls).tcp
    for flags, remedy in (([], "whether it needs TLS"), (["--tls"], "its CA is given")):
        assert remedy in run_cli("list", "--server", address, *flags, status=1)
        with (
            sktune.connect(address, tls=bool(flags)) as client,
            pytest.raises(sktune.UnavailableError, match=remedy),
        ):
            client.triangular([[2]])


def test_a_token_does_not_leave_the_machine_in_plain_text(daemon, keys, run_cli):
    address, token = daemon.tcp.replace("127.0.0.1", "0.0.0.0"), keys / "one.token"
    with pytest.raises(sktune.InputError, match="without TLS"):
        sktune.connect(address, token_file=token)
    assert "without TLS" in run_cli("list", "--server", address, "--token-file", token, status=1)


def test_beyond_loopback_takes_tls_and_authentication(folder, refusal, start_daemon, keys, tls):
    everywhere, tokens = ["--listen", "0.0.0.0:0"], ["--tokens", keys / "tokens"]
    for flags in (tls, tokens):
        assert OPEN_TO_ANYONE in refusal(*everywhere, *flags)
    for flags in (tls + tokens, [*tokens, OPEN_TO_ANYONE]):
        daemon = start_daemon(folder, *everywhere, *flags)
        daemon.wait_for_log("listening on 0.0.0.0")
        daemon.stop()


def test_bad_credentials_stop_the_start_unquoted(folder, refusal, keys):
    for text in ("", "one short-secret", "long-secret-without-a-name", "local " + "secret" * 3):
        (folder / "tokens").write_text(text)
        log = refusal("--tokens", folder / "tokens")
        assert "tokens" in log
        assert "secret" not in log
    assert "together" in refusal("--tls-cert", keys / "server.pem")
    assert "needs --tls-cert" in refusal("--client-ca", keys / "ca.pem")
    assert "its unencrypted key" in refusal(
        "--tls-cert", keys / "one.pem", "--tls-key", keys / "two.key"
    )


def test_flags_override_the_environment_which_overrides_the_file(programs, folder):
    config = folder / "sktune.toml"
    config.write_text(f'db = "{folder}/plans.db"\ndevice = "cpu"\nthreads = 3\ntokens = "absent"\n')

    def threads(*flags, config=config, **variables):
        command = [programs / "sktune", "devices", "--json", *flags]
        result = subprocess.run(
            command,
            env=os.environ | variables | {"SKTUNE_CONFIG": str(config)},
            capture_output=True,
        )
        return result.returncode == 0 and json.loads(result.stdout)["machine"]["threads"]

    assert threads() == 3
    assert threads(SKTUNE_THREADS="4") == 4
    assert threads("--threads", "5", SKTUNE_THREADS="4") == 5
    assert not threads(config=folder / "absent.toml")
