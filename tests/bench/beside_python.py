"""lockstep scan beside pandas, and the Python client beside the command line's C++ one."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import lockstep


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run(*words: object) -> None:
    subprocess.run(list(map(str, words)), check=True, capture_output=True)


def compare_csv(path: Path) -> None:
    random = np.random.default_rng(1)
    for rows, channels in (200_000, 16), (4000, 1024):
        times = pd.date_range("2024-01-01", periods=rows, freq="1s", name="time")
        frame = pd.DataFrame((100 + random.normal(size=(rows, channels))).round(4), times)
        frame = frame.add_prefix("sensor-").rename_axis(columns="name")
        for form, table in ("wide", frame), ("long", frame.stack().rename("value")):
            table.to_csv(path)
            ours = seconds(lambda: run("lockstep", "scan", path))
            theirs = seconds(lambda: pd.read_csv(path))
            print(f"{form} CSV, {channels} channels: {frame.size / ours / 1e6:.0f}M values/s, "
                  f"{theirs / ours:.1f}x pandas.read_csv")


def compare_clients(folder: Path) -> None:
    values = np.random.default_rng(1).standard_normal((100_000, 1024), np.float32)
    np.save(folder / "values.npy", values)
    with subprocess.Popen(["lockstepd", "--listen", "127.0.0.1:0", "--data-dir", folder / "data"],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            address = next(server.stdout or iter(())).split()[-1]
            python = seconds(lambda: lockstep.Client(address).send("a", values, log="off"))
            cpp = seconds(lambda: run("lockstep", "send", folder / "values.npy", "--stream", "b",
                                      "--log", "off", "--server", address))
        finally:
            server.terminate()
    print(f"Python client: {values.size / python / 1e6:.0f}M floats/s, {cpp / python:.0%} of C++")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare_csv(Path(scratch, "table.csv"))
        compare_clients(Path(scratch))
