"""Events as they happen, with none missed or repeated when the connection breaks."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any

import grpc

from lockstep.connection import Connection, Outage
from lockstep.results import Event
from lockstep.v1 import alarm_pb2, service_pb2

_MOST_MARKS = 10_000


class Watch(Iterator[Event]):
    """An endless iterator. `close` ends it, from any thread."""

    def __init__(self, connection: Connection, stream: str, positions: dict[int, int]) -> None:
        self._connection = connection
        self._request = service_pb2.WatchAlarmsRequest(stream=stream)
        self._request.resume.SetInParent()
        self._request.resume.revisions.update(positions)
        self._outage = Outage(connection, connection.reconnect_for)
        self._undurable: deque[tuple[int, ...]] = deque(maxlen=_MOST_MARKS)
        self._has_reconnected = False
        self._closed = False
        self._call = connection.start("WatchAlarms", self._request)

    def __next__(self) -> Event:
        while not self._closed:
            try:
                response = next(self._call)
            except grpc.RpcError as error:
                self._reconnect(error)
                continue
            self._outage.end()
            if self._is_news(response):
                return Event.of(response.stream, response.event)
        raise StopIteration

    def close(self) -> None:
        self._closed = True
        self._call.cancel()

    def __enter__(self) -> Watch:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    def _reconnect(self, error: grpc.RpcError) -> None:
        if self._closed:
            return
        # Headers show that the watch was in place, so this is a new outage.
        if "lockstep-watching" in dict(self._call.initial_metadata() or ()):
            self._outage.end()
        self._outage.outlast(error)
        self._has_reconnected = True
        self._call = self._connection.start("WatchAlarms", self._request)

    # In a stream without a log, an event that was not durable comes again after a break.
    def _is_news(self, response: service_pb2.WatchAlarmsResponse) -> bool:
        event = response.event
        positions = self._request.resume.revisions
        behind = min(positions[response.stream_id], event.revision - 1)
        positions[response.stream_id] = max(behind, response.durable_revision)
        # An escalation that is held back may come again on the same row, as a page.
        from_rows = event.kind <= event.KIND_CLOSED or (
            event.kind == event.KIND_ESCALATED and event.paging == alarm_pb2.PAGING_PAGE)
        subject = event.alarm.id if from_rows else event.revision
        mark = (response.stream_id, int(event.kind), event.row, subject)
        if self._has_reconnected and mark in self._undurable:
            return False
        if response.durable_revision < event.revision:
            self._undurable.append(mark)
        return True
