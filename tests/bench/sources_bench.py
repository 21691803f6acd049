"""Remote write and MQTT, each beside a receiver that does no more than decode them."""

import itertools
import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np
import snappy
from support import Programs, eventually, running
from write_request import STALE, series

SHARDS = 8
SAMPLES_A_REQUEST = 2000


def requests(channels: int, rows: int, start: int, stale: bool) -> list[list[bytes]]:
    """For each shard, as Prometheus sends a backlog."""
    values = np.random.default_rng(1).normal(100, 5, (rows, channels))
    shards = []
    for shard in range(SHARDS):
        samples = (
            series({start + 15 * row: STALE if stale else values[row, i]}, __name__="queue_seconds",
                   instance=f"10.0.{i // 100}.{i % 100}:8080", job="pods", namespace="production",
                   pod=f"checkout-7d9f8b6c5d-{i:05}")
            for row in range(rows) for i in range(shard, channels, SHARDS))
        shards.append([snappy.compress(b"".join(part)) for part in iter(
            lambda: list(itertools.islice(samples, SAMPLES_A_REQUEST)), [])])
    return shards


def write_seconds(server: Any, stream: str, shards: list[list[bytes]]) -> float:
    def send(bodies: list[bytes]) -> None:
        connection = HTTPConnection(server.http)
        for body in bodies:
            connection.request("POST", f"/api/v1/write?stream={stream}&interval=15s", body,
                               {"Content-Type": "application/x-protobuf"})
            answer = connection.getresponse()
            assert answer.read() == b"" and answer.status == 204

    start = time.perf_counter()
    with ThreadPoolExecutor(SHARDS) as pool:
        list(pool.map(send, shards))
    return time.perf_counter() - start


def remote_write(programs: Any) -> None:
    server, start = programs.lockstepd(), int(time.time()) // 15 * 15 - 86_400
    for channels, rows in (2000, 300), (20_000, 30):
        name = f"s{channels}"
        first = write_seconds(server, name, requests(channels, 1, start, False))
        ours = write_seconds(server, name, requests(channels, rows, start + 15, False))
        # Stale markers are decoded, and then go no further.
        bare = write_seconds(server, "bare", requests(channels, rows, start + 15, True))
        print(f"remote write, {channels} series: {channels * rows / ours / 1e6:.2f}M samples/s, "
              f"{bare / ours:.0%} of decoding alone; the first scrape takes {first:.2f} s")


def mqtt(programs: Any, in_flight: int) -> None:
    """Both work off the same backlog."""
    topics, rows = 100, 1000
    broker = programs.mosquitto(
        f"allow_anonymous true\nmax_queued_messages 0\nmax_inflight_messages {in_flight}")
    server = programs.lockstepd(config=json.dumps({"streams": [
        {"name": "s", "mqtt": broker.url, "topic": "#", "interval": "1s"}]}))
    running(server, "s")
    server.stop(15)
    bare_words = ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(broker.port), "-t", "#", "-q", "1",
                  "-c", "-i", "bare"]
    subprocess.run([*bare_words, "-E"], check=True)
    for topic in range(topics):
        broker.publish(f"plant/{topic}/heat", *(
            json.dumps({"value": 70 + row % 7, "unit": "C", "ts": 1_700_000_000 + row})
            for row in range(rows)))
    broker.publish("last", "1")

    start = time.perf_counter()
    subprocess.run([*bare_words, "-C", str(topics * rows)], check=True, stdout=subprocess.DEVNULL)
    bare = time.perf_counter() - start
    server.start()
    start = time.perf_counter()
    eventually(lambda: server.client.status("s").channels > topics)
    ours = time.perf_counter() - start
    print(f"MQTT, {in_flight} in flight: {topics * rows / ours:.0f} messages/s, "
          f"{bare / ours:.0%} of mosquitto_sub")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        started = Programs(Path(scratch))
        try:
            remote_write(started)
            mqtt(started, 20)
            mqtt(started, 1000)
        finally:
            started.stop()
