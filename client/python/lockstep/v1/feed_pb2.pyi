from google.protobuf import duration_pb2 as _duration_pb2
from lockstep.v1 import config_pb2 as _config_pb2
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
LOG_OFF: Log
LOG_ON: Log
LOG_UNSPECIFIED: Log

class FeedSettings(_message.Message):
    __slots__ = ["interval", "log", "retire_after", "stale_after", "straggler_wait"]
    INTERVAL_FIELD_NUMBER: _ClassVar[int]
    LOG_FIELD_NUMBER: _ClassVar[int]
    RETIRE_AFTER_FIELD_NUMBER: _ClassVar[int]
    STALE_AFTER_FIELD_NUMBER: _ClassVar[int]
    STRAGGLER_WAIT_FIELD_NUMBER: _ClassVar[int]
    interval: _duration_pb2.Duration
    log: Log
    retire_after: _config_pb2.Span
    stale_after: _duration_pb2.Duration
    straggler_wait: _duration_pb2.Duration
    def __init__(self, stale_after: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., interval: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., straggler_wait: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., log: _Optional[_Union[Log, str]] = ..., retire_after: _Optional[_Union[_config_pb2.Span, _Mapping]] = ...) -> None: ...

class Log(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
