"""Arrays and frames as rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Table:
    channels: list[str]
    values: NDArray[Any]
    # Nanoseconds since 1970, rising.
    times: NDArray[np.int64] | None
    # Where each row stood, if they had to be sorted by time.
    order: NDArray[np.intp] | None = None


def _nanoseconds(times: Any, timezone: str) -> NDArray[np.int64]:
    if isinstance(times, np.ndarray) and times.dtype.kind == "M" and timezone == "UTC":
        stamps = times
    else:
        import pandas as pd

        index = pd.Index(times)
        if isinstance(index, pd.PeriodIndex):
            index = index.to_timestamp()
        # Text could have the day or the month first, and a number any unit.
        if index.inferred_type not in ("datetime64", "datetime", "date", "empty"):
            raise ValueError(
                f"the times are of type {index.inferred_type}; convert them with to_datetime or "
                "parse_dates=, or drop them with reset_index(drop=True)")
        index = pd.DatetimeIndex(index)
        if index.tz is None:
            newest_first = len(index) > 1 and index[0] > index[-1]
            step = -1 if newest_first else 1
            try:
                index = index[::step].tz_localize(timezone, ambiguous="infer")[::step]
            except Exception as error:  # its type depends on the version of pandas
                raise ValueError(
                    f"cannot place {error} in {timezone}; use tz_localize on the times") from None
        stamps = index.tz_convert(None).to_numpy()
    if (missing := np.flatnonzero(np.isnat(stamps))).size:
        raise ValueError(f"row {missing[0]} has no time")
    return stamps.astype("datetime64[ns]").view(np.int64)


def _from_frame(frame: Any) -> tuple[list[str], NDArray[Any], Any]:
    frame = frame.to_frame() if frame.ndim == 1 else frame
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name)
             for name in frame.columns]
    if others := [name for name, kind in zip(names, frame.dtypes) if kind.kind not in "fiub"]:
        raise ValueError(
            f"the columns {others[:5]} do not hold numbers; make times the index, pivot long form, "
            "and drop the rest")
    single = all(kind == np.float32 for kind in frame.dtypes)
    values = frame.to_numpy(np.float32 if single else np.float64, na_value=np.nan)
    # No frame has so many rows, so larger numbers are times, which need their unit.
    counts_rows = frame.index.dtype.kind in "iu" and not np.any(frame.index > 10**9)
    return names, values, None if counts_rows else frame.index


def to_table(data: Any, channels: Sequence[str] | None, times: Any, timezone: str) -> Table:
    names = None
    if hasattr(data, "iloc"):
        names, data, index = _from_frame(data)
        times = index if times is None else times
    elif np.ma.isMaskedArray(data):  # type: ignore[no-untyped-call]
        data = data.astype(np.float64).filled(np.nan)
    values = np.asarray(data)
    if values.dtype.kind not in "fiub" or values.ndim not in (1, 2):
        raise ValueError(f"expected rows by channels of numbers, not {values.shape} {values.dtype}")
    values = values[:, np.newaxis] if values.ndim == 1 else values
    rows, width = values.shape
    names = list(channels if channels is not None else names or map(str, range(width)))
    if len(names) != width or len(set(names)) != width:
        raise ValueError(f"{width} columns need as many distinct names, not {len(set(names))}")
    if times is None:
        return Table(names, values, None)

    stamps = _nanoseconds(times, timezone)
    if len(stamps) != rows:
        raise ValueError(f"there are {rows} rows, but {len(stamps)} times")
    order = None
    if np.any(stamps[1:] < stamps[:-1]):
        order = np.argsort(stamps)
        values, stamps = values[order], stamps[order]
    if (repeats := np.flatnonzero(stamps[1:] == stamps[:-1])).size:
        raise ValueError(f"two rows have the time {np.datetime64(int(stamps[repeats[0]]), 'ns')}")
    return Table(names, values, stamps, order)
