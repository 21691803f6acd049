"""Real programs on loopback, and data to give them."""

import getpass
import json
import os
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd

import lockstep
from lockstep.v1 import service_pb2


# tests/other-versions names another.
NATS_SERVER = os.environ.get("LOCKSTEP_NATS_SERVER", "nats-server")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(check, seconds=60):
    """The first result of `check` that is true. It may fail until then."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := check():
                return result
        except Exception:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)


def run(*words, ok=True, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done


def http(url, body=None, method=None, headers={}, context=None):
    request = urllib.request.Request(url, body and body.encode(), headers, method=method)
    try:
        with urllib.request.urlopen(request, context=context) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def scan(*words):
    return [json.loads(line) for line in run("lockstep", "scan", "--json", *words).stdout.split(
        "\n") if line]


def plant(rows=600, names="abcdef", event=slice(400, 450), end="2024-03-04", step="1min"):
    """Noise in which the second and third channels jump."""
    values = 20 + np.random.default_rng(1).normal(size=(rows, len(names)))
    values[event, 1:3] += 8
    times = pd.date_range(end=end, periods=rows, freq=step, name="time")
    return pd.DataFrame(values.round(4), times, list(names))


def metric(server, series):
    lines = http(server.url + "/metrics")[1].splitlines()
    return float(next(line for line in lines if line.startswith(series + " ")).split()[-1])


def latest(server, stream, *channels):
    """Up to 192 rows, to three decimals, by time in nanoseconds. By default, of every channel."""
    channels = channels or list(channels_of(server, stream))
    rows = server.client.call("GetChannelRows", service_pb2.GetChannelRowsRequest(
        stream=stream, channels=channels))
    return pd.DataFrame({one.name: np.array(one.values) + one.level for one in rows.series},
                        list(rows.times) or None).round(3)


def channels_of(server, stream):
    found = server.client.call("GetStream", service_pb2.GetStreamRequest(stream=stream))
    return {channel.name: channel for channel in found.config.channels}


def sources_of(server):
    listing = json.loads(http(server.url + "/v1/ListStreams", "{}", "POST",
                              {"Content-Type": "application/json"})[1])
    return {source["name"]: source for source in listing["sources"]}


def running(server, name):
    return eventually(lambda: sources_of(server)[name]["state"] == "STATE_RUNNING")


class Hook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), HookHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/in?key=secret"
        self.status, self.attempts, self.taken = 200, 0, []
        self.most_bytes = 1 << 30

    def seen(self):
        return [(one["stream"], one["event"]["paging"]) for one in self.taken]


class HookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.status if self.path == "/in?key=secret" else 404
        if int(self.headers["Content-Length"]) > self.server.most_bytes:
            status = 413
        self.server.authorization = self.headers["Authorization"]
        self.server.attempts += 1
        if status == 200:
            self.server.taken.append(body)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Process:
    def __init__(self, words, log, **options):
        self.words, self.log_path, self.options = list(map(str, words)), log, options
        self.start()

    def start(self):
        with open(self.log_path, "a") as log:
            self.process = subprocess.Popen(
                self.words, stdout=log, stderr=log, start_new_session=True, **self.options)

    def stop(self, how=signal.SIGKILL):
        try:
            os.killpg(self.process.pid, how)
        except ProcessLookupError:
            pass
        return self.process.wait()

    def log(self):
        return self.log_path.read_text()


class Server(Process):
    def __init__(self, folder, flags, prefix=(), http_port=None):
        self.folder = folder
        self.address = f"127.0.0.1:{free_port()}"
        self.http = f"127.0.0.1:{http_port or free_port()}"
        self.url = f"http://{self.http}"
        super().__init__([*prefix, "lockstepd", "--listen", self.address, "--http", self.http,
                          "--data-dir", folder, *flags], folder.with_suffix(".log"))
        keys = folder / "keys/admin.json"
        self.client = lockstep.Client(self.address, keys if keys.exists() else None)

    def cli(self, *words, **options):
        return run("lockstep", *words, "--server", self.address, **options)

    def start(self):
        starts = self.log().count("listening on") if self.log_path.exists() else 0
        super().start()
        eventually(lambda: self.log().count("listening on") > starts or self.process.poll())
        assert self.process.poll() is None, self.log()

    def restart(self, how=signal.SIGKILL):
        self.stop(how)
        self.start()


class Programs:
    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def _place(self):
        return self.folder / f"program-{len(self.started)}"

    def start(self, *words, **options):
        self.started.append(Process(words, self._place().with_suffix(".log"), **options))
        return self.started[-1]

    def lockstepd(self, *flags, config=None, prefix=(), http_port=None):
        if config is not None:
            (self.folder / "lockstep.yaml").write_text(config)
            flags += ("--config", self.folder / "lockstep.yaml")
        self.started.append(Server(self._place(), flags, prefix, http_port))
        return self.started[-1]

    def _serve(self, program, config, port, *flags):
        path = self._place().with_suffix(".yml")
        path.write_text(json.dumps(config))
        started = self.start(program, "--config.file", path, "--web.listen-address",
                             f"127.0.0.1:{port}", *flags)
        started.url = f"http://127.0.0.1:{port}"
        eventually(lambda: http(started.url + "/-/ready")[0] == 200)
        return started

    def mosquitto(self, more="allow_anonymous true"):
        """Its `publish` returns once the broker has each message."""
        port, data = free_port(), self._place()
        data.mkdir()
        (data / "conf").write_text(
            f"user {getpass.getuser()}\npersistence true\npersistence_location {data}/\n"
            f"listener {port} 127.0.0.1\n{more}\n")
        broker = self.start("mosquitto", "-c", data / "conf")
        broker.port, broker.url = port, f"mqtt://127.0.0.1:{port}"
        broker.publish = lambda topic, *messages, flags=(): run(
            "mosquitto_pub", "-h", "127.0.0.1", "-p", port, "-q", 1, "-t", topic, *flags,
            *(["-m", *messages] if len(messages) == 1 else ["-l"]), input="\n".join(messages),
            errors="surrogateescape")
        eventually(lambda: " running" in broker.log())
        return broker

    def alertmanager(self, webhook=None, receivers=None, templates=(), **route):
        receiver = {"name": "all", "webhook_configs": [{"url": webhook}] if webhook else []}
        config = {"route": {"receiver": "all", "group_wait": "1s", **route},
                  "receivers": receivers or [receiver], "templates": templates}
        return self._serve("prometheus-alertmanager", config, free_port(), "--storage.path",
                           self._place(), "--cluster.listen-address=")

    def prometheus(self, history={}, config={}, flags=(), port=None):
        """`history` has a pandas series for each Prometheus series."""
        data = self._place()
        data.mkdir()
        if history:
            lines = [f"{name} {value} {time.timestamp()}\n"
                     for name, series in history.items() for time, value in series.items()]
            (data / "text").write_text("".join(lines) + "# EOF\n")
            run("promtool", "tsdb", "create-blocks-from", "openmetrics", data / "text", data)
        return self._serve("prometheus", config, port or free_port(), "--storage.tsdb.path", data,
                           *flags)

    def stop(self):
        for process in self.started:
            process.stop()
