"""Sends a table as numbered batches, so that each is applied once however often the call breaks."""

from __future__ import annotations

import secrets
from collections.abc import Iterator

import grpc
import numpy as np

from lockstep.connection import Connection, Outage
from lockstep.table import Table
from lockstep.v1 import service_pb2

# The size that gRPC carries fastest.
_BATCH_BYTES = 1 << 20
# The first byte of each field of bytes: PushRequest.batch, Batch.packed, and those of PackedRows.
_BATCH, _PACKED, _DOUBLES, _FLOATS, _TIMES = b"\x12", b"\x22", b"\x12", b"\x1a", b"\x22"

_Parts = list[bytes | memoryview]


def _field(tag: bytes, parts: _Parts) -> _Parts:
    size = sum(len(part) for part in parts)
    length = bytes(size >> shift & 0x7F | 0x80 for shift in (0, 7, 14, 21)) + bytes([size >> 28])
    return [tag, length, *parts]


class _Batches:
    def __init__(self, table: Table, stream: service_pb2.Stream, history: bool) -> None:
        self._table = table
        self._single = table.values.dtype.kind == "f" and table.values.itemsize <= 4
        self._dtype = np.dtype("<f4" if self._single else "<f8")
        width = len(stream.config.channels)
        self._rows = max(1, _BATCH_BYTES // (width * self._dtype.itemsize + 8))
        self._history = history
        # History ends with an empty batch.
        self.count = max(1, -(-len(table.values) // self._rows)) + history
        self._blank = service_pb2.PushRequest(stream=stream.name, writer=secrets.randbits(63) + 1)
        self._blank.batch.layout = stream.layout
        self._blank.batch.packed.width = width
        self._blank.batch.skip_old_rows = table.times is not None
        positions = {channel.name: i for i, channel in enumerate(stream.config.channels)}
        self._columns = np.array([positions[name] for name in table.channels])
        self._in_order = np.array_equal(self._columns, np.arange(width))

    def after(self, done: int) -> Iterator[bytes]:
        return (self._encode(number) for number in range(done + 1, self.count + 1))

    # Protobuf merges what is appended to a message. Going through one would copy the values thrice.
    def _encode(self, number: int) -> bytes:
        rows = slice((number - 1) * self._rows, number * self._rows)
        values = self._table.values[rows]
        if not self._in_order:
            widened = np.full((len(values), self._blank.batch.packed.width), np.nan, self._dtype)
            widened[:, self._columns] = values
            values = widened
        values = np.ascontiguousarray(values, self._dtype).reshape(-1)
        packed = _field(_FLOATS if self._single else _DOUBLES, [values.view(np.uint8).data])
        if self._table.times is not None:
            packed += _field(_TIMES, [self._table.times[rows].astype("<i8").tobytes()])
        own = service_pb2.PushRequest(number=number, sync=number == self.count)
        own.batch.history = self._history and number < self.count
        return b"".join([self._blank.SerializeToString(), own.SerializeToString(),
                         *_field(_BATCH, _field(_PACKED, packed))])


def ingest(
    connection: Connection, table: Table, stream: service_pb2.Stream, history: bool,
) -> service_pb2.Ack:
    """Returns once every row is on the server's disk. The stream has all the table's channels."""
    batches = _Batches(table, stream, history)
    outage = Outage(connection, connection.reconnect_for)
    ack = service_pb2.Ack()
    while ack.durable_batches < batches.count:
        call = connection.start("Ingest", batches.after(ack.durable_batches))
        try:
            for ack in call:
                outage.end()
        except grpc.RpcError as error:
            outage.outlast(error)
        finally:
            call.cancel()
    return ack
