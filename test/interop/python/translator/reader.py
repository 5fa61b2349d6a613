"""Frame bytes to JSON-RPC message."""

import base64
import math
import struct

import jsontext
import tables
import wire
from tables import FRAME
from wire import Malformed


class Refused(ValueError):
    """A well-formed frame that has no JSON here: it holds an enum number that the table lacks."""


class OverLimit(ValueError):
    """A frame that is too large or too deep."""


def decode(frame):
    if len(frame) > tables.MAX_BYTES:
        raise OverLimit("the frame is too large")
    try:
        message = _envelope(_scan(FRAME, frame))
    except Refused:
        raise
    except ValueError as error:  # Also bad UTF-8 and bad JSON text.
        raise Malformed(str(error)) from None
    if jsontext.depth(message) > tables.MAX_DEPTH:
        raise OverLimit("the message nests too deeply")
    return message


def _check(condition, problem):
    if not condition:
        raise Malformed(problem)


def _wire_type(field):
    if field.type in (field.TYPE_INT64, field.TYPE_BOOL, field.TYPE_ENUM):
        return wire.VARINT
    return wire.FIXED64 if field.type == field.TYPE_DOUBLE else wire.BYTES


def _scan(message, data):
    """The fields that are set, each with its raw value or a list of them."""
    found, seen = {}, set()
    for number, wire_type, raw in wire.read_fields(data):
        field = message.fields_by_number.get(number)
        if number in tables.DEPLOYER_FIELDS and not message.GetOptions().map_entry:
            continue
        _check(field, f"{message.name} has no field {number}")
        if tables.is_list(field) and field.enum_type and wire_type == wire.BYTES:
            for item in wire.read_packed(raw):
                found.setdefault(field, []).append(item)
            continue
        _check(wire_type == _wire_type(field), f"{tables.name(field)} has the wrong wire type")
        if tables.is_list(field):
            found.setdefault(field, []).append(raw)
            continue
        slot = (field.containing_oneof or field).name
        _check(slot not in seen, f"{message.name}.{slot} is set twice")
        if tables.has_presence(field) or not wire.is_zero(wire_type, raw):
            seen.add(slot)
            found[field] = raw
    return found


def _envelope(found):
    message = {"jsonrpc": "2.0"}
    id_field, flag = FRAME.fields_by_name["id"], FRAME.fields_by_name["empty_params"]
    if id_field in found:
        message["id"] = convert(id_field, found.pop(id_field))
    empty_params = convert(flag, found.pop(flag, 0))
    _check(found, "the frame has no body")
    [(arm, raw)] = found.items()
    rule = tables.rule(arm)
    optional = arm.message_type and arm.message_type.name in tables.OPTIONAL_PARAMS
    _check(optional or not empty_params, f"{arm.name} takes no empty_params")
    _check("id" in message or not rule.request, "a request has no id")
    _check("id" not in message or not (rule.notification or arm.name == "embedded"), f"{arm.name} takes no id")
    if arm.name == "embedded":
        message = jsontext.loads(raw)
        _check(isinstance(message, (dict, list)), "an embedded message is neither an object nor an array")
        return message
    body = convert(arm, raw)
    if not (rule.request or rule.notification):
        return message | {"result" if rule.result else "error": body}
    [message["method"]] = rule.request or rule.notification
    _check(not (empty_params and raw), "empty_params is set beside params")
    if raw or empty_params or not optional:
        message["params"] = body
    return message


def _field(field, raw):
    if tables.is_map(field):
        key, item = field.message_type.fields
        entries = [_scan(field.message_type, entry) for entry in raw]
        value = {convert(key, entry.get(key, b"")): convert(item, entry.get(item, b"")) for entry in entries}
        _check(len(value) == len(entries), f"{tables.name(field)} has a key twice")
        return value
    return [convert(field, item) for item in raw] if tables.is_list(field) else convert(field, raw)


def convert(field, raw):
    """The JSON value of one occurrence of a field."""
    if field.message_type:
        found = _scan(field.message_type, raw)
        if field.message_type.name not in tables.UNIONS:
            return _object(field, found)
        _check(found, f"{field.message_type.name} has no field set")
        return convert(*found.popitem())
    if tables.is_json_text(field):
        return jsontext.loads(raw)
    if field.enum_type:
        strings = tables.enum_strings(field.enum_type)
        if raw and raw not in strings:
            raise Refused(f"{field.enum_type.name} has no value {raw}")
        _check(raw in strings, f"{tables.name(field)} has a zero that stands for nothing")
        return strings[raw]
    if field.type == field.TYPE_BOOL:
        return bool(raw)
    if field.type == field.TYPE_INT64:
        return raw - 2**64 if raw >= 2**63 else raw
    if field.type == field.TYPE_DOUBLE:
        [value] = struct.unpack("<d", raw)
        _check(math.isfinite(value), f"{tables.name(field)} is not finite")
        return value
    return raw.decode() if field.type == field.TYPE_STRING else base64.b64encode(raw).decode()


def _object(holder, found):
    message = holder.message_type
    text = found.pop(message.fields_by_name["rest"], None)
    rest = jsontext.loads(text) if text else {}
    _check(isinstance(rest, dict), f"{message.name}.rest is not an object")
    always = tables.ALWAYS.get(tables.name(holder))
    fielded = dict([always] if always else []) | _members(message, found, rest)
    _check(not fielded.keys() & rest.keys(), f"{message.name}.rest repeats a member")
    value = fielded | rest
    pinned = tables.in_field(holder, value)
    _check(not pinned or pinned in fielded, f"{message.name} lacks {pinned}")
    _check(tables.passes(holder, value), f"{tables.name(holder)} fails the test of its case")
    return value


def _members(message, found, rest):
    value = {}
    for field in message.fields:
        member = tables.member(field)
        if field.name == "rest":
            # Only a flattened message still has it here, and its holder's table does not list it.
            _check(field not in found, f"{message.name}.rest is not listed here")
        elif member == ".":
            value |= _members(field.message_type, _scan(field.message_type, found.get(field, b"")), rest)
        elif field in found:
            _check(member not in value, f"{message.name} has two fields for {member}")
            value[member] = _field(field, found[field])
        elif (unset := tables.unset_value(field)) is not None:
            if member not in rest:
                value[member] = unset
            elif field.type == field.TYPE_STRING and unset == "" and isinstance(rest[member], str):
                _check(jsontext.SURROGATE.search(rest[member]), f"{member} is in rest but fits its field")
    return value
