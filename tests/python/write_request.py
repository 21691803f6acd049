"""The protobuf of a remote write request, by hand."""

import struct

STALE = struct.unpack("<d", struct.pack("<Q", 0x7ff0000000000002))[0]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, payload):
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def series(samples, **labels):
    """`samples` has a value for each time, in seconds."""
    return field(1, b"".join(
        [field(1, field(1, key.encode()) + field(2, text.encode("utf-8", "surrogateescape")))
         for key, text in labels.items()]
        + [field(2, b"\x09" + struct.pack("<d", value) + b"\x10" + varint(int(1000 * second)))
           for second, value in samples.items()]))
