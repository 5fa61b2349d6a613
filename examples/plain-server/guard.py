"""The rules of the grpc-calls mapping that gRPC does not keep by itself. See docs/plain-server.md."""

import base64
import json
import math
import re

import grpc
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from omcp.v1 import calls_pb2 as pb

OPTIONS = [("grpc.max_receive_message_length", 32 * 2**20)]
MAX_DEPTH = 256
DEPLOYER_FIELDS = range(1000, 10000)
REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28")
# In a request, a string field with one of these names holds JSON text.
JSON_TEXT = """arguments content context embedded experimental extensions form input meta rest structured_content tasks
    tools unknown url""".split()
METHODS = {
    "CallTool": "tools/call",
    "CancelTask": "tasks/cancel",
    "Complete": "completion/complete",
    "Discover": "server/discover",
    "GetPrompt": "prompts/get",
    "GetTask": "tasks/get",
    "GetTaskPayload": "tasks/result",
    "Initialize": "initialize",
    "Listen": "subscriptions/listen",
    "ListPrompts": "prompts/list",
    "ListResources": "resources/list",
    "ListResourceTemplates": "resources/templates/list",
    "ListTasks": "tasks/list",
    "ListTools": "tools/list",
    "Ping": "ping",
    "ReadResource": "resources/read",
    "SetLevel": "logging/setLevel",
    "Subscribe": "resources/subscribe",
    "Unsubscribe": "resources/unsubscribe",
}
# The member of params that the metadata mcp-name repeats.
NAMED_BY = {"CallTool": "name", "GetPrompt": "name", "ReadResource": "uri"}


def require(condition, problem):
    if not condition:
        raise ValueError(problem)


def unique(pairs):
    require(len(dict(pairs)) == len(pairs), "an object has two members of one name")
    return dict(pairs)


def finite(literal):
    require(math.isfinite(float(literal)), f"{literal} is not a finite double")
    return float(literal)


def check_depth(value, level):
    if isinstance(value, (dict, list)):
        require(level <= MAX_DEPTH, "the message nests too deeply")
        for item in value.values() if isinstance(value, dict) else value:
            check_depth(item, level + 1)


def check_fields(descriptor, data, level=1):
    """Refuses the unknown and repeated fields that protobuf would pass over, and bad JSON text."""
    seen = set()
    for found in UnknownFieldSet(Empty.FromString(data)):
        if found.field_number in DEPLOYER_FIELDS and not descriptor.GetOptions().map_entry:
            continue
        field = descriptor.fields_by_number.get(found.field_number)
        require(field, f"{descriptor.name} has no field {found.field_number}")
        is_delimited = field.type in (field.TYPE_MESSAGE, field.TYPE_STRING, field.TYPE_BYTES)
        wire_type = 2 if is_delimited else 1 if field.type == field.TYPE_DOUBLE else 0
        is_packed = field.is_repeated and found.wire_type == 2
        require(found.wire_type == wire_type or is_packed, f"{field.full_name} has the wrong wire type")
        slot = field.containing_oneof or field
        require(field.is_repeated or slot not in seen, f"{slot.full_name} is set twice")
        if found.data or field.has_presence:
            seen.add(slot)
        if field.message_type:
            check_fields(field.message_type, found.data, level + 1)
        elif field.type == field.TYPE_STRING and field.name in JSON_TEXT and found.data:
            value = json.loads(found.data.decode(), object_pairs_hook=unique, parse_float=finite, parse_constant=finite)
            is_same_object = field.name in ("rest", "embedded")
            require(field.name != "rest" or isinstance(value, dict), f"{field.full_name} is not an object")
            check_depth(value, level if is_same_object else level + 1)


def member_of(field):
    if field.containing_type.name == "RequestMeta" and field.name != "progress_token":
        return f"io.modelcontextprotocol/{field.json_name}"
    return "_meta" if field.name == "meta" else field.json_name


def is_text(value):
    return isinstance(value, str) and not re.search("[\ud800-\udfff]", value)


def fill(message, members):
    """Puts strings, JSON text, ids and objects into their fields, and any other member into rest."""
    fields = {member_of(field): field for field in message.DESCRIPTOR.fields if not field.is_repeated}
    rest = {}
    for name, value in members.items():
        field = fields.get(name) if name != "rest" else None
        is_string = field and field.type == field.TYPE_STRING
        inner = getattr(message, field.name) if field and field.message_type else None
        is_id = inner is not None and inner.DESCRIPTOR.name == "Id"
        if is_string and field.name in JSON_TEXT:
            setattr(message, field.name, json.dumps(value))
        elif is_string and is_text(value):
            setattr(message, field.name, value)
        elif is_id and is_text(value):
            inner.text = value
        elif is_id and type(value) is int and -(2**63) <= value < 2**63:
            inner.number = value
        elif hasattr(inner, "rest") and isinstance(value, dict):
            inner.SetInParent()
            fill(inner, value)
        else:
            rest[name] = value
    message.rest = json.dumps(rest) if rest else ""


def read_request(rpc, data):
    """The request in its typed form, however it came."""
    request = getattr(pb, f"{rpc}Request").FromString(data)
    check_fields(request.DESCRIPTOR, data)
    if request.HasField("embedded"):
        require(len(request.ListFields()) == 1, "embedded is set beside another field")
        message = json.loads(request.embedded)
        require(isinstance(message, dict) and message.get("method") == METHODS[rpc], f"{rpc} takes one {METHODS[rpc]}")
        params = message.get("params", {})
        require(isinstance(params, dict), "params is not an object")
        request.ClearField("embedded")
        fill(request.params, params)
    return request


def unwrapped(value):
    wrapped = re.fullmatch(r"=\?base64\?(.*)\?=", value)
    return base64.b64decode(wrapped[1]).decode() if wrapped else value


def objection_to(metadata, rpc, params):
    """The error for metadata that disagrees with the body, or that names an unknown revision."""
    body = {"mcp-method": METHODS[rpc]}
    if rpc in NAMED_BY:
        body["mcp-name"] = getattr(params, NAMED_BY[rpc])
    if params.meta.HasField("protocol_version"):
        body["mcp-protocol-version"] = params.meta.protocol_version
    said = {}
    for key, value in metadata:
        if key in ("mcp-method", "mcp-name", "mcp-protocol-version"):
            value = unwrapped(value)
            if key in said or body.get(key, value) != value:
                return {"code": -32020, "message": f"{key} is repeated, or disagrees with the body"}
            said[key] = value
    revision = (said | body).get("mcp-protocol-version", REVISIONS[0])
    if revision not in REVISIONS and rpc != "Initialize":
        data = json.dumps({"supported": REVISIONS, "requested": revision})
        return {"code": -32022, "message": "unsupported protocol version", "data": data}
    return None


class Guard(grpc.ServerInterceptor):
    """Stands before each handler, which then gets only sound, typed requests."""

    def intercept_service(self, continuation, details):
        handler = continuation(details)
        service, _, rpc = details.method.rpartition("/")
        if not handler or service != "/omcp.v1.McpCallService" or rpc not in METHODS:
            return handler

        def guarded(data, context):
            try:
                request = read_request(rpc, data)
                error = objection_to(details.invocation_metadata, rpc, request.params)
            except (ValueError, DecodeError, RecursionError) as problem:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(problem))
            if error:
                return iter([getattr(pb, f"{rpc}Response")(error=error)])
            return handler.unary_stream(request, context)

        # With no deserializer, gRPC hands over the bytes.
        return grpc.unary_stream_rpc_method_handler(guarded, response_serializer=handler.response_serializer)
