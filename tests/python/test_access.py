"""Who gets in on loopback."""

import json
import os
import socket
import sys

import numpy as np
import pytest
from conftest import ROOT
from support import NATS_SERVER, eventually, free_port, http, run

# It gives up root only once it has read what it needs.
STRANGER = """
import os, socket, sys, urllib.error, urllib.request, encodings.idna, lockstep
address, http, token = sys.argv[1:]
os.environ["LOCKSTEP_TOKEN"] = token
os.setuid(65534)
for call in lambda client: client.streams(), lambda client: client.delete("s"):
    try:
        print(len(call(lockstep.Client(address))))
    except lockstep.LockstepError as error:
        print(error.code)
for path in "/metrics", "/healthz":
    headers = {"Authorization": "Bearer " + token} if token else {}
    try:
        print(urllib.request.urlopen(urllib.request.Request(http + path, None, headers)).status)
    except urllib.error.HTTPError as error:
        print(error.code)
# The kernel says that a socket which has been closed is root's.
for _ in range(50):
    with socket.create_connection(("127.0.0.1", int(http.split(":")[-1]))) as hasty:
        hasty.sendall(b'POST /v1/DeleteStream HTTP/1.1\\r\\nHost: localhost\\r\\nContent-Length: 14'
                      b'\\r\\nContent-Type: application/json\\r\\n\\r\\n{"stream":"s"}')
"""

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")


def stranger(server, token=""):
    return run(sys.executable, "-B", "-c", STRANGER, server.address, server.url, token,
               cwd=ROOT / "client/python").stdout.split()


def grant(server, folder):
    server.cli("grant", "guest", "--role", "read", "--out", folder / "guest.json")
    return json.loads((folder / "guest.json").read_text())["token"]


@as_root
def test_another_user_needs_a_token(server, tmp_path):
    server.client.send("s", np.zeros((1, 2)))
    assert stranger(server) == ["UNAUTHENTICATED", "UNAUTHENTICATED", "401", "200"]
    token = grant(server, tmp_path)
    server.restart()
    assert stranger(server, token) == ["1", "PERMISSION_DENIED", "200", "200"]
    guest = ["--credentials", tmp_path / "guest.json"]
    assert "s" in server.cli("status", *guest).stdout
    assert "may not" in server.cli("delete", "s", *guest, ok=False).stderr
    assert server.client.status("s").rows == 1


@as_root
def test_workers_on_loopback_share_their_tokens(programs, tmp_path):
    port = free_port()
    programs.start(NATS_SERVER, "-a", "127.0.0.1", "-p", port, "-js", "-sd", tmp_path)
    one, other = (programs.lockstepd("--nats", f"127.0.0.1:{port}") for _ in range(2))
    one.client.send("s", np.zeros((1, 2)))
    token = grant(one, tmp_path)
    assert stranger(other, token)[0] == "1"
    other.cli("revoke", "guest")
    assert stranger(one, token)[0] == stranger(one)[0] == "UNAUTHENTICATED"


@pytest.mark.parametrize("host", ["localhost", "127.0.0.2", "[::1]"])
def test_the_own_user_needs_nothing_on_any_loopback_address(programs, tmp_path, host):
    if host == "[::1]" and "0000000000000001" not in open("/proc/net/if_inet6").read():
        pytest.skip("there is no IPv6")
    grpc, web = (f"{host}:{free_port()}" for _ in range(2))
    server = programs.start("lockstepd", "--listen", grpc, "--http", web, "--data-dir", tmp_path)
    eventually(lambda: "listening on" in server.log())
    run("lockstep", "status", "--server", grpc)
    assert http(f"http://{web}/metrics")[0] == 200


def test_idle_sockets_keep_out_no_probe_and_no_caller(server):
    host, port = server.http.split(":")
    idle = [socket.create_connection((host, port)) for _ in range(300)]
    assert http(server.url + "/healthz")[0] == http(server.url + "/metrics")[0] == 200
    assert idle[0].recv(1) == b""
