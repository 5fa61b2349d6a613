"""What MAPPING.md's tables say and the descriptors do not."""

from omcp import mapping_pb2
from omcp.v1 import frame_pb2

FRAME = frame_pb2.Frame.DESCRIPTOR
MAX_BYTES = 33554432
MAX_DEPTH = 256
DEPLOYER_FIELDS = range(1000, 10000)


def rule(field):
    return field.GetOptions().Extensions[mapping_pb2.field]


def name(field):
    return f"{field.containing_type.name}.{field.name}"


_ARMS = FRAME.oneofs_by_name["body"].fields
REQUESTS = {method: arm for arm in _ARMS for method in rule(arm).request}
NOTIFICATIONS = {method: arm for arm in _ARMS for method in rule(arm).notification}
RESULTS = {method: [arm for arm in _ARMS if method in rule(arm).result] for method in REQUESTS}

# Params that are "always set; empty means absent".
OPTIONAL_PARAMS = {"RequestParams", "PaginatedParams", "NotificationParams", "CancelledParams"}

# Messages in which "one field holds the whole value".
UNIONS = {"Id", "ContentBlock", "SamplingBlock", "ElicitParams", "InputRequest", "InputResponse"}

# Besides these, every `meta` that is a string.
_JSON_TEXT = set(
    """
    CallToolParams.arguments CallToolResult.structured_content ClientCapabilities.tasks
    ClientCapabilities.experimental ClientCapabilities.extensions ContentBlock.unknown
    CreateMessageParams.metadata ElicitFormParams.requested_schema ElicitResult.content
    ElicitationCapability.form ElicitationCapability.url Error.data LogParams.data RootsInput.params
    SamplingBlock.unknown SamplingCapability.context SamplingCapability.tools ServerCapabilities.logging
    ServerCapabilities.completions ServerCapabilities.tasks ServerCapabilities.experimental
    ServerCapabilities.extensions Tool.input_schema Tool.output_schema ToolResultContent.structured_content
    ToolUseContent.input
    """.split()
)

# Lists whose "unset is []". In any other list or map, empty does not fit.
_NEEDED_LISTS = set(
    """
    CallToolResult.content Completion.values CreateMessageParams.messages DiscoverResult.supported_versions
    GetPromptResult.messages ListPromptsResult.prompts ListResourceTemplatesResult.resource_templates
    ListResourcesResult.resources ListRootsResult.roots ListTasksResult.tasks ListToolsResult.tools
    ReadResourceResult.contents ToolResultContent.content
    """.split()
)

# The next three are keyed by the field that holds the object, as one message can have two tables.

# "X is always Y". Each is also the test of its case.
ALWAYS = {
    **{name(f): ("type", f.name) for block in ("ContentBlock", "SamplingBlock")
       for f in FRAME.file.pool.FindMessageTypeByName(f"omcp.v1.{block}").fields if f.message_type},
    "CompleteParams.prompt": ("type", "ref/prompt"),
    "CompleteParams.resource_template": ("type", "ref/resource"),
    "ElicitParams.url": ("mode", "url"),
    "InputRequest.sampling": ("method", "sampling/createMessage"),
    "InputRequest.roots": ("method", "roots/list"),
    "InputRequest.elicitation": ("method", "elicitation/create"),
    "Frame.input_required_result": ("resultType", "input_required"),
}

# "Needed, in its field".
_IN_FIELD = {
    "Frame.create_task_result": "task",
    "Frame.elicit_result": "action",
    "InputResponse.elicitation": "action",
    "InputResponse.roots": "roots",
}


def _final(result):
    return result.get("resultType") != "input_required"


# The other tests of cases.
_TESTS = {
    "Frame.call_tool_result": lambda o: _final(o) and "task" not in o,
    "Frame.get_prompt_result": _final,
    "Frame.read_resource_result": _final,
    "Frame.create_task_result": _final,
    "Frame.create_message_result": lambda o: "task" not in o,
    "Frame.elicit_result": lambda o: "task" not in o,
    "ElicitParams.form": lambda o: o.get("mode") != "url",
    "InputResponse.sampling": lambda o: "roots" not in o and "action" not in o,
    "InputResponse.elicitation": lambda o: "roots" not in o,
}


def passes(holder, value):
    test = _TESTS.get(name(holder))
    return not test or test(value)


def in_field(holder, value):
    """The member of this object that may not travel in rest, if any."""
    if holder.message_type.name == "ResourceContents":
        return "blob" if "blob" in value else "text"
    return _IN_FIELD.get(name(holder))


def member(field):
    if field.name == "meta":
        return "_meta"
    if field.containing_oneof and field.containing_oneof.name == "ref":
        return "ref"
    if field.containing_type.name in ("RequestMeta", "ResultMeta", "NotificationMeta", "ListenResultMeta"):
        if field.name != "progress_token":
            return f"io.modelcontextprotocol/{field.camelcase_name}"
    return rule(field).json or field.camelcase_name


def is_json_text(field):
    return field.type == field.TYPE_STRING and (field.name == "meta" or name(field) in _JSON_TEXT)


def is_list(field):
    return field.label == field.LABEL_REPEATED


def is_map(field):
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def has_presence(field):
    # `optional` is a oneof of one field.
    return bool(field.message_type or field.containing_oneof)


def unset_value(field):
    """X, where the field is "Unset is X. Needed", and otherwise None."""
    if is_list(field):
        return [] if name(field) in _NEEDED_LISTS else None
    if has_presence(field) or field.enum_type or is_json_text(field):
        return None
    return "" if field.type in (field.TYPE_STRING, field.TYPE_BYTES) else 0


def enum_strings(enum):
    """Number to JSON. The zero is in no table, and its name gives the prefix."""
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    camel = {"this_server": "thisServer", "all_servers": "allServers"}
    words = {value.number: value.name.removeprefix(prefix).lower() for value in enum.values if value.number}
    return {number: camel.get(word, word) for number, word in words.items()}
