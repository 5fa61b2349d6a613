"""A grpcio server and client with the habits of Google's proof of concept, mcp-python-sdk-grpc-poc.

Usage: calls_peer.py server REVISION | calls_peer.py client PORT
"""

import itertools
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import mcp_pb2 as pb
import mcp_pb2_grpc as rpc
from google.protobuf.json_format import MessageToDict, ParseDict

VERSION_KEY = "mcp-protocol-version"
PNG = bytes.fromhex("89504e470d0a1a0a")
SUM = {"type": "object", "properties": {"sum": {"type": "number"}}, "required": ["sum"]}
RESOURCES = {
    "memo://note": {"mime_type": "text/plain", "text": "a note"},
    "memo://logo": {"mime_type": "image/png", "blob": PNG},
}


def text(value, **fields):
    return pb.CallToolResponse(common={}, content=[{"text": {"text": value}}], **fields)


class Server(rpc.McpServicer):
    def __init__(self, revision):
        self.revision = revision

    def admit(self, context):
        """Turns away any revision but its own, which it names in the initial metadata."""
        context.send_initial_metadata([(VERSION_KEY, self.revision)])
        if dict(context.invocation_metadata()).get(VERSION_KEY) != self.revision:
            context.abort(grpc.StatusCode.UNIMPLEMENTED, f"only {self.revision} is spoken here")

    def ListTools(self, request, context):
        self.admit(context)
        tools = [
            # A tool without an output schema has an empty one.
            {"name": name, "inputSchema": {"type": "object"}, "outputSchema": SUM if name == "add" else {}}
            for name in ("echo", "add", "count", "draw", "fail")
        ]
        response = ParseDict({"common": {}, "tools": tools, "ttl": "3600s"}, pb.ListToolsResponse())
        assert response.tools[0].HasField("output_schema")
        return response

    def CallTool(self, request, context):
        self.admit(context)
        name, arguments = request.request.name, MessageToDict(request.request.arguments)
        token = request.common.progress.progress_token
        if name == "echo":
            yield text(arguments["text"])
        elif name == "add":
            total = sum(arguments["terms"])
            yield ParseDict({"structuredContent": {"sum": total}}, text(str(total)))
        elif name == "count":
            for step in ({"progress": 1}, {"progress": 2, "total": 2}) if token else ():
                yield pb.CallToolResponse(common={"progress": {"progress_token": token, **step}})
            time.sleep(0.05)  # The SDK drops progress that it reads in the same turn as the result.
            yield text("counted")
        elif name == "draw":
            yield pb.CallToolResponse(content=[{"image": {"data": PNG, "mime_type": "image/png"}}])
        elif name == "fail":  # In two parts, which the proto allows and its client joins.
            yield text("out of ink", is_error=True)
            yield text("and of paper")
        else:
            yield text(f"no {name} here", is_error=True)

    def ListResources(self, request, context):
        self.admit(context)
        resources = [{"uri": uri, "name": uri} for uri in RESOURCES]
        return pb.ListResourcesResponse(common={}, resources=resources, ttl={"seconds": 3600})

    def ReadResource(self, request, context):
        self.admit(context)
        if request.uri not in RESOURCES:
            context.abort(grpc.StatusCode.NOT_FOUND, f"no {request.uri} here")
        return pb.ReadResourceResponse(common={}, resource=[{"uri": request.uri, **RESOURCES[request.uri]}])


def serve(revision):
    server = grpc.server(ThreadPoolExecutor(4))
    rpc.add_McpServicer_to_server(Server(revision), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print("listening", port, flush=True)
    server.wait_for_termination()


def call(port):
    """Prints, as JSON, what a server of the gallery answers."""
    stub = rpc.McpStub(grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]))
    tokens = itertools.count(1)

    def send(method, request, *metadata):
        return method(request, metadata=[*metadata, (VERSION_KEY, "2025-11-25")], timeout=20)

    def tool(name, **arguments):
        """Always asks for progress, skips the rest of a frame that has some, and joins the other frames."""
        token = str(next(tokens))
        request = pb.CallToolRequest(common={"progress": {"progress_token": token}}, request={"name": name})
        if arguments:
            request.request.arguments.update(arguments)
        result = {}
        for frame in send(stub.CallTool, request, ("mcp-tool-name", name)):
            if frame.common.HasField("progress"):
                step = frame.common.progress
                if step.progress_token == token:
                    result.setdefault("progress", []).append([step.progress, step.total])
                continue
            for block in frame.content:
                result.setdefault("content", []).append(block.text.text or block.image.data.hex())
            if frame.HasField("structured_content"):
                result["structured"] = MessageToDict(frame.structured_content)
            if frame.is_error:
                result["isError"] = True
        return result

    def read(uri):
        response = send(stub.ReadResource, pb.ReadResourceRequest(common={}, uri=uri), ("mcp-resource-uri", uri))
        return [[each.uri, each.text or each.blob.hex()] for each in response.resource]

    def status(step, argument):
        try:
            return step(argument)
        except grpc.RpcError as error:
            return error.code().name

    resources = send(stub.ListResources, pb.ListResourcesRequest(common={})).resources
    seen = {
        "tools": [each.name for each in send(stub.ListTools, pb.ListToolsRequest(common={})).tools],
        "echo": tool("echo", text="é"),
        "add": tool("add", terms=[1, 2.5]),
        "count": tool("count"),
        "draw": tool("draw"),
        "fail": tool("fail"),
        "noTool": status(tool, "none"),
        "contents": [contents for each in resources for contents in read(each.uri)],
        "noResource": status(read, "memo://none"),
    }
    print(json.dumps(seen))


if __name__ == "__main__":
    serve(sys.argv[2]) if sys.argv[1] == "server" else call(sys.argv[2])
