"""One config file, with the real Prometheus, Alertmanager and Mosquitto, and each restarted."""

import itertools
import json
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from support import eventually, free_port, http, latest, running, sources_of

STEP = 0.5
OLD, NEW = ([f"{name}-{i}" for i in range(6)] for name in ("old", "new"))


class Exporter(BaseHTTPRequestHandler):
    def do_GET(self):
        pods, level = self.server.deployed
        self.send_response(200)
        self.end_headers()
        for pod in pods:
            value = round(self.server.random.normal(level, 5), 2)
            self.wfile.write(f'latency{{pod="{pod}",service="api"}} {value}\n'.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def exporter():
    with ThreadingHTTPServer(("127.0.0.1", 0), Exporter) as started:
        started.deployed, started.random = (OLD, 100), np.random.default_rng(1)
        threading.Thread(target=started.serve_forever, args=(0.05,), daemon=True).start()
        yield started
        started.shutdown()


def start_prometheus(programs, exporter, http_port):
    """With a quarter of an hour of history."""
    times = pd.date_range(end=pd.Timestamp.now("UTC").floor("1s"), periods=1800, freq="500ms")
    labels = f'instance="127.0.0.1:{exporter.server_port}",job="pods"'
    history = {f'latency{{{labels},pod="{pod}",service="api"}}':
               pd.Series(exporter.random.normal(100, 5, len(times)).round(2), times)
               for pod in OLD}
    return programs.prometheus({**history, f"up{{{labels}}}": pd.Series(1, times)}, {
        "scrape_configs": [{"job_name": "pods", "scrape_interval": "500ms", "static_configs": [
            {"targets": [f"127.0.0.1:{exporter.server_port}"]}]}],
        "remote_write": [{
            "url": f"http://127.0.0.1:{http_port}/api/v1/write?stream=written&interval=500ms",
            "queue_config": {"min_shards": 4, "batch_send_deadline": "1s"}}]})


def publish(broker, published, ending):
    """As a device that keeps what it could not send."""
    start = int(time.time())
    for row in itertools.count():
        if ending.wait(max(0, start + row * STEP - time.time())):
            return
        second = start + row * STEP
        eventually(lambda: broker.publish("plant/heat", json.dumps({"value": row, "ts": second})))
        published[int(second * 1000) * 10**6] = row


def ask(prometheus, path, **parameters):
    [series] = json.loads(http(f"{prometheus.url}/api/v1/{path}?{urlencode(parameters)}")[1])[
        "data"]["result"]
    return {round(second * 1000) * 10**6: float(value) for second, value in series["values"]}


def column(server, stream, pod):
    return latest(server, stream).filter(like=f'"{pod}"').iloc[:, 0].dropna().to_dict()


def test_every_row_is_stored_once_and_a_slow_deploy_pages_once(programs, exporter, hook):
    http_port = free_port()
    prometheus = start_prometheus(programs, exporter, http_port)
    alertmanager = programs.alertmanager(hook.url, group_by=["..."], group_interval="1s")
    broker = programs.mosquitto()
    server = programs.lockstepd(http_port=http_port, config=json.dumps({
        "streams": [{"name": "pods", "prometheus": prometheus.url, "query": "latency",
                     "step": "500ms", "since": "14m", "peers_by": "service"},
                    {"name": "plant", "mqtt": broker.url, "topic": "plant/#", "interval": "500ms"}],
        "notify": [{"alertmanager": alertmanager.url}]}))
    for name in "pods", "plant", "written":
        running(server, name)
    published, ending = {}, threading.Event()
    device = threading.Thread(target=publish, args=(broker, published, ending), daemon=True)
    device.start()
    for program in prometheus, alertmanager, broker, server:
        program.stop(signal.SIGKILL if program is server else signal.SIGTERM)
        time.sleep(2)
        program.start()
        rows = eventually(lambda: server.client.status("pods").rows)
        eventually(lambda: server.client.status("pods").rows > rows + 3)
    assert hook.taken == []

    exporter.deployed = (NEW, 1000)
    eventually(lambda: hook.taken)
    # Long enough for the old pods to be missed.
    eventually(lambda: len(column(server, "pods", "new-0")) > 35)
    ending.set()
    device.join()
    [page] = hook.taken
    [alert] = page["alerts"]
    assert alert["labels"]["stream"] == "pods" and "new-0" in alert["annotations"]["channels"]
    assert [len(alarm.names) for alarm in server.client.alarms("pods")] == [6]

    eventually(lambda: latest(server, "plant")["plant/heat"].to_dict() == published)
    eventually(lambda: len(column(server, "written", "new-0")) > 5)
    for pod in "old-0", "new-0":
        query, polled = f'latency{{pod="{pod}"}}', column(server, "pods", pod)
        steps = dict(start=min(polled) / 1e9, end=max(polled) / 1e9, step=STEP)
        assert polled.items() <= ask(prometheus, "query_range", query=query, **steps).items()
        fresh = f"{query} and timestamp({query}) > time() - {STEP}"
        assert ask(prometheus, "query_range", query=fresh, **steps).items() <= polled.items()
        written = column(server, "written", pod)
        scraped = {moment - moment % (5 * 10**8): value
                   for moment, value in ask(prometheus, "query", query=query + "[5m]").items()}
        assert written.items() <= scraped.items()
        # Prometheus itself sends nothing that it scraped in its last moments before a restart.
        assert sum(min(written) < moment < max(written) and moment not in written
                   for moment in scraped) <= 4
    assert "too late" not in sources_of(server)["written"]["last_error"]
