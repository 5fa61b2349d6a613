"""Usage: check_vectors.py VECTORS_FILE. Runs each vector as MAPPING.md's last section says."""

import base64
import json
import sys

import jsontext
import reader
import wire
import writer
from tables import FRAME


def expect_decoded(frame, wanted):
    decoded = reader.decode(frame)
    if not jsontext.equal(decoded, wanted):
        raise AssertionError(f"decoded {decoded!a}, wanted {wanted!a}")


def expect_error(errors, function, *args):
    try:
        outcome = function(*args)
    except errors:
        return
    raise AssertionError(f"accepted, as {outcome!a}")


def check(vector):
    frame = base64.b64decode(vector.get("frame", ""))
    match vector["expect"]:
        case "round-trip":
            wanted = vector.get("decoded", vector["message"])
            expect_decoded(frame, wanted)
            ours = writer.encode(vector["message"], vector.get("method"))
            names = [FRAME.fields_by_number[number].name for number, _, _ in wire.read_fields(ours)]
            route = "embedded" if "embedded" in names else "typed"
            if route != vector["route"]:
                raise AssertionError(f"encoded as {route}, wanted {vector['route']}")
            expect_decoded(ours, wanted)
        case "decode":
            expect_decoded(frame, vector["decoded"])
        case "refuse":
            expect_error(writer.Refused, writer.encode, vector["message"], vector.get("method"))
        case "malformed":
            expect_error((wire.Malformed, reader.Refused, reader.OverLimit), reader.decode, frame)
        case other:  # Also "drop": this mapping declares no losses.
            raise AssertionError(f"cannot {other}")


def main(path):
    with open(path, encoding="utf-8") as lines:
        vectors = [json.loads(line) for line in lines]
    passed = 0
    for vector in vectors:
        try:
            check(vector)
            passed += 1
        except (AssertionError, ValueError) as error:
            print(f"FAIL {vector['name']}: {error}")
    print(f"vectors: {passed} of {len(vectors)}")
    return 0 if vectors and passed == len(vectors) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
