from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import field_mask_pb2 as _field_mask_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lockstep.v1 import access_pb2 as _access_pb2
from lockstep.v1 import alarm_pb2 as _alarm_pb2
from lockstep.v1 import batch_pb2 as _batch_pb2
from lockstep.v1 import config_pb2 as _config_pb2
from lockstep.v1 import feed_pb2 as _feed_pb2
from lockstep.v1 import overview_pb2 as _overview_pb2
from lockstep.v1 import status_pb2 as _status_pb2
from lockstep.v1 import vector_pb2 as _vector_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AcceptNormalRequest(_message.Message):
    __slots__ = ["alarm_id", "stream", "whole_stream"]
    ALARM_ID_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    WHOLE_STREAM_FIELD_NUMBER: _ClassVar[int]
    alarm_id: int
    stream: str
    whole_stream: bool
    def __init__(self, stream: _Optional[str] = ..., alarm_id: _Optional[int] = ..., whole_stream: bool = ...) -> None: ...

class Ack(_message.Message):
    __slots__ = ["accepted_ticks", "applied_rows", "batches", "dropped", "durable_batches", "durable_rows", "late_ticks", "left_out", "revision", "rows", "skipped_rows"]
    ACCEPTED_TICKS_FIELD_NUMBER: _ClassVar[int]
    APPLIED_ROWS_FIELD_NUMBER: _ClassVar[int]
    BATCHES_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    DURABLE_BATCHES_FIELD_NUMBER: _ClassVar[int]
    DURABLE_ROWS_FIELD_NUMBER: _ClassVar[int]
    LATE_TICKS_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_ROWS_FIELD_NUMBER: _ClassVar[int]
    accepted_ticks: int
    applied_rows: int
    batches: int
    dropped: int
    durable_batches: int
    durable_rows: int
    late_ticks: int
    left_out: str
    revision: int
    rows: int
    skipped_rows: int
    def __init__(self, rows: _Optional[int] = ..., revision: _Optional[int] = ..., batches: _Optional[int] = ..., applied_rows: _Optional[int] = ..., skipped_rows: _Optional[int] = ..., accepted_ticks: _Optional[int] = ..., late_ticks: _Optional[int] = ..., durable_rows: _Optional[int] = ..., durable_batches: _Optional[int] = ..., dropped: _Optional[int] = ..., left_out: _Optional[str] = ...) -> None: ...

class AcknowledgeAlarmRequest(_message.Message):
    __slots__ = ["alarm_id", "note", "stream"]
    ALARM_ID_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    alarm_id: int
    note: str
    stream: str
    def __init__(self, stream: _Optional[str] = ..., alarm_id: _Optional[int] = ..., note: _Optional[str] = ...) -> None: ...

class BackupPart(_message.Message):
    __slots__ = ["data"]
    DATA_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    def __init__(self, data: _Optional[bytes] = ...) -> None: ...

class BackupRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class CreateSilenceRequest(_message.Message):
    __slots__ = ["channels", "duration", "groups", "note", "stream"]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    DURATION_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    channels: _containers.RepeatedScalarFieldContainer[str]
    duration: _duration_pb2.Duration
    groups: _containers.RepeatedScalarFieldContainer[str]
    note: str
    stream: str
    def __init__(self, stream: _Optional[str] = ..., duration: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., channels: _Optional[_Iterable[str]] = ..., groups: _Optional[_Iterable[str]] = ..., note: _Optional[str] = ...) -> None: ...

class CreateStreamRequest(_message.Message):
    __slots__ = ["config", "feed", "stream"]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    FEED_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    config: _config_pb2.StreamConfig
    feed: _feed_pb2.FeedSettings
    stream: str
    def __init__(self, stream: _Optional[str] = ..., config: _Optional[_Union[_config_pb2.StreamConfig, _Mapping]] = ..., feed: _Optional[_Union[_feed_pb2.FeedSettings, _Mapping]] = ...) -> None: ...

class DeleteSilenceRequest(_message.Message):
    __slots__ = ["silence_id", "stream"]
    SILENCE_ID_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    silence_id: int
    stream: str
    def __init__(self, stream: _Optional[str] = ..., silence_id: _Optional[int] = ...) -> None: ...

class DeleteStreamRequest(_message.Message):
    __slots__ = ["stream"]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    stream: str
    def __init__(self, stream: _Optional[str] = ...) -> None: ...

class DeleteStreamResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class GetAlarmRequest(_message.Message):
    __slots__ = ["alarm_id", "stream"]
    ALARM_ID_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    alarm_id: int
    stream: str
    def __init__(self, stream: _Optional[str] = ..., alarm_id: _Optional[int] = ...) -> None: ...

class GetChannelRowsRequest(_message.Message):
    __slots__ = ["channels", "stream"]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    channels: _containers.RepeatedScalarFieldContainer[str]
    stream: str
    def __init__(self, stream: _Optional[str] = ..., channels: _Optional[_Iterable[str]] = ...) -> None: ...

class GetDecisionsRequest(_message.Message):
    __slots__ = ["stream"]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    stream: str
    def __init__(self, stream: _Optional[str] = ...) -> None: ...

class GetStatusRequest(_message.Message):
    __slots__ = ["stream"]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    stream: str
    def __init__(self, stream: _Optional[str] = ...) -> None: ...

class GetStreamRequest(_message.Message):
    __slots__ = ["stream"]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    stream: str
    def __init__(self, stream: _Optional[str] = ...) -> None: ...

class ListAlarmsRequest(_message.Message):
    __slots__ = ["after_revision", "brief", "channel", "page_size", "page_token", "sort", "stream"]
    class Sort(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = []
    AFTER_REVISION_FIELD_NUMBER: _ClassVar[int]
    BRIEF_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SORT_FIELD_NUMBER: _ClassVar[int]
    SORT_ID: ListAlarmsRequest.Sort
    SORT_RARITY: ListAlarmsRequest.Sort
    SORT_UNSPECIFIED: ListAlarmsRequest.Sort
    STREAM_FIELD_NUMBER: _ClassVar[int]
    after_revision: int
    brief: bool
    channel: str
    page_size: int
    page_token: str
    sort: ListAlarmsRequest.Sort
    stream: str
    def __init__(self, stream: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., sort: _Optional[_Union[ListAlarmsRequest.Sort, str]] = ..., channel: _Optional[str] = ..., after_revision: _Optional[int] = ..., brief: bool = ...) -> None: ...

class ListAlarmsResponse(_message.Message):
    __slots__ = ["alarms", "dropped_alarms", "lines", "next_page_token", "revision"]
    ALARMS_FIELD_NUMBER: _ClassVar[int]
    DROPPED_ALARMS_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    alarms: _containers.RepeatedCompositeFieldContainer[_alarm_pb2.Alarm]
    dropped_alarms: int
    lines: _containers.RepeatedCompositeFieldContainer[_alarm_pb2.AlarmLine]
    next_page_token: str
    revision: int
    def __init__(self, alarms: _Optional[_Iterable[_Union[_alarm_pb2.Alarm, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., revision: _Optional[int] = ..., dropped_alarms: _Optional[int] = ..., lines: _Optional[_Iterable[_Union[_alarm_pb2.AlarmLine, _Mapping]]] = ...) -> None: ...

class ListSilencesRequest(_message.Message):
    __slots__ = ["stream"]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    stream: str
    def __init__(self, stream: _Optional[str] = ...) -> None: ...

class ListSilencesResponse(_message.Message):
    __slots__ = ["silences"]
    SILENCES_FIELD_NUMBER: _ClassVar[int]
    silences: _containers.RepeatedCompositeFieldContainer[_alarm_pb2.Silence]
    def __init__(self, silences: _Optional[_Iterable[_Union[_alarm_pb2.Silence, _Mapping]]] = ...) -> None: ...

class ListStreamsRequest(_message.Message):
    __slots__ = ["brief", "page_size", "page_token"]
    BRIEF_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    brief: bool
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., brief: bool = ...) -> None: ...

class ListStreamsResponse(_message.Message):
    __slots__ = ["next_page_token", "sources", "streams"]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    STREAMS_FIELD_NUMBER: _ClassVar[int]
    next_page_token: str
    sources: _containers.RepeatedCompositeFieldContainer[_status_pb2.SourceStatus]
    streams: _containers.RepeatedCompositeFieldContainer[_status_pb2.StreamStatus]
    def __init__(self, streams: _Optional[_Iterable[_Union[_status_pb2.StreamStatus, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., sources: _Optional[_Iterable[_Union[_status_pb2.SourceStatus, _Mapping]]] = ...) -> None: ...

class ListTokensRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class ListTokensResponse(_message.Message):
    __slots__ = ["tokens"]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    tokens: _containers.RepeatedCompositeFieldContainer[_access_pb2.Token]
    def __init__(self, tokens: _Optional[_Iterable[_Union[_access_pb2.Token, _Mapping]]] = ...) -> None: ...

class Notification(_message.Message):
    __slots__ = ["event", "id", "incident", "labels", "stream", "summary", "url"]
    class LabelsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    EVENT_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    INCIDENT_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    URL_FIELD_NUMBER: _ClassVar[int]
    event: _alarm_pb2.AlarmEvent
    id: str
    incident: str
    labels: _containers.ScalarMap[str, str]
    stream: str
    summary: str
    url: str
    def __init__(self, id: _Optional[str] = ..., incident: _Optional[str] = ..., stream: _Optional[str] = ..., summary: _Optional[str] = ..., url: _Optional[str] = ..., event: _Optional[_Union[_alarm_pb2.AlarmEvent, _Mapping]] = ..., labels: _Optional[_Mapping[str, str]] = ...) -> None: ...

class PushRequest(_message.Message):
    __slots__ = ["ack_can_wait", "batch", "number", "skips_numbers", "stream", "sync", "writer"]
    ACK_CAN_WAIT_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    SKIPS_NUMBERS_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    SYNC_FIELD_NUMBER: _ClassVar[int]
    WRITER_FIELD_NUMBER: _ClassVar[int]
    ack_can_wait: bool
    batch: _batch_pb2.Batch
    number: int
    skips_numbers: bool
    stream: str
    sync: bool
    writer: int
    def __init__(self, stream: _Optional[str] = ..., batch: _Optional[_Union[_batch_pb2.Batch, _Mapping]] = ..., writer: _Optional[int] = ..., number: _Optional[int] = ..., sync: bool = ..., skips_numbers: bool = ..., ack_can_wait: bool = ...) -> None: ...

class RevokeTokenRequest(_message.Message):
    __slots__ = ["name"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class RowsTaken(_message.Message):
    __slots__ = ["ack", "notes", "state"]
    ACK_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    ack: Ack
    notes: _containers.RepeatedScalarFieldContainer[str]
    state: _status_pb2.State
    def __init__(self, ack: _Optional[_Union[Ack, _Mapping]] = ..., state: _Optional[_Union[_status_pb2.State, str]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...

class Stream(_message.Message):
    __slots__ = ["config", "feed", "layout", "name", "tables"]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    FEED_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    config: _config_pb2.StreamConfig
    feed: _feed_pb2.FeedSettings
    layout: int
    name: str
    tables: _containers.RepeatedCompositeFieldContainer[_batch_pb2.TableMark]
    def __init__(self, name: _Optional[str] = ..., config: _Optional[_Union[_config_pb2.StreamConfig, _Mapping]] = ..., feed: _Optional[_Union[_feed_pb2.FeedSettings, _Mapping]] = ..., layout: _Optional[int] = ..., tables: _Optional[_Iterable[_Union[_batch_pb2.TableMark, _Mapping]]] = ...) -> None: ...

class UpdateStreamRequest(_message.Message):
    __slots__ = ["add_maintenance", "add_verdicts", "config", "feed", "put_channels", "retire_channels", "set_clock_back", "stream", "update_mask", "withdraw_verdicts"]
    ADD_MAINTENANCE_FIELD_NUMBER: _ClassVar[int]
    ADD_VERDICTS_FIELD_NUMBER: _ClassVar[int]
    CONFIG_FIELD_NUMBER: _ClassVar[int]
    FEED_FIELD_NUMBER: _ClassVar[int]
    PUT_CHANNELS_FIELD_NUMBER: _ClassVar[int]
    RETIRE_CHANNELS_FIELD_NUMBER: _ClassVar[int]
    SET_CLOCK_BACK_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    UPDATE_MASK_FIELD_NUMBER: _ClassVar[int]
    WITHDRAW_VERDICTS_FIELD_NUMBER: _ClassVar[int]
    add_maintenance: _containers.RepeatedCompositeFieldContainer[_config_pb2.Maintenance]
    add_verdicts: _containers.RepeatedCompositeFieldContainer[_config_pb2.Verdict]
    config: _config_pb2.StreamConfig
    feed: _feed_pb2.FeedSettings
    put_channels: _containers.RepeatedCompositeFieldContainer[_config_pb2.Channel]
    retire_channels: _containers.RepeatedScalarFieldContainer[str]
    set_clock_back: _timestamp_pb2.Timestamp
    stream: str
    update_mask: _field_mask_pb2.FieldMask
    withdraw_verdicts: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, stream: _Optional[str] = ..., update_mask: _Optional[_Union[_field_mask_pb2.FieldMask, _Mapping]] = ..., config: _Optional[_Union[_config_pb2.StreamConfig, _Mapping]] = ..., feed: _Optional[_Union[_feed_pb2.FeedSettings, _Mapping]] = ..., retire_channels: _Optional[_Iterable[str]] = ..., put_channels: _Optional[_Iterable[_Union[_config_pb2.Channel, _Mapping]]] = ..., add_maintenance: _Optional[_Iterable[_Union[_config_pb2.Maintenance, _Mapping]]] = ..., withdraw_verdicts: _Optional[_Iterable[int]] = ..., add_verdicts: _Optional[_Iterable[_Union[_config_pb2.Verdict, _Mapping]]] = ..., set_clock_back: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class WatchAlarmsRequest(_message.Message):
    __slots__ = ["after_revision", "resume", "stream"]
    AFTER_REVISION_FIELD_NUMBER: _ClassVar[int]
    RESUME_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    after_revision: int
    resume: WatchPositions
    stream: str
    def __init__(self, stream: _Optional[str] = ..., after_revision: _Optional[int] = ..., resume: _Optional[_Union[WatchPositions, _Mapping]] = ...) -> None: ...

class WatchAlarmsResponse(_message.Message):
    __slots__ = ["durable_revision", "event", "stream", "stream_id"]
    DURABLE_REVISION_FIELD_NUMBER: _ClassVar[int]
    EVENT_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    STREAM_ID_FIELD_NUMBER: _ClassVar[int]
    durable_revision: int
    event: _alarm_pb2.AlarmEvent
    stream: str
    stream_id: int
    def __init__(self, stream: _Optional[str] = ..., event: _Optional[_Union[_alarm_pb2.AlarmEvent, _Mapping]] = ..., stream_id: _Optional[int] = ..., durable_revision: _Optional[int] = ...) -> None: ...

class WatchPositions(_message.Message):
    __slots__ = ["revisions"]
    class RevisionsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: int
        def __init__(self, key: _Optional[int] = ..., value: _Optional[int] = ...) -> None: ...
    REVISIONS_FIELD_NUMBER: _ClassVar[int]
    revisions: _containers.ScalarMap[int, int]
    def __init__(self, revisions: _Optional[_Mapping[int, int]] = ...) -> None: ...
