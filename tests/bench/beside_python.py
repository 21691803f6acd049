"""lockstep scan beside NumPy monitors and pandas, and Python beside the command line."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import lockstep

Values = NDArray[Any]
Step = Callable[[Values], object]


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run(*words: object) -> None:
    subprocess.run(list(map(str, words)), check=True, capture_output=True)


def realistic(rows: int, channels: int) -> Values:
    made = subprocess.run(["monitor_bench", "rows", str(channels), str(rows)], check=True,
                          capture_output=True)
    return np.frombuffer(made.stdout, np.float32).reshape(rows, channels)


def minutes(rows: int) -> pd.DatetimeIndex:
    return pd.date_range("2020-01-06", periods=rows, freq="1min", name="time")


def pca_monitor(train: Values) -> Step:
    """Hotelling's T² and the squared residual, on up to 128 components."""
    mean, scale = train.mean(0), 1 / train.std(0)
    axes = np.linalg.svd((train - mean) * scale, full_matrices=False)[2]
    kept = np.ascontiguousarray(axes[:min(128, train.shape[1] * 9 // 10)])

    def step(row: Values) -> object:
        scores = (row - mean) * scale
        parts = kept @ scores
        return parts @ parts, scores @ scores

    return step


def correlation_monitor(train: Values) -> Step:
    """The largest rise of any pair's exponentially weighted correlation."""
    mean, scale, usual = train.mean(0), 1 / train.std(0), np.corrcoef(train.T)
    recent = usual.copy()

    def step(row: Values) -> object:
        scores = (row - mean) * scale
        recent[:] += np.outer(scores / 32, scores) - recent / 32
        return (recent - usual).max()

    return step


def rival_rate(step: Step, rows: Values) -> float:
    start, count = time.perf_counter(), 0
    while time.perf_counter() < start + 1:
        for row in rows[:100]:
            step(row)
        count += rows[:100].size
    return count / (time.perf_counter() - start)


def compare_rivals(path: Path) -> None:
    for channels in 16, 128, 1024:
        values = realistic(30_000_000 // max(channels, 64), channels)
        noise = np.random.default_rng(1).standard_normal(values.shape, np.float32)
        rates = []
        for rows in values, noise:
            np.save(path, rows)
            rates.append(rows.size / seconds(lambda: run("lockstep", "scan", path)))
        sample = np.nan_to_num(values[:1000].astype(float))
        pca, correlation = (rival_rate(rival(sample[:256]), sample)
                            for rival in (pca_monitor, correlation_monitor))
        print(f"scan, {channels} channels: {rates[0] / 1e6:.1f}M values/s, {rates[0] / pca:.1f}x "
              f"PCA, {rates[0] / correlation:.1f}x rolling correlation; on noise "
              f"{rates[1] / 1e6:.1f}M, {rates[1] / pca:.1f}x PCA")


def compare_scans(path: Path) -> None:
    for rows, channels in (200_000, 16), (20_000, 1024):
        frame = pd.DataFrame(realistic(rows, channels).astype(float), minutes(rows))
        np.save(path, np.ascontiguousarray(frame))
        np.save(path.with_stem("times"), frame.index.to_numpy())
        program = seconds(lambda: run("lockstep", "scan", path, "--times", path.with_stem("times")))
        python = seconds(lambda: lockstep.scan(frame))
        print(f"lockstep.scan, {channels} channels: {program / python:.0%} of the command line")


def compare_csv(path: Path) -> None:
    for rows, channels in (200_000, 16), (8000, 1024):
        frame = pd.DataFrame(realistic(rows, channels).astype(float).round(4), minutes(rows))
        frame = frame.add_prefix("sensor-").rename_axis(columns="name")
        for form, table in ("wide", frame), ("long", frame.stack().rename("value")):
            table.to_csv(path)
            ours = seconds(lambda: run("lockstep", "scan", path))
            theirs = seconds(lambda: pd.read_csv(path))
            print(f"{form} CSV, {channels} channels: {frame.size / ours / 1e6:.1f}M values/s, "
                  f"{theirs / ours:.1f}x pandas.read_csv")


def compare_clients(folder: Path) -> None:
    values = realistic(30_000, 1024)
    np.save(folder / "values.npy", values)
    with subprocess.Popen(["lockstepd", "--listen", "127.0.0.1:0", "--data-dir", folder / "data"],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            address = next(server.stdout or iter(())).split()[-1]
            python = seconds(lambda: lockstep.Client(address).send("a", values, log="off"))
            cpp = seconds(lambda: run("lockstep", "send", folder / "values.npy", "--stream", "b",
                                      "--log", "off", "--append", "--server", address))
        finally:
            server.terminate()
    print(f"Python client: {values.size / python / 1e6:.0f}M floats/s, {cpp / python:.0%} of C++")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare_rivals(Path(scratch, "rows.npy"))
        compare_scans(Path(scratch, "rows.npy"))
        compare_csv(Path(scratch, "table.csv"))
        compare_clients(Path(scratch))
