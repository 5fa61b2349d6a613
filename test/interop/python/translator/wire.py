"""Protobuf's bytes. The library hides repeated and unknown fields, and loses the order of a map."""

VARINT, FIXED64, BYTES, FIXED32 = 0, 1, 2, 5


class Malformed(ValueError):
    """A frame that has no reading, or more than one."""


def read_varint(data, at):
    value = 0
    for index, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80 and value < 1 << 64:
            return value, at + index + 1
        if byte < 0x80:
            break
    raise Malformed("a varint is cut short or over 64 bits")


def read_packed(data):
    at = 0
    while at < len(data):
        value, at = read_varint(data, at)
        yield value


def read_fields(data, partial=False):
    """Yields (number, wire type, integer or bytes). With `partial`, the last may be cut short."""
    at = 0
    while at < len(data):
        tag, at = read_varint(data, at)
        wire_type = tag & 7
        if wire_type == VARINT:
            value, at = read_varint(data, at)
        else:
            if wire_type == BYTES:
                size, at = read_varint(data, at)
            elif wire_type in (FIXED64, FIXED32):
                size = 8 if wire_type == FIXED64 else 4
            else:
                raise Malformed(f"wire type {wire_type}")
            value, at = data[at : at + size], at + size
            if at > len(data) and not partial:
                raise Malformed("a field is cut short")
        yield tag >> 3, wire_type, value


def varint(value):
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)
    return bytes(out)


def field(number, wire_type, value):
    tag = varint(number << 3 | wire_type)
    if wire_type == VARINT:
        return tag + varint(value)
    return tag + (varint(len(value)) if wire_type == BYTES else b"") + value


def is_zero(wire_type, value):
    return value == bytes(8) if wire_type == FIXED64 else not value
