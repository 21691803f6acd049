"""Keyword arguments as the API's messages. Values may be written as on the command line."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

_SECONDS = {"ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}


def to_timedelta(value: str | timedelta) -> timedelta:
    if isinstance(value, timedelta):
        return value
    match = re.fullmatch(rf"(\d+\.?\d*)({'|'.join(_SECONDS)})", str(value))
    if not match:
        raise ValueError(f"expected a duration such as '90s', '15m', '12h' or '1y', not {value!r}")
    return timedelta(seconds=float(match[1]) * _SECONDS[match[2]])


def enum_word(enum: Any, number: int) -> str:
    """TRANSFORM_LOG_RETURN is "log-return". The first value, X_UNSPECIFIED, gives the prefix."""
    prefix = enum.values[0].name.removesuffix("UNSPECIFIED")
    name: str = enum.values_by_number.get(number, enum.values[0]).name
    return name.removeprefix(prefix).lower().replace("_", "-")


def _enum_number(enum: Any, word: str) -> int:
    choices = {enum_word(enum, value.number): int(value.number) for value in enum.values[1:]}
    spelling = str(word).lower().replace("_", "-")
    if spelling not in choices:
        raise ValueError(f"expected one of {', '.join(choices)}, not {word!r}")
    return choices[spelling]


def _set(message: Message, field: FieldDescriptor, value: Any) -> None:
    kind = field.message_type.name if field.message_type else None
    target = getattr(message, field.name)
    if kind == "Duration":
        target.FromTimedelta(to_timedelta(value))
    elif kind == "Span":
        value = int(value) if isinstance(value, str) and value.isdigit() else value
        length = "time" if isinstance(value, (str, timedelta)) else "rows"
        _set(target, target.DESCRIPTOR.fields_by_name[length], value)
    elif kind == "IndexSet":
        for indices in value:
            target.add(indices=indices)
    elif hasattr(target, "extend"):
        target.extend([value] if isinstance(value, str) else value)
    elif field.enum_type:
        setattr(message, field.name, _enum_number(field.enum_type, value))
    else:
        whole = isinstance(target, int) and isinstance(value, float) and value.is_integer()
        setattr(message, field.name, int(value) if whole else value)


def fill(options: Mapping[str, Any], *messages: Message) -> None:
    """Sets each option that is not None in the message that has a field of its name."""
    fields = {field.name: (one, field) for one in messages for field in one.DESCRIPTOR.fields}
    for name, value in options.items():
        if name not in fields:
            raise TypeError(f"there is no option {name}; expected one of {', '.join(fields)}")
        try:
            if value is not None:
                _set(*fields[name], value)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name}: {error}") from None


def differences(given: Message, actual: Message) -> list[str]:
    """The fields that are set in `given`, and have another value in `actual`."""
    return [field.name for field, value in given.ListFields()
            if getattr(actual, field.name) != value]
