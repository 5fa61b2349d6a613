"""JSON as the mapping defines it: exact integers, finite doubles, one member to a name."""

import json
import math
import re
import sys

sys.set_int_max_str_digits(0)  # Integer literals are exact at any size.

SURROGATE = re.compile("[\ud800-\udfff]")


def _object(pairs):
    value = dict(pairs)
    if len(value) != len(pairs):
        raise ValueError("two members of one name")
    return value


def _double(literal):
    value = float(literal)
    if not math.isfinite(value):
        raise ValueError(f"{literal} is not a finite double")
    return value


def loads(data):
    """Parses UTF-8 bytes, or raises ValueError."""
    try:
        return json.loads(data.decode(), object_pairs_hook=_object, parse_float=_double, parse_constant=_double)
    except RecursionError:
        raise ValueError("JSON text nests too deeply") from None


def dumps(value):
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # Only half a surrogate pair has no UTF-8, and this handler spells it as JSON's own \u escape.
    return text.encode(errors="backslashreplace")


def depth(value):
    levels, layer = 0, [value]
    while layer := [item for item in layer if isinstance(item, (dict, list))]:
        levels += 1
        layer = [child for item in layer for child in (item.values() if isinstance(item, dict) else item)]
    return levels


def equal(a, b):
    """Equality of JSON values. Python's own takes true for 1."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(equal(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(equal, a, b))
    return isinstance(a, bool) == isinstance(b, bool) and a == b
