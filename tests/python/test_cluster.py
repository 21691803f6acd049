"""The brokers as deploy/cluster starts them, with workers, the Python client and a webhook."""

import base64
import binascii
import json
import os
import re
import secrets
import select
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from conftest import ROOT
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from support import eventually, free_port, http, run

import lockstep


def start_brokers(programs, tmp_path):
    """The script's ports are fixed, so each broker has a loopback address of its own."""
    hosts = [f"127.{os.getpid() % 250 + 1}.0.{last}" for last in (1, 2, 3)]
    for name in ("workers", "devices"):
        (tmp_path / f"{name}-password").write_text(secrets.token_hex(16) + "\n")
    for i, host in enumerate(hosts):
        places = {"SECRETS": tmp_path, "DATA": tmp_path / f"nats-{i}", "TMPDIR": tmp_path,
                  "LISTEN_HOST": host}
        programs.start(ROOT / "deploy/cluster/start-broker", f"nats-{i}", *hosts,
                       env=os.environ | places)
    return hosts


def test_a_client_with_a_list_a_sensor_and_a_webhook_outlast_a_worker(programs, tmp_path):
    pages = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            pages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["id"])
            self.send_response(204)
            self.end_headers()

    hook = HTTPServer(("127.0.0.1", 0), Hook)
    threading.Thread(target=hook.serve_forever, daemon=True).start()
    hosts = start_brokers(programs, tmp_path)
    config = f"""
        nats: {",".join(hosts)}
        nats_user: workers
        nats_secret_file: {tmp_path}/workers-password
        streams: [{{name: declared, channels: [a]}}]
        notify: [{{webhook: "http://127.0.0.1:{hook.server_port}"}}]"""
    workers = [programs.lockstepd(config=config) for _ in range(2)]
    client = lockstep.Client([f"127.0.0.1:{free_port()}", *(worker.address for worker in workers)])
    streams = [f"stream-{i}" for i in range(8)]
    loud = np.array([[0.1, 50, -0.2]])
    for stream in streams:
        client.send(stream, loud, baseline="standard")
    eventually(lambda: len(pages) == len(streams))
    watch = client.watch()

    assert workers[0].stop(15) == 0
    for stream in streams:
        client.send(stream, np.random.default_rng(1).normal(size=(200, 3)))
    closed = []
    while len(closed) < len(streams):
        if (event := next(watch)).paging == "resolve":
            closed.append(event.stream)
    assert sorted(closed) == streams
    eventually(lambda: len(set(pages)) == 2 * len(streams))
    assert len(pages) == len(set(pages))

    device = ["-h", hosts[1], "-u", "devices", "-P",
              (tmp_path / "devices-password").read_text().strip()]
    eventually(lambda: run("mosquitto_pub", *device, "-q", 1, "-t", "lockstep/rows/declared",
                           "-m", '{"time": "2024-05-01T10:00:00Z", "a": 1}'))
    eventually(lambda: client.status("declared").rows == 1)
    run("mosquitto_pub", "-h", hosts[1], "-t", "lockstep/rows/declared", "-m", "{}", ok=False)
    hook.shutdown()

    rules = ROOT / "deploy/cluster/prometheus-rules.yml"
    run("promtool", "check", "rules", rules)
    scrape = http(workers[1].url + "/metrics")[1]
    run("promtool", "check", "metrics", input=scrape)
    for name in re.findall(r"lockstep_\w+", rules.read_text()):
        assert f"TYPE {name} " in scrape


class Cable:
    """A TCP connection to one port that can be cut."""

    def __init__(self, port):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.is_cut = False
        threading.Thread(target=self.carry, args=(port,), daemon=True).start()

    def carry(self, port):
        other = {}
        while not self.is_cut:
            for end in select.select([self.listener, *other], [], [], 0.05)[0]:
                if end is self.listener:
                    near, far = end.accept()[0], socket.create_connection(("127.0.0.1", port))
                    other |= {near: far, far: near}
                else:
                    other[end].sendall(end.recv(1 << 20))
        for end in (self.listener, *other):
            end.close()


def test_a_worker_that_is_cut_off_sends_its_clients_to_the_others(programs, tmp_path):
    port = free_port()
    programs.start("nats-server", "-a", "127.0.0.1", "-p", port, "-js", "-sd", tmp_path)
    cable = Cable(port)
    whole = programs.lockstepd("--nats", f"127.0.0.1:{port}")
    cut = programs.lockstepd("--nats", f"127.0.0.1:{cable.port}")
    streams = [f"stream-{i}" for i in range(8)]
    for stream in streams:
        cut.client.send(stream, np.zeros((1, 3)), baseline="standard")
    watch = lockstep.Client(cut.address, reconnect_for=1)
    watches = [watch.watch(stream) for stream in streams]
    time.sleep(0.5)

    cable.is_cut = True
    for one in watches:
        with pytest.raises(lockstep.LockstepError, match="cannot reach"):
            next(one)
    client = lockstep.Client([cut.address, whole.address])
    for stream in streams:
        client.send(stream, np.ones((1, 3)))
        assert client.status(stream).rows == 2


class NatsKey:
    """An identity as NATS writes it: "O" for an operator, "A" an account or "U" a user."""

    def __init__(self, kind):
        role, seed = ord(kind) - ord("A") << 3, secrets.token_bytes(32)
        self.key = Ed25519PrivateKey.from_private_bytes(seed)
        self.public = self.text([role], self.key.public_key().public_bytes(
            Encoding.Raw, PublicFormat.Raw))
        self.seed = self.text([18 << 3 | role >> 5, role << 3 & 255], seed)

    @staticmethod
    def text(prefix, key):
        body = bytes(prefix) + key
        checked = body + binascii.crc_hqx(body, 0).to_bytes(2, "little")
        return base64.b32encode(checked).decode().rstrip("=")

    def vouch(self, subject, **nats):
        def part(data):
            return base64.urlsafe_b64encode(data).decode().rstrip("=")

        claims = {"iss": self.public, "sub": subject.public, "nats": {"version": 2, **nats}}
        signed = ".".join(part(json.dumps(one).encode())
                          for one in ({"typ": "JWT", "alg": "ed25519-nkey"}, claims))
        return f"{signed}.{part(self.key.sign(signed.encode()))}"


def test_a_worker_logs_in_with_a_creds_file(programs, tmp_path):
    operator, system, account, user = map(NatsKey, "OAAU")
    unlimited = dict.fromkeys(["subs", "data", "payload"], -1)
    storage = dict.fromkeys(["conn", "disk_storage", "streams", "consumer"], -1)
    port = free_port()
    (tmp_path / "nats.conf").write_text(f"""
        listen: 127.0.0.1:{port}
        jetstream {{ store_dir: "{tmp_path}" }}
        operator: "{operator.vouch(operator, type="operator")}"
        system_account: "{system.public}"
        resolver: MEMORY
        resolver_preload {{
          {system.public}: "{operator.vouch(system, type="account", limits=unlimited)}"
          {account.public}: "{operator.vouch(account, type="account", limits=unlimited | storage)}"
        }}""")
    (tmp_path / "user.creds").write_text("".join(
        f"-----BEGIN {title}-----\n{text}\n------END {title}------\n" for title, text in [
            ("NATS USER JWT", account.vouch(user, type="user", **unlimited)),
            ("USER NKEY SEED", user.seed)]))
    programs.start("nats-server", "--config", tmp_path / "nats.conf")

    flags = ["--nats", f"127.0.0.1:{port}"]
    worker = programs.lockstepd(*flags, "--nats-credentials", tmp_path / "user.creds")
    assert worker.client.send("s", np.zeros((2, 3))).rows == 2
    refused = run("lockstepd", *flags, "--data-dir", tmp_path / "unused", ok=False)
    assert "Authorization Violation" in refused.stderr
