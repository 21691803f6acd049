"""The API's answers as plain objects. Times are in UTC, and `raw` is the whole message."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lockstep.options import enum_word
from lockstep.v1 import alarm_pb2, service_pb2, status_pb2, vector_pb2

if TYPE_CHECKING:
    import pandas as pd


def _word(message: Any, name: str) -> str:
    return enum_word(message.DESCRIPTOR.fields_by_name[name].enum_type, getattr(message, name))


def _optional(message: Any, name: str) -> Any:
    return getattr(message, name) if message.HasField(name) else None


def _time(message: Any, name: str) -> datetime | None:
    stamp = _optional(message, name)
    return None if stamp is None else stamp.ToDatetime(timezone.utc)


@dataclass(frozen=True)
class Channel:
    name: str
    weight: float
    score: float
    observed: float
    expected: float
    # Where its own part in the event began.
    onset_row: int
    onset_time: datetime | None

    @staticmethod
    def of(raw: alarm_pb2.NamedChannel) -> Channel:
        return Channel(raw.name, raw.weight, raw.score, raw.observed, raw.expected, raw.onset_row,
                       _time(raw, "onset_time"))


@dataclass(frozen=True)
class Alarm:
    id: int
    pattern: str
    onset_time: datetime | None
    opened_time: datetime | None
    closed_time: datetime | None
    onset_row: int
    opened_row: int
    closed_row: int | None
    channels: tuple[Channel, ...]
    groups: tuple[str, ...]
    correlation: float | None
    acknowledged: bool
    # At its peak: once in 10 ** rarity rows. None for an alarm that 0.3.0 or earlier closed.
    rarity: float | None
    raw: alarm_pb2.Alarm = field(repr=False, compare=False)

    @property
    def is_open(self) -> bool:
        return self.closed_row is None

    @property
    def channel_count(self) -> int:
        """All that it names. In an event, `channels` has only the 100 clearest."""
        return len(self.channels) + self.raw.unlisted_channels

    @property
    def names(self) -> list[str]:
        """Of its channels, clearest first."""
        return [channel.name for channel in self.channels]

    @staticmethod
    def of(raw: alarm_pb2.Alarm) -> Alarm:
        return Alarm(
            raw.id, _word(raw, "pattern"), _time(raw, "onset_time"), _time(raw, "opened_time"),
            _time(raw, "closed_time"), raw.onset_row, raw.opened_row, _optional(raw, "closed_row"),
            tuple(map(Channel.of, raw.channels)), tuple(raw.groups), _optional(raw, "correlation"),
            raw.HasField("acknowledgement"), raw.rarity or None, raw)


def alarms_frame(alarms: Sequence[Alarm], like: Any, zone: str) -> pd.DataFrame:
    """Its times compare with those of `like`, which are in `zone` if they state none."""
    import pandas as pd

    columns = [one.name for one in fields(Alarm) if one.repr]
    rows = [{**vars(alarm), "channels": alarm.names} for alarm in alarms]
    frame = pd.DataFrame(rows, columns=columns).set_index("id")
    own_zone = "UTC" if like is None else getattr(pd.Index(like[:1]), "tz", None)
    for name in ("onset_time", "opened_time", "closed_time"):
        # A datetime has dropped its nanoseconds.
        stamps = [getattr(alarm.raw, name).ToNanoseconds() if alarm.raw.HasField(name) else pd.NaT
                  for alarm in alarms]
        times = pd.to_datetime(stamps, utc=True).tz_convert(own_zone or zone)
        frame[name] = times if own_zone else times.tz_localize(None)
    return frame.astype({"closed_row": "Int64", "correlation": float, "rarity": float})


@dataclass(frozen=True)
class Event:
    stream: str
    # "opened", "updated", "escalated", "closed", "stale" and so on.
    kind: str
    # "page" and "resolve" are the ones to act on.
    paging: str
    revision: int
    alarm: Alarm | None
    raw: alarm_pb2.AlarmEvent = field(repr=False, compare=False)

    @staticmethod
    def of(stream: str, raw: alarm_pb2.AlarmEvent) -> Event:
        alarm = Alarm.of(raw.alarm) if raw.HasField("alarm") else None
        return Event(stream, _word(raw, "kind"), _word(raw, "paging"), raw.revision, alarm, raw)


@dataclass(frozen=True)
class Status:
    name: str
    # "warming-up", "ok", "alarm", "stale" or "damaged".
    state: str
    rows: int
    channels: int
    alarms: int
    open_alarm_ids: tuple[int, ...]
    last_time: datetime | None
    # Of the last row: something so surprising comes about once in 10 ** rarity rows.
    rarity: float
    raw: status_pb2.StreamStatus = field(repr=False, compare=False)

    @staticmethod
    def of(raw: status_pb2.StreamStatus) -> Status:
        return Status(raw.name, _word(raw, "state"), raw.rows, raw.channels, raw.alarms,
                      tuple(raw.open_alarm_ids), _time(raw, "last_time"), raw.rarity, raw)


@dataclass(frozen=True)
class Sent:
    rows: int
    # Those no later than the stream's last.
    skipped_rows: int
    raw: service_pb2.Ack = field(repr=False, compare=False)


@dataclass(frozen=True, eq=False)
class Selection:
    tau: float
    # These have an entry for each coordinate.
    weights: NDArray[np.float64]
    posterior_means: NDArray[np.float64]
    selected: NDArray[np.bool_]
    bh_selected: NDArray[np.bool_]
    raw: vector_pb2.Selection = field(repr=False)

    @staticmethod
    def of(raw: vector_pb2.Selection) -> Selection:
        weights, means, selected, bh_selected = np.array(
            [(one.weight, one.posterior_mean, one.selected, one.bh_selected)
             for one in raw.coordinates]).T
        return Selection(raw.tau, weights, means, selected > 0, bh_selected > 0, raw)
