from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lockstep.v1 import alarm_pb2 as _alarm_pb2
from lockstep.v1 import prior_pb2 as _prior_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

BASELINE_LEARN: Baseline
BASELINE_STANDARD: Baseline
BASELINE_UNSPECIFIED: Baseline
DESCRIPTOR: _descriptor.FileDescriptor
DIRECTION_DOWN: Direction
DIRECTION_UNSPECIFIED: Direction
DIRECTION_UP: Direction
HELP_FIELD_NUMBER: _ClassVar[int]
SEARCH_EVERYWHERE: Search
SEARCH_NEIGHBOURS: Search
SEARCH_UNSPECIFIED: Search
TRANSFORM_COUNTER: Transform
TRANSFORM_DIFF: Transform
TRANSFORM_LOG_RETURN: Transform
TRANSFORM_NONE: Transform
TRANSFORM_UNSPECIFIED: Transform
VALUE_NAME_FIELD_NUMBER: _ClassVar[int]
help: _descriptor.FieldDescriptor
value_name: _descriptor.FieldDescriptor

class Channel(_message.Message):
    __slots__ = ["direction", "group", "highest", "input", "lowest", "min_shift", "name", "peers", "sets", "transform"]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    HIGHEST_FIELD_NUMBER: _ClassVar[int]
    INPUT_FIELD_NUMBER: _ClassVar[int]
    LOWEST_FIELD_NUMBER: _ClassVar[int]
    MIN_SHIFT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PEERS_FIELD_NUMBER: _ClassVar[int]
    SETS_FIELD_NUMBER: _ClassVar[int]
    TRANSFORM_FIELD_NUMBER: _ClassVar[int]
    direction: Direction
    group: str
    highest: float
    input: bool
    lowest: float
    min_shift: float
    name: str
    peers: str
    sets: _containers.RepeatedScalarFieldContainer[str]
    transform: Transform
    def __init__(self, name: _Optional[str] = ..., group: _Optional[str] = ..., transform: _Optional[_Union[Transform, str]] = ..., direction: _Optional[_Union[Direction, str]] = ..., min_shift: _Optional[float] = ..., sets: _Optional[_Iterable[str]] = ..., lowest: _Optional[float] = ..., highest: _Optional[float] = ..., input: bool = ..., peers: _Optional[str] = ...) -> None: ...

class Maintenance(_message.Message):
    __slots__ = ["channels", "end_row", "end_time", "groups", "start_row", "start_time"]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    END_ROW_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    START_ROW_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    channels: _containers.RepeatedScalarFieldContainer[str]
    end_row: int
    end_time: _timestamp_pb2.Timestamp
    groups: _containers.RepeatedScalarFieldContainer[str]
    start_row: int
    start_time: _timestamp_pb2.Timestamp
    def __init__(self, start_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., start_row: _Optional[int] = ..., end_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., end_row: _Optional[int] = ..., channels: _Optional[_Iterable[str]] = ..., groups: _Optional[_Iterable[str]] = ...) -> None: ...

class Settings(_message.Message):
    __slots__ = ["baseline", "cycle", "false_alarm_every", "grid", "holidays", "prior", "relearn_after", "search", "skip_days", "timezone", "transform", "warmup"]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    CYCLE_FIELD_NUMBER: _ClassVar[int]
    FALSE_ALARM_EVERY_FIELD_NUMBER: _ClassVar[int]
    GRID_FIELD_NUMBER: _ClassVar[int]
    HOLIDAYS_FIELD_NUMBER: _ClassVar[int]
    PRIOR_FIELD_NUMBER: _ClassVar[int]
    RELEARN_AFTER_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    SKIP_DAYS_FIELD_NUMBER: _ClassVar[int]
    TIMEZONE_FIELD_NUMBER: _ClassVar[int]
    TRANSFORM_FIELD_NUMBER: _ClassVar[int]
    WARMUP_FIELD_NUMBER: _ClassVar[int]
    baseline: Baseline
    cycle: Span
    false_alarm_every: Span
    grid: str
    holidays: str
    prior: _prior_pb2.Prior
    relearn_after: Span
    search: Search
    skip_days: str
    timezone: str
    transform: Transform
    warmup: int
    def __init__(self, false_alarm_every: _Optional[_Union[Span, _Mapping]] = ..., baseline: _Optional[_Union[Baseline, str]] = ..., warmup: _Optional[int] = ..., transform: _Optional[_Union[Transform, str]] = ..., timezone: _Optional[str] = ..., relearn_after: _Optional[_Union[Span, _Mapping]] = ..., cycle: _Optional[_Union[Span, _Mapping]] = ..., search: _Optional[_Union[Search, str]] = ..., grid: _Optional[str] = ..., prior: _Optional[_Union[_prior_pb2.Prior, str]] = ..., holidays: _Optional[str] = ..., skip_days: _Optional[str] = ...) -> None: ...

class Span(_message.Message):
    __slots__ = ["rows", "time"]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    rows: int
    time: _duration_pb2.Duration
    def __init__(self, rows: _Optional[int] = ..., time: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class StreamConfig(_message.Message):
    __slots__ = ["channels", "maintenance", "settings", "verdicts"]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    MAINTENANCE_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    VERDICTS_FIELD_NUMBER: _ClassVar[int]
    channels: _containers.RepeatedCompositeFieldContainer[Channel]
    maintenance: _containers.RepeatedCompositeFieldContainer[Maintenance]
    settings: Settings
    verdicts: _containers.RepeatedCompositeFieldContainer[Verdict]
    def __init__(self, channels: _Optional[_Iterable[_Union[Channel, _Mapping]]] = ..., settings: _Optional[_Union[Settings, _Mapping]] = ..., maintenance: _Optional[_Iterable[_Union[Maintenance, _Mapping]]] = ..., verdicts: _Optional[_Iterable[_Union[Verdict, _Mapping]]] = ...) -> None: ...

class Verdict(_message.Message):
    __slots__ = ["alarm", "from_row", "kind", "until_row"]
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    ALARM_FIELD_NUMBER: _ClassVar[int]
    FROM_ROW_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    KIND_NORMAL: Verdict.Kind
    KIND_REAL: Verdict.Kind
    KIND_UNSPECIFIED: Verdict.Kind
    UNTIL_ROW_FIELD_NUMBER: _ClassVar[int]
    alarm: _alarm_pb2.Alarm
    from_row: int
    kind: Verdict.Kind
    until_row: int
    def __init__(self, kind: _Optional[_Union[Verdict.Kind, str]] = ..., alarm: _Optional[_Union[_alarm_pb2.Alarm, _Mapping]] = ..., from_row: _Optional[int] = ..., until_row: _Optional[int] = ...) -> None: ...

class Baseline(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Search(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Transform(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Direction(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
