from lockstep.v1 import alarm_pb2 as _alarm_pb2
from lockstep.v1 import config_pb2 as _config_pb2
from lockstep.v1 import status_pb2 as _status_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AlarmSummary(_message.Message):
    __slots__ = ["alarm", "bands", "channels", "ending", "headline"]
    ALARM_FIELD_NUMBER: _ClassVar[int]
    BANDS_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    ENDING_FIELD_NUMBER: _ClassVar[int]
    HEADLINE_FIELD_NUMBER: _ClassVar[int]
    alarm: _alarm_pb2.Alarm
    bands: _containers.RepeatedScalarFieldContainer[int]
    channels: int
    ending: str
    headline: str
    def __init__(self, alarm: _Optional[_Union[_alarm_pb2.Alarm, _Mapping]] = ..., headline: _Optional[str] = ..., ending: _Optional[str] = ..., channels: _Optional[int] = ..., bands: _Optional[_Iterable[int]] = ...) -> None: ...

class Band(_message.Message):
    __slots__ = ["channels", "first_channel", "group", "heat", "last_channel"]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    FIRST_CHANNEL_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    HEAT_FIELD_NUMBER: _ClassVar[int]
    LAST_CHANNEL_FIELD_NUMBER: _ClassVar[int]
    channels: int
    first_channel: str
    group: str
    heat: bytes
    last_channel: str
    def __init__(self, first_channel: _Optional[str] = ..., last_channel: _Optional[str] = ..., group: _Optional[str] = ..., channels: _Optional[int] = ..., heat: _Optional[bytes] = ...) -> None: ...

class DetectorTrace(_message.Message):
    __slots__ = ["name", "percent"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PERCENT_FIELD_NUMBER: _ClassVar[int]
    name: str
    percent: bytes
    def __init__(self, name: _Optional[str] = ..., percent: _Optional[bytes] = ...) -> None: ...

class Overview(_message.Message):
    __slots__ = ["alarms", "maintenance", "silences", "status", "timezone", "trace", "verdicts"]
    class VerdictsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: _config_pb2.Verdict.Kind
        def __init__(self, key: _Optional[int] = ..., value: _Optional[_Union[_config_pb2.Verdict.Kind, str]] = ...) -> None: ...
    ALARMS_FIELD_NUMBER: _ClassVar[int]
    MAINTENANCE_FIELD_NUMBER: _ClassVar[int]
    SILENCES_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    TIMEZONE_FIELD_NUMBER: _ClassVar[int]
    TRACE_FIELD_NUMBER: _ClassVar[int]
    VERDICTS_FIELD_NUMBER: _ClassVar[int]
    alarms: _containers.RepeatedCompositeFieldContainer[AlarmSummary]
    maintenance: _containers.RepeatedCompositeFieldContainer[_config_pb2.Maintenance]
    silences: _containers.RepeatedCompositeFieldContainer[_alarm_pb2.Silence]
    status: _status_pb2.StreamStatus
    timezone: str
    trace: Trace
    verdicts: _containers.ScalarMap[int, _config_pb2.Verdict.Kind]
    def __init__(self, status: _Optional[_Union[_status_pb2.StreamStatus, _Mapping]] = ..., timezone: _Optional[str] = ..., trace: _Optional[_Union[Trace, _Mapping]] = ..., alarms: _Optional[_Iterable[_Union[AlarmSummary, _Mapping]]] = ..., silences: _Optional[_Iterable[_Union[_alarm_pb2.Silence, _Mapping]]] = ..., maintenance: _Optional[_Iterable[_Union[_config_pb2.Maintenance, _Mapping]]] = ..., verdicts: _Optional[_Mapping[int, _config_pb2.Verdict.Kind]] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ["alarms", "channels", "latest", "lines", "overview", "rows"]
    ALARMS_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    LATEST_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    OVERVIEW_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    alarms: _containers.RepeatedCompositeFieldContainer[_alarm_pb2.Alarm]
    channels: _containers.RepeatedScalarFieldContainer[str]
    latest: _alarm_pb2.AlarmRows
    lines: _containers.RepeatedCompositeFieldContainer[_alarm_pb2.AlarmLine]
    overview: Overview
    rows: _containers.RepeatedCompositeFieldContainer[_alarm_pb2.AlarmRows]
    def __init__(self, overview: _Optional[_Union[Overview, _Mapping]] = ..., rows: _Optional[_Iterable[_Union[_alarm_pb2.AlarmRows, _Mapping]]] = ..., lines: _Optional[_Iterable[_Union[_alarm_pb2.AlarmLine, _Mapping]]] = ..., alarms: _Optional[_Iterable[_Union[_alarm_pb2.Alarm, _Mapping]]] = ..., latest: _Optional[_Union[_alarm_pb2.AlarmRows, _Mapping]] = ..., channels: _Optional[_Iterable[str]] = ...) -> None: ...

class Trace(_message.Message):
    __slots__ = ["bands", "columns", "detectors", "first_row", "rarities", "rows_per_column", "times"]
    BANDS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    DETECTORS_FIELD_NUMBER: _ClassVar[int]
    FIRST_ROW_FIELD_NUMBER: _ClassVar[int]
    RARITIES_FIELD_NUMBER: _ClassVar[int]
    ROWS_PER_COLUMN_FIELD_NUMBER: _ClassVar[int]
    TIMES_FIELD_NUMBER: _ClassVar[int]
    bands: _containers.RepeatedCompositeFieldContainer[Band]
    columns: int
    detectors: _containers.RepeatedCompositeFieldContainer[DetectorTrace]
    first_row: int
    rarities: _containers.RepeatedScalarFieldContainer[float]
    rows_per_column: int
    times: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, first_row: _Optional[int] = ..., rows_per_column: _Optional[int] = ..., columns: _Optional[int] = ..., times: _Optional[_Iterable[int]] = ..., bands: _Optional[_Iterable[_Union[Band, _Mapping]]] = ..., detectors: _Optional[_Iterable[_Union[DetectorTrace, _Mapping]]] = ..., rarities: _Optional[_Iterable[float]] = ...) -> None: ...
