"""The live page in Chromium, and the call behind it, for wide streams with many alarms."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from browser import start_chromium
from support import Programs, http

from lockstep import Client
from lockstep.v1 import service_pb2

ALARMS = 200
ROWS_APART = 100


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def raise_alarms(client: Client, stream: str, channels: int) -> None:
    """In each ten, nine are a jump of four channels, and one of a tenth of them all."""
    random = np.random.default_rng(1)
    for _ in range(ALARMS // 10):
        values = random.standard_normal((10 * ROWS_APART, channels), np.float32)
        for alarm, size in enumerate([4] * 9 + [channels // 10]):
            values[alarm * ROWS_APART, random.choice(channels, size, replace=False)] += 30
        # A learned baseline would get used to the jumps.
        client.send(stream, values, baseline="standard")


def time_page(server: Any, driver: Any, channels: int) -> None:
    stream = str(channels)
    raise_alarms(server.client, stream, channels)
    request = service_pb2.GetStatusRequest(stream=stream)
    alarms = len(server.client.call("GetOverview", request).alarms)
    over_grpc = milliseconds(lambda: server.client.call("GetOverview", request))

    def get_json() -> str:
        return str(http(f"{server.url}/v1/GetOverview", f'{{"stream": "{stream}"}}',
                        headers={"Content-Type": "application/json"})[1])

    over_http = milliseconds(get_json)
    driver.get(f"{server.url}/#stream={stream}")

    def load() -> None:
        driver.refresh()
        driver.execute_async_script("""const look = () => document.querySelector('#channels canvas')
            ? arguments[0](document.body.offsetHeight) : setTimeout(look); look();""")

    loading = milliseconds(load)
    assert driver.find_element("id", "name").text == stream
    print(f"{channels} channels, {alarms} alarms: overview {over_grpc:.1f} ms, or {over_http:.0f} "
          f"ms as {len(get_json()) // 1000} KB of JSON; the page loads in {loading:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, start_chromium() as chromium:
        programs = Programs(Path(scratch))
        try:
            lockstepd = programs.lockstepd()
            for width in 1000, 10_000:
                time_page(lockstepd, chromium, width)
        finally:
            programs.stop()
