"""A scan with no server. The `lockstep` program does the work, on a copy in a temporary folder."""

from __future__ import annotations

import csv
import html
import io
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any
from warnings import warn

import numpy as np
from google.protobuf import json_format
from numpy.typing import ArrayLike

from lockstep.connection import LockstepError
from lockstep.options import fill
from lockstep.results import Alarm, alarms_frame
from lockstep.table import Table, to_table
from lockstep.v1 import alarm_pb2, config_pb2

if TYPE_CHECKING:
    import pandas as pd


def _program() -> str:
    found = shutil.which(os.environ.get("LOCKSTEP_PROGRAM", "lockstep"))
    if not found:
        raise LockstepError(
            "scan needs the lockstep program: put it on PATH, or its path in $LOCKSTEP_PROGRAM",
            "FAILED_PRECONDITION")
    return found


def _flag(name: str, value: Any) -> str:
    text = f"{value.total_seconds():f}s" if isinstance(value, timedelta) else value
    return f"--{name.replace('_', '-')}={text}"


@dataclass(frozen=True)
class _Job:
    table: Table
    groups: Mapping[str, str]
    flags: Sequence[str]

    def _write(self, folder: Path) -> list[str]:
        values = self.table.values
        np.save(folder / "frame", values.astype(np.float32) if values.dtype == "f2" else values)
        (folder / "names").write_text("\n".join(self.table.channels), "utf-8")
        flags = ["frame.npy", "--channel-names=names", *self.flags]
        if self.table.times is not None:
            np.save(folder / "times", self.table.times.view("datetime64[ns]"))
            flags.append("--times=times.npy")
        if self.groups:
            with open(folder / "groups", "w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("channel", "group"), *self.groups.items()])
            flags.append("--groups=groups")
        return flags

    @contextmanager
    def run(self, *flags: str) -> Iterator[tuple[Path, str, list[str]]]:
        """Gives the folder with the files that it wrote, what it printed, and its warnings."""
        program = os.path.abspath(_program())
        with tempfile.TemporaryDirectory(prefix="lockstep-") as folder:
            done = subprocess.run([program, "scan", *self._write(Path(folder)), *flags],
                                  cwd=folder, capture_output=True, encoding="utf-8", check=False)
            told = [line.removeprefix("lockstep: ") for line in done.stderr.splitlines()]
            if done.returncode != 0:
                cause = told[-1] if told else f"lockstep ended with status {done.returncode}"
                raise LockstepError(cause, "INVALID_ARGUMENT")
            yield Path(folder), done.stdout, [line for line in told if "no alarm was" in line
                                              or line.startswith(("judged", "treated", "groups"))]


@dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """What `scan` found. A notebook shows it as its report."""

    # A row for each alarm, by id. Its times compare with the frame's index.
    alarms: pd.DataFrame
    # Each row's rarity, on the frame's own index.
    scores: pd.Series
    _job: _Job

    def __repr__(self) -> str:
        return f"<Scan: {len(self.alarms)} alarms in {len(self.scores)} rows>"

    def report(self) -> str:
        """The charts and the alarms as one HTML page. It scans the frame again."""
        with self._job.run("--report=report.html") as (folder, _, _):
            return (folder / "report.html").read_text("utf-8")

    def compare(self, events: pd.DataFrame | None = None) -> pd.DataFrame:
        """How many alarms each false-alarm setting gives, and how many `events` it catches.

        `events` has the columns start and perhaps end, as times or row numbers.
        """
        import pandas as pd

        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            flags = ["--compare", "--csv"]
            if events is not None:
                events.to_csv(file.name, index=False, date_format="%Y-%m-%d %H:%M:%S.%f%z")
                flags.append(f"--events={file.name}")
            with self._job.run(*flags) as (_, printed, _):
                return pd.read_csv(io.StringIO(printed), index_col=0)

    def plot(self, ax: Any = None) -> Any:
        """Draws the rarity with Matplotlib, and shades each alarm. Returns the axes."""
        from matplotlib import pyplot

        ax = ax or pyplot.subplots(figsize=(10, 3))[1]
        order = self._job.table.order
        scores = self.scores if order is None else self.scores.iloc[order]
        along = scores.index.to_timestamp() if hasattr(scores.index, "qyear") else scores.index
        ax.plot(along, scores.to_numpy(), linewidth=0.8)
        ends = self.alarms.closed_row.fillna(len(scores) - 1)
        for first, last in zip(self.alarms.opened_row, ends):
            ax.axvspan(along[first], along[last], color="tab:red", alpha=0.25)
        ax.set_ylabel("rarity")
        return ax

    def _repr_html_(self) -> str:
        return (f'<iframe title="Lockstep report" sandbox="allow-scripts" width="100%" height="900"'
                f' style="border: 0" srcdoc="{html.escape(self.report())}"></iframe>')


def scan(
    data: ArrayLike | pd.DataFrame, *, channels: Sequence[str] | None = None,
    times: ArrayLike | None = None, groups: Mapping[str, str] | None = None, **settings: Any,
) -> Scan:
    """Finds the alarms in rows by channels, as a stream that was sent them would.

    The arguments are those of `Client.send`, such as transform="log-return".
    """
    import pandas as pd

    checked = config_pb2.Settings()
    fill(settings, checked)
    zone = checked.timezone or "UTC"
    table = to_table(data, channels, times, zone)
    if odd := [name for name in table.channels if name.splitlines() != [name]]:
        raise ValueError(f"a channel's name is one line of text, not {odd[0]!r}")
    flags = [_flag(name, value) for name, value in settings.items() if value is not None]
    job = _Job(table, dict(groups) if groups is not None else {}, flags)
    with job.run("--json", "--scores=scores.csv") as (folder, printed, warnings):
        rarities = pd.read_csv(folder / "scores.csv", usecols=["rarity"]).rarity.to_numpy()
    for warning in warnings:
        warn(warning, stacklevel=2)

    if table.order is not None:
        rarities = rarities[np.argsort(table.order)]
    index = data.index if hasattr(data, "iloc") else times  # type: ignore[union-attr]
    alarms = [Alarm.of(json_format.Parse(line, alarm_pb2.Alarm(), ignore_unknown_fields=True))
              for line in printed.split("\n") if line]
    return Scan(alarms_frame(alarms, index if times is None else times, zone),
                pd.Series(rarities, index, name="rarity"), job)
