"""The brokers as deploy/cluster starts them, with workers, the Python client and a webhook."""

import base64
import binascii
import json
import os
import re
import secrets
import select
import signal
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from conftest import ROOT
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from support import NATS_SERVER, eventually, free_port, http, latest, metric, plant, run, running

import lockstep


def start_brokers(programs, tmp_path, program=NATS_SERVER):
    """The script's ports are fixed, so each broker has a loopback address of its own."""
    hosts = [f"127.{os.getpid() % 250 + 1}.0.{last}" for last in (1, 2, 3)]
    for name in ("workers", "devices"):
        (tmp_path / f"{name}-password").write_text(secrets.token_hex(16) + "\n")
    for i, host in enumerate(hosts):
        places = {"SECRETS": tmp_path, "DATA": tmp_path / f"nats-{i}", "TMPDIR": tmp_path,
                  "LISTEN_HOST": host, "NATS_SERVER": program}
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
    for host in hosts:
        eventually(lambda: run(ROOT / "deploy/cluster/broker-ready", host))

    rules = ROOT / "deploy/cluster/prometheus-rules.yml"
    run("promtool", "check", "rules", rules)
    scrape = http(workers[1].url + "/metrics")[1]
    run("promtool", "check", "metrics", input=scrape)
    for name in re.findall(r"lockstep_\w+", rules.read_text()):
        assert f"TYPE {name} " in scrape


def one_broker(programs, tmp_path, config=""):
    port = free_port()
    (tmp_path / "nats.conf").write_text(f"listen: 127.0.0.1:{port}\n" + (
        config or "jetstream { store_dir: STORE }").replace("STORE", f'"{tmp_path}"'))
    programs.start(NATS_SERVER, "--config", tmp_path / "nats.conf")
    return ["--nats", f"127.0.0.1:{port}"]


def account(limits):
    return ("jetstream { store_dir: STORE }\nno_auth_user: u\n"
            f"accounts {{ A {{ jetstream {{ {limits} }}, users: [{{ user: u, password: p }}] }} }}")


@pytest.mark.parametrize("config", [
    account("max_file: 1G"), account("max_file: 1G, max_bytes_required: true"),
    account("max_bytes_required: true, disk_max_stream_bytes: 100M"),
    "jetstream { store_dir: STORE, max_file_store: 1G }"])
def test_a_worker_fits_into_a_small_account(programs, tmp_path, config):
    worker = programs.lockstepd(*one_broker(programs, tmp_path, config))
    assert worker.client.send("s", plant()).rows == 600


def test_an_account_that_cannot_do_is_named(programs, tmp_path):
    flags = one_broker(programs, tmp_path, account("max_streams: 3"))
    said = run("lockstepd", *flags, "--data-dir", tmp_path / "unused", ok=False, timeout=20).stderr
    assert "account does not allow it" in said and "maximum number of streams" in said


def test_a_full_worker_leaves_its_partitions_to_one_with_room(programs, tmp_path):
    flags = one_broker(programs, tmp_path)
    roomy = programs.lockstepd(*flags)
    streams = [f"stream-{i}" for i in range(12)]
    for stream in streams:
        roomy.client.send(stream, np.zeros((1, 3)))
    full = programs.lockstepd(*flags, "--max-memory-mib", 1)
    eventually(lambda: "cannot take" in full.log())
    eventually(lambda: sum(
        metric(one, "lockstep_cluster_partitions") for one in (roomy, full)) == 256, 20)
    assert [full.client.status(stream).rows for stream in streams] == [1] * len(streams)


def test_the_client_leaves_a_worker_that_hangs(programs, tmp_path):
    flags = one_broker(programs, tmp_path)
    workers = [programs.lockstepd(*flags) for _ in range(2)]
    client = lockstep.Client([worker.address for worker in workers], timeout=30)
    client.send("s", np.zeros((1, 3)))
    workers[client._connection._turn].process.send_signal(signal.SIGSTOP)
    assert client.status("s").rows == 1


@pytest.mark.skipif("LOCKSTEP_NATS_2_10" not in os.environ, reason="see tests/other-versions")
def test_a_cluster_of_nats_2_10_is_refused_by_name(programs, tmp_path):
    hosts = start_brokers(programs, tmp_path, os.environ["LOCKSTEP_NATS_2_10"])
    said = run("lockstepd", "--nats", ",".join(hosts), "--nats-user", "workers",
               "--nats-secret-file", tmp_path / "workers-password", "--data-dir",
               tmp_path / "unused", ok=False, timeout=40).stderr
    assert "is NATS 2.10." in said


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
    programs.start(NATS_SERVER, "-a", "127.0.0.1", "-p", port, "-js", "-sd", tmp_path)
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
    programs.start(NATS_SERVER, "--config", tmp_path / "nats.conf")

    flags = ["--nats", f"127.0.0.1:{port}"]
    worker = programs.lockstepd(*flags, "--nats-credentials", tmp_path / "user.creds")
    assert worker.client.send("s", np.zeros((2, 3))).rows == 2
    refused = run("lockstepd", *flags, "--data-dir", tmp_path / "unused", ok=False)
    assert "Authorization Violation" in refused.stderr


def test_one_worker_runs_each_source_and_the_other_takes_it_over(programs, tmp_path):
    hosts, broker, frame = start_brokers(programs, tmp_path), programs.mosquitto(), plant()
    frame[:100].to_csv(tmp_path / "log.csv")
    config = json.dumps({
        "nats": ",".join(hosts), "nats_user": "workers",
        "nats_secret_file": f"{tmp_path}/workers-password",
        "streams": [{"name": "file", "file": f"{tmp_path}/log.csv"},
                    {"name": "mqtt", "mqtt": broker.url, "topic": "a", "interval": "1s",
                     "straggler_wait": "100ms"}]})
    workers = [programs.lockstepd(config=config) for _ in range(2)]

    def runs(worker, name):
        return f'lockstep_source_up{{kind="{name}",source="{name}"}} 1' in http(
            worker.url + "/metrics")[1]

    eventually(lambda: all(metric(one, "lockstep_cluster_partitions") > 100 for one in workers))
    for name in "file", "mqtt":
        running(workers[0], name)
        eventually(lambda: sum(runs(worker, name) for worker in workers) == 1)
    messages = [json.dumps({"value": i, "ts": 1_700_000_000 + i}) for i in range(100)]
    broker.publish("a", *messages[:50])
    other, owner = sorted(workers, key=lambda worker: runs(worker, "mqtt"))
    owner.stop()
    broker.publish("a", *messages[50:])
    frame[100:150].to_csv(tmp_path / "log.csv", mode="a", header=False)
    eventually(lambda: [one.rows for one in other.client.streams()] == [150, 100])
    assert latest(other, "mqtt").a.tolist() == list(range(100))
