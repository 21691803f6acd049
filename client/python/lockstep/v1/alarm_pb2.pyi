from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

CLOSE_REASON_ACCEPTED: CloseReason
CLOSE_REASON_INTERRUPTED: CloseReason
CLOSE_REASON_LASTED: CloseReason
CLOSE_REASON_RECOVERED: CloseReason
CLOSE_REASON_RETIRED: CloseReason
CLOSE_REASON_UNSPECIFIED: CloseReason
DESCRIPTOR: _descriptor.FileDescriptor
PAGING_HISTORY: Paging
PAGING_NONE: Paging
PAGING_PAGE: Paging
PAGING_RESOLVE: Paging
PAGING_SILENCED: Paging
PAGING_UNSPECIFIED: Paging
PATTERN_APART: Pattern
PATTERN_BREAKAWAY: Pattern
PATTERN_KNOWN_FAULT: Pattern
PATTERN_LIMIT: Pattern
PATTERN_MISSED: Pattern
PATTERN_NOT_POSITIVE: Pattern
PATTERN_PILE: Pattern
PATTERN_SHIFT: Pattern
PATTERN_SILENT: Pattern
PATTERN_SPREAD: Pattern
PATTERN_STUCK: Pattern
PATTERN_TOGETHER: Pattern
PATTERN_UNSPECIFIED: Pattern
ROUTINE_BREAK_LARGER: RoutineBreak
ROUTINE_BREAK_LONGER: RoutineBreak
ROUTINE_BREAK_MISSED: RoutineBreak
ROUTINE_BREAK_OFF_SCHEDULE: RoutineBreak
ROUTINE_BREAK_UNSPECIFIED: RoutineBreak
SCOPE_COMMON: Scope
SCOPE_SPECIFIC: Scope
SCOPE_UNSPECIFIED: Scope

class Acknowledgement(_message.Message):
    __slots__ = ["earlier", "note", "time"]
    EARLIER_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    earlier: _containers.RepeatedCompositeFieldContainer[Acknowledgement]
    note: str
    time: _timestamp_pb2.Timestamp
    def __init__(self, time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., note: _Optional[str] = ..., earlier: _Optional[_Iterable[_Union[Acknowledgement, _Mapping]]] = ...) -> None: ...

class Alarm(_message.Message):
    __slots__ = ["acknowledgement", "box", "channels", "close_reason", "closed_row", "closed_time", "correlation", "evidence", "groups", "id", "onset_row", "onset_time", "opened_row", "opened_time", "opening", "pattern", "rarity", "scope", "unlisted_channels", "usual_correlation"]
    ACKNOWLEDGEMENT_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    CLOSED_ROW_FIELD_NUMBER: _ClassVar[int]
    CLOSED_TIME_FIELD_NUMBER: _ClassVar[int]
    CLOSE_REASON_FIELD_NUMBER: _ClassVar[int]
    CORRELATION_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    ONSET_ROW_FIELD_NUMBER: _ClassVar[int]
    ONSET_TIME_FIELD_NUMBER: _ClassVar[int]
    OPENED_ROW_FIELD_NUMBER: _ClassVar[int]
    OPENED_TIME_FIELD_NUMBER: _ClassVar[int]
    OPENING_FIELD_NUMBER: _ClassVar[int]
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    RARITY_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    UNLISTED_CHANNELS_FIELD_NUMBER: _ClassVar[int]
    USUAL_CORRELATION_FIELD_NUMBER: _ClassVar[int]
    acknowledgement: Acknowledgement
    box: Box
    channels: _containers.RepeatedCompositeFieldContainer[NamedChannel]
    close_reason: CloseReason
    closed_row: int
    closed_time: _timestamp_pb2.Timestamp
    correlation: float
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    groups: _containers.RepeatedScalarFieldContainer[str]
    id: int
    onset_row: int
    onset_time: _timestamp_pb2.Timestamp
    opened_row: int
    opened_time: _timestamp_pb2.Timestamp
    opening: Opening
    pattern: Pattern
    rarity: float
    scope: Scope
    unlisted_channels: int
    usual_correlation: float
    def __init__(self, id: _Optional[int] = ..., acknowledgement: _Optional[_Union[Acknowledgement, _Mapping]] = ..., pattern: _Optional[_Union[Pattern, str]] = ..., onset_row: _Optional[int] = ..., opened_row: _Optional[int] = ..., closed_row: _Optional[int] = ..., onset_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., opened_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., closed_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., close_reason: _Optional[_Union[CloseReason, str]] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., channels: _Optional[_Iterable[_Union[NamedChannel, _Mapping]]] = ..., unlisted_channels: _Optional[int] = ..., groups: _Optional[_Iterable[str]] = ..., correlation: _Optional[float] = ..., usual_correlation: _Optional[float] = ..., scope: _Optional[_Union[Scope, str]] = ..., box: _Optional[_Union[Box, _Mapping]] = ..., rarity: _Optional[float] = ..., opening: _Optional[_Union[Opening, _Mapping]] = ...) -> None: ...

class AlarmEvent(_message.Message):
    __slots__ = ["alarm", "kind", "paging", "repeated_pages", "revision", "row", "silence", "time"]
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    ALARM_FIELD_NUMBER: _ClassVar[int]
    KIND_ACKNOWLEDGED: AlarmEvent.Kind
    KIND_CLOSED: AlarmEvent.Kind
    KIND_ESCALATED: AlarmEvent.Kind
    KIND_FIELD_NUMBER: _ClassVar[int]
    KIND_OPENED: AlarmEvent.Kind
    KIND_RELEASED: AlarmEvent.Kind
    KIND_RESUMED: AlarmEvent.Kind
    KIND_SILENCE_ENDED: AlarmEvent.Kind
    KIND_SILENCE_STARTED: AlarmEvent.Kind
    KIND_STALE: AlarmEvent.Kind
    KIND_UNSPECIFIED: AlarmEvent.Kind
    KIND_UPDATED: AlarmEvent.Kind
    PAGING_FIELD_NUMBER: _ClassVar[int]
    REPEATED_PAGES_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    SILENCE_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    alarm: Alarm
    kind: AlarmEvent.Kind
    paging: Paging
    repeated_pages: int
    revision: int
    row: int
    silence: Silence
    time: _timestamp_pb2.Timestamp
    def __init__(self, revision: _Optional[int] = ..., kind: _Optional[_Union[AlarmEvent.Kind, str]] = ..., row: _Optional[int] = ..., alarm: _Optional[_Union[Alarm, _Mapping]] = ..., paging: _Optional[_Union[Paging, str]] = ..., time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., silence: _Optional[_Union[Silence, _Mapping]] = ..., repeated_pages: _Optional[int] = ...) -> None: ...

class AlarmLine(_message.Message):
    __slots__ = ["acknowledged", "channels", "closed_row", "ending", "headline", "id", "names", "onset_row", "opened_row", "opened_time", "rarity"]
    ACKNOWLEDGED_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    CLOSED_ROW_FIELD_NUMBER: _ClassVar[int]
    ENDING_FIELD_NUMBER: _ClassVar[int]
    HEADLINE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    ONSET_ROW_FIELD_NUMBER: _ClassVar[int]
    OPENED_ROW_FIELD_NUMBER: _ClassVar[int]
    OPENED_TIME_FIELD_NUMBER: _ClassVar[int]
    RARITY_FIELD_NUMBER: _ClassVar[int]
    acknowledged: bool
    channels: int
    closed_row: int
    ending: str
    headline: str
    id: int
    names: _containers.RepeatedScalarFieldContainer[str]
    onset_row: int
    opened_row: int
    opened_time: _timestamp_pb2.Timestamp
    rarity: float
    def __init__(self, id: _Optional[int] = ..., headline: _Optional[str] = ..., names: _Optional[_Iterable[str]] = ..., channels: _Optional[int] = ..., rarity: _Optional[float] = ..., onset_row: _Optional[int] = ..., opened_row: _Optional[int] = ..., closed_row: _Optional[int] = ..., opened_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., ending: _Optional[str] = ..., acknowledged: bool = ...) -> None: ...

class AlarmRows(_message.Message):
    __slots__ = ["alarm_id", "channels", "first_row", "rows", "series", "times"]
    ALARM_ID_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    FIRST_ROW_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    SERIES_FIELD_NUMBER: _ClassVar[int]
    TIMES_FIELD_NUMBER: _ClassVar[int]
    alarm_id: int
    channels: _containers.RepeatedCompositeFieldContainer[ChannelValues]
    first_row: int
    rows: _containers.RepeatedScalarFieldContainer[int]
    series: _containers.RepeatedCompositeFieldContainer[Series]
    times: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, alarm_id: _Optional[int] = ..., first_row: _Optional[int] = ..., rows: _Optional[_Iterable[int]] = ..., times: _Optional[_Iterable[int]] = ..., channels: _Optional[_Iterable[_Union[ChannelValues, _Mapping]]] = ..., series: _Optional[_Iterable[_Union[Series, _Mapping]]] = ...) -> None: ...

class Box(_message.Message):
    __slots__ = ["first", "last"]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    first: _containers.RepeatedScalarFieldContainer[int]
    last: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, first: _Optional[_Iterable[int]] = ..., last: _Optional[_Iterable[int]] = ...) -> None: ...

class ChannelValues(_message.Message):
    __slots__ = ["name", "values"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    name: str
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, name: _Optional[str] = ..., values: _Optional[_Iterable[float]] = ...) -> None: ...

class Evidence(_message.Message):
    __slots__ = ["detector", "row", "score", "threshold"]
    DETECTOR_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    detector: str
    row: int
    score: float
    threshold: float
    def __init__(self, detector: _Optional[str] = ..., row: _Optional[int] = ..., score: _Optional[float] = ..., threshold: _Optional[float] = ...) -> None: ...

class NamedChannel(_message.Message):
    __slots__ = ["companions", "expected", "fault_level", "largest_shift", "name", "observed", "onset_row", "onset_time", "routine", "routine_break", "score", "weight"]
    COMPANIONS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    FAULT_LEVEL_FIELD_NUMBER: _ClassVar[int]
    LARGEST_SHIFT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OBSERVED_FIELD_NUMBER: _ClassVar[int]
    ONSET_ROW_FIELD_NUMBER: _ClassVar[int]
    ONSET_TIME_FIELD_NUMBER: _ClassVar[int]
    ROUTINE_BREAK_FIELD_NUMBER: _ClassVar[int]
    ROUTINE_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    companions: _containers.RepeatedScalarFieldContainer[str]
    expected: float
    fault_level: float
    largest_shift: float
    name: str
    observed: float
    onset_row: int
    onset_time: _timestamp_pb2.Timestamp
    routine: Routine
    routine_break: RoutineBreak
    score: float
    weight: float
    def __init__(self, name: _Optional[str] = ..., weight: _Optional[float] = ..., score: _Optional[float] = ..., observed: _Optional[float] = ..., expected: _Optional[float] = ..., onset_row: _Optional[int] = ..., onset_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., largest_shift: _Optional[float] = ..., fault_level: _Optional[float] = ..., companions: _Optional[_Iterable[str]] = ..., routine: _Optional[_Union[Routine, _Mapping]] = ..., routine_break: _Optional[_Union[RoutineBreak, str]] = ...) -> None: ...

class Opening(_message.Message):
    __slots__ = ["channels", "clearest", "group", "pattern", "rarity"]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    CLEAREST_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    PATTERN_FIELD_NUMBER: _ClassVar[int]
    RARITY_FIELD_NUMBER: _ClassVar[int]
    channels: int
    clearest: _containers.RepeatedCompositeFieldContainer[NamedChannel]
    group: str
    pattern: Pattern
    rarity: float
    def __init__(self, pattern: _Optional[_Union[Pattern, str]] = ..., rarity: _Optional[float] = ..., channels: _Optional[int] = ..., clearest: _Optional[_Iterable[_Union[NamedChannel, _Mapping]]] = ..., group: _Optional[str] = ...) -> None: ...

class Routine(_message.Message):
    __slots__ = ["channel", "clock", "companions", "next_local_seconds", "size"]
    class Clock(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    CLOCK_DAILY: Routine.Clock
    CLOCK_FIELD_NUMBER: _ClassVar[int]
    CLOCK_HOURLY: Routine.Clock
    CLOCK_LAST_WEEKDAY: Routine.Clock
    CLOCK_MONTHLY: Routine.Clock
    CLOCK_MONTH_END: Routine.Clock
    CLOCK_UNSPECIFIED: Routine.Clock
    CLOCK_WEEKLY: Routine.Clock
    COMPANIONS_FIELD_NUMBER: _ClassVar[int]
    NEXT_LOCAL_SECONDS_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    channel: str
    clock: Routine.Clock
    companions: _containers.RepeatedScalarFieldContainer[str]
    next_local_seconds: int
    size: float
    def __init__(self, channel: _Optional[str] = ..., companions: _Optional[_Iterable[str]] = ..., clock: _Optional[_Union[Routine.Clock, str]] = ..., size: _Optional[float] = ..., next_local_seconds: _Optional[int] = ...) -> None: ...

class Series(_message.Message):
    __slots__ = ["expected", "level", "name", "spread", "transform", "values"]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SPREAD_FIELD_NUMBER: _ClassVar[int]
    TRANSFORM_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    expected: _containers.RepeatedScalarFieldContainer[float]
    level: float
    name: str
    spread: float
    transform: str
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, name: _Optional[str] = ..., transform: _Optional[str] = ..., level: _Optional[float] = ..., values: _Optional[_Iterable[float]] = ..., expected: _Optional[_Iterable[float]] = ..., spread: _Optional[float] = ...) -> None: ...

class Silence(_message.Message):
    __slots__ = ["channels", "end_time", "groups", "id", "note", "start_time"]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    channels: _containers.RepeatedScalarFieldContainer[str]
    end_time: _timestamp_pb2.Timestamp
    groups: _containers.RepeatedScalarFieldContainer[str]
    id: int
    note: str
    start_time: _timestamp_pb2.Timestamp
    def __init__(self, id: _Optional[int] = ..., channels: _Optional[_Iterable[str]] = ..., groups: _Optional[_Iterable[str]] = ..., start_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., end_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., note: _Optional[str] = ...) -> None: ...

class Pattern(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Scope(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class CloseReason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class RoutineBreak(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Paging(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
