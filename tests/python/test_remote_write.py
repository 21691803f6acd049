"""Remote write, request by request. test_unattended.py has the real Prometheus."""

import time
import urllib.error
import urllib.request

import pytest
import snappy
from support import channels_of, eventually, latest, metric, sources_of
from write_request import STALE, field, series, varint

from lockstep.v1 import config_pb2


def write(server, *all_series, query="stream=s&interval=15s&straggler_wait=1s", body=None,
          kind="application/x-protobuf"):
    request = urllib.request.Request(
        f"{server.url}/api/v1/write?{query}", body or snappy.compress(b"".join(all_series)),
        {"Content-Type": kind, "Content-Encoding": "snappy"})
    try:
        return urllib.request.urlopen(request).status, ""
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def rows(first, count):
    """Of an hour ago. Each value is its row's number."""
    return {START + 15 * row: row for row in range(first, first + count)}


START = int(time.time()) // 15 * 15 - 3600


def test_a_shard_that_lags_loses_nothing_and_a_retry_adds_nothing(server):
    query = "stream=s&interval=15s&straggler_wait=3s"
    assert write(server, series(rows(0, 100), __name__="ahead"), query=query)[0] == 204
    for first in range(0, 100, 20):
        time.sleep(0.7)
        if first == 40:
            server.restart()
        assert write(server, series(rows(first, 20), __name__="behind"), query=query)[0] == 204
    assert write(server, series(rows(100, 3), __name__="ahead"), query=query)[0] == 204
    eventually(lambda: server.client.status("s").rows >= 100)
    assert write(server, series(rows(0, 100), __name__="ahead"), query=query)[0] == 204
    stored = latest(server, "s")[:100]
    assert stored.ahead.tolist() == stored.behind.tolist() == list(range(100))
    status, message = write(server, series(rows(0, 2), __name__="other"), query=query)
    assert status == 400 and "2 values that came too late" in message


def test_odd_series_cost_no_other(programs):
    server = programs.lockstepd("--max-channels", "4")
    status, message = write(
        server, series(rows(0, 9), __name__="a_total", z="1", b='"'), series({START: STALE}, x="y"),
        series({**rows(0, 9), START + 15: STALE}, __name__="b", path="\udcff" + "é" * 200),
        series({**rows(0, 9), 2**45: 1}, __name__="c"), field(3, b"metadata"))
    assert status == 400 and "future" in message
    status, message = write(server, series(rows(9, 1), __name__="c"),
                            *(series(rows(9, 1), __name__=name) for name in "def"))
    assert status == 400 and "--max-channels" in message
    eventually(lambda: server.client.status("s").rows >= 8)
    counter, long_name, plain = channels_of(server, "s").values()
    assert counter.name == r'a_total{b="\"",z="1"}' and len(long_name.name.encode()) <= 256
    assert (counter.transform, plain.transform) == (config_pb2.TRANSFORM_COUNTER, 0)
    assert latest(server, "s")[long_name.name][:8].isna().sum() == 1
    assert metric(server, 'lockstep_source_errors_total{kind="remote_write",source="s"}') == 2


@pytest.mark.parametrize("request_, status, cause", [
    ({"body": b"\x05nonsense"}, 400, "Snappy"),
    ({"body": snappy.compress(b"\x0a\x7f")}, 400, "WriteRequest"),
    ({"body": varint(2**31) + b"\0"}, 400, "max-request-mib"),
    ({"query": "interval=15s"}, 400, "name the stream"),
    ({"query": "stream=s&prometheus=http://127.0.0.1:1"}, 400, "parameter"),
    ({"query": "stream=s&interval=0s"}, 400, "interval"),
    ({"kind": "application/x-protobuf;proto=io.prometheus.write.v2.Request"}, 415, "1.0"),
    ({"kind": "text/plain"}, 415, "x-protobuf")])
def test_refuses_a_bad_request_for_good(server, request_, status, cause):
    answer = write(server, series(rows(0, 1), __name__="a"), **request_)
    assert answer[0] == status and cause in answer[1]
    assert server.client.streams() == []


def test_a_full_disk_asks_for_a_retry(programs):
    server = programs.lockstepd("--min-free-disk-mib", "1e9")
    for query in "stream=s", "stream=s&stream_by=job":
        status, message = write(server, series(rows(0, 2), __name__="a"), query=query)
        assert status == 503 and "disk" in message
    assert sources_of(server)["s"]["state"] == "STATE_FAILING"


def test_one_declaration_makes_a_fleet_whose_series_retire(programs):
    server = programs.lockstepd(config="""
streams:
  - {name: s, stream_by: job, group_by: [zone, node], peers_by: job, retire_after: 20, warmup: 60,
     channels: [{name: 'kept{job="api"}', lowest: -1}]}""")
    write(server, series(rows(0, 5), __name__="old", job="api", zone="a/b"),
          series(rows(0, 5), __name__="kept", job="api"),
          series(rows(0, 5), __name__="a", job="db"))
    old = channels_of(server, "s/api")['old{job="api",zone="a/b"}']
    assert (old.group, old.peers) == ("a_b/-", "old/api")
    write(server, series(rows(5, 40), __name__="new", job="api"))
    eventually(lambda: server.client.status("s/api").rows >= 40)
    write(server, series(rows(50, 1), __name__="new", job="api"))
    server.restart()
    assert sorted(channels_of(server, "s/api")) == ['kept{job="api"}', 'new{job="api"}']
    status = server.client.status("s/api")
    assert status.raw.warmup_progress == pytest.approx(status.rows / 60)
    assert [one.name for one in server.client.streams()] == ["s/api", "s/db"]


def test_a_listed_counter_stays_one_and_its_stream_takes_the_interval_of_the_url(programs):
    server = programs.lockstepd(
        config="streams: [{name: s, channels: [{name: a_total, lowest: 0}]}]")
    assert write(server, series(rows(0, 5), __name__="a_total"))[0] == 204
    server.restart()
    assert channels_of(server, "s")["a_total"].transform == config_pb2.TRANSFORM_COUNTER
    assert write(server, series(rows(5, 50), __name__="a_total"), query="stream=s")[0] == 204
    eventually(lambda: server.client.status("s").rows > 50)
