"""The kind and id of a message, and what can be found of them in a damaged one."""

import json
import math
from contextlib import suppress

import reader
import tables
import wire
from tables import FRAME

REQUEST, ANSWER, NOTIFICATION, UNKNOWN = "request", "answer", "notification", "unknown"


def of_message(message):
    """(kind, id). The id is None unless it is a string or a finite number."""
    if not isinstance(message, dict):
        return UNKNOWN, None
    id = message.get("id")
    if type(id) not in (str, int, float) or type(id) is float and not math.isfinite(id):
        id = None
    if "method" in message:
        return (REQUEST if "id" in message else NOTIFICATION), id
    return (ANSWER if "result" in message or "error" in message else UNKNOWN), id


def of_text(data):
    # Python's own parser takes the repeated names and huge numbers that the mapping turns away.
    try:
        return of_message(json.loads(data.decode(errors="replace")))
    except (ValueError, RecursionError):
        return UNKNOWN, None


def of_frame(frame):
    kind, id = UNKNOWN, None
    with suppress(ValueError):  # What came before the damage still counts.
        for number, wire_type, raw in wire.read_fields(frame, partial=True):
            field = FRAME.fields_by_number.get(number)
            if not field or wire_type != wire.BYTES:
                continue
            rule = tables.rule(field)
            if field.name == "id" and id is None:
                with suppress(ValueError):
                    id = reader.convert(field, raw)
            elif kind != UNKNOWN:
                continue
            elif field.name == "embedded":
                kind, inner = of_text(raw)
                id = inner if id is None else id
            elif rule.request or rule.notification:
                kind = REQUEST if rule.request else NOTIFICATION
            elif rule.result or field.name == "error":
                kind = ANSWER
    return kind, id
