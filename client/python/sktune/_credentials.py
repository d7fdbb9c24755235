"""What a client shows to a server that asks: TLS, a certificate and a token."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from sktune.errors import make_error

File = str | os.PathLike[str] | None


def _read(file: File, variable: str) -> bytes | None:
    file = file or os.environ.get(variable)
    if not file:
        return None
    try:
        contents = Path(file).read_bytes()
    except OSError as error:
        raise make_error("BAD_CREDENTIALS", f"{file}: {error.strerror}") from None
    if not contents:
        raise make_error("BAD_CREDENTIALS", f"{file}: there is nothing to read")
    return contents


def _is_on_this_machine(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or address.startswith("unix:")


@dataclass(frozen=True)
class Credentials:
    tls: bool
    server_ca: File
    client_cert: File
    client_key: File
    token_file: File
    token: str | None = field(repr=False)

    def for_channel(self, address: str) -> grpc.ChannelCredentials | None:
        """None for plain text, which is all that a Unix socket speaks."""
        if address.startswith("unix:"):
            return None
        authority = _read(self.server_ca, "SKTUNE_SERVER_CA")
        key = _read(self.client_key, "SKTUNE_CLIENT_KEY")
        certificate = _read(self.client_cert, "SKTUNE_CLIENT_CERT")
        if (key is None) != (certificate is None):
            raise make_error("BAD_CREDENTIALS", "a client's certificate and its key go together")
        if self.tls or authority or certificate:
            return grpc.ssl_channel_credentials(authority, key, certificate)
        return None

    def headers(self, address: str, has_tls: bool) -> tuple[tuple[str, str], ...]:
        token = self.token or (_read(self.token_file, "SKTUNE_TOKEN_FILE") or b"").decode("latin1")
        if not token:
            return ()
        if not re.fullmatch(r"[!-~]+", token := token.rstrip()):
            raise make_error("BAD_CREDENTIALS", "a token is one word of printable ASCII")
        if not has_tls and not _is_on_this_machine(address):
            raise make_error("BAD_CREDENTIALS", "a token is not sent beyond loopback without TLS")
        return (("authorization", f"Bearer {token}"),)
