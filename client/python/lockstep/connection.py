"""The gRPC channel, its credentials, and what to do when the server goes away."""

from __future__ import annotations

import os
import random
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import json_format
from google.protobuf.message import Message

from lockstep.v1 import access_pb2, service_pb2

_SERVICE = service_pb2.DESCRIPTOR.services_by_name["Lockstep"]
_RETRY_PAUSE = 0.1
_OPTIONS = {
    "grpc.max_receive_message_length": -1,
    # gRPC would send rows through any http_proxy in the environment, even rows for this machine.
    "grpc.enable_http_proxy": 0,
    "grpc.use_local_subchannel_pool": 1,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    # Pings find a server that vanished without closing its calls.
    "grpc.keepalive_time_ms": 20_000,
    "grpc.http2.ping_timeout_ms": 20_000,
    "grpc.http2.max_pings_without_data": 0,
}
# Where there is another server to turn to, one that hangs is left sooner.
_HASTY_OPTIONS = {
    "grpc.keepalive_time_ms": 2000,
    "grpc.keepalive_timeout_ms": 5000,
    # Newer versions of gRPC go by this in its place.
    "grpc.http2.ping_timeout_ms": 5000,
    "grpc.min_reconnect_backoff_ms": 5000,
}
_CONNECT_WAIT = 0.3
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\]):\d+")


class LockstepError(Exception):
    """A call that failed. `code` is gRPC's name for the cause, such as "NOT_FOUND"."""

    def __init__(self, message: str, code: str = "UNKNOWN") -> None:
        super().__init__(message)
        self.code = code


def _read_credentials(path: str | os.PathLike[str] | None) -> access_pb2.Credentials:
    credentials = access_pb2.Credentials()
    if path := path or os.environ.get("LOCKSTEP_CREDENTIALS"):
        try:
            json_format.Parse(Path(path).read_bytes(), credentials)
        except json_format.ParseError:
            # The parser's own message could quote a secret.
            raise ValueError(f"{path} is not a file of Lockstep credentials") from None
    credentials.token = credentials.token or os.environ.get("LOCKSTEP_TOKEN", "")
    return credentials


def _open_channel(address: str, credentials: access_pb2.Credentials, hasty: bool) -> grpc.Channel:
    options: list[tuple[str, int | str]] = list(
        (_OPTIONS | _HASTY_OPTIONS if hasty else _OPTIONS).items())
    only_token = credentials == access_pb2.Credentials(token=credentials.token)
    if only_token and (not credentials.token or _LOOPBACK.fullmatch(address)):
        return grpc.insecure_channel(address, options)
    if credentials.server_name:
        options.append(("grpc.ssl_target_name_override", credentials.server_name))
    pems = credentials.trusted_certificates, credentials.client_key, credentials.client_certificate
    tls = grpc.ssl_channel_credentials(*(pem.encode() or None for pem in pems))
    return grpc.secure_channel(address, tls, options)


class Connection:
    def __init__(
        self, address: str | Sequence[str] | None, credentials: str | os.PathLike[str] | None,
        timeout: float, reconnect_for: float,
    ) -> None:
        if address is not None and not isinstance(address, str):
            address = ",".join(address)
        self.address = address or os.environ.get("LOCKSTEP_SERVER") or "127.0.0.1:7557"
        self.timeout = timeout
        self.reconnect_for = reconnect_for
        # A server that has never answered is more likely mistyped than restarting.
        self.has_answered = False
        self.closed = False
        secrets = _read_credentials(credentials)
        addresses = [one.strip() for one in self.address.split(",")]
        self._channels = [_open_channel(one, secrets, len(addresses) > 1) for one in addresses]
        # Clients with the same list spread over it.
        self._turn = random.SystemRandom().randrange(len(addresses))
        self._reached = len(addresses) == 1
        self._metadata = [("authorization", f"Bearer {secrets.token}")] if secrets.token else []

    @property
    def servers(self) -> int:
        return len(self._channels)

    def close(self) -> None:
        self.closed = True
        for channel in self._channels:
            channel.close()

    def turn_to_next(self) -> None:
        self._turn = (self._turn + 1) % len(self._channels)
        self._reached = len(self._channels) == 1

    def _channel(self) -> grpc.Channel:
        """Of several servers, the one in use, or after a failure the next that can be reached."""
        for _ in self._channels:
            if self._reached:
                break
            health = self._channels[self._turn].unary_unary("/grpc.health.v1.Health/Check")
            try:
                health(b"", timeout=_CONNECT_WAIT)
                self._reached = True
            except grpc.RpcError:
                self.turn_to_next()
        return self._channels[self._turn]

    def start(self, name: str, request: Any, timeout: float | None = None) -> Any:
        """Makes a call of any kind. A stream of requests is an iterator of encoded ones."""
        method = _SERVICE.methods_by_name[name]
        kind = {"Ingest": "stream_stream", "WatchAlarms": "unary_stream"}.get(name, "unary_unary")
        stub = getattr(self._channel(), kind)(
            f"/{_SERVICE.full_name}/{name}",
            response_deserializer=method.output_type._concrete_class.FromString)
        encoded = request.SerializeToString() if isinstance(request, Message) else request
        return stub(encoded, timeout=timeout, metadata=self._metadata)

    def call(self, name: str, request: Message) -> Any:
        """Makes a call with one answer. One that changes nothing is repeated through an outage."""
        reads = name.startswith(("Get", "List"))
        outage = Outage(self, min(self.timeout, self.reconnect_for) if reads else 0)
        while True:
            try:
                response = self.start(name, request, self.timeout)
            except grpc.RpcError as error:
                outage.outlast(error)
            else:
                outage.end()
                return response


class Outage:
    def __init__(self, connection: Connection, longest: float) -> None:
        self._connection = connection
        self._longest = longest
        self._began: float | None = None
        self._failures = 0

    def end(self) -> None:
        self._connection.has_answered = True
        self._began = None

    def outlast(self, error: grpc.RpcError) -> None:
        """Waits a moment if the call is worth another try, and otherwise raises its error."""
        connection, code, message = self._connection, error.code(), error.details()
        # gRPC cancels the calls that reach a server while it stops.
        if code == grpc.StatusCode.CANCELLED and not connection.closed:
            code = grpc.StatusCode.UNAVAILABLE
        if code == grpc.StatusCode.UNAVAILABLE:
            connection.turn_to_next()
            self._began = self._began or time.monotonic()
            self._failures += 1
            hopeful = connection.has_answered or self._failures < connection.servers
            if hopeful and time.monotonic() - self._began < self._longest:
                time.sleep(_RETRY_PAUSE)
                return
            message = f"lockstepd at {connection.address} is unavailable: {message}"
        raise LockstepError(message, code.name) from None
