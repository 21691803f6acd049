"""The Prometheus reader, against a real one and a mock of how its relatives answer."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest
from support import eventually

from lockstep.v1 import service_pb2


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        start, end, step = (float(form[name]) for name in ("start", "end", "step"))
        times = np.arange(start, min(end, time.time() - self.server.hidden) + step / 100, step)
        values = [[round(one, 3), "1"] for one in times]
        result = [{"metric": {"__name__": "load"}, "values": values}, *self.server.more]
        answer = {"status": "success", "data": {"result": result if values else []}}
        status = 200 if self.headers["X-Scope-OrgID"] == self.server.tenant else 401
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer | self.server.extra).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def mock():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.hidden, mock.more, mock.extra, mock.tenant = 0, [], {}, None
        mock.words = ["send", "--stream", "s", "--query", "load", "--prometheus",
                      f"http://127.0.0.1:{mock.server_port}"]
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()


def stored(server, channel="load"):
    request = service_pb2.GetChannelRowsRequest(stream="s", channels=[channel])
    return server.client.call("GetChannelRows", request)


def test_waits_for_steps_that_a_server_shows_late(programs, server, mock):
    mock.hidden = 0.7
    programs.start("lockstep", *mock.words, "--server", server.address, "--follow",
                   "--step", "100ms", "--since", "2s")
    eventually(lambda: server.client.status("s").rows > 30, 20)
    assert set(np.diff(stored(server).times)) == {10**8}


@pytest.mark.parametrize("extra", [{"isPartial": True}, {"warnings": ["store 2 is down"]}])
def test_takes_no_partial_answer(server, mock, extra):
    mock.extra = extra
    assert "partial" in server.cli(*mock.words, "--since", "1h", ok=False).stderr
    assert server.client.streams() == []
    mock.extra = {"isPartial": False, "warnings": ["PromQL warning: not a counter"]}
    server.cli(*mock.words, "--since", "1h")
    assert server.client.status("s").rows >= 59


def test_long_names_and_native_histograms_cost_no_other_series(server, mock):
    now = time.time() // 60 * 60 - 120
    mock.tenant = "team"
    mock.more = [{"metric": {"path": "é" * 200 + end}, "values": [[now, "2"]]} for end in "ab"]
    mock.more.append({"metric": {"__name__": "latency"}, "histograms": [[now, {"count": "1"}]]})
    assert "401" in server.cli(*mock.words, ok=False).stderr
    done = server.cli(*mock.words, "--since", "1h", "--prometheus-header", "X-Scope-OrgID: team")
    assert "native histograms" in done.stderr and server.client.status("s").channels == 3
    refusal = server.cli(*mock.words, "--prometheus-header", "A: b\r\nC: d", ok=False).stderr
    assert "expected a header" in refusal


def test_an_outage_of_prometheus_is_a_gap_and_large_queries_are_split(programs, server):
    end = pd.Timestamp.now("UTC").floor("1min") - pd.Timedelta("1min")
    times = pd.date_range(end=end, periods=2400, freq="15s")
    rates = np.random.default_rng(1).normal(100, 2, len(times))
    rates[-20:] += 100
    scraped = (np.arange(len(times)) < 1802) | (np.arange(len(times)) >= 1834)
    counter = pd.Series(rates.cumsum(), times)[scraped]
    prometheus = programs.prometheus({"requests": counter, "up": 1 + 0 * counter},
                                     flags=["--query.max-samples", "300"])
    server.cli("send", "--stream", "s", "--prometheus", prometheus.url, "--query", "requests",
               "--transform", "counter", "--since", "11h")
    [alarm] = server.client.alarms("s")
    assert alarm.opened_time > times[-21] and 588 <= server.client.status("s").rows <= 594


def test_steps_that_cannot_be_evaluated_cost_no_others(programs, server):
    times = pd.date_range(end=pd.Timestamp.now("UTC").floor("1min"), periods=100, freq="1min")
    ones = pd.Series(1, times)
    prometheus = programs.prometheus(
        {"load": ones, 'info{v="1"}': ones, 'info{v="2"}': ones[50:51]})
    done = server.cli("send", "--stream", "s", "--prometheus", prometheus.url,
                      "--query", "load * on() group_left() info")
    assert "cannot evaluate" in done.stderr and 92 <= server.client.status("s").rows <= 96
