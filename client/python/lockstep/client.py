"""What users call."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence

from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike

from lockstep.connection import Connection, LockstepError
from lockstep.ingest import ingest
from lockstep.options import differences, enum_word, fill
from lockstep.results import Alarm, Selection, Sent, Status, alarms_frame
from lockstep.table import Table, to_table
from lockstep.v1 import service_pb2 as api
from lockstep.v1 import vector_pb2
from lockstep.watch import Watch

if TYPE_CHECKING:
    import pandas as pd

# No more than the default warm-up, so more likely the start of a feed than its past.
_FEW_ROWS = 250


def _check_fits(wanted: api.CreateStreamRequest, stream: api.Stream) -> None:
    known = {channel.name: channel for channel in stream.config.channels}
    faults = differences(wanted.config.settings, stream.config.settings)
    faults = [f"its {name} differs" for name in faults + differences(wanted.feed, stream.feed)]
    for channel in wanted.config.channels:
        if channel.name not in known:
            faults.append(f"it has no channel {channel.name!r}")
        elif channel.group and channel.group != known[channel.name].group:
            faults.append(f"its channel {channel.name!r} is in another group")
    if faults:
        raise LockstepError(
            f"stream {stream.name!r} already exists, and {faults[0]}; match it, change it with "
            "`lockstep update`, or choose another name", "FAILED_PRECONDITION")


def _vector(values: ArrayLike) -> list[float]:
    vector = np.asarray(values, np.float64)
    if vector.ndim != 1:
        raise ValueError(f"expected one vector, not an array of shape {vector.shape}")
    return list(vector.tolist())


class Client:
    """A connection to lockstepd, which threads may share. A failed call raises LockstepError.

    `address` and `credentials`, a file such as the server's keys/admin.json, default to
    $LOCKSTEP_SERVER and $LOCKSTEP_CREDENTIALS. Once the server has answered, `send` and `watch`
    outlast an outage of up to `reconnect_for` seconds. For a cluster, `address` may be a list.
    """

    def __init__(
        self, address: str | Sequence[str] | None = None,
        credentials: str | os.PathLike[str] | None = None,
        timeout: float = 60, reconnect_for: float = 600,
    ) -> None:
        self._connection = Connection(address, credentials, timeout, reconnect_for)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    def call(self, name: str, request: Message) -> Any:
        """Makes any call of service.proto that has one answer, with a message from lockstep.v1."""
        return self._connection.call(name, request)

    def send(
        self, stream: str, data: ArrayLike | pd.DataFrame, *,
        channels: Sequence[str] | None = None, times: ArrayLike | None = None,
        groups: Mapping[str, str] | None = None, history: bool | None = None, **settings: Any,
    ) -> Sent:
        """Sends rows by channels to a stream, which it creates if it is absent.

        A frame's columns name the channels, and its index gives the times. NaN is a missing value.
        Rows no later than the stream's last are skipped. `groups` gives channels' groups, and
        `settings` are the flags of `lockstep send`, such as false_alarm_every="1y".

        Of rows that are `history`, only an alarm that is open at their end pages. By default the
        times say; without times, a stream's first rows are history if there are over 250.
        """
        wanted = api.CreateStreamRequest(stream=stream)
        fill(settings, wanted.config.settings, wanted.feed)
        if wanted.feed.HasField("interval"):
            raise ValueError("send takes whole rows; gather them with frame.resample(...).last()")
        found = self._find(stream)
        zone = (found or wanted).config.settings.timezone
        table = to_table(data, channels, times, zone or "UTC")
        group_of = dict(groups) if groups is not None else {}
        for name in table.channels:
            wanted.config.channels.add(name=name, group=group_of.get(name, ""))
        found = found or self._create(wanted)
        _check_fits(wanted, found)

        old = 0
        status = self.status(stream).raw
        if table.times is not None and status.HasField("last_time"):
            in_doubt = status.feed.HasField("resume_time")
            last = status.feed.resume_time if in_doubt else status.last_time
            old = int(np.searchsorted(table.times, last.ToNanoseconds(), "right"))
            table = Table(table.channels, table.values[old:], table.times[old:])
        if history is None:
            history = table.times is None and status.rows == 0 and len(table.values) > _FEW_ROWS
        ack = ingest(self._connection, table, found, history)
        return Sent(ack.applied_rows, old + ack.skipped_rows, ack)

    def status(self, stream: str) -> Status:
        return Status.of(self.call("GetStatus", api.GetStatusRequest(stream=stream)))

    def streams(self) -> list[Status]:
        pages = self._pages("ListStreams", api.ListStreamsRequest())
        return [Status.of(status) for page in pages for status in page.streams]

    def delete(self, stream: str) -> None:
        self.call("DeleteStream", api.DeleteStreamRequest(stream=stream))

    def alarms(self, stream: str, sort: str = "id") -> list[Alarm]:
        """Oldest first, or with sort="rarity" rarest first."""
        request = api.ListAlarmsRequest(stream=stream)
        fill({"sort": sort}, request)
        pages = self._pages("ListAlarms", request)
        return [Alarm.of(alarm) for page in pages for alarm in page.alarms]

    def alarms_frame(self, stream: str, sort: str = "id", like: Any = None) -> pd.DataFrame:
        """A row for each alarm, by id, with the names of its channels.

        Its times are in UTC, or comparable with the index of the frame that is given as `like`.
        """
        config = self.call("GetStream", api.GetStreamRequest(stream=stream)).config
        return alarms_frame(self.alarms(stream, sort), None if like is None else like.index,
                            config.settings.timezone or "UTC")

    def evidence(self, stream: str, alarm_id: int) -> pd.DataFrame:
        """The alarm's clearest channels from before it opened, by time or else by row."""
        import pandas as pd

        rows = self.call("GetAlarmRows", api.GetAlarmRequest(stream=stream, alarm_id=alarm_id))
        frame = pd.DataFrame({channel.name: list(channel.values) for channel in rows.channels})
        times = pd.to_datetime(list(rows.times), unit="ns", utc=True)
        return frame.set_axis(times if rows.times else list(rows.rows))

    def watch(self, stream: str = "", after_revision: int | None = None) -> Watch:
        """The events from now on, of one stream or of all; or those after one stream's revision."""
        statuses = [self.status(stream)] if stream else self.streams()
        positions = {status.raw.id: status.raw.revision for status in statuses}
        if after_revision is not None:
            if not stream or after_revision > statuses[0].raw.revision:
                raise ValueError("after_revision needs a stream that has reached it")
            positions = dict.fromkeys(positions, after_revision)
        return Watch(self._connection, stream, positions)

    def acknowledge(self, stream: str, alarm_id: int, note: str = "") -> Alarm:
        request = api.AcknowledgeAlarmRequest(stream=stream, alarm_id=alarm_id, note=note)
        return Alarm.of(self.call("AcknowledgeAlarm", request))

    def silence(
        self, stream: str, duration: str | timedelta, *, channels: Sequence[str] = (),
        groups: Sequence[str] = (), note: str = "",
    ) -> int:
        """Holds back pages for these channels and groups, or for the stream. Returns its id."""
        request = api.CreateSilenceRequest(stream=stream, note=note)
        fill({"duration": duration, "channels": channels, "groups": groups}, request)
        return int(self.call("CreateSilence", request).id)

    def set_channel(self, stream: str, channel: str, **rules: Any) -> None:
        """Changes a channel's rules, such as highest=80, input=True or peers="pumps".

        A rule that is None is removed. A channel that the stream lacks is added.
        """
        known = self.call("GetStream", api.GetStreamRequest(stream=stream)).config.channels
        request = api.UpdateStreamRequest(stream=stream)
        changed = request.put_channels.add(name=channel)
        changed.MergeFrom(next((one for one in known if one.name == channel), changed.__class__()))
        fill(dict.fromkeys(rules), changed)
        for name in rules:
            changed.ClearField(name)
        fill(rules, changed)
        self.call("UpdateStream", request)

    def verdict(self, stream: str, alarm_id: int, verdict: str | None) -> None:
        """Says that an alarm was "normal" or "real". None withdraws what was said."""
        request = api.UpdateStreamRequest(stream=stream)
        if verdict is None:
            request.withdraw_verdicts.append(alarm_id)
        else:
            alarm = self.call("GetAlarm", api.GetAlarmRequest(stream=stream, alarm_id=alarm_id))
            fill({"kind": verdict}, request.add_verdicts.add(alarm=alarm))
        self.call("UpdateStream", request)

    def verdicts(self, stream: str) -> dict[int, str]:
        """Those in force, by the alarm's id."""
        config = self.call("GetStream", api.GetStreamRequest(stream=stream)).config
        return {one.alarm.id: enum_word(one.Kind.DESCRIPTOR, one.kind)
                for one in config.verdicts if not one.HasField("until_row")}

    def test(self, values: ArrayLike, test: str, **options: Any) -> vector_pb2.TestResult:
        """Tests one vector for a correlated set. `options` are TestOptions and SetClass fields."""
        request = vector_pb2.TestVectorRequest(values=_vector(values))
        fill({"test": test, **options}, request.options, request.options.set_class)
        result: vector_pb2.TestResult = self.call("TestVector", request)
        return result

    def select(
        self, values: ArrayLike, tau: float | str | None = None, **options: Any,
    ) -> Selection:
        """Selects one vector's signals. `tau` is a number, "count" or "mmle"."""
        request = vector_pb2.SelectSignalsRequest(values=_vector(values))
        fill({"tau_estimator" if isinstance(tau, str) else "tau": tau, **options}, request.options)
        return Selection.of(self.call("SelectSignals", request))

    def _find(self, stream: str) -> api.Stream | None:
        try:
            found: api.Stream = self.call("GetStream", api.GetStreamRequest(stream=stream))
        except LockstepError as error:
            if error.code != "NOT_FOUND":
                raise
            return None
        return found

    def _create(self, wanted: api.CreateStreamRequest) -> api.Stream:
        try:
            created: api.Stream = self.call("CreateStream", wanted)
        except LockstepError as error:
            if error.code != "ALREADY_EXISTS":
                raise
            created = self.call("GetStream", api.GetStreamRequest(stream=wanted.stream))
        return created

    def _pages(self, name: str, request: Any) -> Iterator[Any]:
        while True:
            page = self.call(name, request)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token
