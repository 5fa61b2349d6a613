"""JSON-RPC message to Frame bytes."""

import base64
import struct
from contextlib import suppress

import jsontext
import tables
import wire
from tables import FRAME

SAFE = 2**53 - 1


class Refused(ValueError):
    """A message that cannot be sent."""


class Misfit(Exception):
    """A value that the reader would not get back from this field."""


def encode(message, method=None):
    """`method` is that of the request which the message answers."""
    if not isinstance(message, (dict, list)):
        raise Refused("a message is an object or an array")
    if jsontext.depth(message) > tables.MAX_DEPTH:
        raise Refused("the message nests too deeply")
    try:
        frame = _typed(message, method)
    except Misfit:
        frame = wire.field(FRAME.fields_by_name["embedded"].number, wire.BYTES, jsontext.dumps(message))
    if len(frame) > tables.MAX_BYTES:
        raise Refused("the frame is too large")
    return frame


def _need(condition):
    if not condition:
        raise Misfit


def _typed(message, answered):
    _need(isinstance(message, dict) and message.get("jsonrpc") == "2.0")
    members = message.keys() - {"jsonrpc", "id"}
    head = _single(FRAME.fields_by_name["id"], message["id"]) if "id" in message else b""
    if members == {"error"}:
        return head + _single(FRAME.fields_by_name["error"], message["error"])
    if members == {"result"}:
        return head + _first(tables.RESULTS.get(answered, []), message["result"])
    _need(members - {"params"} == {"method"} and isinstance(message["method"], str))
    arm = (tables.REQUESTS if "id" in message else tables.NOTIFICATIONS).get(message["method"])
    _need(arm)
    if arm.message_type.name not in tables.OPTIONAL_PARAMS:
        _need("params" in message)
    elif message.get("params") == {}:
        head += wire.field(FRAME.fields_by_name["empty_params"].number, wire.VARINT, 1)
    return head + _single(arm, message.get("params", {}))


def _first(fields, value):
    for field in fields:
        with suppress(Misfit):
            return _field(field, value)
    raise Misfit


def _field(field, value):
    if tables.is_map(field):
        _need(isinstance(value, dict) and value)
        key, item = field.message_type.fields
        return b"".join(wire.field(field.number, wire.BYTES, _single(key, k) + _single(item, v)) for k, v in value.items())
    if tables.is_list(field):
        _need(isinstance(value, list) and (value or tables.unset_value(field) == []))
        if field.enum_type:
            return wire.field(field.number, wire.BYTES, b"".join(wire.varint(_convert(field, v)[1]) for v in value))
        return b"".join(_single(field, item) for item in value)
    # "Where content is one block": the block's `unknown` would otherwise take every array.
    _need(not (field.message_type and field.message_type.name == "SamplingBlock" and isinstance(value, list)))
    wire_type, raw = _convert(field, value)
    if not tables.has_presence(field) and wire.is_zero(wire_type, raw):
        return b""
    return wire.field(field.number, wire_type, raw)


def _single(field, value):
    return wire.field(field.number, *_convert(field, value))


def _convert(field, value):
    if field.message_type:
        if field.message_type.name in tables.UNIONS:
            return wire.BYTES, _first(field.message_type.fields, value)
        return wire.BYTES, _object(field, value)
    if tables.is_json_text(field):
        return wire.BYTES, jsontext.dumps(value)
    if field.enum_type:
        numbers = {text: number for number, text in tables.enum_strings(field.enum_type).items()}
        _need(isinstance(value, str) and value in numbers)
        return wire.VARINT, numbers[value]
    if field.type == field.TYPE_BOOL:
        _need(isinstance(value, bool))
        return wire.VARINT, int(value)
    if field.type == field.TYPE_INT64:
        whole = type(value) is float and value.is_integer() and abs(value) <= SAFE
        _need(whole or type(value) is int and -(2**63) <= value < 2**63)
        return wire.VARINT, int(value) % 2**64
    if field.type == field.TYPE_DOUBLE:
        _need(type(value) is float or type(value) is int and abs(value) <= SAFE)
        return wire.FIXED64, struct.pack("<d", value)
    _need(isinstance(value, str) and not jsontext.SURROGATE.search(value))
    if field.type == field.TYPE_STRING:
        return wire.BYTES, value.encode()
    with suppress(ValueError):
        data = base64.b64decode(value)
        if base64.b64encode(data).decode() == value:
            return wire.BYTES, data
    raise Misfit


def _object(holder, value):
    _need(isinstance(value, dict) and tables.passes(holder, value))
    rest = dict(value)
    if always := tables.ALWAYS.get(tables.name(holder)):
        _need(rest.pop(always[0], None) == always[1])
    pinned = tables.in_field(holder, value)
    # The two cases of ResourceContents share a oneof: beside a blob, text has no field.
    out = _members(holder.message_type, rest, skip="text" if pinned == "blob" else None)
    _need(not pinned or pinned in value and pinned not in rest)
    if rest:
        out += wire.field(holder.message_type.fields_by_name["rest"].number, wire.BYTES, jsontext.dumps(rest))
    return out


def _members(message, rest, skip=None):
    """Writes the members that fit their fields, and takes them out of `rest`."""
    out = b""
    for field in message.fields:
        member = tables.member(field)
        if field.name in ("rest", skip):
            continue
        if member == ".":
            if nested := _members(field.message_type, rest):
                out += wire.field(field.number, wire.BYTES, nested)
        elif member in rest:
            with suppress(Misfit):
                out += _field(field, rest[member])
                del rest[member]
        else:
            _need(tables.unset_value(field) is None)
    return out
