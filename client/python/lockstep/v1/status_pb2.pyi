from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lockstep.v1 import alarm_pb2 as _alarm_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
STATE_ALARM: State
STATE_DAMAGED: State
STATE_OK: State
STATE_STALE: State
STATE_UNSPECIFIED: State
STATE_WARMING_UP: State

class CycleStatus(_message.Message):
    __slots__ = ["channels", "period_rows", "period_seconds"]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    PERIOD_ROWS_FIELD_NUMBER: _ClassVar[int]
    PERIOD_SECONDS_FIELD_NUMBER: _ClassVar[int]
    channels: int
    period_rows: float
    period_seconds: float
    def __init__(self, period_rows: _Optional[float] = ..., period_seconds: _Optional[float] = ..., channels: _Optional[int] = ...) -> None: ...

class Decision(_message.Message):
    __slots__ = ["name", "rarity", "score", "signal", "weight"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RARITY_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    SIGNAL_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    name: str
    rarity: float
    score: float
    signal: bool
    weight: float
    def __init__(self, name: _Optional[str] = ..., score: _Optional[float] = ..., weight: _Optional[float] = ..., signal: bool = ..., rarity: _Optional[float] = ...) -> None: ...

class Decisions(_message.Message):
    __slots__ = ["channels", "tau", "window_rows"]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    TAU_FIELD_NUMBER: _ClassVar[int]
    WINDOW_ROWS_FIELD_NUMBER: _ClassVar[int]
    channels: _containers.RepeatedCompositeFieldContainer[Decision]
    tau: float
    window_rows: int
    def __init__(self, tau: _Optional[float] = ..., window_rows: _Optional[int] = ..., channels: _Optional[_Iterable[_Union[Decision, _Mapping]]] = ...) -> None: ...

class DetectorStatus(_message.Message):
    __slots__ = ["name", "score", "threshold"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    name: str
    score: float
    threshold: float
    def __init__(self, name: _Optional[str] = ..., score: _Optional[float] = ..., threshold: _Optional[float] = ...) -> None: ...

class FeedStatus(_message.Message):
    __slots__ = ["last_arrival_time", "late_rows", "late_ticks", "phase", "resume_time", "stale_time"]
    class Phase(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    LAST_ARRIVAL_TIME_FIELD_NUMBER: _ClassVar[int]
    LATE_ROWS_FIELD_NUMBER: _ClassVar[int]
    LATE_TICKS_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    PHASE_HISTORY: FeedStatus.Phase
    PHASE_LIVE: FeedStatus.Phase
    PHASE_STOPPED: FeedStatus.Phase
    PHASE_UNSPECIFIED: FeedStatus.Phase
    RESUME_TIME_FIELD_NUMBER: _ClassVar[int]
    STALE_TIME_FIELD_NUMBER: _ClassVar[int]
    last_arrival_time: _timestamp_pb2.Timestamp
    late_rows: int
    late_ticks: int
    phase: FeedStatus.Phase
    resume_time: _timestamp_pb2.Timestamp
    stale_time: _timestamp_pb2.Timestamp
    def __init__(self, phase: _Optional[_Union[FeedStatus.Phase, str]] = ..., last_arrival_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., stale_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., late_ticks: _Optional[int] = ..., late_rows: _Optional[int] = ..., resume_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class SourceStatus(_message.Message):
    __slots__ = ["errors", "kind", "lag", "last_error", "last_error_time", "name", "state"]
    class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    LAG_FIELD_NUMBER: _ClassVar[int]
    LAST_ERROR_FIELD_NUMBER: _ClassVar[int]
    LAST_ERROR_TIME_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    STATE_FAILING: SourceStatus.State
    STATE_FIELD_NUMBER: _ClassVar[int]
    STATE_RUNNING: SourceStatus.State
    STATE_STARTING: SourceStatus.State
    STATE_UNSPECIFIED: SourceStatus.State
    errors: int
    kind: str
    lag: _duration_pb2.Duration
    last_error: str
    last_error_time: _timestamp_pb2.Timestamp
    name: str
    state: SourceStatus.State
    def __init__(self, name: _Optional[str] = ..., kind: _Optional[str] = ..., state: _Optional[_Union[SourceStatus.State, str]] = ..., lag: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., last_error: _Optional[str] = ..., last_error_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., errors: _Optional[int] = ...) -> None: ...

class StreamStatus(_message.Message):
    __slots__ = ["acknowledged_alarms", "alarms", "channels", "cycles", "damage", "detectors", "factors", "false_alarm_every_rows", "feed", "id", "last_time", "name", "observed_alarm_every_rows", "open_alarm_ids", "rarity", "revision", "routines", "rows", "silences", "source", "state", "unusable_values", "waiting", "waiting_channels", "warmup_progress"]
    ACKNOWLEDGED_ALARMS_FIELD_NUMBER: _ClassVar[int]
    ALARMS_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    CYCLES_FIELD_NUMBER: _ClassVar[int]
    DAMAGE_FIELD_NUMBER: _ClassVar[int]
    DETECTORS_FIELD_NUMBER: _ClassVar[int]
    FACTORS_FIELD_NUMBER: _ClassVar[int]
    FALSE_ALARM_EVERY_ROWS_FIELD_NUMBER: _ClassVar[int]
    FEED_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    LAST_TIME_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OBSERVED_ALARM_EVERY_ROWS_FIELD_NUMBER: _ClassVar[int]
    OPEN_ALARM_IDS_FIELD_NUMBER: _ClassVar[int]
    RARITY_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    ROUTINES_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    SILENCES_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    UNUSABLE_VALUES_FIELD_NUMBER: _ClassVar[int]
    WAITING_CHANNELS_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    WARMUP_PROGRESS_FIELD_NUMBER: _ClassVar[int]
    acknowledged_alarms: int
    alarms: int
    channels: int
    cycles: _containers.RepeatedCompositeFieldContainer[CycleStatus]
    damage: str
    detectors: _containers.RepeatedCompositeFieldContainer[DetectorStatus]
    factors: int
    false_alarm_every_rows: float
    feed: FeedStatus
    id: int
    last_time: _timestamp_pb2.Timestamp
    name: str
    observed_alarm_every_rows: float
    open_alarm_ids: _containers.RepeatedScalarFieldContainer[int]
    rarity: float
    revision: int
    routines: _containers.RepeatedCompositeFieldContainer[_alarm_pb2.Routine]
    rows: int
    silences: int
    source: SourceStatus
    state: State
    unusable_values: int
    waiting: _containers.RepeatedCompositeFieldContainer[WaitingChannel]
    waiting_channels: int
    warmup_progress: float
    def __init__(self, name: _Optional[str] = ..., state: _Optional[_Union[State, str]] = ..., feed: _Optional[_Union[FeedStatus, _Mapping]] = ..., source: _Optional[_Union[SourceStatus, _Mapping]] = ..., id: _Optional[int] = ..., damage: _Optional[str] = ..., silences: _Optional[int] = ..., rows: _Optional[int] = ..., warmup_progress: _Optional[float] = ..., last_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., channels: _Optional[int] = ..., rarity: _Optional[float] = ..., detectors: _Optional[_Iterable[_Union[DetectorStatus, _Mapping]]] = ..., open_alarm_ids: _Optional[_Iterable[int]] = ..., acknowledged_alarms: _Optional[int] = ..., alarms: _Optional[int] = ..., revision: _Optional[int] = ..., false_alarm_every_rows: _Optional[float] = ..., unusable_values: _Optional[int] = ..., factors: _Optional[int] = ..., cycles: _Optional[_Iterable[_Union[CycleStatus, _Mapping]]] = ..., routines: _Optional[_Iterable[_Union[_alarm_pb2.Routine, _Mapping]]] = ..., observed_alarm_every_rows: _Optional[float] = ..., waiting_channels: _Optional[int] = ..., waiting: _Optional[_Iterable[_Union[WaitingChannel, _Mapping]]] = ...) -> None: ...

class WaitingChannel(_message.Message):
    __slots__ = ["constant", "name", "values_needed", "values_seen"]
    CONSTANT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUES_NEEDED_FIELD_NUMBER: _ClassVar[int]
    VALUES_SEEN_FIELD_NUMBER: _ClassVar[int]
    constant: bool
    name: str
    values_needed: int
    values_seen: int
    def __init__(self, name: _Optional[str] = ..., values_seen: _Optional[int] = ..., values_needed: _Optional[int] = ..., constant: bool = ...) -> None: ...

class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
