from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lockstep.v1 import config_pb2 as _config_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Batch(_message.Message):
    __slots__ = ["channels", "columns", "history", "layout", "may_lag", "may_pause", "packed", "packed_ticks", "rows", "sequence", "skip_old_rows", "table", "ticks"]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    MAY_LAG_FIELD_NUMBER: _ClassVar[int]
    MAY_PAUSE_FIELD_NUMBER: _ClassVar[int]
    PACKED_FIELD_NUMBER: _ClassVar[int]
    PACKED_TICKS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    SKIP_OLD_ROWS_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    TICKS_FIELD_NUMBER: _ClassVar[int]
    channels: _containers.RepeatedScalarFieldContainer[str]
    columns: _containers.RepeatedCompositeFieldContainer[_config_pb2.Channel]
    history: bool
    layout: int
    may_lag: bool
    may_pause: bool
    packed: PackedRows
    packed_ticks: PackedTicks
    rows: _containers.RepeatedCompositeFieldContainer[Row]
    sequence: int
    skip_old_rows: bool
    table: TableMark
    ticks: _containers.RepeatedCompositeFieldContainer[Tick]
    def __init__(self, sequence: _Optional[int] = ..., channels: _Optional[_Iterable[str]] = ..., layout: _Optional[int] = ..., rows: _Optional[_Iterable[_Union[Row, _Mapping]]] = ..., packed: _Optional[_Union[PackedRows, _Mapping]] = ..., ticks: _Optional[_Iterable[_Union[Tick, _Mapping]]] = ..., skip_old_rows: bool = ..., history: bool = ..., table: _Optional[_Union[TableMark, _Mapping]] = ..., may_pause: bool = ..., columns: _Optional[_Iterable[_Union[_config_pb2.Channel, _Mapping]]] = ..., packed_ticks: _Optional[_Union[PackedTicks, _Mapping]] = ..., may_lag: bool = ...) -> None: ...

class PackedRows(_message.Message):
    __slots__ = ["doubles", "floats", "times", "width"]
    DOUBLES_FIELD_NUMBER: _ClassVar[int]
    FLOATS_FIELD_NUMBER: _ClassVar[int]
    TIMES_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    doubles: bytes
    floats: bytes
    times: _containers.RepeatedScalarFieldContainer[int]
    width: int
    def __init__(self, width: _Optional[int] = ..., doubles: _Optional[bytes] = ..., floats: _Optional[bytes] = ..., times: _Optional[_Iterable[int]] = ...) -> None: ...

class PackedTicks(_message.Message):
    __slots__ = ["columns", "times", "values"]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    TIMES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    columns: _containers.RepeatedScalarFieldContainer[int]
    times: _containers.RepeatedScalarFieldContainer[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, columns: _Optional[_Iterable[int]] = ..., times: _Optional[_Iterable[int]] = ..., values: _Optional[_Iterable[float]] = ...) -> None: ...

class Row(_message.Message):
    __slots__ = ["time", "values"]
    TIME_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    time: _timestamp_pb2.Timestamp
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ..., time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class TableMark(_message.Message):
    __slots__ = ["checksum", "rows", "start"]
    CHECKSUM_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    checksum: int
    rows: int
    start: int
    def __init__(self, start: _Optional[int] = ..., rows: _Optional[int] = ..., checksum: _Optional[int] = ...) -> None: ...

class Tick(_message.Message):
    __slots__ = ["channel", "time", "value"]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    channel: str
    time: _timestamp_pb2.Timestamp
    value: float
    def __init__(self, channel: _Optional[str] = ..., time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., value: _Optional[float] = ...) -> None: ...
